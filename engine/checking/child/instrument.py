"""Rewrites the user's code so that its subscripts, arithmetic and calls go through the recorder.

Each statement is kept twice: as it was written, which runs at full speed while nothing is
recorded, and with hooks. A hook does just what it replaces, in the same order.
"""

from __future__ import annotations

import ast
import pickle
from typing import Any

RECORDER = "__recorder__"
"""The recorder's name among the builtins."""

_OPERATORS = {
    ast.Add: "add",
    ast.Sub: "sub",
    ast.Mult: "mul",
    ast.Div: "truediv",
    ast.Pow: "pow",
    ast.MatMult: "matmul",
}
_COMPREHENSIONS = (ast.ListComp, ast.DictComp)


def _hook(name: str, *arguments: Any) -> ast.Call:
    given = [each if isinstance(each, ast.AST) else ast.Constant(each) for each in arguments]
    return ast.Call(_member(name), given, [])  # type: ignore[arg-type]


def _member(name: str) -> ast.Attribute:
    return ast.Attribute(ast.Name(RECORDER, ast.Load()), name, ast.Load())


def _copied(tree: Any) -> Any:
    """Returns a deep copy, several times sooner than `deepcopy` does."""
    return pickle.loads(pickle.dumps(tree))


def _loaded(target: ast.expr) -> ast.expr:
    tree = ast.parse(ast.unparse(target), mode="eval")
    return ast.increment_lineno(tree, target.lineno - 1).body


def _container(target: ast.expr) -> ast.expr:
    while isinstance(target, ast.Subscript):
        target = target.value
    return target


def _appended_to(value: ast.expr) -> ast.expr | None:
    called = value.func if isinstance(value, ast.Call) else None
    return called.value if isinstance(called, ast.Attribute) and called.attr == "append" else None


def _has(tree: ast.AST, *kinds: type) -> bool:
    return any(isinstance(node, kinds) for node in ast.walk(tree))


def _mentions(tree: ast.AST, text: str) -> bool:
    names = (node for node in ast.walk(tree) if isinstance(node, (ast.Name, ast.Attribute)))
    return any(ast.unparse(name) == text for name in names)


class _Moves(ast.NodeTransformer):
    """Hooks only the calls of `step` and `reset`, so that no move is missed between recordings."""

    def visit_Call(self, node: ast.Call) -> ast.Call:
        self.generic_visit(node)
        if isinstance(node.func, ast.Attribute) and node.func.attr in ("step", "reset"):
            node.func = _hook("watched", node.func)
        return node


class _Hooks(ast.NodeTransformer):
    """Hooks the expressions of one statement."""

    def __init__(self, site: int, attributes: set[str]) -> None:
        self.site, self.attributes = site, attributes

    def key(self, index: ast.expr) -> ast.expr:
        index = self.visit(index)
        has_syntax = _has(index, ast.Slice, ast.Starred)
        return ast.Subscript(_member("key"), index, ast.Load()) if has_syntax else index

    def visit_Subscript(self, node: ast.Subscript) -> ast.expr:
        if isinstance(node.ctx, ast.Load):
            return _hook("get", self.visit(node.value), self.key(node.slice))
        box = _hook("into", self.site, self.visit(node.value))
        return ast.Subscript(box, self.visit(node.slice), node.ctx)

    def visit_Attribute(self, node: ast.Attribute) -> ast.expr:
        node.value = self.visit(node.value)
        if node.attr in self.attributes:
            if isinstance(node.ctx, ast.Load):
                return _hook("attribute", node.value, node.attr)
            node.value = _hook("into", self.site, node.value)
        return node

    def visit_BinOp(self, node: ast.BinOp) -> ast.expr:
        self.generic_visit(node)
        name = _OPERATORS.get(type(node.op))
        return _hook("operate", self.site, name, node.left, node.right) if name else node

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.expr:
        self.generic_visit(node)
        if isinstance(node.op, ast.USub) and not isinstance(node.operand, ast.Constant):
            return _hook("negate", self.site, node.operand)
        return node

    def visit_Compare(self, node: ast.Compare) -> ast.expr:
        self.generic_visit(node)
        if isinstance(node.ops[0], (ast.Is, ast.IsNot)):
            node.left = _hook("plain", node.left)
            node.comparators[0] = _hook("plain", node.comparators[0])
        elif len(node.ops) == 1 and not isinstance(node.ops[0], (ast.In, ast.NotIn)):
            node.left = _hook("side", node.left)
            node.comparators[0] = _hook("side", node.comparators[0])
        return node

    def visit_Call(self, node: ast.Call) -> ast.expr:
        self.generic_visit(node)
        node.func = _hook("callee", self.site, node.func)
        return node

    def visit_Starred(self, node: ast.Starred) -> ast.expr:
        self.generic_visit(node)
        if isinstance(node.ctx, ast.Load):
            node.value = _hook("each", node.value)
        return node

    def visit_comprehension(self, node: ast.comprehension) -> ast.comprehension:
        self.generic_visit(node)
        node.iter = _hook("each", node.iter)
        return node

    def visit_Lambda(self, node: ast.Lambda) -> ast.expr:
        node.body = ast.IfExp(_member("on"), self.visit(_copied(node.body)), node.body)
        return node

    def visit_JoinedStr(self, node: ast.JoinedStr) -> ast.expr:
        return node


