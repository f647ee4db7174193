"""Runs onnxruntime in a process of its own: on odd inputs it may abort, or loop for ever."""

from __future__ import annotations

import atexit
import itertools
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Sequence
from importlib.util import find_spec
from typing import Any, NamedTuple

from ...values.errors import InputError
from ..runners import MAX_SECONDS, CannotCheck, Feed, Refused, Run

_SERVER = """
import os, pickle, sys
replies = os.fdopen(os.dup(1), "wb")
os.dup2(2, 1)
import onnxruntime
while sys.stdin.buffer.peek(1):
    request = pickle.load(sys.stdin.buffer)
    try:
        if isinstance(request, dict):
            reply = session.run(None, request)
        else:
            session, reply, (path, libraries) = None, [], request
            settings = onnxruntime.SessionOptions()
            settings.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
            settings.log_severity_level = 4
            settings.intra_op_num_threads = 1
            for library in libraries:
                settings.register_custom_ops_library(library)
            session = onnxruntime.InferenceSession(path, settings, ["CPUExecutionProvider"])
    except Exception as error:
        reply = " ".join(str(error).split())
    pickle.dump(reply, replies)
    replies.flush()
"""


class _Model(NamedTuple):
    path: str
    libraries: tuple[str, ...]
    serial: int  # a path may hold another model later


_serials = itertools.count()
_lock = threading.Lock()
_process: subprocess.Popen[bytes] | None = None
_loaded: _Model | None = None


class OnnxRuntime:
    """A `Runner` on the CPU, without graph optimisations. `libraries` hold custom operators."""

    name = "onnxruntime"
    # Where turns -0.0 into 0.0 on one side only. MaxPool drops a NaN or its neighbours, by their order.
    careless_kinds = frozenset({"Where", "MaxPool"})

    def __init__(self, libraries: Sequence[str] = ()) -> None:
        for library in libraries:
            if not os.path.isfile(library):
                raise InputError("there is no such library of operators", place=library)
        self._libraries = tuple(map(os.path.abspath, libraries))

    def load(self, path: str) -> Run:
        if find_spec("onnxruntime") is None:
            raise CannotCheck("onnxruntime is not installed", "note: pip install onnxruntime")
        model = _Model(os.path.abspath(path), self._libraries, next(_serials))

        def run(feed: Feed, seconds: float) -> list[Any]:
            with _lock:
                _load(model)
                return _ask(feed, seconds)

        with _lock:
            _load(model)
        return run


def _load(model: _Model) -> None:
    """The process holds one model at a time."""
    global _loaded
    if _loaded != model:
        _loaded = None
        try:
            _ask((model.path, model.libraries), MAX_SECONDS)
        except Refused as refusal:  # the path may be a scratch file's, which the user never sees
            raise Refused(str(refusal).replace(f"Load model from {model.path} failed:", "")) from None
        _loaded = model


def _ask(request: object, seconds: float) -> list[Any]:
    global _process
    if _process is None:
        pipe = subprocess.PIPE
        _process = subprocess.Popen(
            [sys.executable, "-P", "-c", _SERVER], stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL
        )
    assert _process.stdin is not None and _process.stdout is not None
    watchdog = threading.Timer(seconds, _process.kill)
    watchdog.daemon = True
    watchdog.start()
    reply = None
    try:
        pickle.dump(request, _process.stdin)
        _process.stdin.flush()
        reply = pickle.load(_process.stdout)
    except (EOFError, OSError, pickle.UnpicklingError):
        raise Refused(f"onnxruntime crashed, or took over {seconds:.0f} s") from None
    finally:
        watchdog.cancel()
        if reply is None:
            _stop()
    if isinstance(reply, str):
        raise Refused(reply)
    return reply or []


@atexit.register
def _stop() -> None:
    global _process, _loaded
    if _process is not None:
        _process.kill()
        _process.communicate()
        _process = _loaded = None
