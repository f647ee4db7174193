"""Keeps a runtime in a process of its own: on odd inputs it may abort, or loop for ever."""

from __future__ import annotations

import atexit
import itertools
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Hashable
from typing import Any, NamedTuple

from .runners import MAX_SECONDS, Feed, Refused, Run

_START = """
import os, pickle, sys
replies = os.fdopen(os.dup(1), "wb")
os.dup2(2, 1)
"""
_SERVE = """
while sys.stdin.buffer.peek(1):
    request = pickle.load(sys.stdin.buffer)
    try:
        if isinstance(request, dict):
            reply = run(request)
        else:
            run, reply = None, []
            run = load(*request)
    except Exception as error:
        reply = " ".join(str(error).split())
    pickle.dump(reply, replies)
    replies.flush()
"""


class _Model(NamedTuple):
    path: str
    settings: tuple[Hashable, ...]
    serial: int  # a path may hold another model later


class Server:
    """`source` is Python that defines `load(path, *settings)`, which gives a function from a feed to a list.

    The process starts on first use, and holds one model at a time.
    """

    def __init__(self, name: str, source: str) -> None:
        self._name, self._source = name, _START + source + _SERVE
        self._serials, self._lock = itertools.count(), threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None
        self._loaded: _Model | None = None
        atexit.register(self._stop)

    def load(self, path: str, *settings: Hashable) -> Run:
        model = _Model(os.path.abspath(path), settings, next(self._serials))

        def run(feed: Feed, seconds: float) -> list[Any]:
            with self._lock:
                self._load(model)
                return self._ask(feed, seconds)

        with self._lock:
            self._load(model)
        return run

    def _load(self, model: _Model) -> None:
        if self._loaded != model:
            self._loaded = None
            try:
                self._ask((model.path, *model.settings), MAX_SECONDS)
            except Refused as refusal:  # the path may be a scratch file's, which the user never sees
                raise Refused(str(refusal).replace(f"Load model from {model.path} failed:", "")) from None
            self._loaded = model

    def _ask(self, request: object, seconds: float) -> list[Any]:
        if self._process is None:
            pipe, command = subprocess.PIPE, [sys.executable, "-P", "-c", self._source]
            self._process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)
        process = self._process
        assert process.stdin is not None and process.stdout is not None
        watchdog = threading.Timer(seconds, process.kill)
        watchdog.daemon = True
        watchdog.start()
        reply = None
        try:
            pickle.dump(request, process.stdin)
            process.stdin.flush()
            reply = pickle.load(process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            raise Refused(f"{self._name} crashed, or took over {seconds:.0f} s") from None
        finally:
            watchdog.cancel()
            if reply is None:
                self._stop()
        if isinstance(reply, str):
            raise Refused(reply)
        return reply or []

    def _stop(self) -> None:
        if self._process is not None:
            self._process.kill()
            self._process.communicate()
            self._process = self._loaded = None
