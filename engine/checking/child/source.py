"""Turns a script or a notebook's cell into a syntax tree, with every line where it was."""

from __future__ import annotations

import ast
import marshal
import re
from contextlib import suppress
from textwrap import dedent, indent
from typing import TypeVar

GUARD = "__guard__"
"""The builtin that the rewritten code calls: the `Program`."""

_Node = TypeVar("_Node", bound=ast.AST)
_MAX_ITEMS = 200
_SHOWING = r"(?i)_*(render|plot|show|visuali[sz]e|display|animate|print.)"
_TIMERS = r"time|timeit|capture|prun"
_REWRITES = (
    (rf"%(?:{_TIMERS})\s+(?:-\w+\s*\d*\s+)*(.*)", r"\1"),
    (r"%run\s+(?:-i\s+)?(?:\./)?(\w+)\.py\b.*", r"from \1 import *"),
    (r"(?:[!%?]|(?:pip3?|conda|cd|ls) |[\w.]+\?).*", "pass"),
    (r"(\w+\s*=)\s*[!%].*", r"\1 []"),
)
"""What becomes of a line in IPython's own syntax."""


def parsed(text: str, filename: str) -> ast.Module:
    """Returns the syntax tree of a source, with IPython's magics rewritten as Python.

    Only a line that Python refuses is taken for a magic, since others may begin with % too.
    """
    lines = _without_cell_magic(text).split("\n")
    while True:
        try:
            return ast.parse("\n".join(lines), filename)
        except SyntaxError as error:
            at = min(error.lineno or 1, len(lines)) - 1
            line = lines[at].lstrip()
            margin = lines[at][: len(lines[at]) - len(line)]
            for pattern, replacement in _REWRITES:
                if match := re.fullmatch(pattern, line):
                    lines[at] = margin + match.expand(replacement)
                    break
            else:
                raise


def _without_cell_magic(text: str) -> str:
    match = re.fullmatch(r"(?s)((?:\s*#[^\n]*\n)*\s*)%%(\w+)([^\n]*)(.*)", text)
    if not match:
        return dedent(text) if text[:1] in " \t" else text
    before, magic, words, body = match[1], match[2], match[3].split(), match[4]
    if re.fullmatch(_TIMERS, magic):
        return before + body
    if magic == "add_to" and words:  # Of the package jdc, in Alberta's notebooks.
        return f"{before}class {words[0]}({words[0]}):{indent(dedent(body), '    ')}"
    if magic in ("writefile", "file") and words:
        mode = "a" if "-a" in words else "w"
        return f"print({body[1:]!r}, file=open({words[-1]!r}, {mode!r}, 1, 'utf-8'))"
    return ""


def _guard_call(at: ast.AST, method: str, *arguments: ast.expr) -> ast.Call:
    function = ast.Attribute(ast.Name(GUARD, ast.Load()), method, ast.Load())
    return _placed(ast.Call(function, list(arguments), []), at)


def _placed(node: _Node, at: ast.AST) -> _Node:
    return ast.fix_missing_locations(ast.copy_location(node, at))


class Leniency(ast.NodeTransformer):
    def visit_Expr(self, node: ast.Expr) -> ast.AST:
        """Calls a function that is named for showing something only the first few times."""
        self.generic_visit(node)
        name = ast.unparse(call.func) if isinstance(call := node.value, ast.Call) else ""
        if re.match(_SHOWING, name.rpartition(".")[2]) and not re.match(r"(plt|ax\w*)\b", name):
            is_due = _guard_call(call, "shows", ast.Constant(f"{name}, {node.lineno}"))
            node.value = ast.copy_location(ast.BoolOp(ast.And(), [is_due, call]), call)
        return node

    def visit_ImportFrom(self, node: ast.ImportFrom) -> ast.AST:
        """Drops imports from `__future__`, which a notebook may have anywhere."""
        return _placed(ast.Pass(), node) if node.module == "__future__" else node

    def visit_List(self, node: ast.List | ast.Tuple) -> ast.AST:
        """Packs a long literal, since every later pass would visit each of its numbers."""
        if len(node.elts) > _MAX_ITEMS:
            with suppress(ValueError, TypeError):
                packed = marshal.dumps(ast.literal_eval(node))
                return _guard_call(node, "unpacked", ast.Constant(packed))
        return self.generic_visit(node)

    visit_Tuple = visit_List

    def visit_Call(self, node: ast.Call) -> ast.AST:
        """Lets `int` and `float` take an array of one number, as they did before NumPy 2.4."""
        self.generic_visit(node)
        is_cast = isinstance(node.func, ast.Name) and node.func.id in ("int", "float")
        if is_cast and len(node.args) == 1 and not isinstance(node.args[0], ast.Starred):
            node.args = [_guard_call(node, "scalar", *node.args)]
        return node


class Guards(ast.NodeTransformer):
    """Asks the program whether to go on, whenever a statement raises."""

    def visit_Module(self, node: ast.Module) -> ast.AST:
        self.generic_visit(node)
        node.body = [each if _is_docstring(each) else _guarded(each, "fails") for each in node.body]
        return node

    def generic_visit(self, node: ast.AST) -> ast.AST:
        return node if isinstance(node, ast.expr) else super().generic_visit(node)

    def visit_Expr(self, node: ast.Expr) -> ast.AST:
        return node if _is_docstring(node) else _guarded(node, "skips")

    def visit_Assign(self, node: ast.Assign | ast.AugAssign) -> ast.AST:
        guarded = _guarded(node, "skips_uneven")
        if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name):
            (handler,) = guarded.handlers
            stand_in = ast.Assign([node.targets[0]], _guard_call(node, "picture"))
            choice = ast.If(_guard_call(node, "lacks_picture"), [stand_in], handler.body)
            handler.body = [_placed(choice, node)]
        return guarded

    visit_AugAssign = visit_Assign

    def visit_Try(self, node: ast.Try) -> ast.AST:
        """Adds a first handler that re-raises the checker's stops, which `except:` would catch."""
        self.generic_visit(node)
        passes_on = ast.ExceptHandler(_guard_call(node, "stops"), None, [ast.Raise(None, None)])
        node.handlers.insert(0, _placed(passes_on, node))
        return node


def _is_docstring(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)


def _guarded(statement: ast.stmt, method: str) -> ast.Try:
    anything = ast.Name("BaseException", ast.Load())
    handler = ast.ExceptHandler(anything, None, [ast.Expr(_guard_call(statement, method))])
    return ast.copy_location(ast.Try([statement], [_placed(handler, statement)], [], []), statement)
