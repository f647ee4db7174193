"""What the driver did: counts, times and remarks."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True)
class Remark:
    kind: Literal["applied", "missed"]
    rule: str
    node: str
    message: str = ""
    place: str | None = None

    def __str__(self) -> str:
        return f"{self.node}: {self.kind} {self.rule}" + (f": {self.message}" if self.message else "")


@dataclass(slots=True)
class RuleStats:
    tried: int = 0
    applied: int = 0
    seconds: float = 0.0


@dataclass
class Report:
    """Filled in by every run that it is given to.

    keep_remarks: whether to collect `remarks`, which takes time and memory.
    keep_statistics: whether to count and time each attempt of a rule.
    on_rewrite: called after each rewrite.
    on_progress: called now and then with the share of the current function that is done.
    on_round: given a line for each round of each loop's join.
    """

    keep_remarks: bool = True
    on_rewrite: Callable[[Remark], None] | None = None
    on_progress: Callable[[float], None] | None = None
    on_round: Callable[[str], None] | None = None
    operations: int = 0
    visits: int = 0
    rewrites: int = 0
    unfolded_nodes: int = 0  # those that compute constants, and that the last run left for the fold limit
    unfolded_bytes: int = 0  # the limit that would fold them
    rules: defaultdict[str, RuleStats] = field(default_factory=lambda: defaultdict(RuleStats))
    remarks: list[Remark] = field(default_factory=list)
    keep_statistics: bool = True

    def note_attempt(self, rule: str, seconds: float) -> None:
        stats = self.rules[rule]
        stats.tried += 1
        stats.seconds += seconds

    def statistics(self) -> str:
        ratio = self.visits / max(self.operations, 1)
        lines = [
            f"{self.operations} operations, {self.visits} visits ({ratio:.2f} per operation), "
            f"{self.rewrites} rewrites",
            f"{'applied':>8} {'tried':>8} {'ms':>8}  rule",
        ]
        for name, stats in sorted(self.rules.items(), key=lambda entry: (-entry[1].applied, entry[0])):
            lines.append(f"{stats.applied:8} {stats.tried:8} {stats.seconds * 1e3:8.1f}  {name}")
        return "\n".join(lines)
