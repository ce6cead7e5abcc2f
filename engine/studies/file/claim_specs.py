"""Reads the claims of a study file."""

from collections.abc import Mapping, Sequence

from engine.errors import unknown
from engine.formats.names import NameIndex
from engine.settings import Number
from engine.studies.claims import Claim, Measurement
from engine.studies.experiment import Experiment, label_of
from engine.studies.file.parsers import measure_parser, read_selection
from engine.studies.file.toml_table import TomlTable
from engine.studies.measures import ACTION, BY_STATE, measure_named

_BOUNDS = ("published", "at_least", "at_most")
_ORDERS = ("rising", "equal")
_EXTREMES = ("highest", "lowest")
_TESTS = (*_BOUNDS, *_ORDERS, *_EXTREMES)
_READING_KEYS = ("experiment", "measure", "state")


def read_claim(table: TomlTable, experiments: Mapping[str, Experiment]) -> Claim:
    table.allow(("finding", *_READING_KEYS, "where", *_TESTS, "tolerance", "cause", "note"))
    if len(tests := [test for test in _TESTS if test in table]) != 1:
        raise table.fault(None, f"a claim needs exactly one of {', '.join(_TESTS)}")
    test, published = tests[0], None
    if test in _ORDERS:
        if len(parts := table.tables(test)) < 2:
            raise table.fault(test, f"{test} needs a list of two rows or more")
        readings = [_one(table, part, experiments) for part in parts]
    elif test in _EXTREMES:
        claimed = _one(table, table.table(test), experiments)
        names = tuple(table.table(test).entries)
        rivals = _readings(table, TomlTable({}), experiments, names)
        readings = [claimed, *(each for each in rivals if each.variant is not claimed.variant)]
        if len(readings) < 2:
            raise table.fault(test, "there is no other row to compare with")
    else:
        readings = [_one(table, TomlTable({}), experiments)]
        published = _published(table, test, readings[0])
    if test != "published" and any(reading.measure == ACTION for reading in readings):
        raise table.fault(test, "an action can only be compared with a published one")
    return Claim(
        table.prose("finding"),
        test,
        tuple(readings),
        published,
        table.value("tolerance", Number(0), 0.0),
        table.prose("cause"),
        table.prose("note"),
    )


def _published(table: TomlTable, test: str, reading: Measurement) -> float | str:
    if reading.measure != ACTION:
        return table.value(test, Number(), 0.0)
    names = reading.variant.problem().action_names
    return names[table.value(test, NameIndex("action", names), 0)]


def _one(claim: TomlTable, part: TomlTable, experiments: Mapping[str, Experiment]) -> Measurement:
    readings = _readings(claim, part, experiments, tuple(part.entries))
    if len(readings) > 1:
        rows = [reading.variant for reading in readings]
        names = dict.fromkeys(name for row in rows for name in row.varied)
        open_ = [name for name in names if len({row.settings.get(name) for row in rows}) > 1]
        raise claim.fault(None, f"this fits {len(rows)} rows. Pick one by {', '.join(open_)}")
    return readings[0]


def _readings(
    claim: TomlTable, part: TomlTable, experiments: Mapping[str, Experiment], named: Sequence[str]
) -> list[Measurement]:
    """`part` adds to the claim's `where`, and may name another experiment, measure or state."""
    holder = {key: part if key in part else claim for key in _READING_KEYS}
    if "experiment" not in holder["experiment"] and len(experiments) > 1:
        raise claim.fault(None, f"a claim needs an experiment: {', '.join(experiments)}")
    name = holder["experiment"].prose("experiment", next(iter(experiments)))
    if name not in experiments:
        raise holder["experiment"].fault("experiment", unknown("experiment", name, experiments))
    variants = experiments[name].variants
    if not (measure := holder["measure"].value("measure", measure_parser(variants, BY_STATE), "")):
        raise claim.fault(None, 'a claim needs a measure, such as "policy_return"')
    by_state = "state" in holder["state"]
    tracked = measure == ACTION and all(variant.spec.tracked.state for variant in variants)
    if (measure in BY_STATE) != by_state and not tracked:
        raise claim.fault(
            None, "a state goes with the measure value or action, and only with those"
        )
    where = read_selection(claim.table("where"), variants)
    own = read_selection(part, variants, _READING_KEYS)
    readings = []
    for variant in variants:
        if variant.matches(where, strictly=False) and variant.matches(own):
            state = None
            if by_state:
                find = NameIndex("state", variant.problem().state_names)
                state = holder["state"].value("state", find, 0)
            words = [
                name if "experiment" in named and set(named) <= {*_READING_KEYS} else "",
                label_of(
                    {key: variant.settings[key] for key in named if key in variant.settings},
                    [variant],
                ),
                "" if state is None else f"state {holder['state'].prose('state')}",
                measure_named(measure).heading if "measure" in named else "",
            ]
            readings.append(Measurement(", ".join(filter(None, words)), variant, measure, state))
    if not readings:
        raise claim.fault(None, f"no row of {name} has these settings")
    return readings
