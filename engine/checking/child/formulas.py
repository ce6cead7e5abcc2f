"""Follows numbers through the user's code, and notes how each was computed.

A number is known by its identity: one that is read from a table is replaced by an equal one of the
same type. Its formula is a node in `nodes`, whose forms `engine.checking.recorded` describes.
"""

from __future__ import annotations

import operator
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from enum import Enum
from functools import lru_cache
from typing import Any

_OPERATIONS = {
    name: (getattr(operator, name), getattr(operator, "i" + name))
    for name in ("add", "sub", "mul", "truediv", "pow", "matmul")
}
MAX_ENTRIES = 2_000_000
"""Of a larger array, only single entries and rows are followed."""
_ENTRIES_PER_NODE = 20
"""So many entries of an array cost about as much to record as one node."""


class UniqueInt(int):
    """An integer with an identity of its own. Python shares the small ones."""

    __slots__ = ()

    def __reduce__(self) -> tuple[Any, ...]:
        return int, (int(self),)


def plain(value: Any) -> Any:
    return int(value) if type(value) is UniqueInt else value


def fresh(number: Any) -> Any:
    """Returns an equal number, the same to the bit, that is no other object."""
    return UniqueInt(number) if type(number) in (int, UniqueInt) else number * 1


class _Kinds(dict):  # type: ignore[type-arg]
    """A cache of each type's kind, such as "array" or "series".

    NumPy's and pandas' types are recognised by name, without importing them.
    """

    def __missing__(self, kind: type) -> str:
        bases = {f"{base.__module__.partition('.')[0]}.{base.__name__}" for base in kind.__mro__}
        self[kind] = next((name for base, name in _BASES.items() if base in bases), "")
        return self[kind]  # type: ignore[no-any-return]


_BASES = {
    "builtins.bool": "flag",
    "numpy.bool": "flag",
    "numpy.bool_": "flag",
    "enum.Enum": "",
    "builtins.float": "float",
    "numpy.floating": "float",
    "builtins.int": "int",
    "numpy.integer": "int",
    "numpy.MaskedArray": "",
    "numpy.ndarray": "array",
    "numpy.flatiter": "flat",
    "builtins.list": "list",
    "builtins.tuple": "tuple",
    "builtins.dict": "dict",
    "pandas.DataFrame": "frame",
    "pandas.Series": "series",
    "pandas.NDFrameIndexerBase": "indexer",
}
KINDS = _Kinds()
NUMBERS = ("float", "int")


def part_of(key: Any) -> Any:
    """Returns a key, a state or an action as plain data."""
    if type(key) in (int, str, float) or key is None:
        return key
    kind = KINDS[type(key)]
    if kind in ("int", "flag"):
        return int(key)
    if kind == "float":
        return float(key)
    if kind in ("tuple", "list"):
        return tuple([part_of(each) for each in key])
    if kind == "array":
        return part_of(key.tolist()) if key.size <= 100 else hash(key.tobytes())
    if isinstance(key, str) and not isinstance(key, Enum):  # As NumPy's strings are.
        return str.__str__(key)
    if isinstance(key, Enum):
        return int(key) if isinstance(key, int) else key.name
    try:
        return _NAMES.setdefault(key, f"{type(key).__name__} {len(_NAMES)}")
    except TypeError:
        return str(key)


_NAMES: dict[Any, str] = {}
_OBJECTS: dict[int, tuple[Any, str]] = {}


def key_of(path: tuple[Any, ...]) -> tuple[Any, ...]:
    """Returns the key of an entry, so that `Q[s, a]` of a dictionary has the key of `Q[s][a]`."""
    return path[0] if len(path) == 1 and type(path[0]) is tuple else path


def packed(array: Any) -> tuple[tuple[int, ...], bytes]:
    return array.shape, array.astype(float).tobytes()


def is_numeric(array: Any) -> bool:
    return bool(array.dtype.kind in "fiub" and array.size <= MAX_ENTRIES)


@lru_cache(maxsize=64)
def _numbered(shape: tuple[int, ...]) -> Any:
    np = sys.modules["numpy"]
    return np.arange(int(np.prod(shape))).reshape(shape)


