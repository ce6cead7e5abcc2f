"""A whole study: from a file, by the name of a shipped one, or around a single run."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial, reduce
from itertools import chain
from operator import or_
from pathlib import Path

from engine import catalog
from engine.errors import unknown
from engine.files import Source, looks_like_path, typed_path
from engine.formats.text import toml_document
from engine.problems.gym.make import PREFIX as GYM
from engine.runs.measures import MEASURES, WITHOUT_POLICY_CURVES, suited
from engine.runs.spec import RunSpec
from engine.runs.wanted import USUAL, Wanted
from engine.settings import Choice
from engine.studies.claims import Claim
from engine.studies.experiment import END, MANY_RUNS, MANY_SEEDS, Drawing, Experiment, Job, Variant
from engine.studies.file.blocks import TableStack, algorithm_keys
from engine.studies.file.claim_specs import read_claim
from engine.studies.file.figure_specs import read_drawings
from engine.studies.file.parsers import file_name, measure_parser
from engine.studies.file.toml_table import TomlTable
from engine.studies.file.variants import LABEL, Part, check_count, expand, idle_keys, variants_of
from engine.studies.file.version_1 import is_stored, was_read_as_maze, with_later_settings
from engine.studies.measures import ACTION, wanted_for
from engine.studies.shipped import is_shipped, shipped_file, shipped_studies
from engine.typed_text import printable

_INHERITED_KEYS = ("rows", "statistic", "columns", "figures")
_EXPERIMENT_KEYS = ("name", "title", *_INHERITED_KEYS)
_STUDY_KEYS = ("title", "about", "experiment", "claim", *_INHERITED_KEYS)
_USUAL_COLUMNS = ("settled_at", "policy_return", "policy_steps", "seconds_per_iteration", "seconds")


@dataclass(frozen=True)
class Study:
    name: str
    title: str
    about: str
    experiments: tuple[Experiment, ...]
    claims: tuple[Claim, ...]
    notes: tuple[str, ...]
    """Sentences that a user should see, such as that a setting has no effect."""

    @cached_property
    def has_many_runs(self) -> bool:
        rows = [variant.jobs for each in self.experiments for variant in each.variants]
        runs = {job.key for jobs in rows for job in jobs}
        return len(runs) >= MANY_RUNS or max(map(len, rows)) >= MANY_SEEDS

    @property
    def shows_times(self) -> bool:
        shown = reduce(or_, (wanted for _, wanted in self._needs.values()))
        named = shown.finals | shown.curves
        return any(m.format == "seconds" and m.name in named for m in MEASURES)

    @cached_property
    def wanted(self) -> Wanted:
        """All that any of its runs records."""
        return reduce(or_, (shown | self._unasked(v) for v, (_, shown) in self._needs.items()))

    @cached_property
    def jobs(self) -> tuple[Job, ...]:
        """Each run once, even if several experiments have it. Maps are of the first seed."""
        jobs: dict[str, Job] = {}
        for variant, (moments, shown) in self._needs.items():
            wanted = shown | self._unasked(variant)
            for job in variant.jobs:
                own = Job(job.key, job.spec, moments, wanted)
                jobs[job.key] = own.merged(jobs[job.key]) if job.key in jobs else own
                moments = frozenset()
        return tuple(jobs.values())

    @cached_property
    def _needs(self) -> dict[Variant, tuple[frozenset[int], Wanted]]:
        """For each row, the moments of its maps and the measures that are shown."""
        moments: defaultdict[Variant, set[int]] = defaultdict(set)
        shown = {
            variant: wanted_for(each.columns)
            for each in self.experiments
            for variant in each.variants
        }
        for drawing in (d for experiment in self.experiments for d in experiment.drawings):
            for variant in drawing.variants:
                moments[variant].update(drawing.moments)
                shown[variant] |= _drawn(drawing)
        for reading in (r for claim in self.claims for r in claim.readings):
            if reading.state is None:
                shown[reading.variant] |= wanted_for([reading.measure])
            else:
                moments[reading.variant].add(END)
        return {variant: (frozenset(moments[variant]), each) for variant, each in shown.items()}

    def _unasked(self, variant: Variant) -> Wanted:
        """Returns what a row records even if nothing shows it."""
        if self.has_many_runs:
            return Wanted()
        return USUAL if variant.exact else WITHOUT_POLICY_CURVES


def _drawn(drawing: Drawing) -> Wanted:
    """Returns what a figure needs its runs to record."""
    if drawing.kind == "curves":
        return Wanted(curves=frozenset(filter(None, (*drawing.y, drawing.options.x))))
    return wanted_for(drawing.y)


def open_study(name: str, results: Path | None = None) -> Study:
    """Opens a file, or else a shipped study. All of it is checked, and nothing is run."""
    path = typed_path(name)
    if is_shipped(name) and not path.is_file():
        return read_study(shipped_file(name))
    if path.is_file() or looks_like_path(name):
        return read_study(path, results)
    raise unknown("study or file", name, shipped_studies())


def read_study(path: Path, results: Path | None = None) -> Study:
    """`results` is the study's folder, if that is not the usual one."""
    source, name = Source.read(path), printable(path.stem)
    results = results or usual_folder(name)
    was_maze = partial(was_read_as_maze, study=source, results=results)
    document = with_later_settings(toml_document(source), source)
    top, stored = TomlTable(document, source), is_stored(source, results)
    return _study(name, top, path.parent, was_maze=was_maze, stored=stored)


