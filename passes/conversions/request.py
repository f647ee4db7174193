"""The conversions that a job asks for, and their order around its passes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from ...values.errors import InputError
from ..framework.options import Options
from ..framework.passes import OnnxPass
from .passes import DecomposeOperatorPass, Float16Pass, Int32Pass, LayoutPass, OpsetPass

if TYPE_CHECKING:
    from xdsl.dialects.builtin import ModuleOp


class BatchAxis(NamedTuple):
    """Where an input has the batch, and the name that this size gets."""

    axis: int
    label: str = "batch"


class Conversions(NamedTuple):
    """Each field is the flag of that name. `batch_axes`, by input, is what `settled` makes of `dynamic_batch`."""

    opset: int | None = None
    ir_version: int | None = None
    decompose: Sequence[str] = ()
    dynamic_batch: bool = False
    channels_last: Sequence[str] = ()
    channels_first: Sequence[str] = ()
    int32: bool = False
    float16: bool = False
    batch_axes: Mapping[str, BatchAxis] | None = None

    def settled(self, module: ModuleOp, options: Options) -> Conversions:
        """Checked against each other, and with the batch found in `module`."""
        for name in (name for name in self.channels_last if name in self.channels_first):
            raise InputError(f"{name!r} cannot have its channels both first and last")
        if self.float16 and options.exact:
            raise InputError("--float16 rounds, so it cannot go with --exact")
        if not self.dynamic_batch or self.batch_axes:
            return self
        from .batch.freeing import batch_axes

        return self._replace(batch_axes=batch_axes(module))

    def layouts(self) -> list[LayoutPass]:
        chosen = {**dict.fromkeys(self.channels_last, True), **dict.fromkeys(self.channels_first, False)}
        return [LayoutPass(name, last) for name, last in chosen.items()]

    def convert_structure(self, module: ModuleOp, options: Options) -> Options:
        """Before the passes, which would hide a reduction over a batch of 1. Returns the options for them."""
        if self.batch_axes:
            from .batch.freeing import free_batch

            free_batch(module, self.batch_axes, options)
        steps: list[OnnxPass] = [*self.layouts(), *self._decompositions()]
        if self.opset is not None:
            steps += [OpsetPass(self.opset), *self._decompositions()]
        for step in steps:
            step.run(module, options)
        if not self.decompose:
            return options
        from .decomposition import avoiding

        return avoiding(self.decompose, options)

    def convert_types(self, module: ModuleOp, options: Options) -> None:
        """After the passes, which fold weights in full precision and emit int64."""
        for step in (*self._decompositions(), *[Int32Pass()] * self.int32, *[Float16Pass()] * self.float16):
            step.run(module, options)

    def state_ir_version(self, module: ModuleOp, options: Options) -> None:
        if self.ir_version is not None:
            from .versions import convert_ir_version

            convert_ir_version(module, self.ir_version, options)

    def _decompositions(self) -> list[OnnxPass]:
        return [DecomposeOperatorPass("+".join(self.decompose))] if self.decompose else []
