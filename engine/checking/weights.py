"""Reduces a recorded formula to a weighted sum of the table entries that it reads.

Every update in this field is linear in those entries, apart from a max. Q-learning's has four
terms: the old estimate, α times the reward, αγ times a max, and −α times the old estimate.
"""

import math
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache, cached_property, lru_cache
from itertools import product
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from engine.arrays import Floats
from engine.checking.recorded import Key, Operand, Recording, Store, unpacked
from engine.checking.report import written

Index: TypeAlias = tuple[int, ...]
Part: TypeAlias = tuple[Operand, Index]
"""One number of a formula: an operand, and an index if that is an array."""

CHOICES = ("max", "min", "argmax", "argmin")
_REDUCTIONS = (*CHOICES, "sum", "mean")
_READS = ("read", "cells")
_SIGNS = {"add": ("+", 1), "sub": ("−", 1), "mul": ("×", 2), "truediv": ("/", 2)}
_MAX_STEPS = 50_000
"""A longer formula goes back through the whole history of another table."""
_SPARSE = 16
"""A longer dot product leaves out the entries whose weight is 0."""


class Entry(NamedTuple):
    table: int
    key: Key
    value: float


class Constant(NamedTuple):
    """A part of a formula that reads none of the tables."""

    value: float
    part: Part


class Selection(NamedTuple):
    name: str
    """One of `CHOICES`."""
    value: float
    options: "list[list[Term]]"
    site: int


class NotLinear(NamedTuple):
    name: str
    value: float


class Term(NamedTuple):
    weight: float
    leaf: Entry | Constant | Selection | NotLinear
    factors: tuple[Constant, ...]
    """Those of the weight, the outermost first. Its sign comes from subtractions as well."""
    is_subtracted: bool


class Written(NamedTuple):
    """One entry of a store."""

    key: Key
    old: float | None
    new: float
    part: Part


