"""Makes the pass that `Extension.add_pass` describes."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import field, make_dataclass, replace
from typing import TYPE_CHECKING, Any

from .legalization import legalize
from .passes import OnnxPass
from .target import Target

if TYPE_CHECKING:
    from xdsl.dialects.builtin import ModuleOp

    from .options import Options


def pass_class(
    name: str,
    summary: str,
    families: Iterable[str],
    options: Mapping[str, Any],
    target: Target | None,
    **members: Any,
) -> type[OnnxPass]:
    """With `target`, the pass legalises for it."""

    def run(self: OnnxPass, module: ModuleOp, options: Options) -> None:
        assert target is not None
        legalize(module, replace(self.own_options(options), target=target))

    members = {"name": name, "flag": name, "families": frozenset(families), "__doc__": summary, **members}
    fields = [(key.replace("-", "_"), type(value), field(default=value)) for key, value in options.items()]
    namespace = members if target is None else members | {"run": run}
    return make_dataclass(name, fields, bases=(OnnxPass,), namespace=namespace, frozen=True)
