"""Other people's files, against answers that were computed apart from this project."""

import json

import pytest

import engine


def answers(samples, folder):
    everything = json.loads((samples / "answers.json").read_text())
    found = [
        ((samples / name).read_bytes(), answer)
        for name, answer in everything.items()
        if name.startswith(f"{folder}/")
    ]
    assert found
    return found


def close_to(value):
    return pytest.approx(value, rel=1e-6, abs=1e-6)


def best_actions(problem, result):
    choices = problem.choices
    return [
        [choices.action[pair] for pair in choices.pairs_of(state) if result.best[pair]]
        for state in range(choices.states)
    ]


def test_lakes_give_their_answers(samples, read):
    for content, answer in answers(samples, "lake"):
        for gamma in (1, 0.99):
            value = engine.solve(read(content), gamma=gamma).start_value
            assert value == close_to(answer[f"v_start_gamma_{gamma}"])


def test_mazes_give_their_shortest_paths(samples, read):
    for content, answer in answers(samples, "maze"):
        assert read(content).choices.states == answer["open_cells"]
        assert engine.solve(read(content)).start_value == close_to(-answer["shortest_moves"])


def test_mdp_texts_give_their_answers(samples, read):
    for content, answer in answers(samples, "mdp-text"):
        result = engine.solve(read(content))
        assert result.values == close_to(answer["values"])
        assert result.start_value == close_to(answer["v_start"])
        assert best_actions(read(content), result) == [
            [] if action is None else [action] for action in answer["policy"]
        ]


def test_tables_give_their_answers_or_are_refused(samples, read, refusal):
    for content, answer in answers(samples, "mdp-csv"):
        if not answer["valid"]:
            cause = "State {state}, action {action}: the probabilities sum to {sum:g}, not 1."
            assert refusal(content).endswith(cause.format(**answer["bad_sums"][0]))
            continue
        for gamma in (0.9, 0.99):
            result, expected = engine.solve(read(content), gamma=gamma), answer[f"gamma_{gamma}"]
            assert result.values == close_to(expected["values"])
            assert best_actions(read(content), result) == expected["best_actions"]
