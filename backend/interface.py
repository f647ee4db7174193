"""`onnx.backend.base.Backend` on top of `xonnx.compile`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnx
from onnx.backend.base import Backend, BackendRep, namedtupledict

from ..api.compile import compile
from ..runtime.program import Program
from ..values.errors import InputError, UnsupportedError


class XonnxRep(BackendRep):
    def __init__(self, program: Program) -> None:
        self.program = program

    def run(self, inputs: Any, **kwargs: Any) -> tuple[Any, ...]:
        """Takes a list, a dictionary by name, or one array. The results may be read by name too."""
        if isinstance(inputs, Mapping):
            outputs = self.program.run(None, inputs)
        else:
            outputs = self.program(*([inputs] if isinstance(inputs, np.ndarray) else inputs))
        return namedtupledict("Outputs", self.program.output_names)(*outputs)


class XonnxBackend(Backend):
    @classmethod
    def supports_device(cls, device: str) -> bool:
        return device.partition(":")[0] == "CPU"

    @classmethod
    def is_compatible(cls, model: onnx.ModelProto, device: str = "CPU", **kwargs: Any) -> bool:
        return cls.supports_device(device)

    @classmethod
    def prepare(cls, model: onnx.ModelProto, device: str = "CPU", **kwargs: Any) -> XonnxRep:
        if not cls.supports_device(device):
            raise UnsupportedError(f"models run on the CPU, not on {device}")
        return XonnxRep(
            compile(model, **{key: kwargs[key] for key in ("optimize", "extensions") if key in kwargs})
        )

    @classmethod
    def run_node(
        cls,
        node: onnx.NodeProto,
        inputs: Any,
        device: str = "CPU",
        outputs_info: Sequence[Any] | None = None,
        **kwargs: Any,
    ) -> tuple[Any, ...]:
        names = [name for name in node.input if name]
        if not isinstance(inputs, Mapping) and len(inputs) != len(names):
            raise InputError(f"the node takes {len(names)} inputs, but {len(inputs)} were given")
        feed = inputs if isinstance(inputs, Mapping) else dict(zip(names, inputs))
        ports = [[onnx.ValueInfoProto(name=name) for name in side if name] for side in (feed, node.output)]
        version = kwargs.get("opset_version", 1 if node.domain else onnx.defs.onnx_opset_version())
        model = onnx.helper.make_model(
            onnx.helper.make_graph([node], "node", ports[0], ports[1]),
            opset_imports=[onnx.helper.make_opsetid(node.domain, version)],
        )
        return cls.prepare(model, device, **kwargs).run(feed)
