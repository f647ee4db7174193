"""The part of `--require-fusion` that asks whether the work before an NMS is confined to its candidates."""

from __future__ import annotations

from dataclasses import replace

from xdsl.dialects.builtin import ModuleOp

from ..driver.report import Report
from ..passes.detection.outcome import refuse_work_on_all_boxes
from ..passes.framework.options import OPTIMIZE, SHAPE_INFERENCE, Options
from ..passes.framework.transform import transform
from ..targets.python.target import TARGET


def require_threshold_first(module: ModuleOp, options: Options) -> None:
    """`module` is a copy of the model as it came. It is optimised as `xonnx.compile` would, whatever the target."""
    options = replace(
        options, families=OPTIMIZE, target=TARGET, report=Report(keep_remarks=False), verifier=None
    )
    transform(module, options)
    assert TARGET.after_optimizing is not None
    TARGET.after_optimizing(module, options)
    transform(
        module, replace(options, families=frozenset({SHAPE_INFERENCE}), inspect=refuse_work_on_all_boxes)
    )
