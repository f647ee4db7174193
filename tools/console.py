"""What both tools share: how errors are shown, and how the process starts and ends."""

from __future__ import annotations

import argparse
import gc
import os
import sys
from collections.abc import Callable, Sequence
from typing import NoReturn

from ..values.errors import XonnxError

USAGE_ERROR, INTERRUPTED, PIPE_CLOSED = 2, 130, 141


class ArgumentParser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(
            USAGE_ERROR, f"{self.prog}: error: {message}\n  note: {self.prog} --help lists the options\n"
        )


def printable(text: str) -> str:
    """Names come from the model, and must not drive the terminal."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)


def say(text: str) -> None:
    print(printable(text), file=sys.stderr)


def show_error(error: XonnxError, default_place: str) -> None:
    say("\n  ".join([f"{error.place or default_place}: error: {error.message}", *error.notes]))


def guarded(program: str, run: Callable[[], int]) -> int:
    """The exit status of `run`. Nothing that a user can cause ends in a traceback."""
    try:
        status = run()
        sys.stdout.flush()
        return status
    except XonnxError as error:
        show_error(error, program)
    except BrokenPipeError:
        return PIPE_CLOSED
    except KeyboardInterrupt:
        return INTERRUPTED
    except MemoryError:
        say(f"{program}: error: out of memory")
    except OSError as error:
        say(f"{error.filename or program}: error: {error.strerror or error}")
    except SystemExit as exit_:  # from argparse
        return int(exit_.code or 0)
    return 1


def run_process(run: Callable[[Sequence[str]], int]) -> NoReturn:
    """Leaves without tearing the IR down, which takes as long as building it."""
    gc.disable()  # imports make many objects and no garbage
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # it was closed when the process started
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115
    status = run(sys.argv[1:])
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            status = status or PIPE_CLOSED
    os._exit(status)
