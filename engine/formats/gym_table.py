"""Gymnasium's table `P`, saved as JSON or printed from Python."""

import re

from engine.files import Source
from engine.formats.format import Format
from engine.formats.from_python import table_transitions
from engine.formats.text import blaming, first_lines, literal_of
from engine.problem import Problem, ProblemKind

_OPENING = re.compile(r"""(\w+=)?(\{[^:{}]+:|\[){2}\[[(\[][^,(\[{]+,""")
"""Two levels of keys or lists, and then a list of outcomes."""


def _recognises(source: Source) -> bool:
    lines = (line.text[:2000] for line in first_lines(source) if not line.text.startswith("//"))
    return bool(_OPENING.match(re.sub(r"\s|np\.\w+\(", "", "".join(lines))))


def _read(source: Source) -> ProblemKind:
    document = literal_of(source)
    with blaming(source):
        return table_transitions(document).kind("A table in Gymnasium's form.", Problem.gamma)


FORMAT = Format("gym-table", "Gymnasium's table P, as JSON or as printed.", _recognises, _read)
