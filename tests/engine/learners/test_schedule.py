import pytest

import engine
from engine.errors import InputError
from engine.learners.learner import ALPHA
from engine.learners.schedule import by_count, by_episode


@pytest.mark.parametrize(
    ("text", "rates"),
    [
        ("0.1", [0.1] * 5),
        ("1e-2", [0.01] * 5),
        ("0.8..0.05", [0.8, 0.4, 0.2, 0.1, 0.05]),
        ("0.05..0.8", [0.05, 0.1, 0.2, 0.4, 0.8]),
        ("1 .. 0:LINEAR", [1, 0.75, 0.5, 0.25, 0]),
        ("1..0:linear:60%", [1, 0.5, 0, 0, 0]),
        (".8...2:60%", [0.8, 0.4, 0.2, 0.2, 0.2]),
    ],
)
def test_a_decay_runs_from_the_first_episode_to_the_last(text, rates):
    schedule = ALPHA.read(text)
    assert [by_episode(schedule, episode, 5) for episode in range(5)] == pytest.approx(rates)
    assert by_count(schedule, 0.3, earlier=9) == 0.3


@pytest.mark.parametrize(
    ("text", "rates"), [("1/n", [1, 1 / 4]), ("N^−0.5", [1, 1 / 2]), ("n0=100", [1, 100 / 103])]
)
def test_a_count_starts_at_one_and_falls_with_visits(text, rates):
    assert [by_count(ALPHA.read(text), 0.3, earlier) for earlier in (0, 3)] == pytest.approx(rates)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1.5", "from 0 to 1"),
        ("1e999", "from 0 to 1"),
        ("2..0.1", "from 0 to 1"),
        ("1..0", "never reaches 0. Add :linear"),
        ("1..0.1:0%", "over 0% and at most 100%"),
        ("1..0.1:150%", "over 0% and at most 100%"),
        *((text, "spelled like 0.1, 0.5..0.01") for text in ("", "nan", "-1", "n^-2", "n0=0")),
    ],
)
def test_a_wrong_schedule_is_explained(text, message):
    with pytest.raises(InputError, match=f"alpha cannot be .*{message}"):
        ALPHA.read(text)


def test_a_run_follows_its_schedules():
    settings = {"episodes": 5, "alpha": "0.8..0.05", "epsilon": "1..0:linear"}
    curve = engine.train("blackjack", **settings).curve
    assert curve["alpha"][1:] == pytest.approx([0.8, 0.4, 0.2, 0.1, 0.05])
    assert curve["epsilon"][1:] == pytest.approx([1, 0.75, 0.5, 0.25, 0])