def entries_of(box: Any, path: tuple[Any, ...] = ()) -> Iterator[tuple[tuple[Any, ...], Any]]:
    """Yields the path and the value of each entry of nested containers."""
    kind = KINDS[type(box)]
    if kind == "frame":
        box, kind = box.to_dict("index"), "dict"
    elif kind == "array" and box.ndim:
        box, kind = box.tolist() if box.size <= MAX_ENTRIES else [], "list"
    if kind in ("list", "dict") and len(path) < 8:
        for key, value in list(box.items() if kind == "dict" else enumerate(box)):
            yield from entries_of(value, (*path, part_of(key)))
    else:
        yield path, box


def _is_like(box: Any, other: Any) -> bool:
    is_sized = type(box) is type(other) and getattr(box, "shape", 0) == getattr(other, "shape", 0)
    if not is_sized or len(box) != len(other):
        return False
    numbers = [
        [v for _, v in entries_of(each) if KINDS[type(v)] in NUMBERS] for each in (box, other)
    ]
    is_close = all(abs(a - b) <= 1e-3 * abs(b) for a, b in zip(*numbers))
    return is_close and len(numbers[0]) == len(numbers[1]) and len(set(numbers[0])) > 2


def _value_in(pair: Any) -> int | None:
    """Returns the place of the value in a pair such as (best action, its value), if it is one."""
    if type(pair) is not tuple or len(pair) != 2:
        return None
    kinds = [KINDS[type(each)] for each in pair]
    return kinds.index("float") if kinds.count("float") == 1 else None


def _has_outcomes(item: Any, depth: int) -> bool:
    """Whether nested lists begin with an outcome of Gymnasium's form."""
    if depth:
        return type(item) is list and bool(item) and _has_outcomes(item[0], depth - 1)
    return type(item) is tuple and len(item) == 4 and KINDS[type(item[3])] == "flag"


