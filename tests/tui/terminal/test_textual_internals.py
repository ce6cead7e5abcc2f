import ast
import importlib
import inspect
from functools import cache
from pathlib import Path

import pytest
from textual.widget import Widget

import tui

NOT_TEXTUALS = {"_replace", "_asdict", "_fields", "_make"}
"""The public methods of a named tuple."""


def is_private(name):
    return name.startswith("_") and not name.startswith("__")


def is_on(node, *names):
    return isinstance(node.value, ast.Name) and node.value.id in names


@cache
def names_set_by(textual_class):
    """Its methods, and every attribute that one of them mentions."""
    functions = filter(inspect.isfunction, vars(textual_class).values())
    mentioned = {name for function in functions for name in function.__code__.co_names}
    return mentioned | set(vars(textual_class))


def members_in(definition):
    for node in ast.walk(definition):
        if isinstance(node, ast.Attribute) and is_on(node, "self", "cls"):
            yield node.attr
    for node in definition.body:
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            yield node.name


def private_uses(source, class_named):
    """Private imports, private attributes of other objects, and members inherited from Textual."""
    found = set()
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import | ast.ImportFrom):
            for alias in node.names:
                parts = f"{getattr(node, 'module', '')}.{alias.name}".strip(".").split(".")
                if parts[0] == "textual":
                    found.update(parts)
        elif isinstance(node, ast.Attribute) and not is_on(node, "self", "cls", "os"):
            found.add(node.attr)
        elif isinstance(node, ast.ClassDef):
            for base in class_named(node.name).__mro__:
                if base.__module__.startswith("textual."):
                    found |= names_set_by(base).intersection(members_in(node))
    return set(filter(is_private, found)) - NOT_TEXTUALS


def test_only_one_module_uses_private_parts_of_textual():
    root = Path(tui.__file__).parent
    uses = {}
    for path in root.rglob("*.py"):
        name = ".".join(path.relative_to(root.parent).with_suffix("").parts)
        source = path.read_text()
        # Elsewhere, a contract forbids Textual or nothing holds one of its objects.
        if name.startswith(("tui.screens", "tui.widgets")) or "textual" in source:
            members = vars(importlib.import_module(name.removesuffix(".__init__")))
            if found := private_uses(source, members.__getitem__):
                uses[name] = found
    assert uses.pop("tui.terminal.textual_internals")
    assert uses == {}


@pytest.mark.parametrize(
    ("source", "name"),
    [
        ("from textual._compositor import Compositor", "_compositor"),
        ("import textual._time", "_time"),
        ("app.screen._mounted_event.wait()", "_mounted_event"),
        ("class Mine(Widget):\n def _on_click(self, event): pass", "_on_click"),
        ("class Mine(Widget):\n def clear(self): self._dirty_regions.clear()", "_dirty_regions"),
    ],
)
def test_each_kind_of_private_use_is_found(source, name):
    assert private_uses(source, lambda _: Widget) == {name}
