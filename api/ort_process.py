"""Runs onnxruntime in a process of its own: on odd inputs it may abort, or loop for ever."""

from __future__ import annotations

import atexit
import pickle
import subprocess
import sys
import threading
from typing import Any

_SECONDS_PER_REQUEST = 300

_SERVER = """
import os, pickle, sys
replies = os.fdopen(os.dup(1), "wb")
os.dup2(2, 1)
import onnxruntime
settings = onnxruntime.SessionOptions()
settings.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
settings.log_severity_level = 4
settings.intra_op_num_threads = 1
loaded = None
while sys.stdin.buffer.peek(1):
    path, feed = pickle.load(sys.stdin.buffer)
    try:
        if path != loaded:
            loaded = session = None
            session, loaded = onnxruntime.InferenceSession(path, settings, ["CPUExecutionProvider"]), path
        reply = [] if feed is None else session.run(None, feed)
    except Exception as error:
        reply = " ".join(str(error).split())
    pickle.dump(reply, replies)
    replies.flush()
"""

_lock = threading.Lock()
_process: subprocess.Popen[bytes] | None = None


class Refused(Exception):
    """onnxruntime did not load or run a model."""


def run_model(path: str, feed: dict[str, Any] | None) -> list[Any]:
    """Without `feed`, only loads the model. It stays loaded until another path is asked for."""
    global _process
    with _lock:
        if _process is None:
            pipe = subprocess.PIPE
            _process = subprocess.Popen(
                [sys.executable, "-P", "-c", _SERVER], stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL
            )
        assert _process.stdin is not None and _process.stdout is not None
        watchdog = threading.Timer(_SECONDS_PER_REQUEST, _process.kill)
        watchdog.daemon = True
        watchdog.start()
        reply = None
        try:
            pickle.dump((path, feed), _process.stdin)
            _process.stdin.flush()
            reply = pickle.load(_process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            raise Refused(f"onnxruntime crashed, or took over {_SECONDS_PER_REQUEST} s") from None
        finally:
            watchdog.cancel()
            if reply is None:
                _stop()
    if isinstance(reply, str):
        raise Refused(reply)
    return reply or []


@atexit.register
def _stop() -> None:
    global _process
    if _process is not None:
        _process.kill()
        _process.communicate()
        _process = None
