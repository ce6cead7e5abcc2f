"""Compiles the user's source with calls to a recorder. Its behaviour and line numbers stay.

The recorder sees every assignment, every call of `step` and `reset`, and every number that is
multiplied or divided by. The last are how α, γ and ε are found, whatever they are called.
"""

import ast
import re
from pathlib import Path
from types import CodeType

from engine.checking.report import Site
from engine.checking.tables import REWARD, TOLERANCE, is_named

RECORDER = "_mdp_tui_recorder"
"""The built-in name under which the compiled code finds the recorder."""

_MAX_SOURCE_LINES = 6
_COPY = re.compile(r"([\w.]*(copy|array|list|dict)\()?[a-zA-Z_][\w.]*(\)|\.copy\(\)|\[:\])?")
_OTHER_ALGORITHMS = re.compile(
    r"(^|_)(lam|lambda|lmbda|lambd|traces?|eligibility|importance|rho|n_?step|double|dyna|replay"
    r"|planning|tau|kappa|bonus|off_?policy|horizon|avg_reward|potential|shap(ed|ing))(_|$)"
)


class Program:
    """What the user's source files say, gathered as each is compiled."""

    def __init__(self) -> None:
        self.sites: list[Site] = []
        self.setters: set[Site] = set()
        """The assignments that only store an argument. An update is then its caller's."""
        self.calls: dict[tuple[str, int], Site] = {}
        """The statements that only call something, by their file and each of their lines."""
        self.names: set[str] = set()
        self.step_lengths: set[int] = set()
        """Into how many variables the result of `step` is unpacked."""
        self.thresholds: set[float] = set()
        """The small numbers that something is compared with."""
        self.limits: set[str] = set()
        """The variables that something is compared with."""
        self.reads_model = False
        self.changes_rewards = False
        """Whether it works out a reward of its own, rather than only reading one."""
        self.planning_functions: set[str] = set()
        """Those that read a table of transitions called P, and make no move."""

    def parse(self, text: str, path: Path) -> ast.Module:
        """Returns the instrumented tree of a file."""
        tree = ast.parse(text, str(path))
        for node in ast.walk(tree):
            self._note(node)
        _Instrumenter(self, path, text.split("\n"), tree).visit(tree)
        return ast.fix_missing_locations(tree)

    def compile(self, text: str, path: Path) -> CodeType:
        return compile(self.parse(text, path), str(path), "exec", dont_inherit=True)

    def last_site_in(self, function: str) -> Site:
        """Returns a function's last assignment that multiplies, which is likely its backup."""
        inside = [site for site in self.sites if site.function == function] or self.sites
        backups = [site for site in inside if "*" in dict(site.source)[site.line]]
        return (backups or inside or [Site("", 1, function, "", ())])[-1]

    def mentions(self, pattern: str | re.Pattern[str]) -> bool:
        return any(re.search(pattern, name) for name in self.names)

    @property
    def may_be_another_algorithm(self) -> bool:
        """Whether its names suggest a method that cannot be checked, such as SARSA(λ)."""
        return self.mentions(_OTHER_ALGORITHMS)

    def _note(self, node: ast.AST) -> None:
        if isinstance(node, ast.Name) and is_named(node.id, TOLERANCE):
            self.limits.add(node.id)
        if isinstance(node, ast.Attribute) and node.attr == "P":
            self.reads_model = True
        if isinstance(node, ast.FunctionDef):
            text = ast.unparse(node)
            if re.search(r"\bP\[", text) and ".step(" not in text:
                self.planning_functions.add(node.name)
        match node:
            case ast.Assign([ast.Name(name)], ast.Constant() | ast.UnaryOp() | ast.IfExp()) | (
                ast.AugAssign(ast.Name(name))
            ):
                self.changes_rewards |= is_named(name, REWARD)
            case ast.Name(id=name) | ast.Attribute(attr=name) | ast.FunctionDef(name=name):
                self.names.add(name.lower())
            case ast.Assign([ast.Tuple(parts)], ast.Call(ast.Attribute(attr="step"))):
                if not any(isinstance(part, ast.Starred) for part in parts):
                    self.step_lengths.add(len(parts))
            case ast.Compare(comparators=[ast.Constant(float(number))]) if 0 < number <= 0.1:
                self.thresholds.add(number)
            case ast.Compare(comparators=[ast.Name(name) | ast.Attribute(attr=name)]):
                self.limits.add(name)


def _hook(name: str, like: ast.expr, *arguments: ast.expr) -> ast.expr:
    method = ast.Attribute(ast.Name(RECORDER, ast.Load()), name, ast.Load())
    return ast.copy_location(ast.Call(method, list(arguments), []), like)


def _root(target: ast.expr) -> ast.expr:
    while isinstance(target, ast.Subscript):
        target = target.value
    return target


def _variables(node: ast.AST) -> set[str]:
    """Returns the variables in an expression, but for those that only index a table."""
    if isinstance(node, ast.Name):
        return {node.id}
    parts = [node.value] if isinstance(node, ast.Subscript) else ast.iter_child_nodes(node)
    return {name for part in parts for name in _variables(part)}


