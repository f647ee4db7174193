"""xonnx-run: runs a model on arrays from an .npz file."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Sequence
from typing import Any, NoReturn

from .. import __version__
from ..values.errors import InputError, placed
from .console import ArgumentParser, guarded, printable, run_process


def _parse(words: Sequence[str]) -> Namespace:
    parser = ArgumentParser(
        "xonnx-run", description="Optimise a model, compile it to Python and run it once."
    )
    add = parser.add_argument
    add("model", help=".onnx, .onnxtxt, .mlir or .tflite")
    add("--inputs", "-i", metavar="FILE.npz", help="an array for each input, under its name")
    add(
        "-o",
        "--output",
        metavar="FILE.npz",
        help="save the outputs under their names, instead of printing them",
    )
    add("--emit", choices=["python"], help="print the program instead of running it")
    add(
        "--load",
        action="append",
        default=[],
        metavar="FILE.py",
        help="use the xonnx.Extension that this file defines",
    )
    add("--no-optimize", action="store_true", help="run the nodes as they are")
    add("--version", action="version", version=f"xonnx-run {__version__}")
    arguments = parser.parse_args(words)
    if arguments.emit and arguments.output:
        parser.error("--emit prints the program and takes no -o; xonnx-opt -o FILE.py saves it")
    return arguments


def _run(arguments: Namespace) -> int:
    from ..api.compile import compile
    from .arrays import read_arrays, write_arrays
    from .destinations import check_destinations
    from .plug_ins import load_extensions

    kept = {
        "the model": [arguments.model],
        "the inputs": [arguments.inputs],
        "a file of --load": arguments.load,
    }
    check_destinations({"-o": arguments.output}, kept)
    feed = read_arrays(arguments.inputs) if arguments.inputs else {}
    program = compile(
        arguments.model, optimize=not arguments.no_optimize, extensions=load_extensions(arguments.load)
    )
    check_destinations({"-o": arguments.output}, kept)
    if arguments.emit:
        print(program.source, end="")
        return 0
    if program.input_names and not arguments.inputs:
        raise InputError(
            f"the model needs --inputs FILE.npz with {', '.join(map(repr, program.input_names))}"
        )
    outputs = dict(zip(program.output_names, program.run(None, feed)))
    if arguments.output:
        write_arrays(arguments.output, outputs)
    else:
        print(printable("\n".join(_shown(name, value) for name, value in outputs.items())))
    return 0


def _shown(name: str, value: Any) -> str:
    if isinstance(value, list):
        return "\n".join(
            [f"{name}: a sequence of {len(value)}", *(_shown(f"{name}.{n}", v) for n, v in enumerate(value))]
        )
    return (
        f"{name}: {value.dtype}{list(value.shape)}\n{value}"
        if hasattr(value, "dtype")
        else f"{name}: {value}"
    )


def run(words: Sequence[str]) -> int:
    """The tool as a function: takes its arguments and returns its exit status."""

    def work() -> int:
        arguments = _parse(words)
        from .plug_ins import blaming_loaded_files

        with placed(arguments.model), blaming_loaded_files(arguments.load):
            return _run(arguments)

    return guarded("xonnx-run", work)


def main() -> NoReturn:
    run_process(run)


if __name__ == "__main__":
    main()
