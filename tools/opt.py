"""xonnx-opt: reads a model, runs passes on it and writes it."""

from __future__ import annotations

import os
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from .console import guarded, run_process
from .lazy_dataclasses import lazy_dataclasses


def run(words: Sequence[str]) -> int:
    """The tool as a function: takes its arguments and returns its exit status."""

    def work() -> int:
        # Imported here, so that an interrupt during start-up is as quiet as a later one.
        from .opt_arguments import parse_arguments
        from .opt_session import Session

        return Session(parse_arguments(words)).run()

    return guarded("xonnx-opt", work)


def _import_and_run(words: Sequence[str]) -> int:
    def work() -> int:
        with lazy_dataclasses():
            import_module(".opt_session", __package__)
        return run(words)

    return guarded("xonnx-opt", work)


def main() -> NoReturn:
    # Folding gains little from threads, and starting them slows every run.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    run_process(_import_and_run)


if __name__ == "__main__":
    main()
