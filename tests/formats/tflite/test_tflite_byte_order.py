"""A .tflite file is little-endian on every host. These tests need no LiteRT, and spell out their bytes."""

import numpy as np
import pytest
from tflite_cases import POSTPROCESS, In, single
from tflite_models import Graph, Typed, serialized

import xonnx


@pytest.mark.parametrize("trailing", [False, True])
def test_weights_scales_and_sizes_are_read_and_written(trailing, tmp_path):
    graph = Graph()
    x = graph.op("RESHAPE", graph.input((None,)), [-1, 2])
    halves = graph.op("DEQUANTIZE", np.float16([1, -2.5]))
    offsets = graph.op("DEQUANTIZE", Typed(np.int16([258, -2]), quantization=([0.5, 2], [2, 0])))
    x = graph.op("MAXIMUM", graph.op("MUL", x, halves), offsets)
    data = serialized(
        graph.returning(graph.op("BATCH_MATMUL", x, np.float32([[1, -2.5]]), BatchMatMul={"AdjY": True})),
        trailing=trailing,
    )
    assert all(bytes.fromhex(octets) in data for octets in ("003c00c1", "0201feff", "0000803f000020c0"))
    (path := tmp_path / "model.tflite").write_bytes(data)
    assert xonnx.compile(path)(np.float32([300, 4]))[0].tolist() == [[300 + 4 * 2.5]]
    xonnx.save(xonnx.optimize(xonnx.load(path)), tmp_path / "model.onnx")
    assert bytes.fromhex("00000043000080c0") in (tmp_path / "model.onnx").read_bytes()  # 128 and -4


def test_flexbuffers_options_are_read(tmp_path):
    options = {**POSTPROCESS, "max_detections": 300, "nms_score_threshold": 0.3}
    operands = In((1, 2, 4)), In((1, 2, 2)), np.float32([[1, 1, 2, 2], [9, 9, 2, 2]])
    graphs = single("TFLite_Detection_PostProcess", *operands, out=["float32"] * 4, custom=options)
    (path := tmp_path / "model.tflite").write_bytes(serialized(*graphs))
    encodings, scores = np.float32([[[5, 0, 0, 0]] * 2]), np.float32([[[0.25, 0.5], [0.25, 0.125]]])
    boxes, classes, _, count = xonnx.compile(path)(encodings, scores)
    assert (boxes.shape, boxes[0, 0].tolist(), classes[0, 0], count.tolist()) == (
        (1, 300, 4),
        [1, 0, 3, 2],
        1,
        [1],
    )


@pytest.mark.parametrize("outside", [False, True])
def test_a_written_file_is_little_endian(outside, tmp_path):
    graph = Graph()
    x = graph.op(
        "QUANTIZE",
        graph.op("MUL", graph.input((None, 2)), np.float32([3, -2.5])),
        out=Typed((), "int8", (0.5, 3)),
    )
    (path := tmp_path / "model.tflite").write_bytes(serialized(graph.returning(x)))
    xonnx.save(xonnx.load(path), path, external_data=outside)
    weights, scale, sizes = "00004040000020c0", "010000000000003f", "02000000ffffffff02000000"
    assert all(bytes.fromhex(octets) in path.read_bytes() for octets in (weights, scale, sizes))
    assert xonnx.compile(path)(np.float32([[1, 2]]))[0].tolist() == [[9, -7]]
