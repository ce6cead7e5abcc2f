"""Running a kernel as Python."""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

import numpy as np

from engine.compiled.marks import Record

_Result = TypeVar("_Result")


def bind_uncompiled(function: Callable[..., _Result], *state: object) -> Callable[..., _Result]:
    """Returns a kernel bound to views of its arrays and stand-ins for its records.

    Python reads those several times faster.
    """
    stand_ins: list[tuple[Record, object]] = []

    def for_python(value: Any) -> Any:
        if isinstance(value, tuple):
            return type(value)(*[for_python(part) for part in value])
        if isinstance(value, Record):
            stand_ins.append((value, _with_slots(type(value))()))
            return stand_ins[-1][1]
        return value.data if isinstance(value, np.ndarray) else value

    arguments = [for_python(part) for part in state]

    def run(*integers: int) -> _Result:
        for record, stand_in in stand_ins:
            _copy_fields(type(record), record, stand_in)
        try:
            return function(*arguments, *integers)
        finally:
            for record, stand_in in stand_ins:
                _copy_fields(type(record), stand_in, record)

    return run


def _copy_fields(record: type[Record], source: object, target: object) -> None:
    for name, *_ in record._fields_:
        setattr(target, name, getattr(source, name))


@cache
def _with_slots(record: type[Record]) -> type:
    return type(record.__name__, (), {"__slots__": [name for name, *_ in record._fields_]})