class Instrumenter(ast.NodeTransformer):
    """Instruments one file, and adds a site for each of its statements to `sites`."""

    def __init__(self, tree: ast.Module, filename: str, sites: list[tuple[Any, ...]]) -> None:
        self.filename, self.sites = filename, sites
        self.scope: ast.AST = tree
        self.loop: tuple[int, int | None] | None = None
        self.attributes = _updated_attributes(tree)
        self.exits: dict[ast.AST, tuple[int, bool]] = {}
        """For each `if` that leaves a loop: the loop's site, and the answer on which it does."""

    def _site(self, node: ast.stmt, kind: str, target: ast.expr | None = None) -> int:
        """Adds a site, with the fields of `recorded.Statement`."""
        name = ast.unparse(_container(target)) if target else ""
        header = getattr(node, "test", None) or getattr(node, "iter", None) or node
        function = getattr(self.scope, "name", "")
        lines = node.lineno, header.end_lineno
        self.sites.append((self.filename, *lines, function, kind, name, self.loop))
        return len(self.sites) - 1

    def _gate(self, site: int) -> ast.expr:
        is_live = ast.Subscript(_member("live"), ast.Constant(site), ast.Load())
        return ast.BoolOp(ast.And(), [is_live, _hook("at", site)])

    def _either(self, site: int, node: ast.stmt, hooked: ast.stmt, *others: int) -> ast.stmt:
        gate = self._gate(site)
        for other in others:
            gate = ast.BinOp(gate, ast.BitOr(), self._gate(other))
        both = ast.If(gate, [ast.copy_location(hooked, node)], [_Moves().visit(node)])
        return ast.copy_location(both, node)

    def _hooked(self, site: int, node: Any) -> Any:
        return _Hooks(site, self.attributes).visit(_copied(node))

    def _header(self, site: int, node: ast.expr, hooked: ast.expr) -> ast.expr:
        return ast.IfExp(self._gate(site), hooked, _Moves().visit(node))

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.stmt:
        if not any("jit" in ast.unparse(decorator) for decorator in node.decorator_list):
            outer, self.scope = self.scope, node
            self.generic_visit(node)
            self.scope = outer
        return node

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.stmt:
        for definition in node.body:
            if isinstance(definition, (ast.FunctionDef, ast.ClassDef)):
                self.visit(definition)
        return node

    def visit_Expr(self, node: ast.Expr | ast.Return) -> ast.stmt:
        if node.value is None or isinstance(node.value, ast.Constant):
            return node
        site = self._site(node, "other", _appended_to(node.value))
        return self._either(site, node, self._hooked(site, node))

    visit_Return = visit_Expr

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.stmt:
        if node.value is None:
            return node
        return self._assignment(node, ast.Assign([node.target], node.value))

    def visit_Assign(self, node: ast.Assign) -> ast.stmt:
        return self._assignment(node, node)

    def _assignment(self, node: ast.stmt, assignment: ast.Assign) -> ast.stmt:
        target, value = assignment.targets[0], assignment.value
        if isinstance(target, ast.Tuple) and len(assignment.targets) == 1:
            return self._unpacking(node, target.elts, value)
        is_entry = isinstance(target, ast.Subscript)
        is_own = _has(value, ast.BinOp) and _mentions(value, ast.unparse(_container(target)))
        site = self._site(node, "update" if is_entry and is_own else "assignment", target)
        hooked = self._hooked(site, assignment)
        if isinstance(target, (ast.Name, ast.Attribute)):
            if isinstance(value, ast.IfExp) and (search := self._search(value.test, [target])):
                hooked.value.test = self._with_rivals(site, value.test, search)
                hooked.value = _hook("winner", site, site, search[2], hooked.value)
            elif isinstance(value, ast.List) and [*map(type, value.elts)] == [ast.Tuple]:
                hooked.value = _hook("appended", site, hooked.value)  # An episode's first move.
            elif _has(value, *_COMPREHENSIONS, ast.BinOp, ast.Call):
                is_own = is_own and not _has(value, ast.IfExp, ast.BoolOp, ast.comprehension)
                old = _loaded(target) if is_own and not _has(value, ast.Lambda) else None
                hooked.value = _hook("bind", site, hooked.value, old)
        return self._either(site, node, hooked)

    def _unpacking(self, node: ast.stmt, targets: list[ast.expr], value: ast.expr) -> ast.stmt:
        """Gives each target a site, so that `V[s], pi[s] = best(s)` stores to unrelated tables."""
        sites = [self._site(node, "assignment", target) for target in targets]
        left = ast.Tuple(list(map(self._hooked, sites, targets)), ast.Store())
        hooked = ast.Assign([left], _hook("bind_each", tuple(sites), self._hooked(sites[0], value)))
        return self._either(sites[0], node, hooked, *sites[1:])

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.stmt:
        target, name = node.target, _OPERATORS.get(type(node.op))
        is_update = isinstance(target, ast.Subscript) and _has(node.value, ast.Mult, ast.Div)
        site = self._site(node, "update" if is_update else "assignment", target)
        hooks, value = _Hooks(site, self.attributes), self._hooked(site, node.value)
        hooked: ast.stmt = ast.AugAssign(target, node.op, value)
        if name and isinstance(target, ast.Name):
            hooked = ast.Assign([target], _hook("in_place", site, name, _loaded(target), value))
        elif name and isinstance(target, ast.Subscript):
            box, key = self._hooked(site, target.value), hooks.key(_copied(target.slice))
            hooked = ast.Expr(_hook("update", site, name, _hook("fetch", box, key), value))
        elif name and isinstance(target, ast.Attribute) and not target.attr.startswith("__"):
            old = _hook("fetch_attribute", self._hooked(site, target.value), target.attr)
            hooked = ast.Expr(_hook("update", site, name, old, value))
        return self._either(site, node, hooked)

    def _visit_body(self, loop: ast.For | ast.While) -> None:
        outer, self.loop = self.loop, (loop.lineno, loop.end_lineno)
        self.generic_visit(loop)
        self.loop = outer

    def visit_For(self, node: ast.For) -> ast.stmt:
        site = self._site(node, "for")
        self.exits.update(_exits(node, site))
        self._visit_body(node)
        items = self._header(site, node.iter, _hook("each", self._hooked(site, node.iter)))
        node.iter = _hook("loop", site, items)
        return node

    def visit_While(self, node: ast.While) -> ast.stmt:
        site = self._site(node, "while")
        self.exits.update(_exits(node, site))
        self._visit_body(node)
        test = self._header(site, node.test, self._hooked(site, node.test))
        if not isinstance(node.test, ast.Constant):
            test = _hook("test", site, site, False, test)
        node.test = ast.BoolOp(ast.And(), [test, _hook("again", site)])
        return ast.copy_location(ast.If(_hook("enter", site), [node], []), node)

    def visit_If(self, node: ast.If) -> ast.stmt:
        site = self._site(node, "if")
        assigned = [each for line in node.body for each in _targets(line)]
        search = self._search(node.test, assigned)
        start = self._start_of(search[1], node) if search else None
        self.generic_visit(node)
        if not search or start is None:
            node.test = self._header(site, node.test, self._hooked(site, node.test))
            if node in self.exits:
                node.test = _hook("test", site, *self.exits[node], node.test)
            return node
        node.test = self._header(site, node.test, self._with_rivals(site, node.test, search))
        _, best, kind = search
        winner = _hook("winner", site, start, kind, _loaded(best))
        settle = ast.If(_member("rivals"), [ast.Assign([best], winner)], [])
        return ast.copy_location(ast.If(ast.Constant(True), [node, settle], []), node)

    def _search(
        self, test: ast.expr, assigned: list[ast.expr]
    ) -> tuple[ast.Compare, ast.expr, str] | None:
        """Finds `value > best` in a test that guards `best = value`: a max written as a loop."""
        for compare in ast.walk(test):
            if not (isinstance(compare, ast.Compare) and len(compare.ops) == 1):
                continue
            if isinstance(compare.ops[0], (ast.Gt, ast.GtE, ast.Lt, ast.LtE)):
                smaller, larger = compare.left, compare.comparators[0]
                if isinstance(compare.ops[0], (ast.Gt, ast.GtE)):
                    smaller, larger = larger, smaller
                for best in assigned:
                    for kind, side in (("max", smaller), ("min", larger)):
                        if isinstance(best, ast.Name) and _without_margin(side) == best.id:
                            return compare, best, kind
        return None

    def _with_rivals(self, site: int, test: ast.expr, search: tuple[Any, ...]) -> Any:
        test, compare = _copied((test, search[0]))
        best = ast.unparse(search[1])
        names = [_without_margin(side) for side in (compare.left, *compare.comparators)]
        hooked = _Hooks(site, self.attributes).visit(test)
        compare.left, compare.comparators[0] = (
            _hook("rival", site, side, _loaded(search[1]) if name == best else None)
            for side, name in zip((compare.left, *compare.comparators), names)
        )
        return hooked

    def _start_of(self, best: ast.expr, search: ast.If) -> int | None:
        """Returns a site for the statement that gives a search its first value."""
        earlier = [
            node
            for node in ast.walk(self.scope)
            if isinstance(node, ast.Assign) and 0 < getattr(node, "lineno", 0) < search.lineno
            if any(ast.unparse(target) == ast.unparse(best) for target in _targets(node))
        ]
        start = max(earlier, key=lambda node: node.lineno, default=None)
        return self._site(start, "start", best) if start else None


