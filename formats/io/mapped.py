"""Maps files into memory, and copies parts of them out again without keeping them there."""

from __future__ import annotations

import mmap
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

import numpy as np

from ...values.tensor import Bytes

_WORTH_MAPPING = 1 << 20  # a mapping holds a file descriptor, and a model may have thousands of small files
_CHUNK = 1 << 24


class _Mapping(mmap.mmap):
    path: str
    status: os.stat_result


def map_file(path: str) -> memoryview:
    """The file's bytes. They stay as they are if another file is renamed over it."""
    with open(path, "rb") as file:
        status = os.fstat(file.fileno())
        if not stat.S_ISREG(status.st_mode) or status.st_size < _WORTH_MAPPING:
            return memoryview(file.read())
        mapping = _Mapping(file.fileno(), 0, access=mmap.ACCESS_READ)
    mapping.path, mapping.status = os.path.abspath(path), status
    return memoryview(mapping)


def release(data: memoryview) -> None:
    """Drops the pages of the file that `data` is part of. They come back when they are read."""
    if isinstance(data.obj, _Mapping) and hasattr(mmap, "MADV_DONTNEED"):
        data.obj.madvise(mmap.MADV_DONTNEED)


def write_bytes(file: BinaryIO, data: Bytes) -> None:
    if not isinstance(data, memoryview) or not isinstance(data.obj, _Mapping) or len(data) < _WORTH_MAPPING:
        file.write(data)
        return
    for start in range(_copy_in_kernel(file, data, data.obj), len(data), _CHUNK):
        file.write(data[start : start + _CHUNK])
        release(data)


def _copy_in_kernel(file: BinaryIO, data: memoryview, mapping: _Mapping) -> int:
    """How many bytes could be copied so. A real fault shows again when the rest is written."""
    offset, done = _address(data) - _address(mapping), 0
    file.flush()
    with _reopened(mapping) as source:
        try:
            while source is not None and done < len(data):
                copied = os.copy_file_range(source, file.fileno(), len(data) - done, offset + done)
                if not copied:
                    break
                done += copied
        except OSError:
            pass
    return done


def _address(data: memoryview | mmap.mmap) -> int:
    return np.frombuffer(data, np.uint8).__array_interface__["data"][0]


@contextmanager
def _reopened(mapping: _Mapping) -> Iterator[int | None]:
    """A descriptor of the mapped file, if its path still leads to it."""
    try:
        descriptor = os.open(mapping.path, os.O_RDONLY) if hasattr(os, "copy_file_range") else None
    except OSError:
        descriptor = None
    if descriptor is None:
        yield None
        return
    try:
        yield descriptor if os.path.samestat(os.fstat(descriptor), mapping.status) else None
    finally:
        os.close(descriptor)
