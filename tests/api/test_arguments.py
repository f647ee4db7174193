"""A wrong argument to a public function raises an error that names it."""

import numpy as np
import pytest
from models_in_text import SHAPE_CHAIN, model, saved, sizes

import xonnx

X = np.zeros((1, 2, 6), "f4")


@pytest.mark.parametrize(
    ("keyword", "values"),
    [
        ("fold_limit", [-1, "1M", True]),
        ("max_rewrites", [-1, "3"]),
        ("opset", ["21", 21.5]),
        ("skip", [[1], 1]),
        ("inputs", [[1]]),
        ("outputs", [[None]]),
        ("dims", [["batch"], {"batch": True}, {0: 1}]),
        ("input_shapes", [[1, 2, 6], {"x": 3}, {"x": "126"}, {"x": [1, 2.5, 6]}]),
        ("extensions", ["mine.py", ["mine.py"]]),
        ("report", [True]),
        ("check_inputs", ["in.npz", [X], X]),
    ],
)
def test_optimize_names_a_wrong_keyword(keyword, values):
    for value in values:
        with pytest.raises(xonnx.XonnxError, match=f"{keyword}.* must be"):
            xonnx.optimize(model(SHAPE_CHAIN), **{keyword: value})


def test_sizes_may_be_numpy_integers():
    fixed = xonnx.optimize(model(SHAPE_CHAIN), input_shapes={"x": np.array([1, 2, 6])})
    assert sizes(fixed.graph.output[0]) == [1, 2, 3, 2]
    bound = xonnx.optimize(model(SHAPE_CHAIN), dims={"batch": np.int64(4)})
    assert sizes(bound.graph.output[0])[0] == 4


@pytest.mark.parametrize("path", [None, 0, "a\0b"])
def test_a_path_must_name_a_file(tmp_path, path):
    module = xonnx.load(saved(tmp_path, SHAPE_CHAIN))
    with pytest.raises(xonnx.XonnxError, match="path must be"):
        xonnx.load(path)
    with pytest.raises(xonnx.XonnxError, match="path must be"):
        xonnx.save(module, path)


def test_a_program_explains_what_is_no_array():
    with pytest.raises(xonnx.XonnxError, match="extensions must be"):
        xonnx.compile(model(SHAPE_CHAIN), extensions=[1])
    program = xonnx.compile(model(SHAPE_CHAIN))
    with pytest.raises(xonnx.XonnxError, match="'x' is None"):
        program(None)
    with pytest.raises(xonnx.XonnxError, match="'x' is a dictionary"):
        program({"x": X})
    with pytest.raises(xonnx.XonnxError, match="run takes a dictionary"):
        program.run(None, [X])
