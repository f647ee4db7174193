"""Replaces a model and its weights file, so that the model on disk loads at every moment.

Two files cannot be replaced at once. So new weights only ever take a name that is free, the model's rename
switches to them, and the old weights are deleted afterwards. Writers take turns under a lock on the folder.
"""

from __future__ import annotations

import filecmp
import itertools
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO, TypeAlias

from ...values.errors import FormatError
from .atomic import StagedFile, is_stream, locked_folder, replace_file
from .weights_users import needed_by_others, weights_of

WriteWeights: TypeAlias = Callable[[BinaryIO], None]
Serialise: TypeAlias = Callable[[str], bytes]


@contextmanager
def replace_model(path: str) -> Iterator[BinaryIO]:
    """Like `replace_file`, for a model that holds its own weights."""
    if is_stream(path):
        with replace_file(path) as file:
            yield file
        return
    with StagedFile(path) as model:
        yield model.file
        with locked_folder(model.path):
            old = _own_weights(model.path)
            model.commit()
            _delete(old)


def replace_model_and_weights(path: str, write_weights: WriteWeights, serialise: Serialise) -> None:
    """`serialise` gives the model's bytes for a name of the weights file."""
    if is_stream(path):
        raise FormatError("a model with external data must be written to a regular file")
    real = os.path.realpath(path)
    with _staged_weights(path, write_weights) as weights, locked_folder(real):
        old = _own_weights(real)
        name = next(name for name in _weights_names(real) if _can_take(name, weights, real, old))
        final = next(other for other in _weights_names(real) if other == name or other in old)
        _check_reachable(path, final)
        _switch(real, weights, name, serialise)
        _delete(old - {name})
        if name == final or os.path.lexists(final):
            return
        # The usual name is free now. A hard link would save this second write, but onnx refuses linked weights.
        with suppress(OSError), _staged_weights(path, write_weights, like=name) as again:
            _switch(real, again, final, serialise)  # if this fails, the model is whole as it is
            _delete({name})


def is_weights_name(path: str, model: str) -> bool:
    """Whether the weights of the output `model` may go to `path`."""
    return _is_named_after(os.path.realpath(path), os.path.realpath(model))


def _stem(model: str) -> str:
    """A location is UTF-8, which a file's name need not be."""
    folder, name = os.path.split(model)
    return os.path.join(folder, re.sub("[\ud800-\udfff]", "_", name))


def _is_named_after(path: str, model: str) -> bool:
    return re.fullmatch(re.escape(_stem(model)) + r"(\.[1-9][0-9]*)?\.data", path) is not None


def _weights_names(model: str) -> Iterator[str]:
    yield f"{_stem(model)}.data"
    yield from (f"{_stem(model)}.{number}.data" for number in itertools.count(1))


def _own_weights(model: str) -> set[str]:
    """The weights files that were written for `model`, and that no other model needs."""
    own = {path for path in weights_of(model) if _is_named_after(path, model) and os.access(path, os.W_OK)}
    return own and own - needed_by_others(model)


def _can_take(name: str, weights: StagedFile, model: str, old: set[str]) -> bool:
    """A file with the very same bytes loses nothing, but sharing it would tie two models together."""
    if not os.path.lexists(name):
        return True
    return (
        os.path.isfile(name)
        and filecmp.cmp(name, weights.temporary, shallow=False)
        and (name in old or os.path.realpath(name) not in needed_by_others(model))
    )


def _check_reachable(path: str, weights: str) -> None:
    """A runtime looks for the weights beside the name that it is given, even if that is a link."""
    if os.path.realpath(os.path.join(os.path.dirname(path), os.path.basename(weights))) not in (
        weights,
        os.path.realpath(weights),
    ):
        raise FormatError(
            "it is a link into another folder, and a model would not find its weights through it",
            f"note: write to {os.path.realpath(path)}, or remove the link",
        )


@contextmanager
def _staged_weights(model: str, write: WriteWeights, like: str | None = None) -> Iterator[StagedFile]:
    with StagedFile(model, like=like or next(_weights_names(os.path.realpath(model)))) as staged:
        write(staged.file)
        staged.file.flush()
        yield staged


def _switch(path: str, weights: StagedFile, name: str, serialise: Serialise) -> None:
    is_new = not os.path.lexists(name)
    with StagedFile(path) as model:
        model.file.write(serialise(os.path.basename(name)))
        model.file.flush()
        try:
            weights.commit(name)
            model.commit()
        except BaseException:
            if is_new and not model.is_committed:
                _delete({name})
            raise


def _delete(paths: set[str]) -> None:
    for path in paths:
        with suppress(OSError):  # the new model is whole, so a file that stays is no failure
            os.unlink(path)