def _without_margin(side: ast.expr) -> str:
    """Returns the name in `best`, `best + 1e-9` or `round(best, 6)`."""
    if isinstance(side, ast.Call) and ast.unparse(side.func).endswith("round") and side.args:
        side = side.args[0]
    elif isinstance(side, ast.BinOp) and isinstance(side.op, (ast.Add, ast.Sub)):
        side = side.left
    return getattr(side, "id", "")


def _exits(loop: ast.stmt, site: int) -> dict[ast.AST, tuple[int, bool]]:
    return {
        node: (site, answer)
        for node in ast.walk(loop)
        if isinstance(node, ast.If)
        for answer, branch in ((False, node.orelse), (True, node.body))
        if any(isinstance(line, (ast.Break, ast.Return)) for line in branch)
    }


def _targets(statement: ast.AST) -> list[ast.expr]:
    targets = statement.targets if isinstance(statement, ast.Assign) else []
    return [each for target in targets for each in getattr(target, "elts", [target])]


def _updated_attributes(tree: ast.Module) -> set[str]:
    """Returns the names of attributes that may hold a state's value, such as `cell.value`.

    They are the targets of `+=` and its like with a product, and of assignments of anything but a
    constant to an object other than `self`.
    """
    targets: list[ast.expr] = []
    for node in ast.walk(tree):
        if isinstance(node, ast.AugAssign) and _has(node.value, ast.Mult):
            targets.append(node.target)
        elif isinstance(node, ast.Assign) and not isinstance(node.value, ast.Constant):
            targets += [t for t in _targets(node) if not ast.unparse(t).startswith("self.")]
    return {t.attr for t in targets if isinstance(t, ast.Attribute) and t.attr[:2] != "__"}
