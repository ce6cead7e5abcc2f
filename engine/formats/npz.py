"""A NumPy archive with the arrays P and R, in pymdptoolbox's shapes. It is never unpickled."""

import io
import math
from collections.abc import Iterator
from contextlib import contextmanager
from zipfile import ZipFile

from numpy.lib import format as npy

from engine.errors import InputError
from engine.files import Source
from engine.formats.format import Format
from engine.formats.matrices import check_shapes, matrix_transitions
from engine.formats.text import blaming
from engine.formats.transitions import start_in
from engine.model import MAX_OUTCOMES
from engine.problem import Names, Problem, ProblemKind
from engine.typed_text import quoted


def _read(source: Source) -> ProblemKind:
    with blaming(source):
        with _unpacking(), ZipFile(io.BytesIO(source.content or b"")) as archive:
            members = [_member(archive, name) for name in "PR"]
            states, actions = check_shapes(*(_shape(archive, member) for member in members))
            probs, rewards = (npy.read_array(archive.open(member)) for member in members)
        table = matrix_transitions(
            probs, rewards, Names(states), Names(actions), start_in(0, states)
        )
    return table.kind("Arrays of probabilities and rewards.", Problem.gamma)


@contextmanager
def _unpacking() -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # zipfile, its decompressors and NumPy each raise their own kinds.
        raise InputError(f"this archive cannot be read ({error})") from None


def _member(archive: ZipFile, name: str) -> str:
    members = archive.namelist()
    for member in (f"{name}.npy", f"{name.lower()}.npy"):
        if member in members:
            return member
    held = quoted(", ".join(member.removesuffix(".npy") for member in members))
    raise InputError(f"there is no array {name}, only {held}. Use numpy.savez(path, P=P, R=R)")


def _shape(archive: ZipFile, member: str) -> tuple[int, ...]:
    """Reads an array's shape from its header, so that an oversized array is never unpacked."""
    with archive.open(member) as file:
        first_version = npy.read_magic(file) == (1, 0)
        header = npy.read_array_header_1_0 if first_version else npy.read_array_header_2_0
        shape, _, dtype = header(file)
    name = member.removesuffix(".npy")
    if dtype.kind not in "biuf":
        raise InputError(f"{name} must be a dense array of real numbers, not of {dtype}")
    if (size := math.prod(shape)) > MAX_OUTCOMES:
        raise InputError(f"{name} has {size:,} entries; the limit is {MAX_OUTCOMES:,}")
    return shape


def _recognises(source: Source) -> bool:
    """Whether the file is a zip archive whose first member is an array. A workbook's is not."""
    head = (source.content or b"")[:200]
    return head.startswith(b"PK\x03\x04") and b".npy" in head


FORMAT = Format("npz", "NumPy arrays P and R, in pymdptoolbox's shapes.", _recognises, _read)
