"""Finds a model's weights without reading them: in its own file, or in files beside it."""

from __future__ import annotations

import math
import os
from collections.abc import Sequence

import numpy as np

from ...values.dtypes import I32, I64, DType
from ...values.errors import FormatError
from ...values.fact import MAX_ITEMS
from ...values.tensor import Bytes, Tensor, byte_size
from .mapped import map_file, release
from .weights_users import record_use, weights_path

LFS_POINTER = b"version https://git-lfs"
LFS_NOTE = "note: fetch the real file with `git lfs pull`"

_STUBS_BETWEEN_RELEASES = 64


class WeightSource:
    """`folder` is the model's, and `model` its file, where it has one.

    With `may_borrow`, weights may stay in the ModelProto, which must not change while the module is in use.
    """

    def __init__(
        self,
        folder: str | os.PathLike[str] | None = None,
        model: str | None = None,
        *,
        may_borrow: bool = False,
    ) -> None:
        self.may_borrow = may_borrow
        self._folder = None if folder is None else os.path.realpath(folder)
        self._model = model
        self._files: dict[str, memoryview] = {}
        self._token = os.urandom(16)  # no file can hold it by chance or by design
        self._cut: list[memoryview] = []

    @staticmethod
    def beside(model: str) -> WeightSource:
        return WeightSource(os.path.dirname(model) or ".", model)

    @property
    def is_external(self) -> bool:
        return bool(self._files)

    def cut(self, data: memoryview) -> bytes:
        """A stub that `restore` turns back into `data`."""
        self._cut.append(data)
        if len(self._cut) % _STUBS_BETWEEN_RELEASES == 0:
            release(data)  # the system maps far more than the few bytes that were looked at
        return b"%s%d" % (self._token, len(self._cut) - 1)

    def restore(self, raw: bytes) -> Bytes:
        return self._cut[int(raw[len(self._token) :])] if raw.startswith(self._token) else raw

    def external(
        self, location: str, offset: int, length: int | None, dtype: DType, shape: Sequence[int]
    ) -> Tensor:
        if location not in self._files:
            self._files[location] = self._open(location)
        data = self._files[location]
        end = offset + (length or byte_size(dtype, math.prod(shape)))
        if end > len(data):
            raise FormatError(
                f"its data ends at byte {end} of the weights file {location!r}, which has {len(data)}",
                "note: that file is truncated, or belongs to another model",
            )
        return Tensor.from_bytes(data[offset:end], dtype, shape)

    def _open(self, location: str) -> memoryview:
        if self._folder is None:
            raise FormatError(
                f"its data is in the file {location!r}, and the model's folder is not known",
                "note: give the model by its path, or load its external data first",
            )
        if not location or "\0" in location:
            raise FormatError(f"its external data has the location {location!r}, which names no file")
        path = os.path.realpath(weights_path(self._folder, location))
        if os.path.isabs(location) or not self._is_inside(path):
            raise FormatError(f"the weights file {location!r} is outside the model's folder")
        if not os.path.isfile(path):
            problem = "is not a regular file" if os.path.exists(path) else "is missing"
            raise FormatError(
                f"the weights file {location!r} {problem}", f"note: it belongs in {self._folder}"
            )
        try:
            data = map_file(path)
        except OSError as error:
            raise FormatError(f"cannot read the weights file {location!r}: {error.strerror}") from None
        if data[: len(LFS_POINTER)] == LFS_POINTER:
            raise FormatError(f"the weights file {location!r} is a Git LFS pointer", LFS_NOTE)
        if self._model:
            record_use(self._model, path)
        return data

    def _is_inside(self, path: str) -> bool:
        # Download caches link both the model and its weights into one folder of blobs.
        folders = [self._folder, self._model and os.path.dirname(os.path.realpath(self._model))]
        return any(folder and path.startswith(os.path.join(folder, "")) for folder in folders)


class AbsentWeights(WeightSource):
    """Leaves the files of weights closed, so they need not be there. Only short lists of integers are read."""

    def external(
        self, location: str, offset: int, length: int | None, dtype: DType, shape: Sequence[int]
    ) -> Tensor:
        if dtype in (I32, I64) and math.prod(shape) <= MAX_ITEMS:  # they may be sizes or axes
            return super().external(location, offset, length, dtype, shape)
        return Tensor.splat(np.ones((), dtype.numpy), shape)
