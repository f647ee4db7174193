"""Writes StableHLO and runs it in XLA, for the tests of that target."""

import numpy as np

import xonnx
from xonnx.formats.mlir.text import parse_module
from xonnx.formats.onnx.reader import read_model


def exported(source, folder, optimize=False):
    """The path of the file for a ModelProto or a module."""
    module = read_model(source) if hasattr(source, "graph") else source
    path = folder / "model.mlir"
    xonnx.save(xonnx.optimize(module, target="stablehlo") if optimize else module, path, target="stablehlo")
    return path


def in_xla(path):
    """A function from the inputs, in order, to the outputs."""
    import jax

    from xonnx.targets.stablehlo.signature import signature_of
    from xonnx.targets.stablehlo.specialization import Program

    program, ports = Program(path.read_text()), signature_of(path.read_text()).inputs

    def run(*inputs):
        with jax.enable_x64():
            return program.run({port.name: x for port, x in zip(ports, inputs, strict=True)})

    return run


def nms_module(options, thresholds=0, classes="?", boxes="?"):
    """`detection.nms` on any batch. The first `thresholds` are inputs."""
    types = [f"tensor<?x{boxes}x4xf32>", f"tensor<?x{classes}x{boxes}xf32>", *["tensor<f32>"] * thresholds]
    results = "tensor<?x?x4xf32>, tensor<?x?xi64>, tensor<?x?xf32>, tensor<?xi64>, tensor<?x?xi64>"
    names = [f"%in{index}" for index in range(len(types))]
    text = f"""func.func @main_graph({", ".join(map(": ".join, zip(names, types)))}) -> ({results}) {{
      %r:5 = detection.nms({", ".join(names)}) [{options}] : ({", ".join(types)}) -> ({results})
      onnx.Return %r#0, %r#1, %r#2, %r#3, %r#4 : {results}
    }}"""
    return parse_module(text, "nms.mlir")


def crowded_boxes(random, batch, classes, count):
    """On a coarse grid, so that scores tie and overlaps meet thresholds exactly. Some boxes are empty or flipped."""
    low = random.integers(0, 3, (batch, count, 2))
    boxes = np.concatenate([low, low + random.integers(-1, 5, (batch, count, 2))], 2)
    return np.float32(boxes), np.float32(random.integers(-2, 9, (batch, classes, count)) / 8)
