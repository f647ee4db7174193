"""Compares what a kernel gives for constants with what the operator's shape rule promised."""

from __future__ import annotations

from collections.abc import Callable

from xdsl.ir import Operation

from ....driver.greedy import RuleError
from ....driver.inference import FactTable
from ....driver.semantics import Facts, Meaning
from .invariants import contradicts


class AuditedTable(FactTable):
    audits: Callable[[Operation], bool]

    def _evaluated(self, op: Operation, meaning: Meaning, operands: Facts, results: Facts) -> Facts:
        values = super()._evaluated(op, meaning, operands, results)
        if values is not results and self.audits(op):
            for index, (promised, given) in enumerate(zip(results, values)):
                if contradicts(promised, given):
                    message = f"the kernel of {meaning.kind} gives {given} for result {index}"
                    raise self.dialects.blame(
                        op, RuleError(f"{message}, but its shape rule gives {promised}")
                    )
        return values
