"""The target for a model that only onnxruntime will run, so that other tools' gaps do not matter."""

from dataclasses import replace

from ..onnx.onnxruntime_gaps import slow_in_onnxruntime
from ..onnx.target import TARGET as ONNX

TARGET = replace(ONNX, name="onnxruntime", summary="ONNX for onnxruntime alone", avoids=slow_in_onnxruntime)
