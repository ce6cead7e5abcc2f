"""Reading the figures that an experiment names, and choosing some where it names none."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath

from engine.reports.figures import has_paths, usual_curves
from engine.runs.metrics import CURVES
from engine.settings import Choice, Integer
from engine.studies.experiment import END, Drawing, Variant
from engine.studies.file.parsers import file_name, metric_parser, one_of, read_selection
from engine.studies.file.toml_table import TomlTable

_MAP_KEYS = ("at",)
_KEYS = {
    "curves": ("y", "log"),
    "sweep": ("x", "y", "log"),
    "values": _MAP_KEYS,
    "policy": _MAP_KEYS,
    "paths": _MAP_KEYS,
}
_COMPARABLE = ("iterations", "settled_at", "good_at", "seconds", "seconds_per_iteration", "states")
"""The metrics that several problems can share an axis for, unlike returns and values."""
_MAX_PANELS = 24
_MAX_DEFAULT_MAPS = 8


def read_drawings(
    table: TomlTable, title: str, variants: tuple[Variant, ...]
) -> tuple[Drawing, ...]:
    drawings = [
        each
        for entry in table.tables("figures", "kind")
        for each in _requested(entry, title, variants)
    ]
    if "figures" not in table:
        drawings = _by_problem(Drawing("curves", "curves", title, variants, y=_usual(variants)))
        for kind in ("values", "policy"):
            drawings += [
                each
                for each in _by_problem(Drawing(kind, kind, title, variants, moments=(END,)))
                if len(each.variants) <= _MAX_DEFAULT_MAPS
                and all(v.evaluates_policies for v in each.variants)
            ]
    named: dict[str, Drawing] = {}
    for drawing in drawings:
        names = (drawing.name, *(f"{drawing.name}-{n}" for n in range(2, len(named) + 2)))
        name = next(name for name in names if name not in named)
        named[name] = replace(drawing, name=name)
    return tuple(named.values())


def _by_problem(drawing: Drawing) -> list[Drawing]:
    """Returns one figure for each problem, unless the figure compares problems."""
    problems = dict.fromkeys(variant.settings["problem"] for variant in drawing.variants)
    comparable = bool(drawing.y) and all(name in _COMPARABLE for name in drawing.y)
    if len(problems) == 1 or comparable or drawing.x == "problem":
        return [drawing]
    return [
        replace(
            drawing,
            name=f"{drawing.name}-{_in_file_name(problem)}",
            variants=tuple(v for v in drawing.variants if v.settings["problem"] == problem),
        )
        for problem in problems
    ]


def _in_file_name(problem: str) -> str:
    """Returns a name in lower case, since some file systems do not tell cases apart."""
    return re.sub(r"\W+", "-", PurePath(problem).stem.lower())[:40]


def _requested(table: TomlTable, title: str, variants: tuple[Variant, ...]) -> list[Drawing]:
    whole = _drawing(table, title, variants)
    # A problem that lacks the setting along the axis has no point to draw.
    drawings = [
        each
        for each in _by_problem(whole)
        if not each.x or any(each.x in variant.settings for variant in each.variants)
    ]
    for drawing in drawings:
        if (maps := len(drawing.variants) * len(drawing.moments)) > _MAX_PANELS:
            cause = f"that makes {maps} maps, and a figure holds {_MAX_PANELS}"
            raise table.fault(None, f"{cause}. Pick some with where")
    return drawings


def _drawing(table: TomlTable, title: str, variants: tuple[Variant, ...]) -> Drawing:
    if not (kind := table.value("kind", Choice(tuple(_KEYS)), "")):
        raise table.fault(None, f"a figure needs a kind: {', '.join(_KEYS)}")
    table.allow(("kind", "name", "title", "where", *_KEYS[kind]))
    selection = read_selection(table.table("where"), variants)
    if not (variants := tuple(v for v in variants if v.matches(selection, strictly=False))):
        raise table.fault("where", "no row of the experiment has these settings")
    name = table.value("name", file_name, kind)
    drawing = Drawing(kind, name, table.prose("title", title), variants, requested=True)
    if kind == "curves":
        y = table.values("y", one_of("curve", list(CURVES))) or _usual(variants)
    elif kind == "sweep":
        varied = list(dict.fromkeys(name for variant in variants for name in variant.varied))
        if not (x := table.value("x", one_of("varied setting", varied), "")):
            raise table.fault(None, "a sweep needs x, the setting that goes along its axis")
        drawing = replace(drawing, x=x)
        y = table.values("y", metric_parser(variants)) or ("policy_return",)
    else:
        return _maps(table, drawing)
    return replace(
        drawing, y=y, chosen_y="y" in table, log=table.values("log", one_of("axis", ["x", *y]))
    )


def _maps(table: TomlTable, drawing: Drawing) -> Drawing:
    moments = table.values("at", lambda text: END if text == "end" else Integer(0, 10**12)(text))
    drawing = replace(drawing, moments=tuple(sorted(set(moments))) or (END,))
    for variant in drawing.variants:
        if drawing.kind == "paths" and not has_paths(variant.problem()):
            raise table.fault(None, f"{variant.settings['problem']} has no map to draw paths on")
    return drawing


def _usual(variants: Sequence[Variant]) -> tuple[str, ...]:
    families = {variant.family for variant in variants}
    return usual_curves("planner" in families, "learner" in families)
