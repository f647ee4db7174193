"""A per-image NMS loop that XLA cannot compile, taken through tf2onnx and xonnx to one that it can.

It needs TensorFlow and tf2onnx; `make test-tensorflow` installs them.
"""

import tempfile
from pathlib import Path

import tensorflow as tf
import tf2onnx

import xonnx

BOXES, MOST = 100, 15
CORNERS = tf.TensorSpec([None, BOXES, 4], tf.float32, name="corners")
SCORES = tf.TensorSpec([None, BOXES], tf.float32, name="scores")


def detect(corners, scores):
    found = tf.zeros([0, MOST, 4])
    for image in tf.range(tf.shape(corners)[0]):
        tf.autograph.experimental.set_loop_options(
            shape_invariants=[(found, tf.TensorShape([None, None, 4]))]
        )
        kept = tf.image.non_max_suppression(corners[image], scores[image], MOST, 0.5, score_threshold=0.4)
        padded = tf.pad(tf.gather(corners[image], kept), [[0, MOST - tf.shape(kept)[0]], [0, 0]])
        found = tf.concat([found, padded[None]], 0)
    return found


def compiled(function, signature, folder):
    """`function`, for XLA and a batch of any size."""
    onnx_path, xla_path = Path(folder, "model.onnx"), Path(folder, "model.mlir")
    tf2onnx.convert.from_function(tf.function(function), signature, opset=17, output_path=str(onnx_path))
    xonnx.save(xonnx.optimize(xonnx.load(onnx_path), target="stablehlo"), xla_path, target="stablehlo")
    return tf.function(xonnx.tensorflow_function(xla_path), input_signature=signature, jit_compile=True)


def scene(batch):
    low = tf.random.uniform([batch, BOXES, 2], 0, 0.5)
    corners = tf.concat([low, low + tf.random.uniform([batch, BOXES, 2], 0.3, 0.5)], 2)
    return corners, tf.random.uniform([batch, BOXES])


if __name__ == "__main__":
    try:
        tf.function(detect, input_signature=[CORNERS, SCORES], jit_compile=True)(*scene(2))
    except tf.errors.OpError as error:
        print("as it is:", error.message.strip().splitlines()[0])
    with tempfile.TemporaryDirectory() as folder:
        ours = compiled(detect, [CORNERS, SCORES], folder)
    for batch in (1, 8, 64):
        inputs = scene(batch)
        same = tf.reduce_all(ours(*inputs)[0] == detect(*inputs))
        print(f"batch {batch}: {'the same results' if same else 'DIFFERENT results'}")
