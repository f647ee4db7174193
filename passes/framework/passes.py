"""The core passes: each selects families of rules for the one driver."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar

from xdsl.passes import ModulePass

from .options import (
    CANONICALIZATION,
    CONSTANT_PROPAGATION,
    DECOMPOSITION,
    EAGER,
    INLINING,
    MERGING,
    OPTIMIZE,
    RECOMPOSITION,
    SHAPE_INFERENCE,
    Options,
)
from .transform import transform

if TYPE_CHECKING:
    from xdsl.context import Context
    from xdsl.dialects.builtin import ModuleOp


class OnnxPass(ModulePass):
    """`name` is the pass in any xDSL pipeline, and `flag` the same pass in xonnx-opt. Fields are its options."""

    flag: ClassVar[str]
    families: ClassVar[frozenset[str]] = frozenset()
    skip: ClassVar[frozenset[str]] = frozenset()
    reported: ClassVar[frozenset[str]] = frozenset()  # the rules whose `missed` remarks are shown unasked

    @classmethod
    def option_names(cls) -> list[str]:
        return [field.name for field in dataclasses.fields(cls) if field.init and field.name != "name"]

    def own_options(self, options: Options) -> Options:
        given: dict[str, Any] = {name: getattr(self, name) for name in self.option_names()}
        return replace(options, families=self.families, skip=options.skip | self.skip, of_pass=given)

    def run(self, module: ModuleOp, options: Options) -> None:
        transform(module, self.own_options(options))

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        self.run(op, Options())


class OptimizePass(OnnxPass):
    """The default pipeline: every rewrite that is always valid and leaves a smaller graph."""

    name, flag = "onnx-optimize", "O"
    families = OPTIMIZE


@dataclass(frozen=True)
class HybridTransformPass(OnnxPass):
    """Interleave the families below to a fixed point. Where two would fight, recomposition wins."""

    name, flag = "onnx-hybrid-transform", "onnx-hybrid-transform"

    shape_inference: bool = True
    canonicalization: bool = True
    constant_propagation: bool = True
    decomposition: bool = True
    recomposition: bool = True

    def run(self, module: ModuleOp, options: Options) -> None:
        switches = {
            SHAPE_INFERENCE: self.shape_inference,
            CANONICALIZATION: self.canonicalization,
            EAGER: self.canonicalization,
            CONSTANT_PROPAGATION: self.constant_propagation,
            DECOMPOSITION: self.decomposition,
            RECOMPOSITION: self.recomposition,
        }
        transform(module, replace(options, families=frozenset(name for name, on in switches.items() if on)))


class ShapeInferencePass(OnnxPass):
    """Infer and verify types, and change nothing else."""

    name, flag = "onnx-shape-inference", "shape-inference"
    families = frozenset({SHAPE_INFERENCE})


class AnnotateShapesPass(OnnxPass):
    """Infer types, and show symbolic sizes in the attribute onnx.dims."""

    name, flag = "onnx-annotate-shapes", "annotate-shapes"
    families = frozenset({SHAPE_INFERENCE})

    def run(self, module: ModuleOp, options: Options) -> None:
        super().run(module, replace(options, annotate=True))


class CanonicalizePass(OnnxPass):
    """Simplify, fold, merge twins and remove dead code."""

    name, flag = "onnx-canonicalize", "canonicalize"
    families = frozenset({CANONICALIZATION, CONSTANT_PROPAGATION, EAGER})


class MergePass(OnnxPass):
    """Merge twins, whatever their names, and remove dead code."""

    name, flag = "onnx-cse", "cse"
    families = frozenset({MERGING})


class ConstantPropagationPass(OnnxPass):
    """Fold operators on constants, and gather constants so that they meet."""

    name, flag = "constprop-onnx", "constprop-onnx"
    families = frozenset({CONSTANT_PROPAGATION})


class DecomposePass(OnnxPass):
    """Spell composite operators out in simpler ones."""

    name, flag = "decompose-onnx", "decompose-onnx"
    families = frozenset({DECOMPOSITION})


class RecomposePass(OnnxPass):
    """Replace spelt-out normalisations, activations and the like by their operators."""

    name, flag = "recompose-onnx", "recompose-onnx"
    families = frozenset({RECOMPOSITION})


class InlinePass(OnnxPass):
    """Inline calls, and remove the private functions that are left unused."""

    name, flag = "onnx-inline", "inline"
    families = frozenset({INLINING})


CORE_PASSES: tuple[type[OnnxPass], ...] = (
    OptimizePass,
    HybridTransformPass,
    ShapeInferencePass,
    AnnotateShapesPass,
    CanonicalizePass,
    MergePass,
    ConstantPropagationPass,
    DecomposePass,
    RecomposePass,
    InlinePass,
)