class Formulas:
    """The hooks for subscripts and arithmetic."""

    plain = staticmethod(plain)
    follows_integers = False
    """Whether it follows a whole number that is read from a table in which none was computed."""

    def __init__(self) -> None:
        self.nodes: list[tuple[Any, ...]] = []
        self.stores: list[tuple[Any, ...]] = []
        self.moves: list[tuple[Any, ...]] = []
        self.trails: list[tuple[Any, ...]] = []
        self.known: dict[int, int] = {}
        """The node of each number and array, by its identity."""
        self.places: dict[int, tuple[int, tuple[Any, ...]]] = {}
        """The table and the path of each container, by its identity."""
        self.homes: dict[int, tuple[int, tuple[Any, ...]]] = {}
        """The table and the key under which each computed number was last stored."""
        self.awaited: list[tuple[int, Any]] = []
        """Tables as they were left while nothing was recorded. A copy of one takes its number."""
        self.wholes: dict[int, tuple[int, tuple[Any, ...], tuple[int, ...]]] = {}
        """The table, path and shape of arrays that are only ever seen reshaped."""
        self.kin: dict[Any, int] = {}
        """The tables that are spread over several objects, by what those have in common."""
        self.alive: list[Any] = []
        """Everything in `known` and `places`, so that no identity is given out again."""
        self.tables: dict[int, Any] = {}
        self.table_count = self.array_cost = self.call_cost = 0
        self.computed: dict[int, int] = {}
        """How many computed numbers each table has been given."""
        self.shared: set[int] = set()
        self.rivals: dict[int, list[Any]] = {}
        self.models: list[tuple[int, Any]] = []
        """The tables P of Gymnasium's form, each after the node at which it was turned to."""
        self._frames: dict[int, Any] = {}
        self._contents: dict[int, tuple[Any, ...]] = {}

    def stored(self, site: int, table: int) -> None:
        """A hook that is called after each store of a computed value."""

    # Nodes

    def note(self, value: Any, *node: Any) -> Any:
        self.known[id(value)] = len(self.nodes)
        self.nodes.append(node)
        self.alive.append(value)
        return value

    def result(self, value: Any, name: str, site: int, *operands: Any) -> Any:
        """Notes a number or an array as the result of an operation."""
        kind = KINDS[type(value)]
        if kind in NUMBERS and (kind == "float" or abs(int(value)) < 1e300):
            return self.note(fresh(value), name, float(value), site, *operands)
        if kind == "array" and is_numeric(value):
            self.array_cost += value.size // _ENTRIES_PER_NODE
            return self.note(value, name, packed(value), site, *operands)
        return value

    def operand(self, value: Any) -> Any:
        """Returns the index of a value's node, or the value as a float if it has none."""
        node, kind = self.known.get(id(value)), KINDS[type(value)]
        if node is not None and (kind != "array" or id(value) not in self.places):
            return node
        if kind in NUMBERS or kind == "flag":
            return float(value) if -1e300 < float(value) < 1e300 else float(value) * float("inf")
        if kind == "array" and is_numeric(value):
            return self.cells(value)
        if kind in ("list", "tuple", "series"):
            return self.stack(list(self.each(value)))
        return float("nan")

    def stack(self, items: list[Any]) -> int:
        self.nodes.append(("stack", None, -1, *[self.operand(item) for item in items]))
        self.array_cost += len(items) // _ENTRIES_PER_NODE
        return len(self.nodes) - 1

    def cells(self, array: Any, key: Any = ...) -> int:
        """Adds a node that reads `array[key]`, and returns its index."""
        table, path, shape, cells = self._layout(array)
        if key is not ...:
            cells = (_numbered(shape) if cells is None else cells)[key]
        content = packed(array[key])
        if self._contents.get(table) == content:
            content = self._contents[table]
        else:
            self._contents[table] = content
            self.array_cost += len(content[1]) // 8 // _ENTRIES_PER_NODE
        numbers = None if cells is None else packed(cells)
        self.nodes.append(("cells", content, table, path, shape, numbers))
        return len(self.nodes) - 1

    # Tables

    def place(self, box: Any, site: int = -1) -> tuple[int, tuple[Any, ...]]:
        """Returns a container's table and path. An unknown one is a new table.

        `site` is that of the statement that names it. A temporary array has none.
        """
        place = self.places.get(id(box))
        for table, other in self.awaited if place is None else ():
            if id(box) not in self.known and _is_like(box, other):
                return self.settle(box, table, ())
        if place is None:
            self.table_count += 1
            place = self.settle(box, self.table_count, ())
            self.tables[place[0]] = box
            if (origin := self.known.get(id(box))) is not None:
                self._log(site, place[0], None, None, None, origin)
        return place

    def settle(self, box: Any, table: int, path: tuple[Any, ...]) -> tuple[int, tuple[Any, ...]]:
        self.places[id(box)] = place = table, path
        self.alive.append(box)
        return place

    def _layout(self, array: Any) -> tuple[int, tuple[Any, ...], tuple[int, ...], Any]:
        """Returns the table, path and shape of the array that this one views, and which of that
        one's cells it views, or None for all of them."""
        base = array.base
        if id(array) in self.places or KINDS[type(base)] != "array":
            return (*self.place(array), array.shape, None)
        is_new = id(base) not in self.places and id(base) not in self.known
        whole = self.wholes.get(id(base))
        if is_new and not whole and base.size == array.size and array.flags.c_contiguous:
            whole = self.wholes[id(base)] = (*self.place(array), array.shape)
        is_plain = base.itemsize == array.itemsize and base.flags.c_contiguous
        if not is_plain or array.size > MAX_ENTRIES:
            return (*self.place(array), array.shape, None)
        np = sys.modules["numpy"]
        offset = array.__array_interface__["data"][0] - base.__array_interface__["data"][0]
        for axis, stride in zip(np.indices(array.shape, sparse=True), array.strides):
            offset = offset + axis * stride
        return (*(whole or (*self.place(base), base.shape)), np.asarray(offset // array.itemsize))

    def _address(self, box: Any, kind: str, key: Any) -> tuple[int, tuple[Any, ...]] | None:
        """Returns the table and path of `box[key]`, if that is one entry or one whole row."""
        if kind == "dict":
            return self._in_dict(box, key)
        if kind == "list":
            table, path = self.place(box)
            return None if type(key) is slice else (table, (*path, int(key) % len(box)))
        if kind == "array":
            return self._in_array(box, key)
        if kind == "flat":
            is_entry = KINDS[type(key)] == "int"
            index = is_entry and sys.modules["numpy"].unravel_index(key, box.base.shape)
            return self._in_array(box.base, index) if is_entry else None
        return self._in_frame(box, kind, key) if kind in ("frame", "series", "indexer") else None

    def _in_dict(self, box: Any, key: Any) -> tuple[int, tuple[Any, ...]]:
        table, path = self.place(box)
        return table, (*path, part_of(key))

    def _in_array(self, array: Any, key: Any) -> tuple[int, tuple[Any, ...]] | None:
        index = list(key) if type(key) is tuple else [key]
        while index and type(index[-1]) is slice and index[-1] == slice(None):
            index.pop()
        if not index or any(KINDS[type(i)] != "int" for i in index):
            return None
        if len(index) < array.ndim and type(array).__name__ == "matrix":  # Its rows have 2 axes.
            return None
        table, path, shape, cells = self._layout(array)
        if cells is None:
            return table, (*path, *[int(i) % size for i, size in zip(index, shape)])
        if len(index) < array.ndim:
            return None
        return table, (*path, *map(int, sys.modules["numpy"].unravel_index(cells[key], shape)))

    def _in_frame(self, box: Any, kind: str, key: Any) -> tuple[int, tuple[Any, ...]] | None:
        """Returns the table and path of an entry, a row or a column of a pandas object.

        The path of a column is (None, its label), and that of a row is its label alone.
        """
        self.array_cost += 10  # pandas is slow.
        self.call_cost += 200
        data = box.obj if kind == "indexer" else box
        by_position = kind == "indexer" and type(box).__name__.startswith("_i")
        index = list(key) if type(key) is tuple and data.ndim == 2 else [key]
        index = [slice(None), key] if kind == "frame" else index
        labels: list[Any] = [None] * data.ndim
        for axis, (i, names) in enumerate(zip(index, data.axes)):
            if KINDS[type(i)] in ("list", "array", "series") or callable(i):
                return None
            if type(i) is not slice:
                labels[axis] = part_of(names[i] if by_position else i)
        if data.ndim == 1:
            table, path = self.place(data)
            return table, (labels[0], path[1]) if path[:1] == (None,) else (*path, labels[0])
        if id(data) not in self.places:  # Adding a row to a frame often makes a new one.
            for table, old in list(self._frames.items())[-8:]:
                is_longer = len(data) > len(old) and list(data.columns) == list(old.columns)
                if is_longer and (data.values[: len(old)] == old.values).all():
                    self.settle(data, table, ())
        table, _ = self.place(data)
        self.tables[table] = self._frames[table] = data
        return table, tuple(labels[:1] if labels[1] is None else labels)

    # Reading

    def get(self, box: Any, key: Any) -> Any:
        value, kind = box[key], KINDS[type(box)]
        if kind in ("", "tuple"):
            return value
        if address := self._address(box, kind, key):
            return self.found(value, *address, kind == "array")
        if kind == "list":
            return self.copied(value, box, range(len(box))[key])
        if kind == "array" and is_numeric(box):
            is_view = getattr(value, "base", None) is (box if box.base is None else box.base)
            if not is_view:
                self.known[id(value)] = self.cells(box, key)
                self.alive.append(value)
        elif KINDS[type(value)] == "series":  # Some of a row's entries, or all in another order.
            data = box.obj if kind == "indexer" else box
            row = self.place(data) if data.ndim == 1 else self._in_frame(box, kind, value.name)
            self.settle(value, *(row or self.place(value)))
        return value

    def found(self, value: Any, table: int, path: tuple[Any, ...], is_view: bool = False) -> Any:
        """Notes where a number or a row was found."""
        kind = KINDS[type(value)]
        if kind in NUMBERS:
            source, home = self.known.get(id(value)), self.homes.get(id(value))
            if home and home[0] != table and table not in self.computed:  # It is in a copy.
                self.nodes.append(("read", float(value), *home, source))
                source = len(self.nodes) - 1
            is_value = kind == "float" or source is not None or table in self.computed
            if is_value or is_view or self.follows_integers:
                number = self.operand(value) if source is None else float(value)
                return self.note(fresh(value), "read", number, table, key_of(path), source)
        elif (place_of_value := _value_in(value)) is not None:
            parts = list(value)
            parts[place_of_value] = self.found(parts[place_of_value], table, path)
            return tuple(parts)
        elif kind == "array" and value.ndim > 1 and not is_view:
            pass  # It is a table of its own, which a dictionary of settings may hold.
        elif kind in ("list", "dict", "array", "series"):
            place = self.places.get(id(value))
            if kind == "list" and len(path) == 2 and _has_outcomes(value, depth=1):
                self._turn_to(self.tables.get(table))
            if place is None and id(value) in self.known:
                self._log(-1, table, path, None, None, self.known[id(value)])
            if place is None or (place[0] != table and self.computed.get(place[0], 0) < 20):
                self.settle(value, table, path)
            elif place[0] == table and place[1] != path and kind != "series":
                self.shared.add(table)
        return value

    def _turn_to(self, P: Any) -> None:
        if not self.models or self.models[-1][1] is not P:
            self.models.append((len(self.nodes), P))

    def attribute(self, owner: Any, name: str) -> Any:
        value = getattr(owner, name)
        if KINDS[type(value)] not in NUMBERS:
            return value
        return self.found(value, *self._in_object(owner, name), is_view=True)

    def _in_object(self, owner: Any, name: str) -> tuple[int, tuple[Any, ...]]:
        """Returns the table and path of an object's attribute.

        All the objects of a class share one table for each attribute's name.
        """
        if (type(owner), name) not in self.kin:
            self.kin[type(owner), name] = self.table_count = self.table_count + 1
        _, label = _OBJECTS.setdefault(
            id(owner), (owner, f"{type(owner).__name__} {len(_OBJECTS)}")
        )
        return self.kin[type(owner), name], (label,)

    def each(self, items: Any) -> Any:
        """Returns what to iterate over in place of a row, so that its entries are followed."""
        kind = KINDS[type(items)]
        if kind == "array" and items.ndim and is_numeric(items) and items.dtype.kind == "f":
            return (self.get(items, index) for index in range(len(items)))
        if kind == "list" and _has_outcomes(items, depth=3):
            self._turn_to(items)
        if (place := self.places.get(id(items))) is None:
            return items
        table, path = place
        if kind == "series":
            return (self.found(v, *self._in_frame(items, kind, k)) for k, v in items.items())  # type: ignore[misc]
        if kind == "list" and (path or table in self.computed):
            return (self.found(v, table, (*path, i)) for i, v in enumerate(items))
        if box := self.tables.get(-id(items)):  # A dictionary's values or items.
            pairs = ((k, self.found(v, table, (*path, part_of(k)))) for k, v in box.items())
            return pairs if "items" in type(items).__name__ else (value for _, value in pairs)
        return items

    def copied(self, copy: Any, box: Any, keys: Any = None) -> Any:
        """Makes the entries of a copy of a table read from that table."""
        kind, place = KINDS[type(box)], self.places.get(id(box))
        if copy is box or KINDS[type(copy)] != kind:
            return copy
        if kind == "array" and is_numeric(box):
            return self.result(copy, "same", -1, self.operand(box))
        if kind in ("list", "dict") and place and place[0] in self.computed:
            keys = keys or (range(len(box)) if kind == "list" else list(box))
            for own, key in zip(range(len(copy)) if kind == "list" else keys, keys):
                entry = self.get(box, key)
                is_number = KINDS[type(entry)] in NUMBERS
                copy[own] = entry if is_number else self.copied(copy[own], entry)
        return copy

    # Arithmetic

    def operate(self, site: int, name: str, left: Any, right: Any) -> Any:
        return self._arithmetic(site, name, _OPERATIONS[name][0], left, right)

    def _arithmetic(
        self, site: int, name: str, operation: Callable[[Any, Any], Any], left: Any, right: Any
    ) -> Any:
        value = operation(plain(left), plain(right))
        kind = KINDS[type(value)]
        if kind in NUMBERS and KINDS[type(left)] == KINDS[type(right)] == "dict":
            # CS188's counters have a dot product. A weight that is not there yet is 0.
            given = [box for box in (left, right) if self.place(box)[0] not in self.computed]
            keys = list(dict.fromkeys(key for box in given or [left] for key in box))
            rows = (
                self.stack([self.found(box.get(k, 0.0), *self._in_dict(box, k)) for k in keys])
                for box in (left, right)
            )
            return self.result(value, "dot", site, *rows)
        if kind == "list" and name == "add" and type(right) is list and len(right) == 1:
            self.appended(site, value)
        if kind == "int":
            if id(left) not in self.known and id(right) not in self.known:
                return value
        elif kind != "float" and (kind != "array" or value.dtype.kind != "f"):
            return value
        elif name == "mul" and type(value).__name__ == "matrix":
            name = "matmul"
        return self.result(value, name, site, self.operand(left), self.operand(right))

    def negate(self, site: int, value: Any) -> Any:
        if id(value) not in self.known and KINDS[type(value)] != "array":
            return -value
        return self.result(-value, "sub", site, 0.0, self.operand(value))

    def in_place(self, site: int, name: str, old: Any, value: Any) -> Any:
        operation = _OPERATIONS[name][1]
        if KINDS[type(old)] != "array" or not is_numeric(old):
            return self._arithmetic(site, name, operation, old, value)
        before, other = self.cells(old), self.operand(value)
        new = operation(old, plain(value))
        self.nodes.append((name, packed(new), site, before, other))
        self.array_cost += new.size // _ENTRIES_PER_NODE
        self._log(site, self.nodes[before][2], None, before, None, len(self.nodes) - 1)
        return new

    def rival(self, site: int, value: Any, best: Any = None) -> Any:
        """Notes one side of a search's comparison. `best` is the side without its margin."""
        self.rivals.setdefault(site, []).append(value if best is None else best)
        return value

    def winner(self, site: int, start: int, name: str, best: Any) -> Any:
        """Notes the best so far of a search as the max or min of the two that were compared."""
        rivals = self.rivals.pop(site, [])[-2:]
        if not all(KINDS[type(each)] in NUMBERS for each in (best, *rivals)) or best not in rivals:
            return best
        if not any(id(each) in self.known for each in rivals):
            return best
        return self.result(best, name, start, self.stack(rivals), None)

    # Storing

    def _log(self, site: int, table: int, key: Any, old: Any, new: Any, formula: Any) -> None:
        self.stores.append((site, table, key, old, new, formula, len(self.nodes), len(self.moves)))
        if type(formula) is int and site >= 0:
            self.computed[table] = self.computed.get(table, 0) + 1
            self.stored(site, table)

    def put(self, site: int, box: Any, key: Any, value: Any, old: Any = None) -> None:
        kind, given = KINDS[type(box)], KINDS[type(value)]
        if kind == "array" and is_numeric(box) and KINDS[type(box[key])] == "array":
            before, formula = self.cells(box, key), self.operand(value)
            box[key] = value
            return self._log(site, self.nodes[before][2], None, before, None, formula)
        if kind == given == "array" and value.size == 1:
            value, given = self.result(value.flat[0], "same", site, self.operand(value)), "float"
        if old is None and kind == "dict":
            old = dict.get(box, key)
        elif old is None and kind in ("list", "array") and given in NUMBERS:
            old = box[key]
        elif old is None and kind in ("indexer", "series"):
            with suppress(LookupError):
                old = box[key]
        box[key] = value
        if kind in ("", "tuple") or not (address := self._address(box, kind, key)):
            return None
        if (place := _value_in(value)) is not None and id(value[place]) in self.known:
            self.log_entry(site, *address, None, value[place], value[place])
        elif given in ("list", "dict", "array"):
            self.found(value, *address)
            if given == "list" and len(value) == 1 and KINDS[type(value[0])] in NUMBERS:
                self.log_entry(site, address[0], (*address[1], 0), None, value[0], value[0])
        elif given in NUMBERS or (kind != "array" and given in ("", "tuple")):
            self.log_entry(site, *address, old, box[key] if kind == "array" else value, value)
        return None

    def log_entry(
        self, site: int, table: int, path: tuple[Any, ...], old: Any, new: Any, value: Any
    ) -> None:
        formula = self.operand(value) if KINDS[type(value)] in NUMBERS else None
        old = float(old) if KINDS[type(old)] in NUMBERS else None
        if type(formula) is int:
            name, _, *source = self.nodes[formula]
            if name == "read" and source[:2] == [table, key_of(path)]:  # `Q[k] = Q.get(k, 0)`
                return
            self.homes[id(value)] = table, key_of(path)
        self._log(site, table, key_of(path), old, part_of(new), formula)

    def appended(self, site: int, items: list[Any]) -> list[Any]:
        """Notes the last item of a list that has just grown, which may be a move of an episode."""
        item = items[-1]
        if not KINDS[type(item)] and type(getattr(item, "__dict__", None)) is dict:
            item = vars(item)
        item = tuple(item.values()) if KINDS[type(item)] == "dict" else item
        if KINDS[type(item)] not in ("list", "tuple") or len(item) < 9:
            self.trails.append((site, len(items) - 1, part_of(item), len(self.nodes)))
        return items

    def put_attribute(self, site: int, owner: Any, name: str, value: Any, old: Any = None) -> None:
        old = getattr(owner, "__dict__", {}).get(name, old)
        setattr(owner, name, value)
        if KINDS[type(value)] == "float" or (type(value) is UniqueInt and id(value) in self.known):
            self.log_entry(site, *self._in_object(owner, name), old, value, value)

    def into(self, site: int, box: Any) -> Any:
        return _Target(self, site, box)

    def fetch(self, box: Any, key: Any) -> tuple[Any, ...]:
        return self.put, box, key, self.get(box, key)

    def fetch_attribute(self, owner: Any, name: str) -> tuple[Any, ...]:
        return self.put_attribute, owner, name, self.attribute(owner, name)

    def update(self, site: int, name: str, fetched: tuple[Any, ...], value: Any) -> None:
        """Does `box[key] += value` or its like."""
        put, box, key, old = fetched
        is_copy = id(old) in self.known and id(old) not in self.places
        if KINDS[type(old)] == "array" and is_copy:  # As after `w[tiles]`.
            before = self.known[id(old)]
            new = self.result(
                _OPERATIONS[name][1](old, value), name, site, before, self.operand(value)
            )
        else:
            new = self.in_place(site, name, old, value)
        if new is not old or is_copy:
            put(site, box, key, new, old)
        elif put == self.put:
            box[key] = new
        else:
            setattr(box, key, new)

    def bind_each(self, sites: tuple[int, ...], values: Any) -> Any:
        for site, value in zip(sites, values if KINDS[type(values)] == "tuple" else ()):
            self.bind(site, value)
        return values

    def bind(self, site: int, value: Any, old: Any = None) -> Any:
        """Notes a whole table that is given a name, or each of several.

        `old` is the one of that name that it was computed from.
        """
        kind = KINDS[type(value)]
        if kind == "tuple":
            for each in value[:8]:
                self.bind(site, each)
        elif kind == "array" and id(value) in self.known:
            is_own = KINDS[type(old)] == "array" and old.shape == value.shape
            if is_own and id(old) in self.places and id(value) not in self.places:
                table, path = self.settle(value, *self.places[id(old)])
                self.tables[table] = self.tables.get(table) if path else value
                self._log(site, table, None, self.cells(old), None, self.known[id(value)])
            is_growing = KINDS[type(old)] == "array" and old.size < value.size  # By np.append.
            self.place(value, -1 if is_growing else site)
        elif kind in ("list", "dict") and id(value) not in self.places:
            table, _ = self.place(value)
            for path, entry in entries_of(value) if len(value) < 5000 else ():
                number = entry if (place := _value_in(entry)) is None else entry[place]
                if id(number) in self.known:
                    self.log_entry(site, table, path, None, number, number)
        return value


class _Target:
    """Stands for a container or an object on the left of an assignment."""

    __slots__ = ("__target",)
    __target: tuple[Any, ...]

    def __init__(self, *target: Any) -> None:
        object.__setattr__(self, "_Target__target", target)

    def __setitem__(self, key: Any, value: Any) -> None:
        formulas, site, box = self.__target
        formulas.put(site, box, key, value)

    def __setattr__(self, name: str, value: Any) -> None:
        formulas, site, owner = self.__target
        formulas.put_attribute(site, owner, name, value)
