"""Pauses Python's cyclic garbage collector during work on the IR."""

import gc
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_pause_lock = threading.Lock()
_pauses = 0


@contextmanager
def collector_paused() -> Iterator[None]:
    """The IR is one large cycle, which the cyclic collector would scan again and again for nothing."""
    global _pauses
    with _pause_lock:
        ours = _pauses > 0 or gc.isenabled()
        _pauses += ours
        gc.disable()
    try:
        yield
    finally:
        with _pause_lock:
            _pauses -= ours
            if ours and not _pauses:
                gc.enable()
