"""ONNX's parser and onnxruntime. The emulated big-endian Python has neither, and asks the host's for them."""

import io
import os
import pickle
import subprocess
import sys
from functools import cache

import numpy as np
import onnx

HOST_PYTHON = os.environ.get("XONNX_HOST_PYTHON")


@cache
def _host():
    return subprocess.Popen([HOST_PYTHON, "-E", __file__], stdin=subprocess.PIPE, stdout=subprocess.PIPE)


def _send(pipe, message):
    pickle.dump(message, pipe)
    pipe.flush()


def _on_host(job, data):
    _send(_host().stdin, (job, data))
    return pickle.load(_host().stdout)


def _packed(*arrays, **named):
    np.savez(file := io.BytesIO(), *arrays, **named)
    return file.getvalue()


def _unpacked(data):
    arrays = np.load(io.BytesIO(data))
    return {name: array.astype(array.dtype.newbyteorder("=")) for name, array in arrays.items()}


def parse_model(text):
    if HOST_PYTHON:
        return onnx.ModelProto.FromString(_on_host("parse", text.encode()))
    return onnx.parser.parse_model(text)


def _run(model, feed):
    import onnxruntime

    return onnxruntime.InferenceSession(model).run(None, feed)


def run_in_onnxruntime(model, feed):
    if not HOST_PYTHON:
        return _run(model.SerializeToString(), feed)
    request = _packed(np.frombuffer(model.SerializeToString(), np.uint8), **feed)
    return list(_unpacked(_on_host("run", request)).values())


def _serve(job, request):
    if job == "parse":
        return onnx.parser.parse_model(request.decode()).SerializeToString()
    feed = _unpacked(request)
    return _packed(*_run(feed.pop("arr_0").tobytes(), feed))


if __name__ == "__main__":
    while sys.stdin.buffer.peek(1):
        _send(sys.stdout.buffer, _serve(*pickle.load(sys.stdin.buffer)))
