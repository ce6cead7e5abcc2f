"""Follows numbers through the library functions that people write their updates with."""

from __future__ import annotations

import sys
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from types import FunctionType, MethodType
from typing import Any

from .formulas import KINDS, NUMBERS, Formulas, packed, part_of, plain

_LIBRARIES = ("builtins", "numpy", "math", "statistics", "copy", "pandas", "collections", "scipy")
_REDUCTIONS = {
    **{name: name for name in ("max", "min", "sum", "mean", "argmax", "argmin", "average")},
    "amax": "max",
    "nanmax": "max",
    "amin": "min",
    "nanmin": "min",
    "nansum": "sum",
    "nanargmax": "argmax",
    "idxmax": "argmax",
    "idxmin": "argmin",
    "fsum": "sum",
    "fmean": "mean",
    "nanmean": "mean",
}
_PAIRWISE = {
    "dot": "dot",
    "matmul": "matmul",
    "inner": "dot",
    "vdot": "dot",
    "add": "add",
    "multiply": "mul",
    "subtract": "sub",
    "divide": "truediv",
    "true_divide": "truediv",
    "power": "pow",
    "pow": "pow",
    "maximum": "maximum",
    "minimum": "minimum",
    "fmax": "maximum",
    "fmin": "minimum",
    "solve": "solve",
}
_SAME = (
    *("float", "float32", "float64", "round", "around", "item", "astype", "array", "asarray"),
    *("flatten", "ravel", "reshape", "squeeze", "scalar", "to_numpy", "tolist", "nan_to_num"),
)
_NOT_LINEAR = ("abs", "absolute", "fabs", "clip", "int", "tanh", "sign", "inv", "pinv")
_JOINING = (
    *("concatenate", "stack", "vstack", "hstack", "column_stack", "where", "tile", "repeat"),
    *("sort", "take", "take_along_axis", "roll", "delete"),
)
_ITERATING = ("enumerate", "zip", "sorted", "list", "tuple")

Function = Callable[..., Any]


