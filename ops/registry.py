"""Where shape rules and kernels are registered, and how a node's arguments reach them.

Both take a node's inputs by position, an omitted one as None, and its attributes by keyword,
the schema's defaults filled in. They return one result or a tuple; a kernel's list is one sequence.

- An attribute named like a positional parameter arrives there as a constant tensor, so one
  function serves the versions in which `axes` is an attribute and those in which it is an input.
- The keywords `version` (the schema's) and `outputs` (how many the node has) are given on request.
- Attributes are ints, floats, strs, tuples of those, `Tensor`s, or a `Fact` for a type.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from importlib import import_module
from itertools import zip_longest
from threading import RLock
from typing import Any, NamedTuple, TypeVar

import numpy as np

from ..values.dim import LESSONS
from ..values.errors import InvalidModelError, UnsupportedError
from ..values.fact import MAX_ITEMS, Fact, RankUnknown, constant
from ..values.tensor import Array, Tensor
from . import schemas
from .schemas import Schema
from .traits import Trait

Function = TypeVar("Function", bound=Callable[..., Any])

Results = tuple[Any, ...]

RENAMED_ATTRIBUTES = {("Pad", "value"): "constant_value", ("Pad", "paddings"): "pads"}
"""Attributes that changed their name when they became inputs."""

_ANY_KEYWORD = 0x08  # inspect.CO_VARKEYWORDS


class Form(NamedTuple):
    """The nodes that a shape rule understands, for an operator without a specification that holds still.

    inputs: `x` for each required input and `?` for each optional one. A last `*` allows any number more.
    """

    inputs: str
    outputs: int
    attributes: Mapping[str, type]
    required: frozenset[str]

    def fits(self, attributes: Mapping[str, Any], given: Sequence[bool], outputs: int) -> bool:
        """`given` says of each input whether it is there."""
        inputs = self.inputs.removesuffix("*")
        inputs = inputs.ljust(len(given), "x") if self.inputs.endswith("*") else inputs
        return (
            len(given) <= len(inputs)
            and all(is_given or mark == "?" for mark, is_given in zip_longest(inputs, given))
            and outputs <= self.outputs
            and self.required <= attributes.keys()
            and all(type(value) is self.attributes.get(name) for name, value in attributes.items())
        )


class Definition:
    """A shape rule or a kernel, for the schema versions from `since` on."""

    def __init__(
        self, function: Callable[..., Any], since: int, is_kernel: bool, form: Form | None = None
    ) -> None:
        self.function, self.since, self.is_kernel, self.form = function, since, is_kernel, form
        code = function.__code__
        self.positional = code.co_varnames[: code.co_argcount]
        self.keywords = code.co_varnames[code.co_argcount : code.co_argcount + code.co_kwonlyargcount]
        self.takes_any_keyword = bool(code.co_flags & _ANY_KEYWORD)

    def arguments(
        self, kind: str, schema: Schema | None, attributes: Mapping[str, Any], outputs: int
    ) -> tuple[dict[int, Any], dict[str, Any]]:
        """The attributes that stand in for inputs, by position, and the keyword arguments."""
        specs = schema.attributes if schema else {}
        given = {name: spec.default for name, spec in specs.items() if spec.default is not None}
        given.update(attributes)
        inputs: dict[int, Any] = {}
        keywords: dict[str, Any] = {}
        for name, value in given.items():
            parameter = RENAMED_ATTRIBUTES.get((kind, name), name)
            if name in self.keywords:
                keywords[name] = tuple(value) if isinstance(value, list) else value
            elif parameter in self.positional and (name in specs or schema is None):
                convert = attribute_array if self.is_kernel else attribute_fact
                inputs[self.positional.index(parameter)] = convert(value, specs[name].type if specs else "")
            elif self.takes_any_keyword:
                keywords[name] = tuple(value) if isinstance(value, list) else value
            elif self.is_kernel and (schema is None or (name in specs and value != specs[name].default)):
                raise UnsupportedError(f"the attribute {name} of {kind} is not supported")
        if "version" in self.keywords:
            keywords["version"] = schema.version if schema else 1
        if "outputs" in self.keywords:
            keywords["outputs"] = outputs
        return inputs, keywords

    def bind(
        self, kind: str, schema: Schema | None, attributes: Mapping[str, Any], outputs: int
    ) -> Callable[[Sequence[Any]], tuple[Any, ...]]:
        """A function from a node's inputs to its results, of which there may be more than `outputs`."""
        inputs, keywords = self.arguments(kind, schema, attributes, outputs)
        function = self.function

        def call(operands: Sequence[Any]) -> tuple[Any, ...]:
            result = function(*(with_inputs(operands, inputs) if inputs else operands), **keywords)
            return result if type(result) is tuple else (result,)

        return call if self.form is None else _never_refusing(call)


def _never_refusing(rule: Callable[[Sequence[Any]], Results]) -> Callable[[Sequence[Any]], Results]:
    """Without a specification, ranks and sizes that a rule does not expect may be valid, so they prove nothing."""

    def call(operands: Sequence[Any]) -> Results:
        earlier = len(LESSONS.get() or ())
        try:
            return rule(operands)
        except InvalidModelError:
            del (LESSONS.get() or [])[earlier:]
            raise RankUnknown from None

    return call


