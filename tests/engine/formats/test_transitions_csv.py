import pytest

import engine

HEADER = "state,action,next_state,probability,reward\n"
TABLE = f"""{HEADER}cool,slow,cool,1,1.5
cool,fast,cool,0.5,2
cool,fast,café,0.5,2
café,slow,cool,0.25,1
café,slow,café,0.75,1
café,fast,broken,1,-10
"""


def rearranged(change):
    return "\n".join(",".join(change(line.split(","))) for line in TABLE.splitlines())


def test_table_has_its_worked_value(read):
    assert engine.solve(read(TABLE), gamma=0.5).start_value == pytest.approx(24 / 7)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + TABLE.replace("\n", " \r\n"),
        TABLE.replace("\n", "\r"),
        TABLE.replace(",", ";").replace(".", ","),
        TABLE.replace(",", ";"),
        TABLE.replace(",", "\t"),
        TABLE.replace(",", "   "),
        TABLE.replace(",", " , "),
        f"The state, and the action\n,,,,\n{TABLE},,,,\n# the end\n\n",
        TABLE.replace(HEADER, "State,Action,Next State,Probability,Reward (€)\n"),
        TABLE.replace(HEADER, "idstatefrom,idaction,idstateto,probability,reward\n"),
        TABLE.replace("0.25", "1/4").replace("0.75", "75%").replace("-10", "−10"),
        TABLE.replace("fast,café", "FAST,Cafe\u0301").replace("FAST,Cafe\u0301", "Fast,cafe\u0301"),
        TABLE.replace("slow,cool,0.25", "slow,COOL,0.25"),
        TABLE.replace("café,slow,cool", HEADER + "café,slow,cool"),
        rearranged(reversed),
        rearranged(lambda cells: ["", *cells, "note"]),
        rearranged(lambda cells: [f'"{cell}"' for cell in cells]),
    ],
)
def test_table_as_saved_or_typed_is_the_same_table(read, outcomes, text):
    assert outcomes(read(text)) == outcomes(read(TABLE))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("0.25", "0.15", "line 5: State café, action slow: the probabilities sum to 0.9, not 1."),
        ("0.75", "-0.75", "line 6: State café, action slow: -0.75 is not a probability."),
        ("-10", "NaN", "line 7: the reward must be a finite number, not 'NaN'."),
        (",-10", "", "line 7: the reward must be a finite number, not ''."),
        ("1.5", "1,5", "line 2: this row has 6 cells, and the header 5."),
        ("-10", '"1,000"', "line 7: the reward 1,000 is ambiguous"),
        ("café,fast", ",fast", "line 7: the state has no name."),
        ("cool,fast,café", 'cool,"fast,café', "line 4: a quotation mark is opened and never"),
        ("probability", "probabilty", "line 1: there is a column 'probabilty'. Did you mean"),
        ("reward", "reward,terminted", "line 1: there is a column 'terminted'. Did you mean"),
        ("reward", "cost", "line 1: there is no reward column."),
        ("reward", "reward,Reward", "line 1: there is more than one reward column."),
    ],
)
def test_wrong_table_is_refused_with_line_and_cause(refusal, old, new, message):
    assert refusal(TABLE.replace(old, new)).startswith(f"mine, {message}")


def test_point_that_may_mark_thousands_is_refused_among_semicolons(refusal):
    assert "ambiguous" in refusal(f"{HEADER}a,go,a,1.0,10.000".replace(",", ";"))


def test_rounded_probabilities_are_rescaled(read):
    model = read(HEADER + "".join(f"a,go,{to},0.333,0\n" for to in "abc")).model
    assert model.probability == pytest.approx([1 / 3] * 3)


def test_first_state_is_the_start_unless_another_is_set(read, refusal, outcomes):
    assert outcomes(read(TABLE))[0] == "cool"
    assert outcomes(read(TABLE, start="CAFÉ"))[0] == "café"
    assert "Did you mean 'cool'?" in refusal(TABLE, start="col")
    assert "terminal" in refusal(TABLE, start="broken")


def test_ids_are_sorted_as_numbers_and_the_first_row_still_starts(read, outcomes):
    problem = read(f"{HEADER}10,1,2.0,1,0\n2,0,10,1,0")
    assert (len(problem.state_names), problem.action_names) == (2, ["0", "1"])
    assert outcomes(problem)[0] == problem.state_names[1] == "10"


def test_table_of_zeros_and_ones_is_no_maze(read):
    assert read(f"{HEADER}0,0,1,1,2\n1,0,0,1,3").state_names == ["0", "1"]


def test_case_counts_where_each_spelling_has_its_own_rows(read):
    problem = read(f"{HEADER}AA,mate,Aa,1,0\nAa,mate,aa,1,0\naa,mate,aa,1,1")
    assert problem.state_names == ["AA", "Aa", "aa"]


def test_merged_spellings_and_terminal_states_are_noted(read):
    assert read(TABLE.replace("slow,cool,0.25", "slow,Cool,0.25")).notes == (
        "Cool is read as cool.",
        "Terminal, since no row starts there: broken.",
    )


def test_terminated_column_ends_the_episode(read):
    text = f"{HEADER.strip()},terminated\na,go,a,0.5,1,TRUE\na,go,a,0.5,1,"
    assert engine.solve(read(text), gamma=1).start_value == pytest.approx(2)


def test_table_that_never_ends_is_discounted(read):
    assert engine.solve(read(f"{HEADER}a,go,a,1,1")).start_value == pytest.approx(100)


def test_unreachable_end_is_said_in_words(read):
    notes = read(f"{HEADER}a,go,a,1,1\nb,go,end,1,1").notes
    assert "No terminal state can be reached from the start." in notes


def test_control_characters_in_names_are_spelled_out(read):
    problem = read(f"{HEADER}\x1b[2J,[/x]\x07,\x1b[2J,1,1")
    assert (problem.state_names, problem.action_names) == (["\\x1b[2J"], ["[/x]\\x07"])


def test_table_past_the_limit_is_refused_unread(refusal):
    assert "the limit is 30,000,000" in refusal(HEADER + "?\n" * 30_000_001, "table")
