"""Expands blocks into every combination of their settings, each checked before any is run."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby, product
from typing import NamedTuple

from engine import catalog
from engine.errors import InputError
from engine.evaluation.evaluator import evaluator_for
from engine.evaluation.policies import policy_probs_of
from engine.learners.feature_settings import TABLE
from engine.learners.learner import SEED
from engine.problem import Problem
from engine.problems.gym.make import PREFIX as GYM
from engine.runs.measures import FINALS
from engine.runs.run import settings_of
from engine.runs.spec import RunSpec
from engine.runs.tracking import check_tracked, tracking
from engine.settings import defaults_of, in_effect
from engine.studies.experiment import MAX_RUNS, Job, Variant
from engine.studies.file.blocks import Block, Options, TableStack, own_keys, run_keys
from engine.studies.file.toml_table import TomlTable, key_name
from engine.studies.job_keys import fingerprints, job_keys
from engine.typed_text import printable

LABEL = "label"
"""The key that names one of an experiment's `rows`. It then counts as a setting of that row."""
_RESULT_COLUMNS = (LABEL, "experiment", "run", "failure", "converged", "stop_reason", *FINALS)


class Part(NamedTuple):
    """The variants of an experiment, or of one of the `rows` that it lists."""

    stack: TableStack
    variants: tuple[Variant, ...]

    @property
    def table(self) -> TomlTable:
        return self.stack.tables[0]


def expand(stack: TableStack) -> Part:
    """Returns the variants, grouped by problem, so that consecutive runs can share a model."""
    variants: dict[str, Variant] = {}
    for source, group in groupby(stack.blocks, lambda block: block.source):
        blocks = list(group)
        for chosen in _each(blocks[0].problem_options):
            with blocks[0].blaming("set"):
                problem = catalog.load(source, chosen)
            found = (each for block in blocks for each in _rows(block, problem, chosen))
            variants |= {variant.jobs[0].key: variant for variant in found}
    return Part(stack, _told_apart([*variants.values()], _listed(stack.blocks)))


def _rows(block: Block, problem: Problem, chosen: Mapping[str, str]) -> Iterator[Variant]:
    """Yields a block's variants for one choice of its problem's settings."""
    source, algorithm = block.source, block.algorithm
    of_problem = catalog.kind_of(source).settings
    own = defaults_of(of_problem) | dict(chosen)
    for policy_name, policy in block.policies:
        names = {"problem": block.name, "algo": algorithm.name}
        with block.blaming("policy"):
            settings_of(RunSpec(source, algorithm.name, policy=policy), problem)
            # Finding the optimum is work for the run itself.
            if policy and policy.name.lower() != "optimal":
                policy_probs_of(policy, problem, problem.gamma)
        names |= {"policy": policy_name} if policy else {}
        tracked = _tracking(block, RunSpec(source, algorithm.name, chosen, {}, policy), problem)
        inputs = fingerprints(tracked)
        for options in _each(block.options):
            if source.name.startswith(GYM) and algorithm.learns:
                options = {"features": TABLE, **options}  # A study written for bins stays in them.
            # Rows that differ only in a setting that has no effect on them are one row.
            declared = algorithm.settings_for(problem, options)
            defaults = defaults_of(in_effect(declared, options))
            defaults.pop(SEED.name, None)
            options = {name: text for name, text in options.items() if name in defaults}
            settings = {**names, **defaults, **options}
            spec = replace(tracked, settings=options)
            specs = (spec if seed is None else spec.with_seed(seed) for seed in block.seeds)
            jobs = tuple(map(Job, job_keys(inputs, settings, own, block.seeds), specs))
            settings |= {_column(name): text for name, text in own.items()}
            measures, affordable = tuple(problem.measures), evaluator_for(problem).affordable
            never_ends = affordable and evaluator_for(problem).never_ends
            symbols = {s.name: s.symbol for s in declared if s.symbol}
            symbols |= {_column(s.name): s.symbol for s in of_problem if s.symbol}
            yield Variant(
                settings,
                (),
                algorithm.family,
                measures,
                affordable,
                jobs,
                never_ends,
                problem.exact,
                symbols=symbols,
            )


def _tracking(block: Block, spec: RunSpec, problem: Problem) -> RunSpec:
    """Returns the spec with the block's tracking, each key of which is checked at its own line."""
    texts: dict[str, str] = {}
    for key, text in block.tracked.items():
        texts[key] = text
        with block.blaming(key):
            spec = tracking(spec, **texts)
            check_tracked(spec.tracked, problem)
            if spec.tracked.reference:
                settings_of(spec.tracked.reference, problem)
    return spec


