import pytest

import engine
from engine import catalog
from engine.errors import InputError
from engine.settings import Choice, Integer, Number, OrNone, Setting, as_text, resolve, switch


@pytest.mark.parametrize(
    ("parse", "text", "value"),
    [
        *((Integer(0, 10**7), text, 10**6) for text in ("1e6", "1_000_000", "1,000,000", "1M")),
        (Integer(0, 10**7), "1.1k", 1100),
        (Number(), " −0.5 ", -0.5),
        (Choice(("first", "every")), "Every", "every"),
        (OrNone(Integer(1, 9)), "None", None),
        (switch, as_text(True), True),
        (switch, "off", False),
    ],
)
def test_usual_spellings_are_read(parse, text, value):
    assert Setting("x", parse, "", "").read(text) == value


@pytest.mark.parametrize(
    ("parse", "text", "message"),
    [
        *((Number(0, 1), text, "a number from 0 to 1") for text in ("1.01", "nan", "inf", "")),
        *(
            (Integer(1, 99), text, "a whole number from 1 to 99")
            for text in ("1,5", "2.5", "k", "inf")
        ),
        (Choice(("a", "b", "c")), "d", "a, b or c"),
        (switch, "perhaps", "yes or no"),
    ],
)
def test_a_wrong_value_is_told_what_it_must_be(parse, text, message):
    with pytest.raises(InputError) as refusal:
        Setting("x", parse, "", "").read(text)
    assert str(refusal.value) == f"x cannot be {text!r}: it must be {message}."


def test_a_misspelt_setting_suggests_the_right_one():
    with pytest.raises(InputError, match=r"no vi setting 'gama'\. Did you mean 'gamma'"):
        engine.solve("blackjack", "vi", gama=1)


def test_a_given_value_beats_the_algorithms_default_on_a_problem_and_that_the_familys():
    problem, algorithm = engine.load("blackjack"), catalog.ALGORITHMS["mc-control"]
    defaults = {setting.name: setting.default for setting in algorithm.settings_for(problem)}
    assert defaults["epsilon"] == "n0=100" != problem.defaults["learner"]["epsilon"]
    assert defaults["gamma"] == "1"
    assert resolve(algorithm.settings_for(problem), {"gamma": "0.5"}, "")["gamma"] == 0.5


@pytest.mark.parametrize(
    ("algo", "settings", "message"),
    [("policy-evaluation", {}, "needs a policy"), ("vi", {"policy": "random"}, "takes none")],
)
def test_only_an_evaluator_takes_a_policy(algo, settings, message):
    with pytest.raises(InputError, match=message):
        engine.solve("blackjack", algo, **settings)
