"""The rules of a race: the presets, and the settings that override them."""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from typing import Any

from engine.errors import InputError
from engine.settings import Choice, Integer, Number, OrNone, Setting, Values

AS_RULES = "rules"
"""The value of a setting that is left as the preset has it."""


@dataclass(frozen=True, kw_only=True)
class TrackRules:
    speeds: str
    speed_limit: int | None
    failure: float
    noise: float = 0.0
    crash: str = "restart"
    crash_cost: float = 1.0

    def __post_init__(self) -> None:
        if self.crash == "slide" and self.speed_limit is None:
            raise InputError("crash=slide needs a speed_limit, or the speed could grow for ever.")


PRESETS = {
    "textbook": TrackRules(speeds="forward", speed_limit=4, failure=0.1),
    "drift": TrackRules(
        speeds="forward", speed_limit=4, failure=0.0, noise=0.5, crash="slide", crash_cost=5.0
    ),
    "barto": TrackRules(speeds="any", speed_limit=None, failure=0.1),
    "limit5": TrackRules(speeds="any", speed_limit=5, failure=0.2),
}


def _override(
    name: str, parse: Callable[[str], Any], meaning: str, label: str = "", study_values: str = ""
) -> Setting:
    return Setting(
        name,
        lambda text: AS_RULES if text.lower() == AS_RULES else parse(text),
        AS_RULES,
        meaning,
        label=label,
        study_values=study_values,
    )


def rule_settings(preset: str) -> tuple[Setting, ...]:
    return (
        Setting(
            "rules",
            Choice(tuple(PRESETS)),
            preset,
            "textbook, drift, barto or limit5. It decides each setting that is left at 'rules'.",
        ),
        _override(
            "speeds",
            Choice(("forward", "any")),
            "Only up and right, and never at rest (forward), or in any direction (any).",
            study_values="forward any",
        ),
        _override(
            "speed_limit",
            OrNone(Integer(1, 50)),
            "The top speed on each axis, or none.",
            study_values="2 3 5",
        ),
        _override(
            "failure",
            Number(0, 1),
            "The probability that an acceleration does nothing.",
            label="Failure probability",
            study_values="0 0.1 0.3",
        ),
        _override(
            "noise",
            Number(0, 1),
            "The probability that a move goes a cell further up or right.",
            study_values="0 0.1 0.3",
        ),
        _override(
            "crash",
            Choice(("restart", "stop", "slide")),
            "After a crash: back to a start (restart), at rest (stop) or at speed (slide).",
            label="After a crash",
            study_values="restart stop slide",
        ),
        _override(
            "crash_cost", Number(0), "The whole cost of a move that crashes.", study_values="1 5 20"
        ),
    )


def rules_of(settings: Values) -> TrackRules:
    given = {field.name: settings[field.name] for field in fields(TrackRules)}
    return replace(PRESETS[settings["rules"]], **{k: v for k, v in given.items() if v != AS_RULES})
