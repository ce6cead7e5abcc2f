import os
from tempfile import TemporaryDirectory


def folder_in_memory():
    """Returns a temporary folder, off the disk if possible: there, a deletion can take 10 ms."""
    return TemporaryDirectory(dir="/dev/shm" if os.access("/dev/shm", os.W_OK) else None)
