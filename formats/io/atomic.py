"""Writes a file so that it is either whole or as it was before."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO, Self

from ...values.errors import FormatError

__all__ = ["replace_file"]


@contextmanager
def replace_file(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` once the block has ended without an error.

    A device or a pipe is written directly. An `OSError` becomes a `FormatError`, but for a closed pipe.
    """
    path = os.fspath(path)
    with reporting_faults(path):
        if is_stream(path):
            with _open_stream(path) as file:
                yield file
        else:
            with StagedFile(path) as staged:
                yield staged.file
                staged.commit()


@contextmanager
def reporting_faults(path: str) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise FormatError(f"cannot write the file: {error.strerror or error}", place=path) from None


def _descriptor_named(path: str) -> int | None:
    if path in ("/dev/stdout", "/dev/stderr"):
        return 1 if path == "/dev/stdout" else 2
    folder, name = os.path.split(path)
    return int(name) if folder in ("/dev/fd", "/proc/self/fd") and name.isdecimal() else None


def is_stream(path: str) -> bool:
    """Whether `path` is no regular file, and so cannot be replaced."""
    return _descriptor_named(path) is not None or (os.path.exists(path) and not os.path.isfile(path))


def _open_stream(path: str) -> BinaryIO:
    # Opening /dev/stdout anew would truncate a file that the shell opened to append to.
    descriptor = _descriptor_named(path)
    return open(path if descriptor is None else os.dup(descriptor), "wb")


@contextmanager
def locked_folder(path: str) -> Iterator[None]:
    """Keeps other threads and processes that lock the folder of `path` waiting. It needs no lock file."""
    with _folder_of(path) as folder:
        if folder is None:
            yield
            return
        import fcntl

        fcntl.flock(folder, fcntl.LOCK_EX)
        try:
            yield
        finally:
            fcntl.flock(folder, fcntl.LOCK_UN)  # closing is not enough if another thread has forked


@contextmanager
def _folder_of(path: str) -> Iterator[int | None]:
    """None for a folder that cannot be opened: one that may not be listed, and any on Windows."""
    try:
        descriptor = os.open(os.path.dirname(path), os.O_RDONLY)
    except PermissionError:
        descriptor = None
    try:
        yield descriptor
    finally:
        if descriptor is not None:
            os.close(descriptor)


class StagedFile:
    """A new file beside `path` that `commit` renames, and that is removed otherwise.

    It has the permissions of the file `like`, or else of `path`.
    """

    def __init__(self, path: str, *, like: str | None = None) -> None:
        if not os.path.basename(path):
            raise IsADirectoryError("its path names no file")
        self.path = os.path.realpath(path)
        if os.path.exists(self.path) and not os.access(self.path, os.W_OK):
            raise PermissionError("it is read-only")
        folder, name = os.path.split(self.path)
        self.temporary = os.path.join(folder, f"{name[:48]}.{os.urandom(4).hex()}.tmp")
        self.file: BinaryIO = open(self.temporary, "xb")  # noqa: SIM115
        with suppress(OSError):  # there may be no such file, or a file system without permissions
            earlier = os.stat(like if like and os.path.isfile(like) else self.path)
            os.chmod(self.temporary, stat.S_IMODE(earlier.st_mode))
            if hasattr(os, "chown"):
                os.chown(self.temporary, earlier.st_uid, earlier.st_gid)

    def commit(self, target: str | None = None) -> None:
        """Renames it to `target`, or else to `path`.

        Where a file is at stake, the bytes are on the disk before the rename, and the rename before what follows.
        """
        target = target or self.path
        must_sync = os.path.exists(self.path) or os.path.exists(target)
        if must_sync:
            self.file.flush()
            os.fsync(self.file.fileno())
        self.file.close()
        os.replace(self.temporary, target)
        if must_sync:
            with _folder_of(target) as folder, suppress(OSError):  # some file systems cannot sync a folder
                if folder is not None:
                    os.fsync(folder)

    @property
    def is_committed(self) -> bool:
        """Asks the file system, as Ctrl-C may come right after the rename."""
        return not os.path.exists(self.temporary)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        with suppress(OSError):  # a write has failed already, and that error is on its way
            self.file.close()
        with suppress(FileNotFoundError):
            os.unlink(self.temporary)
