"""Writes a file so that it is either whole or as it was before."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO, Self

from ..values.errors import FormatError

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


def _spare_name(path: str) -> str:
    folder, name = os.path.split(path)
    return os.path.join(folder, f"{name[:48]}.{os.urandom(4).hex()}.tmp")


class Temporary:
    """A file that is removed at the end of the block, unless it was kept."""

    def __init__(self, temporary: str) -> None:
        self.temporary = temporary
        self._is_kept = False

    def keep(self) -> None:
        self._is_kept = True

    def remove(self) -> None:
        with suppress(FileNotFoundError):
            os.unlink(self.temporary)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if not self._is_kept:
            self.remove()


class StagedFile(Temporary):
    """A new file beside `path`, with its permissions, that `commit` renames over it."""

    def __init__(self, path: str, *, follow_links: bool = True) -> None:
        if not os.path.basename(path):
            raise IsADirectoryError("its path names no file")
        self.path = os.path.realpath(path) if follow_links else path
        if os.path.exists(self.path) and not os.access(self.path, os.W_OK):
            raise PermissionError("it is read-only")
        super().__init__(_spare_name(self.path))
        self.file: BinaryIO = open(self.temporary, "xb")  # noqa: SIM115
        with suppress(OSError):  # there may be no such file, or a file system without permissions
            earlier = os.stat(self.path)
            os.chmod(self.temporary, stat.S_IMODE(earlier.st_mode))
            if hasattr(os, "chown"):
                os.chown(self.temporary, earlier.st_uid, earlier.st_gid)

    def finish(self) -> None:
        """After this, nothing can fail for lack of space."""
        self.file.close()

    def commit(self) -> None:
        self.finish()
        os.replace(self.temporary, self.path)
        self.keep()

    @property
    def is_committed(self) -> bool:
        """Asks the file system, as Ctrl-C may come right after the rename."""
        return not os.path.exists(self.temporary)

    def twin(self) -> Temporary:
        """The finished file under a second name."""
        twin = Temporary(_spare_name(self.path))
        try:
            os.link(self.temporary, twin.temporary)
        except OSError:
            import shutil

            with twin:
                shutil.copy(self.temporary, twin.temporary)
                twin.keep()
        return Temporary(twin.temporary)

    def __exit__(self, *exception: object) -> None:
        with suppress(OSError):  # a write has failed already, and that error is on its way
            self.file.close()
        super().__exit__(*exception)
