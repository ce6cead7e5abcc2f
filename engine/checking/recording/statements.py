"""Finds the lines to show with an assignment: those that lead to it, and what ends its loop."""

import ast
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

LoopNode: TypeAlias = ast.For | ast.While

_MAX_LINES = 6


class Assignment(NamedTuple):
    lines: range
    sets: set[str]
    uses: set[str]


def _lines_of(node: ast.stmt) -> range:
    return range(node.lineno, (node.end_lineno or node.lineno) + 1)


def _variables(node: ast.AST) -> set[str]:
    """Returns the variables in an expression, but for those that only index a table."""
    if isinstance(node, ast.Name):
        return {node.id}
    parts = [node.value] if isinstance(node, ast.Subscript) else ast.iter_child_nodes(node)
    return {name for part in parts for name in _variables(part)}


def assignments_in(tree: ast.Module) -> list[Assignment]:
    """Returns the statements that work out a value, the last first."""
    found = []
    for node in ast.walk(tree):
        match node:
            case (
                ast.Assign([target], value)
                | ast.AugAssign(target, _, value)
                | ast.Expr(ast.Call(ast.Attribute(target, "append"), [value]))
            ) if not isinstance(target, ast.Tuple) and not isinstance(value, ast.Constant):
                found.append(Assignment(_lines_of(node), _variables(target), _variables(value)))
    return sorted(found, key=lambda assignment: -assignment.lines.start)


def lines_behind(
    node: ast.stmt, table: str, assignments: Sequence[Assignment], first_line: int
) -> list[int]:
    """Returns the lines of an assignment, and those after `first_line` that lead to its value."""
    shown, skipped = list(_lines_of(node)), {table, "self"}
    used = _variables(node) - skipped
    for lines, sets, uses in assignments:
        inside = first_line < lines.start < node.lineno
        if inside and sets & used and len(shown) + len(lines) <= _MAX_LINES:
            shown += lines
            used |= uses - skipped
    return sorted(set(shown))


def stopping_test(loops: Sequence[LoopNode]) -> int | None:
    """Returns the line of the innermost test that ends a loop, or else of a loop that repeats."""
    for loop in reversed(loops):
        for statement in loop.body:
            if isinstance(statement, ast.If) and any(
                isinstance(each, ast.Break | ast.Return) for each in ast.walk(statement)
            ):
                return statement.lineno
        if isinstance(loop, ast.While) and not isinstance(loop.test, ast.Constant):
            return loop.lineno
    return loops[0].lineno if loops else None
