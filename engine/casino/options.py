"""What a player chooses before sitting down."""

from collections.abc import Mapping
from dataclasses import dataclass

from engine.files import Source
from engine.problems.blackjack import RULES, RULES_SETTING
from engine.settings import resolve

COACHING = {"after": "after each move", "hint": "before each move", "silent": "silent"}
LEARNED = Source("learned")
"""Stands for the policy that was learned last."""


@dataclass(frozen=True)
class TableOptions:
    rules: str = RULES[0]
    seed: int | None = None
    coaching: str = "after"
    policy: Source | None = None
    """A policy that plays in place of the user."""


def rules_in(settings: Mapping[str, str]) -> str:
    rules: str = resolve([RULES_SETTING], settings, "table")["rules"]
    return rules
