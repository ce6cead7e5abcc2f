"""What the user's source says, apart from what it does when it runs."""

import ast
import re

from engine.checking.recording.names import REWARD, TOLERANCE, is_named
from engine.checking.report import Site


class Program:
    """Gathered from each of the user's files as it is compiled."""

    def __init__(self) -> None:
        self.sites: list[Site] = []
        self.setters: set[Site] = set()
        """The assignments that only store an argument. An update is then its caller's."""
        self.calls: dict[tuple[str, int], Site] = {}
        """The statements that only call something, by their file and each of their lines."""
        self.aliases: list[tuple[set[str], Site]] = []
        """The assignments that give an object a second name, with both names."""
        self.stopping_tests: dict[Site, Site] = {}
        """What ends the loop around an assignment."""
        self.words: set[str] = set()
        """Its names and strings, in lower case."""
        self.step_lengths: set[int] = set()
        """Into how many variables the result of `step` is unpacked."""
        self.thresholds: set[float] = set()
        """The small numbers that something is compared with."""
        self.limits: set[str] = set()
        """The variables that something is compared with."""
        self.reads_model = False
        """Whether it reads an attribute called P."""
        self.changes_rewards = False
        """Whether it works out a reward of its own, rather than only reading one."""
        self.planning_functions: set[str] = set()
        """Those that read a table of transitions called P, and make no move."""

    @property
    def uses_old_api(self) -> bool:
        """Whether code that imports `gym` expects its `step` and `reset` from before 0.26."""
        return 5 not in self.step_lengths

    def mentions(self, pattern: str) -> bool:
        return any(re.search(pattern, word) for word in self.words)

    def last_backup_in(self, function: str) -> Site:
        """Returns a function's last assignment that multiplies, which is likely its backup."""
        inside = [site for site in self.sites if site.function == function] or self.sites
        backups = [site for site in inside if "*" in dict(site.source)[site.line]]
        return (backups or inside or [Site("", 1, function, "", ())])[-1]

    def alias_of(self, site: Site) -> Site | None:
        """Returns the statement that gives a second name to the table which a site writes to."""
        found = [
            alias
            for names, alias in self.aliases
            if site.target in names and (alias.file, alias.function) == (site.file, site.function)
        ]
        return min(found, key=lambda a: (a.line > site.line, abs(a.line - site.line)), default=None)

    def note(self, node: ast.AST) -> None:
        match node:
            case ast.Assign([ast.Name(name)], ast.Constant() | ast.UnaryOp() | ast.IfExp()) | (
                ast.AugAssign(ast.Name(name))
            ):
                self.changes_rewards |= is_named(name, REWARD)
            case ast.Assign([ast.Tuple(parts)], ast.Call(ast.Attribute(attr="step"))):
                if not any(isinstance(part, ast.Starred) for part in parts):
                    self.step_lengths.add(len(parts))
            case ast.Compare(comparators=[ast.Constant(float(number))]) if 0 < number <= 0.1:
                self.thresholds.add(number)
            case ast.Compare(comparators=[ast.Name(name) | ast.Attribute(attr=name)]):
                self.limits.add(name)
            case ast.FunctionDef(name):
                self.words.add(name.lower())
                text = ast.unparse(node)
                if re.search(r"\bP\[", text) and ".step(" not in text:
                    self.planning_functions.add(name)
            case ast.Name(name) | ast.Attribute(attr=name) | ast.ClassDef(name):
                self.words.add(name.lower())
                self.reads_model |= isinstance(node, ast.Attribute) and name == "P"
                if is_named(name, TOLERANCE):
                    self.limits.add(name)
            case ast.Constant(str(text)) if " " not in text:
                self.words.add(text.lower())
