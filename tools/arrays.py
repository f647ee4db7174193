"""Arrays in .npz files, keyed by the names of inputs and outputs."""

from __future__ import annotations

import zipfile
import zlib
from collections.abc import Mapping
from typing import Any

import numpy as np

from ..formats.io.atomic import replace_file
from ..values.errors import FormatError
from ..values.tensor import Array


def read_arrays(path: str) -> dict[str, Array]:
    try:
        with open(path, "rb") as file:
            if not zipfile.is_zipfile(file):
                note = "note: write it with numpy.savez(path, NAME=array, ...)"
                raise FormatError("the file is no .npz archive, or is cut short", note, place=path)
            file.seek(0)
            archive = np.load(file, allow_pickle=False)
            return {name: _member(archive, name, path) for name in archive.files}
    except OSError as error:
        raise FormatError(f"cannot read the file: {error.strerror or error}", place=path) from None
    except zipfile.BadZipFile as error:
        raise FormatError(f"the archive is damaged: {error}", place=path) from None


def _member(archive: Any, name: str, path: str) -> Array:
    try:
        array = archive[name]
    except (ValueError, EOFError, zlib.error, RuntimeError, MemoryError) as error:
        pickled = "allow_pickle" in str(error)
        cause = (
            "it holds Python objects, which are not loaded; save strings with dtype=str" if pickled else error
        )
        raise FormatError(f"cannot read the array {name!r}: {cause}", place=path) from None
    if not isinstance(array, np.ndarray):
        raise FormatError(f"the entry {name!r} is no array", place=path)
    return array


def write_arrays(path: str, arrays: Mapping[str, Any]) -> None:
    """A sequence becomes NAME.0, NAME.1 and so on; an empty optional is left out."""
    with replace_file(path) as file, zipfile.ZipFile(file, "w") as archive:
        for name, value in arrays.items():
            parts = (
                {f"{name}.{n}": part for n, part in enumerate(value)}
                if isinstance(value, list)
                else {name: value}
            )
            for key, part in parts.items():
                if part is not None:
                    _check_key(key, archive, path)
                    with archive.open(zipfile.ZipInfo(f"{key}.npy"), "w", force_zip64=True) as member:
                        np.lib.format.write_array(member, _storable(np.asarray(part)), allow_pickle=False)


def _check_key(key: str, archive: zipfile.ZipFile, path: str) -> None:
    """An entry's name is a path to whatever unpacks the archive."""
    if "\0" in key or ".." in key.replace("\\", "/").split("/")[:-1]:
        raise FormatError(
            f"the output {key!r} cannot be saved: its name is no safe entry of an archive", place=path
        )
    if f"{key}.npy" in archive.NameToInfo:
        raise FormatError(f"two outputs would be saved as {key!r}", place=path)


def _storable(array: Array) -> Array:
    """.npy has neither objects nor the types of ml_dtypes; those are widened without loss."""
    if array.dtype.hasobject:
        return array.astype(str)
    if array.dtype.isbuiltin == 2:
        return array.astype(np.float32 if "float" in array.dtype.name else np.int8)
    return array
