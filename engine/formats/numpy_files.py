"""Reads .npy and .npz files. They are never unpickled."""

import io
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import IO
from zipfile import ZipFile

import numpy as np
from numpy.lib import format as npy

from engine.errors import InputError
from engine.files import Source
from engine.formats.text import blaming, why_not_pickle
from engine.model import MAX_OUTCOMES


def is_array(source: Source) -> bool:
    return (source.content or b"").startswith(b"\x93NUMPY")


def is_archive(source: Source) -> bool:
    """Whether the file is a zip archive whose first member is an array. A workbook's is not."""
    head = (source.content or b"")[:200]
    return head.startswith(b"PK\x03\x04") and b".npy" in head


def array_of(source: Source) -> np.ndarray:
    """Reads a .npy file of numbers or text."""
    with blaming(source), _unpacking():
        dtype = _checked_header(io.BytesIO(source.content or b""), "it")
        if dtype.hasobject:
            raise InputError(why_not_pickle(f"numpy.load({source.name!r}, allow_pickle=True)"))
        return np.asarray(npy.read_array(io.BytesIO(source.content or b"")))


def arrays_of(source: Source) -> dict[str, Callable[[], np.ndarray]]:
    """Returns, by name, a function that reads each array of numbers in a .npz file."""
    with blaming(source), _unpacking():
        archive = ZipFile(io.BytesIO(source.content or b""))
    members = {member.removesuffix(".npy"): member for member in archive.namelist()}
    return {name: partial(_unpack, archive, member, name) for name, member in members.items()}


def _unpack(archive: ZipFile, member: str, name: str) -> np.ndarray:
    with _unpacking():
        if (dtype := _checked_header(archive.open(member), name)).kind not in "biuf":
            raise InputError(f"{name} must be a dense array of real numbers, not of {dtype}")
        return np.asarray(npy.read_array(archive.open(member)))


def _checked_header(file: IO[bytes], name: str) -> np.dtype:
    """Returns an array's type. Its size is checked first, so that a huge one is never unpacked."""
    dtype: np.dtype
    if npy.read_magic(file) == (1, 0):
        shape, _, dtype = npy.read_array_header_1_0(file)
    else:
        shape, _, dtype = npy.read_array_header_2_0(file)
    if (size := math.prod(shape)) > MAX_OUTCOMES:
        raise InputError(f"{name} has {size:,} entries; the limit is {MAX_OUTCOMES:,}")
    return dtype


@contextmanager
def _unpacking() -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # zipfile, its decompressors and NumPy each raise their own kinds.
        raise InputError(f"this archive cannot be read ({error})") from None
