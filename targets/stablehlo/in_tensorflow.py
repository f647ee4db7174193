"""Calls StableHLO text from TensorFlow, through its operation XlaCallModule."""

# TensorFlow is not among the packages for development.
# pyright: reportMissingImports=false, reportMissingModuleSource=false

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import tensorflow as tf
from tensorflow.compiler.tf2xla.python import xla

from .signature import signature_of

_CALL_VERSION = 9


def as_function(text: str) -> Callable[..., tuple[Any, ...]]:
    signature = signature_of(text)

    def call(*positional: Any, **named: Any) -> tuple[Any, ...]:
        arguments = []
        for port, given in zip(signature.inputs, signature.arranged(positional, named)):
            dtype = tf.as_dtype(port.dtype.numpy)
            x = tf.convert_to_tensor(given, dtype_hint=dtype)
            port.check(port.shape if x.shape.rank is None else x.shape.as_list(), x.dtype.as_numpy_dtype)
            arguments.append(tf.ensure_shape(tf.cast(x, dtype), port.shape))
        results = xla.call_module(
            arguments,
            version=_CALL_VERSION,
            module=text,
            Tout=[tf.as_dtype(port.dtype.numpy) for port in signature.outputs],
            Sout=[port.shape for port in signature.outputs],
            platforms=["CPU"],
            disabled_checks=[xla.call_module_disable_check_platform()],  # the text suits any device
        )
        return tuple(results)

    return call
