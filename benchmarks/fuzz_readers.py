"""Mutates models and feeds them to the readers. Anything but a result or an XonnxError is a finding.

    python benchmarks/fuzz_readers.py onnx --minutes 10 --findings findings

What is read is also written in both formats, and what is written must be readable.
"""

import argparse
import random
import re
import resource
import signal
import sys
import tempfile
import time
import traceback
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
import format_models

from xonnx import XonnxError
from xonnx.dialects.onnx.style import Style
from xonnx.formats.files import read_bytes, read_module, write_module
from xonnx.formats.mlir.text import print_module

SECONDS_PER_INPUT = 20
MEMORY = 2 << 30
NUMBERS = [0, 1, -1, 2, 3, 7, 8, 14, 22, 29, 255, 2**31 - 1, 2**40, 2**63 - 1, -(2**63)]
WORDS = [
    "",
    "x",
    "y",
    "r",
    "local",
    "ai.onnx",
    "If",
    "Loop",
    "Scan",
    "Constant",
    "Return",
    "value",
    "body",
    "é",
]
TOKEN = re.compile(r'"[^"\n]*"|[%@#!^]?[\w.]+|\s+|.')


def mutate_bytes(data, rng):
    data = bytearray(data)
    for _ in range(rng.choice([1, 1, 2, 4])):
        at, other = rng.randrange(len(data) + 1), rng.randrange(len(data) + 1)
        replacement = rng.choice([rng.randbytes(1), rng.randbytes(1), b"\xff", b"", data[other : other + 12]])
        data[at : at + rng.choice([1, 1, 1, 0, 12])] = replacement
    return bytes(data)


def messages_in(message):
    yield message
    for field, value in message.ListFields():
        if field.message_type:
            for inner in value if field.is_repeated else [value]:
                yield from messages_in(inner)


def mutate_field(model, rng):
    """A change that leaves the file well-formed, and so reaches past protobuf."""
    message = rng.choice(list(messages_in(model)))
    field = rng.choice(message.DESCRIPTOR.fields)
    held = getattr(message, field.name)
    choices = {
        field.TYPE_STRING: WORDS,
        field.TYPE_BYTES: [b"", b"\xff", bytes(8)],
        field.TYPE_ENUM: range(15),
    }
    value = rng.choice(choices.get(field.type, NUMBERS))
    try:
        if rng.random() < 0.25:
            message.ClearField(field.name)
        elif field.is_repeated and held and rng.random() < 0.7:
            index = rng.randrange(len(held))
            if rng.random() < 0.7:
                held.append(held[index])
            if rng.random() < 0.7:
                del held[index]
        elif field.message_type:
            alike = [other for other in messages_in(model) if field.message_type == other.DESCRIPTOR]
            copied = rng.choice(alike).SerializeToString() if alike else b""
            (held.add() if field.is_repeated else held).MergeFromString(copied)
        elif field.is_repeated:
            held.append(value)
        else:
            setattr(message, field.name, value)
    except ValueError:
        pass  # the number does not fit the field


def onnx_input(rng):
    model = rng.choice(format_models.MODELS)()
    if rng.random() < 0.4:
        return mutate_bytes(model.SerializeToString(), rng)
    for _ in range(rng.choice([1, 1, 2, 4])):
        mutate_field(model, rng)
    return model.SerializeToString()


def mlir_inputs():
    modules = [read_bytes(make().SerializeToString(), "seed") for make in format_models.MODELS[1:]]
    texts = [print_module(module, Style(generic)) for module in modules for generic in (False, True)]
    seeds = [TOKEN.findall(text) for text in [*texts, *[format_models.TEXT] * 6]]
    vocabulary = sorted({token for seed in seeds for token in seed} | set(map(str, NUMBERS)))

    def mutate(rng):
        tokens = list(rng.choice(seeds))
        if rng.random() < 0.15:
            return mutate_bytes("".join(tokens).encode(), rng)
        for _ in range(rng.choice([1, 1, 1, 2, 3])):
            at = rng.randrange(len(tokens))
            alike = [word for word in vocabulary if kind_of(word) == kind_of(tokens[at])]
            other = rng.randrange(len(tokens))
            stretch = tokens[other : other + rng.randrange(1, 12)]
            if rng.random() < 0.6:
                tokens[at] = rng.choice(alike or vocabulary)
            else:
                tokens[at : at + rng.choice([0, 1, 5])] = rng.choice([[], [rng.choice(vocabulary)], stretch])
        return "".join(tokens).encode()

    return mutate