class Reader:
    """Reads formulas down to the entries of some tables. A number that was read from any other
    container is replaced by the formula that put it there."""

    def __init__(self, recording: Recording, tables: Iterable[int] | Mapping[int, int]) -> None:
        """A mapping gives each table a group, from 0. To name a table is to name its group."""
        self.recording, self._nodes = recording, recording.nodes
        groups = tables if isinstance(tables, Mapping) else {t: n for n, t in enumerate(tables)}
        self._bits = {table: 1 << group for table, group in groups.items()}
        self._masks, self._steps = self._dependencies(), 0
        self.array = lru_cache(maxsize=None, typed=True)(self._array_of)
        self._history = cache(self._history_of)
        self._histories = defaultdict[int, int](int)
        """By mask, how many formulas were too long. After a few, the rest are not tried."""

    def _dependencies(self) -> list[int]:
        """Returns for each node the tables that it may depend on, as bits."""
        masks: list[int] = []
        held: defaultdict[int, int] = defaultdict(int)
        stores, bits = iter(self.recording.stores), self._bits
        store = next(stores, None)
        for place, node in enumerate(self._nodes):
            while store and store.when <= place:
                if type(store.formula) is int:
                    held[store.table] |= masks[store.formula]
                store = next(stores, None)
            name, mask = node[0], 0
            if name == "read":
                mask = bits.get(node[2]) or (held[node[2]] if node[4] is None else masks[node[4]])
            elif name == "cells":
                mask = bits.get(node[2]) or held[node[2]]
            else:
                for operand in _operands(node):
                    if type(operand) is int:
                        mask |= masks[operand]
            masks.append(mask)
        return masks

    def tables_in(self, formula: Operand | None) -> set[int]:
        mask = self._masks[formula] if type(formula) is int else 0
        return {table for table, bit in self._bits.items() if mask & bit} if mask else set()

    def follows(self, table: int) -> bool:
        return table in self._bits

    def reads(self, formula: Operand | None, table: int) -> bool:
        return type(formula) is int and bool(self._masks[formula] & self._bits[table])

    def reads_in(self, formula: Operand | None, tables: Iterable[int]) -> set[int]:
        """Returns the nodes at which a formula reads the tables themselves."""
        mask, seen, pending = sum(self._bits[table] for table in tables), set[int](), [formula]
        while pending:
            place = pending.pop()
            if type(place) is int and self._masks[place] & mask and place not in seen:
                seen.add(place)
                pending += _operands(self._nodes[place])
        return {n for n in seen if self._nodes[n][0] in _READS and self._nodes[n][2] in tables}

    # Single numbers of arrays

    def _array_of(self, operand: Operand) -> Floats:
        if type(operand) is not int:
            return np.array(operand)
        name, value, _, *operands = self._nodes[operand]
        if name != "stack":
            return unpacked(value) if type(value) is tuple else np.array(value)
        rows = [self.array(each) if type(each) is int else each for each in operands]
        is_even = len({np.shape(row) for row in rows}) < 2
        return np.array(rows) if is_even else np.full(len(rows), np.nan)

    def value(self, part: Part) -> float:
        operand, index = part
        if type(operand) is not int:
            return operand
        value = self._nodes[operand][1]
        return value if type(value) is float else float(self.array(operand)[index])

    def _broadcast(self, operand: Operand, index: Index) -> Part:
        if not index or type(operand) is not int or type(self._nodes[operand][1]) is float:
            return operand, ()
        shape = self.array(operand).shape
        padded = (0,) * (len(shape) - len(index)) + index[max(0, len(index) - len(shape)) :]
        return operand, tuple(i if size > 1 else 0 for i, size in zip(padded, shape, strict=False))

    def _key(self, node: tuple[Any, ...], index: Index) -> Key:
        _, _, _, path, shape, cells = node
        if cells is not None:
            index = tuple(map(int, np.unravel_index(int(unpacked(cells)[index]), shape)))
        return (*path, *index)

    def entry(self, part: Part) -> Entry | None:
        """Returns the entry that a part reads, if it is a plain read of any container."""
        operand, index = part
        node = self._nodes[operand] if type(operand) is int else ("",)
        if node[0] == "read":
            return Entry(node[2], node[3], node[1])
        return (
            Entry(node[2], self._key(node, index), self.value(part)) if node[0] == "cells" else None
        )

    def written(self, store: Store) -> Iterator[Written]:
        """Yields the entries of a store of numbers, be it of one or of an array."""
        if store.formula is None:
            return
        if store.new is not None:
            yield Written(store.key or (), store.old, store.new, (store.formula, ()))
            return
        old = self.array(store.old) if type(store.old) is int else None
        for index in np.ndindex(self.array(store.formula).shape if old is None else old.shape):
            yield self.written_at(store, index)

    def written_at(self, store: Store, index: Index) -> Written:
        """Returns one entry of a store of an array."""
        self.recording.count_operation()
        part = self._broadcast(math.nan if store.formula is None else store.formula, index)
        if type(store.old) is not int:
            return Written((*(store.key or ()), *index), None, self.value(part), part)
        key = self._key(self._nodes[store.old], index)
        return Written(key, self.value((store.old, index)), self.value(part), part)

    def index_in(self, store: Store, key: Key) -> Index | None:
        """Returns where in a store of an array an entry is, if the store has it."""
        if type(store.old) is int:
            _, _, _, path, shape, cells = self._nodes[store.old]
        else:
            path, shape, cells = store.key or (), self.array(store.formula).shape, None
        index = key[len(path) :]
        is_inside = all(i in range(size) for i, size in zip(index, shape, strict=False))
        if key[: len(path)] != path or len(index) != len(shape) or not is_inside:
            return None
        if cells is None:
            return index
        found = np.argwhere(unpacked(cells) == np.ravel_multi_index(index, shape))
        return tuple(found[-1].tolist()) if len(found) else None

    def _history_of(self, table: int) -> dict[Key | None, list[Store]]:
        history = defaultdict(list)
        for store in self.recording.stores_by_table.get(table, ()):
            history[None if store.new is None else store.key].append(store)
        return history

    def source(self, part: Part) -> Part | None:
        """Returns the formula that put an entry where a part reads it, if that is known."""
        place, entry = int(part[0]), self.entry(part)
        if entry is None:
            return None
        if self._nodes[place][0] == "read" and self._nodes[place][4] is not None:
            return self._nodes[place][4], ()
        history = self._history(entry.table)
        singles, arrays = (history.get(key, []) for key in (entry.key, None))
        count = bisect_right(singles, place, key=lambda store: store.when)
        single = singles[count - 1] if count else None
        found: Part | None = (single.formula, ()) if single and single.formula is not None else None
        count = bisect_right(arrays, place, key=lambda store: store.when)
        for store in reversed(arrays[max(0, count - 1000) : count]):
            if single and store.when < single.when:
                break
            if (index := self.index_in(store, entry.key)) is not None:
                found = self.written_at(store, index).part
                break
        is_current = found and math.isclose(self.value(found), entry.value, rel_tol=1e-6)
        return found if is_current else None

    def value_before(self, store: Store, table: int, key: Key) -> float | None:
        """Returns what an entry held just before a store: what its own next store found there, or
        else what it held at the end of the stretch."""
        stretches, history = self.recording.stretches, self._history(table)
        place = self.recording.stretches_before(store.when)
        end = stretches[place].start if place < len(stretches) else math.inf
        later = [
            stores[count]
            for stores in (history.get(key, []), history.get(None, []))
            if (count := bisect_left(stores, store.when, key=lambda each: each.when)) < len(stores)
        ]
        for each in sorted(later, key=lambda each: each.when):
            if each.when <= end and each.new is not None and each.old is not None:
                return each.old
            if each.when <= end and each.new is None and type(each.old) is int:
                if (index := self.index_in(each, key)) is not None:
                    return self.value((each.old, index))
            elif each.when <= end and each.new is not None:
                return None
        content = stretches[max(0, place - 1)].contents.get(table, {})
        with suppress(LookupError, TypeError, ValueError):
            return float(content[key] if isinstance(content, dict) else unpacked(content)[key])
        return None

    def operation(self, part: Part) -> tuple[str, list[Part]]:
        """Returns how one number was computed, and from which. A dot product's come in pairs."""
        self.recording.count_operation()
        operand, index = part
        if type(operand) is not int:
            return "number", []
        node = self._nodes[operand]
        name = node[0]
        if name in _READS:
            return ("same", [source]) if (source := self.source(part)) else ("number", [])
        if name == "stack":
            return "same", [(node[3 + index[0]], index[1:])]
        if name == "joined":
            places, starts = node[3]
            place = int(unpacked(places)[index])
            piece = bisect_right(starts, place) - 1
            inner = np.unravel_index(place - starts[piece], self.array(node[4 + piece]).shape)
            return "same", [(node[4 + piece], tuple(map(int, inner)))]
        if name in _REDUCTIONS:
            return name, self._reduced(node[3], node[4], index, operand)
        if name in ("dot", "matmul"):
            return "dot", self._products(node[3], node[4], index)
        if len(node) == 5:
            pair = [self._broadcast(node[3], index), self._broadcast(node[4], index)]
            return name.removesuffix("imum"), pair
        shapes = (self.array(operand).shape, self.array(node[3]).shape) if index else ((), ())
        if shapes[0] != shapes[1]:
            if math.prod(shapes[0]) != math.prod(shapes[1]):
                return "unknown", []
            index = np.unravel_index(np.ravel_multi_index(index, shapes[0]), shapes[1])  # type: ignore[assignment]
        elif not index and type(node[3]) is int and type(self._nodes[node[3]][1]) is not float:
            index = (0,) * self.array(node[3]).ndim
        return name, [(node[3], tuple(map(int, index)))]

    def _reduced(self, operand: Operand, axis: Any, index: Index, result: int) -> list[Part]:
        if type(operand) is int and not index and self._nodes[operand][0] == "stack":
            items = self._nodes[operand][3:]
            if all(type(i) is float or type(self._nodes[i][1]) is float for i in items):
                return [(item, ()) for item in items]
        shape = self.array(operand).shape
        if axis is None or not shape:
            return [(operand, each) for each in product(*map(range, shape))]
        axes = sorted(each % len(shape) for each in (axis if type(axis) is tuple else (axis,)))
        if self.array(result).ndim == len(shape):  # keepdims
            index = tuple(i for place, i in enumerate(index) if place not in axes)
        parts = []
        for inner in np.ndindex(*(shape[each] for each in axes)):
            full = list(index)
            for place, i in zip(axes, inner, strict=True):
                full.insert(place, i)
            parts.append((operand, tuple(full)))
        return parts

    def _products(self, left: Operand, right: Operand, index: Index) -> list[Part]:
        a, b = self.array(left), self.array(right)
        if not (a.ndim and b.ndim):
            return [self._broadcast(left, index), self._broadcast(right, index)]
        rows = index if b.ndim == 1 else index[:-1]
        before = self._broadcast(left, (*rows, 0))[1][:-1] if a.ndim > 1 else ()
        batch = self._broadcast(right, (*rows[: len(rows) - (a.ndim > 1)], 0, 0))[1][:-2]
        after = index[-1:] if b.ndim > 1 else ()
        places: Iterable[int] = range(a.shape[-1])
        if a.shape[-1] > _SPARSE:
            column: Any = (*batch, slice(None), *after)
            sides = ((left, a[before]), (right, b[column]))
            fixed = [
                row for side, row in sides if type(side) is float or not self._masks[int(side)]
            ]
            places = np.flatnonzero(fixed[0]).tolist() if fixed else places
        return [
            part for k in places for part in ((left, (*before, k)), (right, (*batch, k, *after)))
        ]

    # Weights

    def terms(self, part: Part, tables: Iterable[int], sites: set[int] | None = None) -> list[Term]:
        """Returns a formula's terms, in the order in which they are written.

        Entries of tables other than `tables` count as numbers. `sites` gains those of the
        statements that took part.
        """
        mask = sum(self._bits[table] for table in tables)
        self._steps = _MAX_STEPS if self._histories[mask] > 2 else 0
        terms = self._terms(part, mask, set() if sites is None else sites)
        self._histories[mask] += self._steps > _MAX_STEPS
        return terms

    def _terms(self, whole: Part, mask: int, sites: set[int]) -> list[Term]:
        terms: list[Term] = []
        pending: list[tuple[Part, float, tuple[Constant, ...], bool]] = [(whole, 1.0, (), False)]
        while pending:
            part, weight, factors, minus = pending.pop()
            operand = part[0]
            if type(operand) is not int or not self._masks[operand] & mask:
                terms.append(Term(weight, Constant(self.value(part), part), factors, minus))
                if type(operand) is int and self._nodes[operand][0] in ("add", "sum"):
                    sites.add(self._nodes[operand][2])
                continue
            node, self._steps = self._nodes[operand], self._steps + 1
            if self._steps > _MAX_STEPS:
                return [Term(1.0, NotLinear("history", self.value(whole)), (), False)]
            if node[0] in _READS:
                if self._bits.get(node[2], 0) & mask and (entry := self.entry(part)):
                    terms.append(Term(weight, entry, factors, minus))
                    continue
            else:
                sites.add(node[2])
            name, parts = self.operation(part)
            leaf: Constant | Selection | NotLinear | None = None
            if name in ("add", "sum", "same"):
                pending += [(each, weight, factors, minus) for each in reversed(parts)]
            elif name == "sub":
                pending += [
                    (parts[1], -weight, factors, not minus),
                    (parts[0], weight, factors, minus),
                ]
            elif name == "mean" and parts:
                share = Constant(1 / len(parts), (1 / len(parts), ()))
                scaled = weight * share.value, (*factors, share), minus
                pending += [(each, *scaled) for each in reversed(parts)]
            elif name in ("mul", "dot", "truediv"):
                pairs = zip(parts[-2::-2], parts[::-2], strict=True)
                products = [self._scaled(name, *pair, mask) for pair in pairs]
                if None in products:
                    leaf = NotLinear(name, self.value(part))
                else:
                    for each, by in filter(None, products):
                        pending.append((each, weight * by.value, (*factors, by), minus))
            elif name in CHOICES:
                leaf = self._choice(name, part, parts, mask, sites)
            elif name == "number":
                leaf = Constant(self.value(part), part)
            else:
                leaf = NotLinear(name, self.value(part))
            if leaf:
                terms.append(Term(weight, leaf, factors, minus))
        return terms

    def _name(self, part: Part) -> str:
        return self._nodes[part[0]][0] if type(part[0]) is int else "number"

    def _is_number(self, part: Part, mask: int) -> bool:
        return type(part[0]) is not int or not self._masks[part[0]] & mask

    def _scaled(
        self, name: str, left: Part, right: Part, mask: int
    ) -> tuple[Part, Constant] | None:
        """Returns the side of a product that reads the tables, and the factor."""
        orders = [(left, right)] if name == "truediv" else [(right, left), (left, right)]
        found = next((pair for pair in orders if self._is_number(pair[1], mask)), None)
        for pair in () if found else orders:  # A container may hold both kinds.
            if all(type(term.leaf) is Constant for term in self._terms(pair[1], mask, set())):
                found = pair
        if not found:
            return None
        value = self.value(found[1])
        if name != "truediv":
            return found[0], Constant(value, found[1])
        return found[0], Constant(inverse := 1 / value if value else math.nan, (inverse, ()))

    def _choice(
        self, name: str, part: Part, parts: list[Part], mask: int, sites: set[int]
    ) -> Selection:
        """Returns a max, min, argmax or argmin, with the terms of each of its options.

        A max of maxima, as a loop finds it, is one max. Its site is that of the innermost.
        """
        options, site, pending = [], self._nodes[int(part[0])][2], parts[::-1]
        while pending:
            each = pending.pop()
            while self._name(each) == "stack":
                each = self.operation(each)[1][0]
            if (entry := self.entry(each)) and self._bits.get(entry.table, 0) & mask:
                options.append([Term(1.0, entry, (), False)])
            elif self._name(each).removesuffix("imum") == name and name in ("max", "min"):
                pending += self.operation(each)[1][::-1]
            else:
                self._steps += _MAX_STEPS // 200  # It bounds the depth, and is given back.
                options.append(self._terms(each, mask, sites))
                self._steps -= _MAX_STEPS // 200 if self._steps <= _MAX_STEPS else 0
        return Selection(name, self.value(part), options, site)

    @cached_property
    def _choice_nodes(self) -> list[int]:
        return [n for n, node in enumerate(self._nodes) if node[0] in CHOICES]

    def choices(self, tables: Iterable[int], start: int = 0) -> Iterator[tuple[int, Selection]]:
        """Yields each max, min, argmax and argmin of entries of the tables, after its node."""
        mask = sum(self._bits.get(table, 0) for table in tables)
        for place in self._choice_nodes[bisect_left(self._choice_nodes, start) :]:
            if self._masks[place] & mask and type((node := self._nodes[place])[1]) is float:
                _, parts = self.operation(part := (place, ()))
                if len(parts) < 1000:
                    self._steps = 0
                    yield place, self._choice(node[0], part, parts, mask, set())

    def _entries_among(self, factors: Sequence[Constant]) -> Iterator[Part]:
        pending = [factor.part for factor in factors]
        while pending:
            if self.entry(part := pending.pop()):
                yield part
            elif (operation := self.operation(part))[0] in ("mul", "same"):
                pending += operation[1]

    def read_factors(self, factors: Sequence[Constant]) -> list[Entry]:
        """Returns the factors that were read from a container."""
        return list(filter(None, map(self.entry, self._entries_among(factors))))

    def multiplier(self, factors: Sequence[Constant]) -> float:
        """Returns the product of the factors that were read from a container, as a trace is."""
        parts = list(self._entries_among(factors)) or [factor.part for factor in factors]
        return math.prod(map(self.value, parts))

    def multipliers(self, store: Store, factors: Sequence[Constant]) -> dict[Key, float]:
        """Returns the same for each entry of a store of an array, where it is not 0."""
        parts = [part for part in self._entries_among(factors) if part[1]]
        arrays = [self.array(part[0]) for part in parts or [each.part for each in factors]]
        if type(store.old) is not int:
            return {}
        try:
            sizes = math.prod(arrays) * np.ones(self.array(store.old).shape)
        except ValueError:  # They meet in a matrix product, and not entry by entry.
            return {}
        places = np.argwhere(np.abs(sizes) > 1e-12).tolist()
        node = self._nodes[store.old]
        return {self._key(node, tuple(at)): float(sizes[tuple(at)]) for at in places}

    def text(self, whole: Part, tables: Iterable[int]) -> str:
        """Returns a formula with its numbers, as it was written, or nothing if that is long."""
        mask = sum(self._bits.get(table, 0) for table in tables)
        numbers: dict[str, float] = {}

        def spelled(part: Part, depth: int) -> tuple[str, int]:
            """Returns a part's text, and the precedence of its outermost operator."""
            entry, (name, parts) = self.entry(part), self.operation(part)
            is_read = entry and self._bits.get(entry.table, 0) & mask
            if name == "same" and not is_read:
                return spelled(parts[0], depth)
            if is_read or name not in _SIGNS or depth > 6 or self._is_number(part, mask):
                numbers[label := f"n{len(numbers)}"] = self.value(part)
                return f"{{{label}}}", 3
            if name == "mul" and parts[1] == (1.0, ()):  # As `* (not done)` is.
                return spelled(parts[0], depth)
            sign, binding = _SIGNS[name]
            (left, a), (right, b) = (spelled(each, depth + 1) for each in parts)
            is_loose = b < binding or (b == binding and name in ("sub", "truediv"))
            left, right = f"({left})" if a < binding else left, f"({right})" if is_loose else right
            return f"{left} {sign} {right}", binding

        template, _ = spelled(whole, 0)
        return written(template, **numbers) if 1 < len(numbers) < 12 else ""

    def products(self, whole: Part, limit: int = 2000) -> list[list[float]]:
        """Returns a number as a sum of products, each as its factors. A subtraction gives −1."""
        found: list[list[float]] = []
        pending: list[tuple[list[Part], list[float]]] = [([whole], [])]
        while pending and len(found) < limit:
            parts, factors = pending.pop()
            if not parts:
                found.append(factors)
                continue
            if len(parts) > limit:  # It is discounted so often that there are enough before it.
                continue
            *rest, part = parts
            name, inner = self.operation(part)
            if name == "dot":
                pairs = zip(inner[-2::-2], inner[::-2], strict=True)
                pending += [([*rest, *pair], factors) for pair in pairs]
            elif name in ("add", "sum", "same"):
                pending += [([*rest, each], factors) for each in reversed(inner)]
            elif name == "sub":
                pending += [([*rest, inner[1]], [*factors, -1.0]), ([*rest, inner[0]], factors)]
            elif name == "mul":
                pending.append(([*rest, *inner], factors))
            else:
                pending.append((rest, [*factors, self.value(part)]))
        return found

    def factors(self, part: Part) -> list[float]:
        """Returns the numbers whose product a number is."""
        found: list[float] = []
        pending = [part]
        while pending and len(found) < 20:
            name, inner = self.operation(each := pending.pop())
            if name in ("mul", "same"):
                pending += inner
            elif name == "truediv" and self.value(inner[1]):
                pending += [inner[0], (1 / self.value(inner[1]), ())]
            else:
                found.append(self.value(each))
        return found + [self.value(each) for each in pending]


def _operands(node: tuple[Any, ...]) -> tuple[Any, ...]:
    return () if node[0] in _READS else node[3:4] if node[0] in _REDUCTIONS else node[3:]


def entries_in(term: Term) -> Iterator[Entry]:
    if type(term.leaf) is Entry:
        yield term.leaf
    elif type(term.leaf) is Selection:
        for option in term.leaf.options:
            for each in option:
                yield from entries_in(each)


def total(terms: Sequence[Term]) -> float:
    return sum(term.weight * term.leaf.value for term in terms)