def _assignments(scope: ast.AST) -> list[tuple[range, set[str], set[str]]]:
    """Returns the lines of each assignment in a loop or function, what it sets and what it uses."""
    found = []
    for node in ast.walk(scope):
        match node:
            case (
                ast.Assign([target], value)
                | ast.AugAssign(target, _, value)
                | ast.Expr(ast.Call(ast.Attribute(target, "append"), [value]))
            ) if not isinstance(target, ast.Tuple) and not isinstance(value, ast.Constant):
                lines = range(node.lineno, (node.end_lineno or node.lineno) + 1)
                found.append((lines, _variables(target), _variables(value)))
    return sorted(found, key=lambda assignment: -assignment[0].start)


class _Instrumenter(ast.NodeTransformer):
    def __init__(self, program: Program, path: Path, lines: list[str], tree: ast.Module) -> None:
        self._program, self._path, self._lines = program, path, lines
        self._function = ""
        self._arguments: set[str] = set()
        self._assignments = _assignments(tree)
        self._first_line: int | None = None
        """Where the enclosing function, or else the outermost loop, begins."""

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        # numba could not compile the recorder's calls.
        if any("jit" in ast.unparse(decorator) for decorator in node.decorator_list):
            return node
        outer = self._function, self._first_line, self._arguments
        self._function, self._first_line = node.name, node.lineno
        self._arguments = {argument.arg for argument in node.args.args}
        self.generic_visit(node)
        self._function, self._first_line, self._arguments = outer
        return node

    def visit_For(self, node: ast.For | ast.While) -> ast.AST:
        outer = self._first_line
        self._first_line = outer or node.lineno
        self.generic_visit(node)
        self._first_line = outer
        return node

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
            site = self._described(node, "")
            for line in range(node.lineno, (node.end_lineno or node.lineno) + 1):
                self._program.calls[str(self._path), line] = site
        return self.generic_visit(node)

    def visit_Return(self, node: ast.Return) -> ast.AST:
        if isinstance(table := node.value, ast.DictComp):
            node.value = _hook("assigned", table, self._site(node, ast.Name("values")), table)
        return self.generic_visit(node)

    def visit_Assign(self, node: ast.Assign) -> ast.AST:
        return self._assignment(node, node.targets[0])

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        return self._assignment(node, node.target) if node.value else node

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.AST | list[ast.AST]:
        if isinstance(node.target, ast.Name):
            site = self._site(node, node.target)
            self.generic_visit(node)
            node.value = self._right_operand(node.op, node.value)
            after = _hook("assigned", node.target, site, ast.Name(node.target.id, ast.Load()))
            return [node, ast.copy_location(ast.Expr(after), node)]
        self._assignment(node, node.target)
        node.value = self._right_operand(node.op, node.value)
        return node

    def _assignment(
        self, node: ast.Assign | ast.AnnAssign | ast.AugAssign, target: ast.expr
    ) -> ast.AST:
        site = self._site(node, target)
        if isinstance(node, ast.Assign) and ast.unparse(node.value) in self._arguments:
            self._program.setters.add(self._program.sites[-1])
        only_copies = bool(node.value and _COPY.fullmatch(ast.unparse(node.value)))
        self.generic_visit(node)
        if isinstance(target, ast.Subscript):
            depth, innermost = 1, target
            while isinstance(innermost.value, ast.Subscript):
                depth, innermost = depth + 1, innermost.value
            table = innermost.value
            innermost.value = _hook("table", table, site, table, ast.Constant(depth))
        elif node.value and not isinstance(node, ast.AugAssign):
            if isinstance(node.value, ast.Subscript) and isinstance(node.value.value, ast.Name):
                table = node.value.value
                node.value.value = _hook("row_of", table, table)
            if isinstance(target, ast.Name | ast.Attribute) and not only_copies:
                node.value = _hook("assigned", node.value, site, node.value)
        return node

    def _site(self, node: ast.stmt, target: ast.expr) -> ast.Constant:
        self._program.sites.append(self._described(node, ast.unparse(_root(target))))
        return ast.Constant(len(self._program.sites) - 1)

    def _described(self, node: ast.stmt, table: str) -> Site:
        source = tuple((n, self._lines[n - 1]) for n in self._source_lines(node, table))
        return Site(self._path.name, node.lineno, self._function, table, source)

    def _source_lines(self, node: ast.stmt, table: str) -> list[int]:
        """Returns the lines of an assignment, and of those before it that lead to its value."""
        shown = list(range(node.lineno, (node.end_lineno or node.lineno) + 1))
        used = _variables(node) - {table, "self"}
        for lines, sets, uses in self._assignments:
            inside = (self._first_line or node.lineno) < lines.start < node.lineno
            if inside and sets & used and len(shown) + len(lines) <= _MAX_SOURCE_LINES:
                shown += lines
                used |= uses - {table, "self"}
        return sorted(set(shown))
