"""The book's learners in three kinds of world, each with small changes that keep or break it."""

import tomllib
from pathlib import Path

import pytest

from engine.checking.report import Request
from tests.engine.checking.forked import examined_in_fork

FILES = sorted(Path(__file__).parent.glob("changes*.toml"))
LEARNERS = tomllib.loads("\n".join(each.read_text("utf-8") for each in FILES))
WORLDS = LEARNERS.pop("worlds")
CASES = [
    pytest.param(learner["code"], *case[:3], case[3:], id=f"{name}-{fact}")
    for name, learner in LEARNERS.items()
    for fact, case in learner.items()
    if fact != "code"
]


@pytest.mark.parametrize(("code", "world", "verdict", "words", "texts"), CASES)
def test_a_changed_learner_gets_its_verdict(code, world, verdict, words, texts, tmp_path):
    code = WORLDS["all"] + WORLDS[world] + code
    for old, new in zip(texts[::2], texts[1::2], strict=True):
        assert old in code
        code = code.replace(old, new)
    (path := tmp_path / "mine.py").write_text(code, "utf-8")
    report = examined_in_fork(Request(path), 0.005, 5000)
    assert report.verdict == verdict and words in report.explanation, report.explanation
    assert "fault in mdp-tui" not in report.explanation
