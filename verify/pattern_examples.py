"""Builds small models that a pattern matches, so that `check_rule` needs none from the user."""

from __future__ import annotations

from collections.abc import Iterator
from random import Random
from typing import Any

import numpy as np
from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, Region

from ..dialects.onnx.attributes import encode
from ..dialects.onnx.functions import MAIN
from ..dialects.onnx.operations import ReturnOp, class_of_kind
from ..dialects.onnx.opsets import state_opsets
from ..dialects.onnx.types import UNKNOWN_TYPE, tensor_type
from ..driver.rules import RuleSet
from ..ops import schemas
from ..passes.framework.graph import Graph, Op, Value
from ..passes.framework.options import CANONICALIZATION, SHAPE_INFERENCE, Options
from ..passes.framework.patterns.arguments import input_names
from ..passes.framework.patterns.rules import Pattern
from ..passes.framework.patterns.terms import Either, Node, Sole, Term, Variable
from ..passes.framework.transform import transform
from ..values.dtypes import BOOL, DType
from ..values.errors import InvalidModelError
from ..values.tensor import Tensor

_ATTEMPTS = 300
_SIZE = 3  # on every axis, so that products and convolutions fit
_NUMBERS = (0.0, 1.0, 0.5, -1.0, 2.0, 6.0, 0.125, 1e-5)


def examples_of(pattern: Pattern, dtype: DType, opset: int, options: Options) -> Iterator[ModuleOp]:
    """Valid models with random ranks, constants and alternatives. They are the same on every run."""
    random = Random(0)
    return filter(None, (_Example(pattern, dtype, random).built(opset, options) for _ in range(_ATTEMPTS)))


class _Example:
    def __init__(self, pattern: Pattern, dtype: DType, random: Random) -> None:
        self.pattern, self.dtype, self.random = pattern, dtype, random
        self.rank = random.randint(1, 4)
        self.made: dict[Term, Any] = {}

    def built(self, opset: int, options: Options) -> ModuleOp | None:
        """A placeholder node is replaced by the pattern, since a rule's `emit` knows each opset's spelling."""
        tensors = [variable for variable in self.pattern.variables if variable.sort == "Term"]
        block = Block(arg_types=[tensor_type(self._dtype_of(x), self._shape(is_input=True)) for x in tensors])
        self.made.update(zip(tensors, block.args))
        placeholder = class_of_kind("RandomUniform").create(
            result_types=[UNKNOWN_TYPE], properties={"shape": encode([1])}
        )
        block.add_ops([placeholder, ReturnOp.make(placeholder.results, ())])
        module = ModuleOp([FuncOp(MAIN, (block.arg_types, [UNKNOWN_TYPE]), Region(block))])
        state_opsets(module, {"": opset})
        rules = RuleSet()

        @rules.rewrite("RandomUniform")
        def instantiate(op: Op, graph: Graph) -> Value | None:
            return self._emitted(self.pattern.root, "", "", graph) if op is placeholder else None

        families = frozenset({SHAPE_INFERENCE, CANONICALIZATION})
        try:
            transform(module, Options(families, options.skip, extensions=options.extensions), rules)
        except InvalidModelError:
            return None
        return module if placeholder.parent is None else None

    def _dtype_of(self, variable: Variable) -> DType:
        nodes = (term for term in self.pattern.terms if isinstance(term, Node))
        is_condition = any(node.kind == "Where" and node.operands[:1] == (variable,) for node in nodes)
        return BOOL if is_condition else self.dtype

    def _shape(self, *, is_input: bool) -> tuple[Any, ...]:
        rank = self.random.choice(
            [self.rank, self.rank, self.rank if is_input else 1, self.random.randint(0, self.rank)]
        )
        first = None if is_input and self.random.random() < 0.5 else _SIZE
        return (first, *[_SIZE] * rank)[:rank]

    def _emitted(self, term: Any, kind: str, name: str, graph: Graph) -> Any:
        """`term` is the argument `name` of an operator `kind`."""
        if not isinstance(term, Term):
            return term
        if term not in self.made:
            if isinstance(term, Either | Sole):
                self.made[term] = self._emitted(self.random.choice(term.children()), kind, name, graph)
            elif isinstance(term, Node):
                kind = str(term.kind)
                names = [*input_names(kind), *[""] * len(term.operands)]
                operands = [self._emitted(x, kind, port, graph) for x, port in zip(term.operands, names)]
                arguments = {
                    key: self._emitted(value, kind, key, graph) for key, value in term.arguments.items()
                }
                self.made[term] = graph.emit(kind, *operands, **arguments)
            elif isinstance(term, Variable):
                is_omitted = term.is_optional and self.random.random() < 0.3
                self.made[term] = None if is_omitted else self._constant(term.sort, kind, name, graph)
        return self.made[term]

    def _constant(self, sort: str, kind: str, name: str, graph: Graph) -> Any:
        random, rank = self.random, self.rank
        if sort == "Const":
            shape = self._shape(is_input=False)
            numbers = np.random.default_rng(random.getrandbits(32)).integers(-8, 9, shape)
            return graph.constant(
                Tensor.of(numbers / 4 if self.dtype.is_float else np.abs(numbers), self.dtype)
            )
        if sort == "float":
            return random.choice(_NUMBERS)
        if sort == "int":
            return random.randrange(-rank, rank) if name == "axis" else random.randint(0, 2)
        if sort == "str":
            specs = schemas.history(kind)[-1].attributes if schemas.history(kind) else {}
            return specs[name].default if name in specs else ""
        if name in ("perm", "axes"):
            return random.sample(range(rank), rank if name == "perm" else random.randint(1, rank))
        spatial = max(rank - 2, 1)
        return (
            [random.randint(0, 1) for _ in range(2 * spatial)]
            if name == "pads"
            else [random.randint(1, 2)] * spatial
        )
