import pytest

import engine

MDP = """numStates 3
numActions 2
start 1
end 0
transition 1 0 2 4 0.5
transition 1 0 0 0 0.5
transition 1 1 0 1 1
transition 2 1 0 8 1.0
mdptype episodic
discount  0.5
"""


def test_mdp_text_brings_its_start_and_discount_and_puts_reward_first(read):
    assert engine.solve(read(MDP)).start_value == pytest.approx(0.5 * (4 + 0.5 * 8))


def test_end_of_minus_one_is_no_state(read):
    text = MDP.replace("end 0", "end -1\ntransition 0 0 0 0 1")
    assert read(text).choices.nonterminal().all()


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + MDP.replace("\n", " \r\n\r\n"),
        MDP.upper().replace(" ", "\t"),
        MDP.replace(".", ","),
        "Start of week 3\n" + MDP.replace("start 1", "start: 1  # not 0"),
        "\n".join(reversed(MDP.splitlines())),
        f"```\n{MDP}```",
    ],
)
def test_mdp_text_as_typed_is_the_same_problem(read, outcomes, text):
    assert (outcomes(read(text)), read(text).gamma) == (outcomes(read(MDP)), 0.5)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("4 0.5", "4 0.4", ", line 5: State 1, action 0: the probabilities sum to 0.9, not 1."),
        ("4 0.5", "nan 0.5", ", line 5: the reward must be a finite number"),
        ("4 0.5", "0.5", ", line 5: a transition needs five numbers"),
        ("2 1 0 8", "2 1 3 8", ", line 8: there is no state 3, as numStates is 3."),
        ("2 1 0 8", "2 2 0 8", ", line 8: there is no action 2, as numActions is 2."),
        ("2 1 0 8", "2 -1 0 8", ", line 8: states and actions are whole numbers from 0"),
        ("end 0", "end -1", ", line 6: state 0 has no transitions, and is not listed under end."),
        ("end 0", "end 0 2", ", line 8: state 2 is listed under end"),
        ("start 1", "start 3", ", line 3: start cannot be '3'"),
        ("start 1", "start 0", ": The start state 0 is terminal"),
        ("start 1", "start 1\nstart 2", ", line 4: start was already given on line 3."),
        ("discount", "discont", ", line 10: There is no keyword 'discont'. Did you mean"),
        ("  0.5", " 1.5", ", line 10: discount cannot be '1.5'"),
        ("numStates 3", "numStates 1000000000", ", line 1: numStates cannot be '1000000000'"),
    ],
)
def test_wrong_mdp_text_is_refused_with_line_and_cause(refusal, old, new, message):
    assert refusal(MDP.replace(old, new)).startswith(f"mine{message}")