def _listed(blocks: Sequence[Block]) -> set[str]:
    """Returns the settings that take several values."""
    names: set[str] = set()
    for block in blocks:
        names.update(name for name, values in block.options.items() if len(values) > 1)
        own = block.problem_options.items()
        names.update(_column(name) for name, values in own if len(values) > 1)
    return names


def idle_keys(parts: Sequence[Part]) -> Iterator[tuple[TomlTable, str, str]]:
    """Yields the table, the key and the message for each setting that affects no run."""
    for table in dict.fromkeys(table for part in parts for table in part.stack.tables):
        reached = [part for part in parts if table in part.stack.tables]
        own = {name: table.table(key_name(name)) for name in catalog.ALGORITHMS}
        for algo, holder in [(None, table), *own.items()]:
            for key in holder.entries:
                if key in own_keys() and not any(_affects(key, part, algo) for part in reached):
                    yield holder, key, _no_effect(key, reached[0].stack.blocks, algo)


def _affects(key: str, part: Part, algo: str | None) -> bool:
    """Returns whether a key affects some run, of one algorithm or of any."""
    return any(
        SEED.name in variant.spec.settings if key in ("seed", "seeds") else key in variant.settings
        for variant in part.variants
        if algo in (None, variant.spec.algo)
    )


def _no_effect(key: str, blocks: Sequence[Block], algo: str | None) -> str:
    """Returns the message for a key that affects no run."""
    algorithms = [block.algorithm for block in blocks if algo in (None, block.algorithm.name)]
    lacking = f"{key} has no effect, since no algorithm beside it has that setting."
    messages = (s.no_effect for each in algorithms for s in each.settings if s.name == key)
    return next(messages, lacking)


def variants_of(parts: Sequence[Part]) -> tuple[Variant, ...]:
    """Returns an experiment's variants. It has a part for each of the `rows` that it lists."""
    if len(parts) == 1 and LABEL not in parts[0].table:
        return parts[0].variants
    by_part: list[tuple[str, tuple[Variant, ...]]] = []
    for part in parts:
        if (label := part.table.prose(LABEL)) and label in dict(by_part):
            raise part.table.fault(LABEL, f"there is already a row labelled {label}")
        by_part.append((label, part.variants))
    everything = [variant for _, variants in by_part for variant in variants]
    in_rows = {
        name for part in parts for name in (*_listed(part.stack.blocks), *_set_in(part.table))
    }
    apart = dict(zip(everything, _told_apart(everything, in_rows), strict=True))
    # A label stands for all that its row sets, except for the settings that vary within the row.
    found = (
        replace(each, settings={LABEL: label, **each.settings}, varied=(LABEL, *each.varied))
        if label
        else apart[each]
        for label, variants in by_part
        for each in variants
    )
    return tuple({variant.jobs[0].key: variant for variant in found}.values())


def _set_in(row: TomlTable) -> list[str]:
    return [*row.entries, *map(_column, row.table("set").entries)]


def _told_apart(variants: Sequence[Variant], listed: Collection[str]) -> tuple[Variant, ...]:
    """Marks as varied those listed settings in which the variants differ."""
    values: defaultdict[str, set[str]] = defaultdict(set)
    for name, text in (item for each in variants for item in each.settings.items()):
        values[name].add(text)
    listed = {"problem", "algo", "policy", *listed}
    varied = [name for name in values if name in listed and len(values[name]) > 1]
    return tuple(
        replace(variant, varied=tuple(name for name in varied if name in variant.settings))
        for variant in variants
    )


def check_count(runs: int) -> None:
    if runs > MAX_RUNS:
        raise InputError(
            f"That makes {runs:,} runs, and a study may have {MAX_RUNS:,}. "
            "Shorten a list, or use fewer seeds."
        )


def _each(options: Options) -> Iterator[dict[str, str]]:
    return (dict(zip(options, values, strict=True)) for values in product(*options.values()))


def _column(problem_setting: str) -> str:
    """Returns a problem setting's column, prefixed if one of our columns has the same name."""
    taken = problem_setting in (*run_keys(), *_RESULT_COLUMNS)
    return f"set.{problem_setting}" if taken else printable(problem_setting)