def usual_folder(study_name: str) -> Path:
    return Path(f"{study_name}-results")


def vary(spec: RunSpec, values: Mapping[str, Sequence[str]], seeds: int = 1) -> Study:
    """Returns a study that varies a run's settings, its problem's settings or its `algo`."""
    return _study("study", TomlTable(varied_entries(spec, values, seeds)), Path(), spec)


def varied_entries(
    spec: RunSpec, values: Mapping[str, Sequence[str]], seeds: int
) -> dict[str, object]:
    """Returns the entries of the equivalent study file, except the problem and the policy."""
    top: dict[str, object] = {"algo": spec.algo, **spec.settings, "seeds": seeds}
    own: dict[str, object] = dict(spec.problem_settings)
    if spec.source.name.startswith(GYM) and "bins" not in values:
        usual = spec.algorithm.tuned_defaults(catalog.load(spec.source, spec.problem_settings))
        if "features" in usual:  # Unless it names them, such a study learns a table.
            top.setdefault("features", usual["features"])
    kind = catalog.kind_of(spec.source)
    declared = [setting.name for setting in kind.settings]
    for name, texts in values.items():
        if name in ("algo", *algorithm_keys()):
            top[name] = list(texts)
        elif name in declared or kind.passes_on:
            own[name] = list(texts)
        else:
            raise unknown("setting", name, ["algo", *algorithm_keys(), *declared])
    run = spec.source.title if "algo" in values else f"{spec.algo} on {spec.source.title}"
    title = printable(f"{run}, by {' and '.join(values) or 'seed'}")
    return {"title": title, **top, "set": own}


def _study(
    name: str,
    top: TomlTable,
    folder: Path,
    base_run: RunSpec | None = None,
    was_maze: Callable[[str], bool] = lambda name: False,
    stored: bool = False,
) -> Study:
    """Returns a study, once its tables are flattened, checked and expanded.

    A setting with no effect is refused, unless it comes from a run or a `stored` study.
    """
    title, listed = top.prose("title", name), top.tables("experiment")
    shared = (top,) if listed else ()
    tables = listed or [top]
    stacks = [
        [
            TableStack((*row, table, *shared), folder, base_run, was_maze)
            for row in _rows(table, top)
        ]
        for table in tables
    ]
    TableStack((top,), folder, base_run).check_keys(top, _STUDY_KEYS)
    for table, of_experiment in zip(tables, stacks, strict=True):
        for stack in of_experiment:
            if table is not top:
                stack.check_keys(table, _EXPERIMENT_KEYS)
            if stack.tables[0] is not table:
                stack.check_keys(stack.tables[0], (LABEL,))
    with top.blaming(None):
        check_count(sum(block.runs for stack in chain(*stacks) for block in stack.blocks))

    parts = [[expand(stack) for stack in of_experiment] for of_experiment in stacks]
    experiments: dict[str, Experiment] = {}
    for number, (table, own_parts) in enumerate(zip(tables, parts, strict=True), 1):
        own = table.value("name", file_name, f"experiment-{number}" if listed else "")
        if own.lower() in map(str.lower, experiments):
            raise table.fault("name", f"there is already an experiment called {own}")
        experiments[own] = _experiment(
            own, table.prose("title", own or title), table, top, own_parts
        )
    claims = tuple(read_claim(table, experiments) for table in top.tables("claim"))
    notes = []
    for table, key, message in idle_keys([*chain(*parts)]):
        if not (stored or base_run):
            raise table.fault(key, message)
        if not (base_run and key == "seeds"):
            notes.append(message)
    by_source = {v.spec.source: v for each in experiments.values() for v in each.variants}
    of_files = (variant.problem() for source, variant in by_source.items() if source.content)
    notes += [f"{problem.name}: {problem.model_note}" for problem in of_files if problem.log]
    return Study(name, title, top.prose("about"), tuple(experiments.values()), claims, tuple(notes))


def _rows(table: TomlTable, top: TomlTable) -> list[tuple[TomlTable, ...]]:
    """Returns, for each row that an experiment lists, its table. Without rows there is none."""
    holder = table if "rows" in table else top
    return [(row,) for row in holder.tables("rows")] or [()]


def _experiment(
    name: str, title: str, table: TomlTable, top: TomlTable, parts: Sequence[Part]
) -> Experiment:
    def holder(key: str) -> TomlTable:
        return table if key in table else top

    mean = holder("statistic").value("statistic", Choice(("median", "mean")), "") == "mean"
    variants = tuple(replace(variant, mean=mean) for variant in variants_of(parts))
    columns = holder("columns").values("columns", measure_parser(variants))
    drawings = read_drawings(holder("figures"), title, variants)
    return Experiment(
        name, title, variants, columns or _usual_columns(variants), drawings, bool(columns)
    )


def _usual_columns(variants: Sequence[Variant]) -> tuple[str, ...]:
    leading = [ACTION, "state_value"] if any(v.spec.tracked.state for v in variants) else []
    if any(variant.unit == "iteration" for variant in variants):
        leading.append("iterations")
    if not all(variant.evaluates_policies for variant in variants):
        leading.append("start_value")
    return (*leading, *suited(_USUAL_COLUMNS, [variant.never_ends for variant in variants]))
