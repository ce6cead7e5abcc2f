"""Adds calls of the recorder to the user's source. Its behaviour and its line numbers stay.

The recorder sees every assignment, every call of `step` and `reset`, and every number that is
multiplied or divided by. The last are how α, γ and ε are found, whatever they are called.
"""

import ast
import re
from pathlib import Path

from engine.checking.recording.program import Program
from engine.checking.recording.statements import (
    LoopNode,
    assignments_in,
    lines_behind,
    stopping_test,
)
from engine.checking.report import Site

RECORDER = "_mdp_tui_recorder"
"""The built-in name under which the compiled code finds the recorder."""

_ALIAS = re.compile(r"([a-zA-Z_][\w.]*)(\[:\])?")
_COPY = re.compile(r"([\w.]*(copy|array|list|dict)\()?[a-zA-Z_][\w.]*(\)|\.copy\(\)|\[(:|-1)\])?")


def instrumented(text: str, path: Path, program: Program) -> ast.Module:
    """Returns the tree of a file with the recorder's calls, and adds what it says to `program`."""
    tree = ast.parse(text, str(path))
    for node in ast.walk(tree):
        program.note(node)
    _Instrumenter(program, path, text.split("\n"), tree).visit(tree)
    return ast.fix_missing_locations(tree)


def _hook(name: str, like: ast.expr, *arguments: ast.expr) -> ast.expr:
    method = ast.Attribute(ast.Name(RECORDER, ast.Load()), name, ast.Load())
    return ast.copy_location(ast.Call(method, list(arguments), []), like)


def _table_of(target: ast.expr) -> str:
    while isinstance(target, ast.Subscript):
        target = target.value
    return ast.unparse(target)


class _Instrumenter(ast.NodeTransformer):
    def __init__(self, program: Program, path: Path, lines: list[str], tree: ast.Module) -> None:
        self._program, self._path, self._lines = program, path, lines
        self._assignments = assignments_in(tree)
        self._function: ast.FunctionDef | None = None
        self._loops: list[LoopNode] = []
        """Those around the statement that is visited, the outermost first."""

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        # numba could not compile the recorder's calls.
        if any("jit" in ast.unparse(decorator) for decorator in node.decorator_list):
            return node
        outer = self._function, self._loops
        self._function, self._loops = node, []
        self.generic_visit(node)
        self._function, self._loops = outer
        return node

    def visit_For(self, node: LoopNode) -> ast.AST:
        self._loops.append(node)
        self.generic_visit(node)
        return self._loops.pop()

    def visit_While(self, node: ast.While) -> ast.AST:
        return self.visit_For(node)

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node.op, ast.Mult | ast.Div | ast.Pow):
            node.left = _hook("factor", node.left, node.left)
            node.right = self._right_operand(node.op, node.right)
        return node

    def _right_operand(self, operator: ast.operator, operand: ast.expr) -> ast.expr:
        if isinstance(operator, ast.Mult):
            return _hook("factor", operand, operand)
        return _hook("divisor", operand, operand) if isinstance(operator, ast.Div) else operand

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        match node:
            case ast.Call(ast.Attribute(_, "step" | "reset" as name) as method):
                node.func = _hook(name, method, method)
        return node

    def visit_Expr(self, node: ast.Expr) -> ast.AST:
        if isinstance(node.value, ast.Call):
            site = self._site(node, "")
            for line in range(node.lineno, (node.end_lineno or node.lineno) + 1):
                self._program.calls[str(self._path), line] = site
        return self.generic_visit(node)

    def visit_Return(self, node: ast.Return) -> ast.AST:
        if isinstance(table := node.value, ast.DictComp):
            name = "policy" if re.search("argmax|key=", ast.unparse(table)) else "values"
            node.value = _hook("assigned", table, self._numbered_site(node, name), table)
        return self.generic_visit(node)

    def visit_Assign(self, node: ast.Assign) -> ast.AST:
        return self._assignment(node, node.targets[0], node.value)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        return self._assignment(node, node.target, node.value) if node.value else node

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.AST | list[ast.AST]:
        site = self._numbered_site(node, _table_of(node.target))
        self.generic_visit(node)
        node.value = self._right_operand(node.op, node.value)
        if isinstance(node.target, ast.Subscript):
            _watch_entry(node.target, site)
        elif isinstance(node.target, ast.Name):
            after = _hook("assigned", node.target, site, ast.Name(node.target.id, ast.Load()))
            return [node, ast.copy_location(ast.Expr(after), node)]
        return node

    def _assignment(
        self, node: ast.Assign | ast.AnnAssign, target: ast.expr, value: ast.expr
    ) -> ast.AST:
        program, text = self._program, ast.unparse(value)
        site = self._numbered_site(node, _table_of(target))
        if self._function and any(text == each.arg for each in self._function.args.args):
            program.setters.add(program.sites[-1])
        if not isinstance(target, ast.Subscript) and (alias := _ALIAS.fullmatch(text)):
            program.aliases.append(({alias[1], _table_of(target)}, program.sites[-1]))
        self.generic_visit(node)
        if isinstance(target, ast.Subscript):
            _watch_entry(target, site)
            return node
        if isinstance(value, ast.Subscript) and isinstance(value.value, ast.Name | ast.Attribute):
            value.value = _hook("row_of", value.value, value.value)
        if isinstance(target, ast.Name | ast.Attribute) and not _COPY.fullmatch(text):
            node.value = _hook("assigned", value, site, value)
        return node

    def _numbered_site(self, node: ast.stmt, table: str) -> ast.Constant:
        """Adds an assignment to the program's sites, and returns its number."""
        self._program.sites.append(site := self._site(node, table))
        if line := stopping_test(self._loops):
            shown = tuple(sorted({*site.source, (line, self._lines[line - 1])}))
            self._program.stopping_tests[site] = site._replace(line=line, source=shown, length=1)
        return ast.Constant(len(self._program.sites) - 1)

    def _site(self, node: ast.stmt, table: str) -> Site:
        scope = self._function or next(iter(self._loops), node)
        numbers = lines_behind(node, table, self._assignments, scope.lineno)
        source = tuple((number, self._lines[number - 1]) for number in numbers)
        function = self._function.name if self._function else ""
        length = numbers[-1] + 1 - node.lineno
        return Site(self._path.name, node.lineno, function, table, source, length)


def _watch_entry(target: ast.Subscript, site: ast.Constant) -> None:
    """Turns `Q[s][a] = …` into `recorder.table(site, Q, 2)[s][a] = …`."""
    depth, innermost = 1, target
    while isinstance(innermost.value, ast.Subscript):
        depth, innermost = depth + 1, innermost.value
    innermost.value = _hook("table", innermost.value, site, innermost.value, ast.Constant(depth))