def tflite_inputs():
    from tflite_cases import CASES
    from tflite_models import serialized

    names = sorted({operator[0] for build in CASES.values() for operator in build()[0].operators})
    builds = [*CASES.values(), *[build for name, build in CASES.items() if name.islower()] * 5]

    def rewire(graph, rng):
        """A change that leaves the file well-formed: another operator, operand, type or rank."""
        at, slot = rng.randrange(len(graph.operators)), rng.randrange(len(graph.tensors))
        (name, inputs, *rest), (label, typed, data) = graph.operators[at], graph.tensors[slot]
        choice = rng.randrange(4)
        if choice == 0:
            name = rng.choice(names)
        elif choice == 1:
            inputs = rng.choices(range(-1, len(graph.tensors)), k=rng.choice([len(inputs), rng.randrange(7)]))
        elif choice == 2:
            typed = typed._replace(dtype=rng.choice(["float32", "float16", "int32", "int64", "int8", "bool"]))
        else:
            typed = typed._replace(contents=rng.choices([None, 0, 1, 1, 2, 3, 4], k=rng.randrange(6)))
        graph.operators[at], graph.tensors[slot] = (name, inputs, *rest), (label, typed, data)

    def mutate(rng):
        graphs = rng.choice(builds)()
        for _ in range(rewired := rng.choice([0, 0, 1, 1, 2])):
            rewire(rng.choice(graphs), rng)
        data = bytearray(serialized(*graphs))
        if not rewired and rng.random() < 0.4:
            return mutate_bytes(data, rng)
        for _ in range(0 if rewired else rng.choice([1, 1, 2, 4])):
            at = rng.randrange(len(data) // 4) * 4
            data[at : at + 4] = (rng.choice(NUMBERS) % 2**32).to_bytes(4, "little")
        return bytes(data)

    return mutate


def kind_of(token):
    return "0" if token[0].isdigit() else "a" if token[0].isalpha() else token[0]


def attempt(data, suffix, folder):
    try:
        module = read_bytes(data, f"input.{suffix}")
    except XonnxError:
        return "refused"
    for path in (folder / "out.mlir", folder / "out.onnx"):
        try:
            write_module(module, path)
        except XonnxError:
            continue
        read_module(path)
    return "read"


def time_out(*_):
    raise RuntimeError(f"no answer in {SECONDS_PER_INPUT} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("format", choices=["onnx", "mlir", "tflite"])
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--findings", type=Path, required=True, help="a folder for one input of each finding")
    args = parser.parse_args()
    args.findings.mkdir(parents=True, exist_ok=True)
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
    signal.signal(signal.SIGALRM, time_out)
    rng, outcomes, seen = random.Random(args.seed), Counter(), set()
    make_input = {"onnx": lambda: onnx_input, "mlir": mlir_inputs, "tflite": tflite_inputs}[args.format]()
    end = time.monotonic() + 60 * args.minutes
    with tempfile.TemporaryDirectory() as folder:
        while time.monotonic() < end:
            data = make_input(rng)
            signal.alarm(SECONDS_PER_INPUT)
            try:
                outcomes[attempt(data, args.format, Path(folder))] += 1
            except Exception as error:
                outcomes["failed"] += 1
                frame = traceback.extract_tb(error.__traceback__)[-1]
                cause = re.sub(r"'.*'|\d+", "", getattr(error, "message", "").rpartition(": ")[2])[:24]
                if (key := (type(error), frame.filename, frame.lineno, cause)) not in seen:
                    seen.add(key)
                    path = args.findings / f"{args.seed}-{len(seen)}.{args.format}"
                    path.write_bytes(data)
                    where = f"{Path(frame.filename).name}:{frame.lineno}"
                    print(f"{path}: {type(error).__name__} at {where}: {str(error)[:200]!a}", flush=True)
            signal.alarm(0)
    print(f"{args.format}: {dict(outcomes)}, {len(seen)} distinct findings")
    return bool(seen)


if __name__ == "__main__":
    sys.exit(main())
