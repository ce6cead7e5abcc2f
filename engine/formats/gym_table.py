"""Gymnasium's table `P`, saved as JSON or printed from Python."""

import re

from engine.files import Source
from engine.formats.format import Format
from engine.formats.from_python import table_transitions
from engine.formats.text import blaming, decoded, literal_of
from engine.problem import Problem, ProblemKind

_OPENING = re.compile(
    r"""(\w+=)?(\{["']?[^:{}]+:|\[){2}\[[(\[][-+.\de]+,""",
)
"""Two levels of keys or lists, and then a list of outcomes, each with its probability first."""


def _recognises(source: Source) -> bool:
    if not re.match(rb"(\xef\xbb\xbf)?\s*(\w+\s*=\s*)?[{\[]", source.content or b""):
        return False
    head = ""
    for line in decoded(source):
        head += "".join(line[:2000].split())
        if len(head) > 200:
            break
    return bool(_OPENING.match(re.sub(r"np\.\w+\(", "", head)))


def _read(source: Source) -> ProblemKind:
    document = literal_of(source)
    with blaming(source):
        return table_transitions(document).kind("A table in Gymnasium's form.", Problem.gamma)


FORMAT = Format("gym-table", "Gymnasium's table P, as JSON or as printed.", _recognises, _read)
