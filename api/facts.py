"""The analysis without the rewriting."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import SSAValue

from ..dialects.onnx import functions
from ..dialects.onnx.attributes import decode
from ..dialects.onnx.node import RESULT_NAMES
from ..driver.bookkeeping import operations_in
from ..passes.framework.extension import Extension
from ..passes.framework.graph import Graph
from ..passes.framework.options import SHAPE_INFERENCE, Options
from ..passes.framework.transform import transform
from ..values.fact import Fact
from .arguments import as_extensions, wrong


class Facts(Mapping[SSAValue | str, Fact]):
    """What is known of each value. A value of the main graph may be looked up by its name too."""

    def __init__(self, by_value: Mapping[SSAValue, Fact], by_name: Mapping[str, SSAValue]) -> None:
        self._by_value, self._by_name = by_value, by_name

    def __getitem__(self, key: SSAValue | str) -> Fact:
        return self._by_value[self._by_name[key] if isinstance(key, str) else key]

    def __iter__(self) -> Iterator[SSAValue]:
        return iter(self._by_value)

    def __len__(self) -> int:
        return len(self._by_value)


def facts(module: ModuleOp, *, extensions: Iterable[Extension] = ()) -> Facts:
    """Infers types, symbolic sizes and contents, and leaves the module as it is."""
    if not isinstance(module, ModuleOp):
        raise wrong("module", "a module from xonnx.load or xonnx.parse", module)
    copies: dict[SSAValue, SSAValue] = {}
    found: dict[SSAValue, Fact] = {}

    def record(graph: Graph) -> None:
        for op in (graph.root, *operations_in(graph.root)):
            for block in (block for region in op.regions for block in region.blocks):
                values = (*block.args, *(result for inner in block.ops for result in inner.results))
                found.update((x, graph.table.seen_from(block, x)) for x in values if x in graph.table.facts)

    options = Options(frozenset({SHAPE_INFERENCE}), extensions=as_extensions(extensions), inspect=record)
    transform(module.clone(copies), options)
    return Facts({value: found[copy] for value, copy in copies.items() if copy in found}, _names(module))


def _names(module: ModuleOp) -> dict[str, SSAValue]:
    """The names that the model records, and else those in its text. Of several functions, the first wins."""
    names: dict[str, SSAValue] = {}
    public = [
        f for f in functions.functions_of(module).values() if f.body.blocks and not functions.is_private(f)
    ]
    for function in reversed(public):
        block = function.body.blocks[0]
        values = (*block.args, *(result for op in block.ops for result in op.results))
        names |= {value.name_hint: value for value in values if value.name_hint}
        for op in (op for op in block.ops if RESULT_NAMES in op.attributes):
            names |= zip(decode(op.attributes[RESULT_NAMES]), op.results)
        names |= zip(functions.output_names(function), block.last_op.operands if block.last_op else ())
        names |= zip(functions.input_names(function), block.args)
    return names