def with_inputs(operands: Sequence[Any], inputs: Mapping[int, Any]) -> list[Any]:
    """`operands` with `inputs` put at their positions, and None in any gap."""
    merged = [*operands, *[None] * (max(inputs, default=-1) + 1 - len(operands))]
    for index, value in inputs.items():
        merged[index] = value
    return merged


def attribute_array(value: Any, type_name: str) -> Array:
    if isinstance(value, Tensor):
        return value.array
    is_float = type_name.startswith("float") or (np.size(value) and np.asarray(value).dtype.kind == "f")
    return np.asarray(value, np.float32 if is_float else np.int64)


def attribute_fact(value: Any, type_name: str) -> Fact:
    if type_name == "ints" and type(value) is tuple and len(value) <= MAX_ITEMS:
        return _vector_fact(value)
    return constant(Tensor.of(attribute_array(value, type_name)))


@lru_cache(maxsize=1024)
def _vector_fact(values: tuple[int, ...]) -> Fact:
    return constant(Tensor.of(attribute_array(values, "ints")))


class Registry:
    """Operator definitions by kind (see `schemas.kind_of`). Those it lacks come from its parents."""

    def __init__(self, *parents: Registry, modules: Sequence[str] = ()) -> None:
        self._parents = parents
        self._modules = modules
        self._loaded = 0
        self._loading = RLock()
        self._ready: set[str | None] = set()
        self._definitions: dict[tuple[str, bool], list[Definition]] = {}
        self._schemas: dict[str, Schema] = {}
        self._traits: dict[str, frozenset[Trait]] = {}

    def shape_rule(
        self, *kinds: str, since: int = 1, form: Form | None = None
    ) -> Callable[[Function], Function]:
        """Registers facts -> facts. It raises `InvalidModelError` for a node that can never run.

        With a `form`, a node that does not fit it counts as one of an unknown operator.
        """
        return self._decorator(kinds, since, is_kernel=False, form=form)

    def kernel(self, *kinds: str, since: int = 1, random: bool = False) -> Callable[[Function], Function]:
        """Registers arrays -> arrays. It must not change its inputs. A `random` one is never folded."""
        if random:
            self.add_trait(Trait.RANDOM, *kinds)
        return self._decorator(kinds, since, is_kernel=True)

    def add_trait(self, trait: Trait, *kinds: str) -> None:
        for kind in kinds:
            self._traits[kind] = self._traits.get(kind, frozenset()) | {Trait(trait)}

    def declare(self, schema: Schema) -> None:
        """Gives the signature of an operator that the standard lacks, for defaults and verification."""
        self._schemas[schema.kind] = schema

    def _decorator(
        self, kinds: Sequence[str], since: int, is_kernel: bool, form: Form | None = None
    ) -> Callable[[Function], Function]:
        def register(function: Function) -> Function:
            for kind in kinds:
                known = self._definitions.setdefault((kind, is_kernel), [])
                known.append(Definition(function, since, is_kernel, form))
                known.sort(key=lambda definition: -definition.since)
            return function

        return register

    def _load(self, kind: str | None) -> None:
        """Imports family modules in order until one defines `kind`: most models need only the first few."""
        if kind in self._ready:
            return
        with self._loading:
            while self._loaded < len(self._modules) and (kind, False) not in self._definitions:
                import_module(self._modules[self._loaded], __package__)
                self._loaded += 1
            if (kind, False) in self._definitions:
                self._ready.add(kind)

    def _find(self, kind: str, version: int, is_kernel: bool) -> Definition | None:
        self._load(kind)
        for definition in self._definitions.get((kind, is_kernel), ()):
            if definition.since <= version:
                return definition
        return next(filter(None, (parent._find(kind, version, is_kernel) for parent in self._parents)), None)

    def find_shape_rule(self, kind: str, version: int) -> Definition | None:
        return self._find(kind, version, is_kernel=False)

    def find_kernel(self, kind: str, version: int) -> Definition | None:
        return self._find(kind, version, is_kernel=True)

    def traits_of(self, kind: str) -> frozenset[Trait]:
        self._load(kind)
        traits = self._traits.get(kind, frozenset())
        for parent in self._parents:
            traits |= parent.traits_of(kind)
        return traits

    def is_random(self, kind: str, operands: int) -> bool:
        traits = self.traits_of(kind)
        return Trait.RANDOM in traits or (Trait.RANDOM_IN_TRAINING in traits and operands > 2)

    def schema(self, kind: str, opset: int) -> Schema | None:
        if schemas.history(kind):
            return schemas.standard_schema(kind, opset)
        self._load(kind)
        inherited = (parent.schema(kind, opset) for parent in self._parents)
        return self._schemas.get(kind) or next(filter(None, inherited), None)

    def kinds(self) -> list[str]:
        self._load(None)
        inherited = {kind for parent in self._parents for kind in parent.kinds()}
        return sorted(inherited | {kind for kind, _ in self._definitions})
