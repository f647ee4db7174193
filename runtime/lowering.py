"""Turns a module into Python source: a function for each graph, with regions as `for` and `if`.

Nothing that a model names is written into the source. Constants and attributes that are not plain
numbers or words reach it through `namespace`.
"""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from graphlib import TopologicalSorter
from keyword import iskeyword
from typing import Any, cast

import numpy as np
from xdsl.dialects import func
from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, Operation, SSAValue

from ..dialects.onnx.annotations import ATTRIBUTE, GRAPHS, notes_for_each, text_at
from ..dialects.onnx.diagnostics import blame
from ..dialects.onnx.limits import MAX_PYTHON_DEPTH, region_depth
from ..dialects.onnx.node import is_absent
from ..dialects.onnx.operations import CallOp, ConstantOp, CustomOp, NoValueOp, OnnxOp
from ..dialects.onnx.opsets import Opsets
from ..dialects.onnx.types import tensor_parts
from ..driver.regions import captured_values
from ..ops.catalog import OPERATORS
from ..ops.registry import Definition, Registry, with_inputs
from ..passes.framework.analysis.region_facts import ScanLayout
from ..values.dtypes import F32
from ..values.errors import UnsupportedError
from . import control, expressions
from .overrides import PREPARED, tuned_kernel
from .score_kernels import best_product

_MAX_INDENT = 12
"""Python nests at most 20 loops in a function, so a deeper region gets a function of its own."""

Kernel = Callable[..., Any]
_MAIN = "main_graph"

Line = tuple[str, Operation | None]


def missing_kernel(op: Operation, opsets: Opsets) -> str | None:
    """The operator of `op`, if it cannot be lowered."""
    if isinstance(op, FuncOp | func.CallOp | func.ReturnOp):
        return None
    if not isinstance(op, OnnxOp):
        return op.name
    schema = opsets.schema_of(op)
    if op.kind in _WITHOUT_KERNEL or (schema and op.kind in _REGION_OPERATORS):
        return None
    if (schema or "." in op.kind) and opsets.registry.find_kernel(op.kind, schema.version if schema else 1):
        return None
    return op.kind.lstrip(".") + (f" (version {schema.version})" if schema else "")


