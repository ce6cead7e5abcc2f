"""`mdp-tui list`: what is available, and its settings."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import click

from engine import catalog
from engine.settings import Setting
from engine.studies.shipped import shipped_groups
from tui.cli.options import completing
from tui.cli.output import console, json_option, palette, print_json, print_lines
from tui.render.text import Line, line, wrapped


@click.command("list")
@click.argument(
    "name",
    required=False,
    shell_complete=completing([*catalog.summaries(), *catalog.ALGORITHMS], True),
)
@json_option
def command(name: str | None, as_json: bool) -> None:
    """List problems, algorithms, formats and studies. With a NAME, list its settings."""
    found = _everything() if name is None else _one(name)
    if as_json:
        print_json(found)
        return
    width = min(console().width, 120)
    for title, entries in _by_heading(found).items():
        print_lines(
            [
                line((title, palette().strong)),
                *_entries(entries, width, name is not None),
                [],
            ]
        )
    if name is None:
        click.echo(
            "For what the settings mean, and their defaults: mdp-tui list PROBLEM or ALGORITHM"
        )


def _by_heading(found: Mapping[str, list[dict[str, Any]]]) -> dict[str, list[dict[str, Any]]]:
    """Gives each topic a heading of its own."""
    groups: dict[str, list[dict[str, Any]]] = {}
    for title, entries in found.items():
        for entry in entries:
            topic = f": {entry['topic']}" if "topic" in entry else ""
            groups.setdefault(title.capitalize() + topic, []).append(entry)
    return groups


def _entry(name: str, summary: str, settings: Iterable[Setting] = ()) -> dict[str, Any]:
    described = [{"name": s.name, "default": s.default, "help": s.help} for s in settings]
    return {"name": name, "summary": summary, "settings": described}


def _everything() -> dict[str, list[dict[str, Any]]]:
    settings = {name: kind.settings for name, kind in catalog.PROBLEMS.items()}
    summaries = catalog.summaries()
    return {
        "problems": [
            _entry(name, summaries[name], settings.get(name, ())) | {"topic": topic}
            for topic, names in catalog.by_topic().items()
            for name in names
        ],
        "algorithms": [
            _entry(a.name, a.summary, a.settings) | {"family": a.family}
            for a in catalog.ALGORITHMS.values()
        ],
        "formats": [_entry(format.name, format.summary) for format in catalog.FORMATS],
        "studies": [
            _entry(name, title) | {"topic": group.title}
            for group in shipped_groups()
            for name, title in group.studies.items()
        ],
    }


def _one(name: str) -> dict[str, list[dict[str, Any]]]:
    if algorithm := catalog.ALGORITHMS.get(name):
        summary = f"{algorithm.summary} A problem may bring defaults of its own."
        return {"algorithm": [_entry(name, summary, algorithm.settings)]}
    everything = _everything()
    for group in ("formats", "studies"):
        for entry in everything[group]:
            if entry["name"] == name and name not in catalog.PROBLEMS:
                return {group: [entry]}
    catalog.trust_module_of(name)
    kind, problem = catalog.kind_of(source := catalog.locate(name)), catalog.load(source, {})
    usable = [a for a in catalog.ALGORITHMS.values() if a.family == "learner" or problem.make_model]
    shown = ("gamma", "episodes", "alpha", "epsilon", "initial_q")
    return {
        "problem": [_entry(kind.name, kind.summary, kind.settings)],
        "defaults": [
            _entry(
                a.name,
                ", ".join(
                    f"{s.name} {s.default}" for s in a.settings_for(problem) if s.name in shown
                ),
            )
            for a in usable
        ],
    }


def _entries(entries: Sequence[Mapping[str, Any]], width: int, in_full: bool) -> list[Line]:
    rows = []
    for entry in entries:
        names = ", ".join(
            setting["name"] for setting in entry["settings"] if setting["name"] != "time_limit"
        )
        family = f"{entry['family'].capitalize()}. " if "family" in entry else ""
        brief = f" Settings: {names}." if names and not in_full and not family else ""
        rows.append((entry["name"], family + entry["summary"] + brief))
        rows += [
            (f"  {s['name']}", f"{s['help']} Default: {s['default']}.")
            for s in entry["settings"]
            if in_full
        ]
    indent = max(len(name) for name, _ in rows) + 4
    return [
        line(("" if number else f"  {name}").ljust(indent)) + row
        for name, text in rows
        for number, row in enumerate(wrapped(text, width - indent))
    ]