class Calls(Formulas):
    """The hook for calls. Each `_follow` method calls the function, and notes what it did."""

    def __init__(self) -> None:
        super().__init__()
        self._followers: dict[str, Function] = {
            **dict.fromkeys(_REDUCTIONS, self._follow_reduction),
            **dict.fromkeys(_PAIRWISE, self._follow_pairwise),
            **dict.fromkeys((*_SAME, *_NOT_LINEAR), self._follow_conversion),
            **dict.fromkeys(_ITERATING, self._follow_iteration),
            **dict.fromkeys(("copy", "deepcopy", "dict"), self._follow_copy),
            **dict.fromkeys(("get", "setdefault", "__getitem__"), self._follow_get),
            **dict.fromkeys(("values", "items"), self._follow_view),
            **dict.fromkeys(_JOINING, self._follow_joining),
            "append": self._follow_append,
            "copyto": self._follow_copy_into,
            "choice": self._follow_choice,
            "einsum": self._follow_einsum,
            "tensordot": self._follow_tensordot,
            "update": self._follow_update,
            "type": lambda site, function, own, *args, **options: function(
                *map(plain, args), **options
            ),
        }

    def watched(self, function: Function) -> Function:
        """Returns what to call in place of a world's `step` or `reset`."""
        return function

    def probed(self, function: Function) -> Function:
        """Returns what to call in place of a function that is written in Python."""
        return function

    def callee(self, site: int, function: Any) -> Any:
        name = getattr(function, "__name__", None)
        self.call_cost += 8
        if name in ("step", "reset"):
            return self.watched(function)
        if type(name) is not str or name not in self._followers:
            return (
                self.probed(function) if type(function) in (FunctionType, MethodType) else function
            )
        owner = getattr(function, "__self__", None)
        if KINDS[type(owner)]:
            module = getattr(function, "__module__", None) or "builtins"
        else:
            is_ufunc = type(function).__name__ == "ufunc"
            module, owner = "numpy" if is_ufunc else getattr(function, "__module__", None), None
        if name == "scalar" or (module or "").partition(".")[0] in _LIBRARIES:
            return partial(self._followers[name], site, function, () if owner is None else (owner,))
        return function

    def _follow_reduction(
        self, site: int, function: Function, own: tuple[Any, ...], *args: Any, **options: Any
    ) -> Any:
        name = _REDUCTIONS[function.__name__]
        if function in (max, min, sum) and args:
            return self._builtin_reduction(site, function, args, options)
        value, (data, *rest) = function(*args, **options), (*own, *args) or (None,)
        if KINDS[type(data)] not in ("array", "list", "tuple", "series", *NUMBERS):
            return value
        operand, axis = self.operand(data), options.get("axis", rest[0] if rest else None)
        if options.keys() & {"where", "initial", "out"} or KINDS[type(axis)] == "float":
            return value
        if name == "average" and (weights := options.get("weights")) is not None:
            shares = sys.modules["numpy"].divide(weights, sys.modules["numpy"].sum(weights))
            return self.result(value, "dot", site, operand, self.operand(shares))
        name = "mean" if name == "average" else name
        if KINDS[type(value)] == "":  # The label of pandas' best entry.
            self.nodes.append((name, float("nan"), site, operand, None))
        return self.result(value, name, site, operand, part_of(axis))

    def _builtin_reduction(
        self, site: int, function: Function, args: tuple[Any, ...], options: dict[str, Any]
    ) -> Any:
        name, has_list = function.__name__, len(args) == 1 or function is sum
        items = list(self.each(args[0])) if has_list else list(args)
        if key := options.get("key"):
            key = self.callee(site, key)
            scores = [key(item) for item in items]
            remaining = iter(scores)
            value = function(items, **{**options, "key": lambda _: next(remaining)})
            if any(id(score) in self.known for score in scores):
                self.nodes.append(("arg" + name, float("nan"), site, self.stack(scores), None))
            return value
        rest = args[1:] if has_list else ()
        value = function([plain(item) for item in items], *rest, **options)
        if type(value) is tuple and value and id(value[0]) in self.known:  # (value, action)
            firsts = self.stack([item[0] for item in items])
            return self.result(value[0], name, site, firsts, None), *value[1:]
        is_followed = KINDS[type(value)] == "float" or any(id(i) in self.known for i in items)
        if not (items and is_followed and KINDS[type(value)] in NUMBERS):
            return value
        return self.result(value, name, site, self.stack([*items, *rest]), None)

    def _follow_pairwise(
        self, site: int, function: Function, own: tuple[Any, ...], *args: Any, **options: Any
    ) -> Any:
        value, pair = function(*map(plain, args), **options), (*own, *args)
        if len(pair) != 2 or options or (own and KINDS[type(own[0])] != "array"):
            return value
        return self.result(value, _PAIRWISE[function.__name__], site, *map(self.operand, pair))

    def _follow_conversion(
        self, site: int, function: Function, own: tuple[Any, ...], *args: Any, **options: Any
    ) -> Any:
        value, (given, *_) = function(*map(plain, args), **options), (*own, *args) or (None,)
        kind, name = KINDS[type(given)], function.__name__
        if name == "tolist" and kind == "array" and given.ndim == 1 and given.dtype.kind == "f":
            for entry, read in zip(value, self.each(given)):
                self.note(entry, "same", entry, site, self.operand(read))
        if name == "item" and args and kind == "array" and given.ndim > 1:
            index = args[0] if len(args) == 1 else args
            given = self.get(given.flat if KINDS[type(index)] == "int" else given, index)
        elif name == "item" and args:
            given = self.get(given, args[0]) if kind == "array" else None
        if kind in ("list", "tuple"):
            is_followed = KINDS[type(value)] == "array" and value.dtype.kind == "f"
        else:
            is_followed = id(given) in self.known or kind in ("array", "series")
        is_view = KINDS[type(value)] == "array" and value.base is not None and kind == "array"
        if value is given or plain(given) is value:
            return given
        if is_view or not is_followed:
            return value
        return self.result(value, "same" if name in _SAME else name, site, self.operand(given))

    def _follow_choice(
        self, site: int, function: Function, own: tuple[Any, ...], *args: Any, **options: Any
    ) -> Any:
        """Follows NumPy's draw from a list of values, such as those that tie for the best."""
        value = function(*args, **options)
        if args and type(args[0]) is list and KINDS[type(value)] == "float":
            for item in args[0]:
                if id(item) in self.known and item == value:
                    return self.result(value, "same", site, self.operand(item))
        return value

    def _follow_iteration(
        self, site: int, function: Function, own: tuple[Any, ...], *args: Any, **options: Any
    ) -> Any:
        return function(*map(self.each, args), **options)

    def _follow_copy(
        self, site: int, function: Function, own: tuple[Any, ...], *args: Any, **options: Any
    ) -> Any:
        value, given = function(*args, **options), (*own, *args)
        return self.copied(value, given[0]) if given and not options else value

    def _follow_copy_into(
        self, site: int, function: Function, own: tuple[Any, ...], *args: Any, **options: Any
    ) -> Any:
        if len(args) != 2 or options:
            return function(*args, **options)
        return self.put(site, args[0], slice(None), args[1])

    def _follow_get(self, site: int, function: Function, own: tuple[Any, ...], *args: Any) -> Any:
        value = function(*args)
        address = own and self._address(own[0], KINDS[type(own[0])], args[0])
        return self.found(value, *address) if address else value

    def _follow_update(
        self, site: int, function: Function, own: tuple[Any, ...], *args: Any, **options: Any
    ) -> Any:
        types = [type(each) for each in (*own, *args)]  # A Counter would add, not replace.
        if options or types not in ([dict, dict], [defaultdict, dict]):
            return function(*args, **options)
        for key in list(args[0]):
            self.put(site, own[0], key, args[0][key])
        return None

    def _follow_view(self, site: int, function: Function, own: tuple[Any, ...]) -> Any:
        view = function()
        if own and KINDS[type(own[0])] == "dict":
            self.settle(view, *self.place(own[0]))
            self.tables[-id(view)] = own[0]
        return view

    def _follow_append(
        self, site: int, function: Function, own: tuple[Any, ...], *args: Any, **options: Any
    ) -> Any:
        if not own:
            return self._follow_joining(site, function, own, *args, **options)
        value = function(*args, **options)
        if KINDS[type(own[0])] == "list":
            (table, path), item = self.place(own[0]), args[0]
            if KINDS[type(item)] in NUMBERS:
                self.log_entry(site, table, (*path, len(own[0]) - 1), None, item, item)
            if not path:
                self.appended(site, own[0])
        return value

    def _follow_joining(
        self, site: int, function: Function, own: tuple[Any, ...], *args: Any, **options: Any
    ) -> Any:
        """Follows a function that only moves numbers about, by giving it their places instead."""
        value, name = function(*args, **options), function.__name__
        if own or KINDS[type(value)] != "array" or value.dtype.kind != "f" or value.size > 50_000:
            return value
        if any(value is each for each in (*args, *options.values())):
            return value  # It is `out`, which a second call would overwrite.
        np, operands, sizes = sys.modules["numpy"], [], [0]

        def places(numbers: Any) -> Any:
            operands.append(self.operand(numbers))
            sizes.append(sizes[-1] + np.size(numbers))
            return np.arange(sizes[-2], sizes[-1]).reshape(np.shape(numbers))

        with suppress(TypeError, ValueError, IndexError):
            if name.endswith(("stack", "concatenate")):
                moved = function(list(map(places, args[0])), *args[1:], **options)
            elif name == "sort":
                order = np.argsort(*args, **options)
                moved = np.take_along_axis(places(args[0]), order, options.get("axis", -1))
            else:
                numbers = {"where": (1, 2), "append": (0, 1)}.get(name, (0,))
                given = [places(each) if n in numbers else each for n, each in enumerate(args)]
                moved = function(*given, **options)
            return self.result(value, "joined", site, (packed(moved), sizes), *operands)
        return value

    def _follow_einsum(
        self, site: int, function: Function, own: tuple[Any, ...], *args: Any, **options: Any
    ) -> Any:
        """Follows it as a product over all its axes, and a sum over those that the result lacks."""
        value, np = function(*args, **options), sys.modules["numpy"]
        inputs, arrow, output = str(args[0]).replace(" ", "").partition("->")
        if not arrow:
            output = "".join(sorted(a for a in inputs if a.isalpha() and inputs.count(a) == 1))
        axes = "".join(dict.fromkeys(output + inputs.replace(",", "")))
        if not axes.isalpha() or any(KINDS[type(a)] != "array" for a in args[1:]):
            return value
        product: Any = 1.0
        for labels, array in zip(inputs.split(","), args[1:]):
            view = np.einsum(f"{labels}->{''.join(a for a in axes if a in labels)}", array)
            view = view[tuple(slice(None) if axis in labels else None for axis in axes)]
            product = self.operate(site, "mul", product, view)
        summed = tuple(range(len(output), len(axes)))
        return self.result(value, "sum", site, self.operand(product), summed)

    def _follow_tensordot(
        self, site: int, function: Function, own: tuple[Any, ...], *args: Any, **options: Any
    ) -> Any:
        """Follows it as a sum of products, once the summed axes are moved to meet."""
        value, np = function(*args, **options), sys.modules["numpy"]
        if [KINDS[type(each)] for each in args[:2]] != ["array", "array"]:
            return value
        a, b, axes, *_ = *args, options.get("axes", 2)
        pair = (range(-axes, 0), range(axes)) if KINDS[type(axes)] == "int" else axes
        own_axes, others = (np.ravel(each).tolist() for each in pair)
        summed = range(a.ndim - len(others), a.ndim)
        left = np.moveaxis(a, own_axes, summed)[(..., *[None] * (b.ndim - len(others)))]
        product = self.operate(site, "mul", left, np.moveaxis(b, others, range(len(others))))
        return self.result(value, "sum", site, self.operand(product), tuple(summed))
