"""What a target is: a description of where a model will run, as data."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from ...dialects.onnx.style import PLAIN, Style
from ...driver.rules import Rule

if TYPE_CHECKING:
    from xdsl.dialects.builtin import ModuleOp
    from xdsl.ir import Operation

    from .graph import Graph
    from .options import Options

Legality: TypeAlias = Callable[[Any, "Graph"], bool | str]
"""True for an operation that the target takes as it is. Otherwise False, or better the reason.

Further lines of a reason are advice, such as "note: ...", which is shown once for all nodes.
"""


class Obstacle(NamedTuple):
    """A node or an input that cannot be written. `reason` is as for `Legality`."""

    subject: str
    place: str | None
    reason: str


@dataclass(frozen=True)
class Output:
    """How a file is written. `external_data`: None puts weights apart if they came so, or pass 2 GB."""

    external_data: bool | None = None
    style: Style = PLAIN


@dataclass(frozen=True)
class Format:
    """A kind of file. It needs `text` or `write`; with both, `text` serves standard output.

    Neither may change the module. `write` takes a path, and replaces that file safely.
    """

    name: str
    suffixes: tuple[str, ...]
    text: Callable[[ModuleOp, Options, Output], str] | None = None
    write: Callable[[ModuleOp, str, Options, Output], None] | None = None


@dataclass(frozen=True)
class Target:
    """legal: see `Legality`. Constants, omitted operands and terminators are asked too.
    obstacles: what only a look at a whole function shows, asked once legalising is done. They are listed
        with the illegal operations.
    rules: they join the passes of their family. Those of the family "legalization" are tried only on illegal
        operations, before the shared ones of that family and the decompositions.
    skip: the names of rules that it turns off, decompositions included.
    avoids: why a rule that simplifies must not make this operation, though it is legal; or None.
    keeps: why an operation must stay as it is spelt, because a later tool looks for it; or None. The rules that
        would respell such a block ask.
    keeps_weight_ranges: no scale is folded into a matrix if that would cost precision once it is quantised.
    dialects: those that its files can hold.
    families: the rules that every model needs for it, even if no pass was asked for.
    has_optional_inputs: if not, an input that has an initializer becomes a constant.
    fold_limit: the default of `--fold-limit`.
    node_cost: the elements that its runtime moves in the time that starting a node takes. If given, -O batches a
        loop only where that is no slower.
    before_passes, before_legalizing: steps on the whole module.
    after_optimizing: a last step of a job that optimises, for rewrites that the general rules would undo.
    reread: gives a module that was just read in a form that suits the target better, or None.
    has_signatures: whether its files hold every signature of a .tflite file, and not just one.
    require_fusion: raises if detection is not fused as far as its runtime allows. It comes after the passes.
    is_ready: a quick test, without facts, that a module is legal already.
    labelling: wraps the writing of types and sizes into a function. `--skip` takes its name.
    formats: the first is the default. xonnx's own text and drawings can always be written too.
    runner: makes the runtime for `--check` from the options and the libraries of custom operators. Without
        one, the result is written as ONNX and runs in onnxruntime.
    runner_format: what `runner` loads, if not the first of `formats`.
    """

    name: str
    summary: str = ""
    legal: Legality | None = None
    rules: Iterable[Rule] = ()
    skip: frozenset[str] = frozenset()
    avoids: Callable[[Any, Graph], str | None] | None = None
    dialects: frozenset[str] = frozenset({"onnx", "detection"})
    families: frozenset[str] = frozenset()
    fold_limit: int | None = None
    node_cost: int | None = None
    before_passes: Callable[[ModuleOp, Options], None] | None = None
    after_optimizing: Callable[[ModuleOp, Options], None] | None = None
    before_legalizing: Callable[[ModuleOp, Options], None] | None = None
    is_ready: Callable[[ModuleOp, Options], bool] | None = None
    labelling: Callable[[Sequence[Operation], Graph], AbstractContextManager[None]] | None = None
    formats: tuple[Format, ...] = ()
    runner: Callable[[Options, Sequence[str]], Any] | None = None
    runner_format: Format | None = None
    has_optional_inputs: bool = True
    keeps: Callable[[Any, Graph], str | None] | None = None
    keeps_weight_ranges: bool = False
    obstacles: Callable[[Graph], Iterable[Obstacle]] | None = None
    reread: Callable[[ModuleOp], ModuleOp | None] | None = None
    has_signatures: bool = False
    require_fusion: Callable[[ModuleOp, Options], None] | None = None

    def objection(self, op: Operation, graph: Graph) -> str | None:
        """Why `op` is illegal, or None."""
        verdict = self.legal is None or self.legal(op, graph)
        return verdict if isinstance(verdict, str) else None if verdict else "the target does not take it"

    def takes_as_it_is(self, module: ModuleOp, options: Options) -> bool:
        return self.legal is None or (self.is_ready is not None and self.is_ready(module, options))
