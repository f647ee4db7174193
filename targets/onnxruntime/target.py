"""The target for a model that only onnxruntime will run, so that what other tools need does not matter.

Where the opset has them, Attention, RotaryEmbedding and RMSNormalization are made as for any runtime: on a CPU they
were up to a tenth faster than their parts, and never slower. com.microsoft's fused layers were 10 to 20% slower.
"""

from dataclasses import replace

from ..onnx.onnxruntime_gaps import slow_in_onnxruntime
from ..onnx.target import TARGET as ONNX
from . import grouped_heads

TARGET = replace(
    ONNX,
    name="onnxruntime",
    summary="ONNX for onnxruntime alone",
    rules=(*ONNX.rules, *grouped_heads.RULES),
    avoids=slow_in_onnxruntime,
    keeps=None,
    keeps_weight_ranges=False,
)