class Lowering:
    """After `lower`, `lines` is the source, each line with the operation that it runs.

    With `adapt`, what it makes of each plain kernel runs, and no tuned one.
    """

    def __init__(
        self,
        functions: dict[str, FuncOp],
        registry: Registry,
        adapt: Callable[[Kernel], Kernel] | None = None,
    ) -> None:
        self.functions, self.registry, self._adapt = functions, registry, adapt
        self.namespace: dict[str, Any] = {
            name: getattr(control, name) for name in ("counter", "rows", "members", "stack", "scan_batches")
        }
        self.namespace |= {**expressions.NAMES, "best_product": best_product}
        self.names: dict[SSAValue, str] = {}
        self.lines: list[Line] = []
        self._current: list[Line] = []
        self._indent = 0
        self._trusts_types = False
        self._opsets = Opsets(None)
        self._counts: Counter[str] = Counter()
        self._function_names: dict[FuncOp, str] = {}
        self._kernel_names: dict[tuple[str, int], str] = {}
        self._prepared_names: dict[tuple[str, object], str] = {}

    def lower(self, main: FuncOp) -> str:
        """Returns the name of the main function."""
        functions = self._callees_first(main)
        # What follows a custom operator may have no more than its declared types, which may be stale.
        self._trusts_types = not any(isinstance(op, CustomOp) for each in functions for op in each.walk())
        for function in functions:
            self._function_names[function] = _MAIN if function is main else self._new_name("function")
            self._function(function)
        return _MAIN

    def _new_name(self, stem: str) -> str:
        self._counts[stem] += 1
        return f"{stem}{self._counts[stem] - 1}"

    def _define(self, values: Sequence[SSAValue]) -> list[str]:
        for value in values:
            self.names[value] = self._new_name("v")
        return self._use(values)

    def _use(self, values: Sequence[SSAValue]) -> list[str]:
        return [self.names[value] for value in values]

    def _literal(self, value: Any) -> str:
        if _is_plain(value):
            return repr(value)
        name = self._new_name("c")
        self.namespace[name] = value
        return name

    def _say(self, text: str, op: Operation | None = None) -> None:
        self._current.append(("    " * self._indent + text, op))

    def _assign(self, targets: Sequence[str], values: Sequence[str]) -> None:
        if targets:
            self._say(f"{', '.join(targets)} = {', '.join(values)}")

    @contextmanager
    def _suite(self, header: str, op: Operation | None = None) -> Iterator[None]:
        self._say(header, op)
        self._indent += 1
        length = len(self._current)
        yield
        if len(self._current) == length:
            self._say("pass")
        self._indent -= 1

    @contextmanager
    def _top_level(self, header: str) -> Iterator[None]:
        outer = self._current, self._indent, self._opsets
        self._current, self._indent = [], 0
        with self._suite(header):
            yield
        self.lines += [("", None)] * 2 * bool(self.lines) + self._current
        self._current, self._indent, self._opsets = outer

    def _function(self, function: FuncOp) -> None:
        name = self._function_names[function]
        parameters = [
            f"{parameter}=None" if name != _MAIN else parameter for parameter in self._define(function.args)
        ]
        with self._top_level(f"def {name}({', '.join(parameters)}):"):
            self._opsets = Opsets.around(function, self.registry)
            self._say(f"return [{', '.join(self._block(function.body.block))}]")

    def _callee(self, op: Operation) -> FuncOp | None:
        callee = self.functions.get(op.callee) if isinstance(op, CallOp) and not op.properties else None
        return callee if callee and callee.body.blocks else None

    def _callees_first(self, main: FuncOp) -> list[FuncOp]:
        """`main` and all that it calls. Raises if running them would overflow Python's stack."""
        calls: dict[FuncOp, dict[Operation, FuncOp]] = {}
        pending = [main]
        while pending:
            if (function := pending.pop()) not in calls:
                calls[function] = {op: callee for op in function.walk() if (callee := self._callee(op))}
                pending += calls[function].values()
        depths: dict[FuncOp, int] = {}
        for function in TopologicalSorter({key: made.values() for key, made in calls.items()}).static_order():
            below = (1 + region_depth(op) + depths[callee] for op, callee in calls[function].items())
            depths[function] = max(below, default=0)
        if depths[main] > MAX_PYTHON_DEPTH:
            raise UnsupportedError(
                f"calls are nested {depths[main]} deep, and the limit for Python is {MAX_PYTHON_DEPTH}"
            )
        return list(depths)

    def _block(self, block: Block) -> list[str]:
        """Lowers all but the terminator, and returns the names of what that yields."""
        last_reader: dict[SSAValue, Operation] = {}
        fused = {op: found for op in block.ops if (found := self._fused_product(op))}
        skipped = {op.operands[0].owner for op in fused}
        ops = [op for op in block.ops if op not in skipped]
        for op in ops:
            for value in (
                *fused.get(op, op.operands),
                *(captured_values(op) if op.regions else ()),
                *op.results,
            ):
                if value.owner is not block and value.owner.parent is block:
                    last_reader[value] = op
        dying: dict[Operation, list[SSAValue]] = {}
        for value, op in last_reader.items():
            dying.setdefault(op, []).append(value)
        for op in ops:
            if op is block.last_op:
                return self._use(op.operands)
            if op in fused:
                keepdims = int(cast(OnnxOp, op).attrs.get("keepdims", 1))
                call = f"best_product({', '.join(self._use(fused[op]))}, {keepdims})"
                self._say(f"{self._define(op.results)[0]} = {call}", op)
            else:
                self._operation(op)
            if freed := [name for name in self._use(dying.get(op, ())) if name.startswith("v")]:
                self._say(f"del {', '.join(freed)}")
        return []

    def _fused_product(self, op: Operation) -> Sequence[SSAValue] | None:
        """The operands of a product that only a ReduceMax reads, if one tuned kernel can do both."""
        if (
            self._adapt is not None
            or not self._trusts_types
            or not isinstance(op, OnnxOp)
            or op.kind != "ReduceMax"
        ):
            return None
        is_built_in = all(
            self.registry.find_kernel(kind, _NEWEST) is OPERATORS.find_kernel(kind, _NEWEST)
            for kind in ("Mul", op.kind)
        )
        return expressions.scaled_rows(op) if is_built_in else None

    def _operation(self, op: Operation) -> None:
        if isinstance(op, NoValueOp):
            self.names[op.results[0]] = "None"
        elif isinstance(op, ConstantOp) and (tensor := op.tensor) is not None:
            self.names[op.results[0]] = self._literal(tensor.array)
        elif callee := self._callee(op):
            self._call(op, self._function_names[callee], op.operands)
        elif isinstance(op, OnnxOp) and op.kind in _REGION_OPERATORS and self._opsets.schema_of(op):
            self._regions(op)
        elif isinstance(op, OnnxOp) and op.kind == "ai.onnx.preview.FlexAttention":
            self._flex_attention(op)
        else:
            self._kernel(op)

    def _call(self, op: Operation, function: str, arguments: Sequence[SSAValue]) -> None:
        call = f"{function}({', '.join(self._use(arguments))})"
        self._say(f"{', '.join([*self._define(op.results), '*_'])}, = {call}", op)

    def _kernel(self, op: Operation) -> None:
        kind = op.kind if isinstance(op, OnnxOp) else op.name
        schema = self._opsets.schema_of(op) if isinstance(op, OnnxOp) else None
        version = schema.version if schema else 1
        definition = self.registry.find_kernel(kind, version) if schema or "." in kind else None
        results = self._define(op.results)
        if definition is None or not isinstance(op, OnnxOp):
            raise blame(
                op, UnsupportedError(f"there is no kernel for {missing_kernel(op, self._opsets) or kind}")
            )
        try:
            inputs, keywords = definition.arguments(kind, schema, op.attrs, len(op.results))
        except UnsupportedError as error:
            raise blame(op, error) from None
        is_tuned = self._adapt is None and definition is OPERATORS.find_kernel(kind, _NEWEST)
        operands = self._use(op.operands)
        node = expressions.Node(op, operands, self._literal)
        if is_tuned and self._trusts_types and (text := expressions.expression(node)):
            return self._say(f"{', '.join(results)} = {text}", op)
        if is_tuned and kind in PREPARED:
            index, prepare = PREPARED[kind]
            operands[index] = self._prepared(operands[index], prepare)
        words = with_inputs(operands, {at: self._literal(array) for at, array in inputs.items()})
        # A name that only the model vouches for stays out of the source.
        known = {*definition.keywords, *(schema.attributes if schema else ())}
        if all(name in known and name.isidentifier() and not iskeyword(name) for name in keywords):
            words += [f"{name}={self._literal(value)}" for name, value in keywords.items()]
        else:
            words.append(f"**{self._literal(keywords)}")
        call = f"{self._kernel_name(kind, definition, is_tuned)}({', '.join(map(str, words))})"
        if len(results) == 1 and schema is not None and [port.arity for port in schema.outputs] == ["single"]:
            self._say(f"{results[0]} = {call}", op)
        else:
            self.namespace["results"] = _results
            self._say(f"{', '.join(results)}, = results({len(results)}, {call})" if results else call, op)

    def _kernel_name(self, kind: str, definition: Definition, is_tuned: bool) -> str:
        key = (kind, definition.since)
        if key not in self._kernel_names:
            name = re.sub(r"[^A-Za-z0-9]+", "_", kind).title().replace("_", "") if "." in kind else kind
            if not name.isidentifier() or iskeyword(name) or name in self.namespace:
                name = self._new_name("Kernel")
            self._kernel_names[key] = name
            plain = self._adapt(definition.function) if self._adapt else definition.function
            self.namespace[name] = tuned_kernel(kind, plain) if is_tuned else plain
        return self._kernel_names[key]

    def _prepared(self, name: str, prepare: Callable[[Any], Any]) -> str:
        """The name of a constant in the form that a tuned kernel prefers. Any other value keeps its name."""
        if name not in self.namespace:
            return name
        if (name, prepare) not in self._prepared_names:
            self._prepared_names[name, prepare] = self._literal(prepare(self.namespace[name]))
        return self._prepared_names[name, prepare]

    def _regions(self, op: OnnxOp) -> None:
        lower = getattr(self, _REGION_OPERATORS[op.kind])
        if self._indent < _MAX_INDENT:
            return lower(op)
        name, read = self._new_name("region"), dict.fromkeys((*op.operands, *captured_values(op)))
        passed = [value for value in read if self.names[value].startswith("v")]
        with self._top_level(f"def {name}({', '.join(self._use(passed))}):"):
            lower(op)
            self._say(f"return [{', '.join(self._use(op.results))}]")
        self._call(op, name, passed)

    def _if(self, op: OnnxOp) -> None:
        results = self._define(op.results)
        for header, region in zip((f"if {self.names[op.operands[0]]}.item():", "else:"), op.regions):
            with self._suite(header, op):
                self._assign(results, self._block(region.block))

    def _loop(self, op: OnnxOp) -> None:
        body = op.regions[0].block
        limit, condition, *initial = [*self._use(op.operands), "None", "None"][: max(len(op.operands), 2)]
        trip, *carried = self._define(body.args)
        ranks = [len((tensor_parts(argument.type) or (None, None))[1] or ()) for argument in body.args[:2]]
        if condition == "None" or is_absent(op.operands[1]):
            condition = self._literal(
                np.broadcast_to(True, (1,) * ranks[1])
            )  # read-only, so a result is a copy
        self._assign(carried, [condition, *initial])
        with (
            self._collecting(op, carried[1:], body, 1) as collect,
            self._suite(f"for {trip} in counter({limit}, {ranks[0]}):", op),
        ):
            self._say(f"if not {carried[0]}.item(): break", op)
            yielded = self._block(body)
            collect(yielded[len(carried) :])
            self._assign(carried, yielded[: len(carried)])

    def _closure(self, block: Block) -> str:
        """A block as a nested function, which returns a list."""
        name = self._new_name("body")
        with self._suite(f"def {name}({', '.join(self._define(block.args))}):"):
            self._say(f"return [{', '.join(self._block(block))}]")
        return name

    def _flex_attention(self, op: OnnxOp) -> None:
        roles = [
            text_at(notes, ATTRIBUTE) for notes in notes_for_each(op.attributes, GRAPHS, len(op.regions))
        ]
        definition = self.registry.find_kernel("FlexAttention", _NEWEST)
        blocks = {role: region.block for role, region in zip(roles, op.regions)}
        is_valid = (
            (len(op.operands), len(op.results)) == (3, 1)
            and op.attrs.keys() <= {"scale", "softmax_precision"}
            and blocks.keys() <= {"score_mod", "prob_mod"}
            and all(len(block.args) == 1 for block in blocks.values())
        )
        if definition is None or not is_valid:
            return self._kernel(op)
        words = [*self._use(op.operands), f"**{self._literal(dict(op.attrs))}"]
        words += [f"{role}={self._closure(block)}" for role, block in blocks.items()]
        function = self._kernel_name("FlexAttention", definition, is_tuned=False)
        self._say(f"{self._define(op.results)[0]} = {function}({', '.join(words)})", op)

    def _batched_scan(self, op: OnnxOp) -> None:
        scanned = op.attrs["num_scan_inputs"]
        layout = len(op.operands) - 1 - scanned, tuple(op.attrs.get("directions") or [0] * scanned)
        arguments = [self._closure(op.regions[0].block), *map(self._literal, layout), *self._use(op.operands)]
        self._say(f"{', '.join(self._define(op.results))}, *_ = scan_batches({', '.join(arguments)})", op)

    def _scan(self, op: OnnxOp) -> None:
        if (schema := self._opsets.schema_of(op)) and schema.version < 9:
            return self._batched_scan(op)
        body, layout = op.regions[0].block, ScanLayout.of(op)
        count, operands, arguments = layout.states, self._use(op.operands), self._define(body.args)
        scanned = zip(operands[count:], layout.input_axes, layout.input_directions)
        sources = ", ".join(f"({name}, {axis:d}, {bool(backwards)})" for name, axis, backwards in scanned)
        self._assign(arguments[:count], operands[:count])
        with (
            self._collecting(op, arguments[:count], body, 0, layout) as collect,
            self._suite(f"for {', '.join(arguments[count:])}, in rows({sources}):", op),
        ):
            yielded = self._block(body)
            collect(yielded[count:])
            self._assign(arguments[:count], yielded[:count])

    @contextmanager
    def _collecting(
        self, op: OnnxOp, carried: Sequence[str], body: Block, skipped: int, layout: ScanLayout | None = None
    ) -> Iterator[Any]:
        """Around a loop: lists for its scan outputs before it, and its results after it."""
        assert body.last_op is not None
        results = self._define(op.results)
        lists = results[len(carried) :]
        self._assign(lists, ["[]"] * len(lists))
        yield lambda parts: [self._say(f"{name}.append({part})") for name, part in zip(lists, parts)]
        self._assign(results[: len(carried)], carried[: len(results)])
        for index, (name, row) in enumerate(zip(lists, body.last_op.operands[skipped + len(carried) :])):
            dtype, shape = tensor_parts(row.type) or (None, None)
            like = np.broadcast_to(np.zeros((), (dtype or F32).numpy), [size or 0 for size in shape or ()])
            axis, backwards = (
                (layout.output_axes[index], layout.output_directions[index]) if layout else (0, 0)
            )
            self._say(f"{name} = stack({name}, {axis:d}, {bool(backwards)}, {self._literal(like)})", op)

    def _sequence_map(self, op: OnnxOp) -> None:
        body, results = op.regions[0].block, self._define(op.results)
        self._assign(results, ["[]"] * len(results))
        with self._suite(
            f"for {', '.join(self._define(body.args))}, in members({', '.join(self._use(op.operands))}):", op
        ):
            for name, part in zip(results, self._block(body)):
                self._say(f"{name}.append({part})")


_WITHOUT_KERNEL = (
    "Call",
    "Constant",
    "EntryPoint",
    "NoValue",
    "Return",
    "Yield",
    "ai.onnx.preview.FlexAttention",
)
_REGION_OPERATORS = {"If": "_if", "Loop": "_loop", "Scan": "_scan", "SequenceMap": "_sequence_map"}
_NEWEST = 1 << 20


def _results(count: int, returned: Any) -> tuple[Any, ...]:
    """A kernel may give more results than its node has."""
    return returned[:count] if type(returned) is tuple else (returned,)


def _is_plain(value: Any) -> bool:
    if type(value) is tuple:
        return len(value) <= 16 and all(map(_is_plain, value))
    if type(value) is str:
        return re.fullmatch(r"[A-Za-z_]{0,32}", value) is not None
    return type(value) is int or (type(value) is float and math.isfinite(value))
