"""Follows a program's exploration: tests such as `random() < epsilon`, and its random actions."""

from __future__ import annotations

import ast
import re
from collections import Counter
from typing import Any

from .instrument import RECORDER
from .names import SETTINGS, is_named

_UNIFORM = r"[\w.]*\b(random|rand|random_sample|uniform)\((0(\.0)?, 1(\.0)?)?\)"
_WHOLE = r"[\w.]*\b(randint|randrange|integers)"
_ACTION = r"a|(\w+_)?act(ion)?(_\w+)?"


class Draws:
    """The last draw before each move and its bound, by the number of moves so far."""

    def __init__(self, moves: list[Any], nodes: list[Any]) -> None:
        self.moves, self.nodes = moves, nodes
        self.actions: Counter[tuple[str, int, int, int]] = Counter()
        self.numbers: dict[int, float] = {}
        self.bounds: dict[int, float] = {}

    def number(self, value: Any) -> Any:
        if isinstance(value, float):
            self.numbers[len(self.moves)] = float(value)
        return value

    def bound(self, value: Any) -> Any:
        if isinstance(value, (float, int)):
            self.bounds[len(self.moves)] = float(value)
        return value

    def action(self, file: str, line: int, value: Any) -> Any:
        if not getattr(value, "ndim", 0) and hasattr(value, "__index__"):
            self.actions[file, line, len(self.nodes), int(value)] += 1
        return value

    def plain(self) -> dict[int, tuple[bool, float]]:
        return {n: (self.numbers[n] < b, b) for n, b in self.bounds.items() if n in self.numbers}


def hook_draws(tree: ast.Module, file: str) -> None:
    nodes = list(ast.walk(tree))
    names = {
        node.targets[0].id
        for node in nodes
        if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name)
        if _is_uniform(node.value)
    }
    for node in nodes:
        for line in _random_actions(node) if isinstance(node, ast.If) else ():
            line.value = _hooked(line.value, "action", file, line.lineno)
        if isinstance(node, ast.Compare) and len(node.ops) == 1:
            sides = node.left, node.comparators[0]
            drawn = [_is_uniform(side) or getattr(side, "id", None) in names for side in sides]
            if sum(drawn) == 1 and isinstance(node.ops[0], (ast.Lt, ast.LtE, ast.Gt, ast.GtE)):
                hooks = ("number" if each else "bound" for each in drawn)
                node.left, node.comparators[0] = map(_hooked, sides, hooks)


def _random_actions(choice: ast.If) -> list[Any]:
    """Returns the statements that take a random whole number for an action, after a test of ε."""
    words = re.findall(r"\w+", ast.unparse(choice.test))
    if not any(is_named(word, SETTINGS["epsilon"]) for word in words):
        return []
    return [
        line
        for line in (choice.body[-1], *choice.orelse[-1:])  # A later line may change the number.
        if isinstance(line, (ast.Return, ast.Assign)) and isinstance(line.value, ast.Call)
        if re.fullmatch(_WHOLE, ast.unparse(line.value.func))
        if isinstance(line, ast.Return) or is_named(ast.unparse(line.targets[0]), _ACTION)
    ]


def _is_uniform(node: ast.expr) -> bool:
    return isinstance(node, ast.Call) and bool(re.fullmatch(_UNIFORM, ast.unparse(node)))


def _hooked(value: ast.expr, hook: str, *place: Any) -> ast.expr:
    draws = ast.Attribute(ast.Name(RECORDER, ast.Load()), "draws", ast.Load())
    method = ast.Attribute(draws, hook, ast.Load())
    return ast.copy_location(ast.Call(method, [*map(ast.Constant, place), value], []), value)
