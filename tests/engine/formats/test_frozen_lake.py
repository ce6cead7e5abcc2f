import pytest
from gymnasium.envs.toy_text.frozen_lake import MAPS, FrozenLakeEnv

import engine
from engine.formats.grid_toml import grid_text


@pytest.fixture
def lake(read):
    return read("\n".join(MAPS["4x4"]).encode())


def test_each_action_number_moves_as_in_gymnasium(lake):
    table, model = FrozenLakeEnv().P, lake.model
    for pair, state in enumerate(lake.choices.state_of_pair()):
        expected = {outcome[1] for outcome in table[state][lake.choices.action[pair]]}
        assert set(model.next_state[model.outcomes_of(pair)]) == expected


def test_names_and_arrows_follow_the_numbers(lake):
    assert tuple(lake.action_names) == ("left", "down", "right", "up")
    assert lake.layout.glyphs == "←↓→↑"


def test_action_two_goes_right_in_results_grades_and_environments(tmp_path):
    (tmp_path / "line.txt").write_text("SFG")
    line = engine.load(tmp_path / "line.txt", slip=0)
    assert list(engine.solve(line).policy) == [2, 2, -1]
    assert engine.grade(line, [2, 2, 0]).summary["policy_return"] == pytest.approx(1)
    env = engine.make_env(line)
    env.reset(seed=0)
    assert env.step(2)[0] == 1


def test_an_edited_lake_keeps_its_action_numbers(lake, read):
    edited = lake.layout.grid.with_wall(0, 1)
    draft = read(grid_text(edited).encode())
    assert draft.layout.grid == edited
    assert draft.action_names == lake.action_names
