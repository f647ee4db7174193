"""Reading .tflite files: the interface, and what a bad file gets."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from tflite_cases import CASES, IMAGE, POSTPROCESS, ROWS, In, X, fed, single, window
from tflite_models import Graph, Typed, serialized, weights

import xonnx
from xonnx.dialects.onnx.functions import input_names, main_function, output_names
from xonnx.dialects.onnx.operations import ConstantOp
from xonnx.formats.files import read_bytes
from xonnx.formats.tflite.reader import TRANSLATIONS
from xonnx.values.errors import FormatError, UnsupportedError


def read(*graphs, **how):
    return read_bytes(serialized(*graphs, **how), "model.tflite")


def test_names_and_order_are_kept_and_made_unique():
    graph = Graph()
    b, _, a = (graph.input((2,), name=name) for name in ("b:0", "", "a"))
    difference = graph.op("SUB", a, b)
    module = read(graph.returning(difference, a, difference))
    assert input_names(main_function(module)) == ["b:0", "input_1", "a"]
    assert output_names(main_function(module)) == ["t3", "a_1", "t3_1"]
    results = xonnx.compile(module)(*np.float32([[1, 2], [0, 0], [5, 7]]))
    assert [result.tolist() for result in results] == [[4, 5], [5, 7], [4, 5]]


@pytest.mark.parametrize("omitted", ["BuiltinCode", "DeprecatedBuiltinCode"])
def test_either_field_may_hold_the_operator_s_code(omitted):
    program = xonnx.compile(read(*single("NEG", In((1,))), omitted_code=omitted))
    assert program(np.float32([2]))[0].tolist() == [-2]


def test_stale_sizes_are_ignored():
    module = read(*single("TILE", ROWS, [1, 2], out=Typed((1, 5))))
    assert str(main_function(module).function_type.outputs.data[0]) == "tensor<?x8xf32>"


@pytest.mark.parametrize("trailing", [False, True])
def test_weights_that_keep_their_order_are_not_copied(trailing):
    graphs = single("CONV_2D", IMAGE, weights(50, 1, 1, 4), None, Conv2D=window(0, 1))
    data = serialized(*graphs, trailing=trailing)
    (weight,) = (op.tensor for op in read_bytes(data, "m").walk() if isinstance(op, ConstantOp))
    assert weight.raw.obj is data
    assert weight.array.tolist() == weights(50, 1, 1, 4).reshape(50, 4, 1, 1).tolist()


def test_reading_imports_neither_onnx_nor_numba(tmp_path):
    (tmp_path / "m.tflite").write_bytes(serialized(*single("NEG", X)))
    script = "import sys, xonnx; xonnx.load('m.tflite'); print({'onnx', 'numba'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True) == "set()\n"


def test_everything_unsupported_is_listed_at_once():
    main, test, body = CASES["growing_loop"]()
    main.op("RFFT2D", main.op("RFFT2D", 0))
    body.op("Frob\x1bnicate", 0, out="variant")
    with pytest.raises(UnsupportedError, match=r"RFFT2D \(2\), VARIANT tensor, custom Frob\\x1bnicate$"):
        read(main, test, body)


@pytest.mark.parametrize("trailing", [False, True])
def test_a_truncated_file_is_refused(trailing):
    data = serialized(*CASES["network-float32"](), trailing=trailing)
    for size in range(8, len(data) - 64, len(data) // 40):
        with pytest.raises(FormatError, match="truncated or corrupt"):
            read_bytes(data[:size], "model.tflite")


def claiming(shape):
    (graph,) = single("ADD", X, weights(4))
    name, typed, data = graph.tensors[1]
    graph.tensors[1] = name, typed._replace(contents=shape), data
    return [graph]


def sparse(shape, levels):
    return single("DENSIFY", Typed(weights(2), sparsity=(shape, [0, 1], [], levels)))


def calling(index):
    return single(
        "IF", fed([True], "bool"), 0, out="bool", If={"ThenSubgraphIndex": index, "ElseSubgraphIndex": index}
    )


def detecting(options):
    return single("TFLite_Detection_PostProcess", X, X, ROWS, out=["float32"] * 4, custom=options)


BAD = {
    "takes 4398046511104 bytes, but 16 are stored": lambda: claiming((2**20, 2**20)),
    "refers to tensor 7, and has 2": lambda: single("ADD", X, 7),
    r"operator 0 \(ADD\), which makes 't1': tensor 1 \('t1'\) is read before": lambda: single("ADD", X, 1),
    "input 1 is required": lambda: single("ADD", X, None),
    "input 0 has rank 3, not 4": lambda: single("CONV_2D", X, weights(1, 1, 1, 1)),
    "strides must be positive": lambda: single("CONV_2D", IMAGE, weights(1, 1, 1, 4)),
    "takes floats, not i32": lambda: single(
        "MAX_POOL_2D", In((1, None, None, 1), "int32"), Pool2D=window(0, 4, FilterHeight=2, FilterWidth=2)
    ),
    "3 scales for an axis of size 4": lambda: single("DEQUANTIZE", In((4,), "int8", ([1, 2, 3], 0))),
    "past the limit of 2.24": lambda: sparse((2**20, 2**20), [2**20, ([0, 2], [0, 1])]),
    "indices of a sparse tensor": lambda: sparse((1, 2), [1, ([0, 2], [0, 9])]),
    "subgraph 0 runs itself": lambda: calling(0),
    "no subgraph 5": lambda: calling(5),
    "past the limit of 30": lambda: [graph for index in range(40) for graph in calling(index + 1)],
    "from over 16 places": lambda: [
        *(graph for index in range(25) for graph in calling(index + 1)),
        *single("LOGICAL_NOT", fed([True], "bool"), out="bool"),
    ],
    "no FlexBuffers map": lambda: detecting(b"\xff\xff\xff"),
    "options lack max_detections, num_classes": lambda: detecting({"y_scale": 1.0}),
    "rows of results": lambda: detecting({**POSTPROCESS, "max_detections": 2**30}),
}


@pytest.mark.parametrize("message", BAD)
def test_a_bad_model_is_refused(message):
    with pytest.raises(xonnx.XonnxError, match=f"^model.tflite: .*{message}"):
        read(*BAD[message]())


def test_the_manual_lists_every_operator():
    table = (Path(__file__).parents[3] / "docs/tflite-reading.md").read_text().partition("## Operators")[2]
    listed = set(re.findall(r"\w+", table.partition("The fused")[0]))
    assert {name.removeprefix("custom ") for name in TRANSLATIONS} <= listed
