"""One self-contained page on what a run did. It has no script, and all text from the model is escaped."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from html import escape

from ..driver.report import Report
from ..passes.static_shapes.unknown_sizes import UnknownSize
from .census import Census, operator_rows, readable_bytes
from .console import printable

_MAX_ROWS = 2000
_STYLE = """
:root { color-scheme: light dark; --before: #9aa5b1; --after: #2563eb }
body { font: 15px/1.45 system-ui, sans-serif; max-width: 62rem; margin: 2rem auto; padding: 0 1rem }
h1 { font-size: 1.4rem; overflow-wrap: anywhere } h2 { font-size: 1.1rem; margin-top: 2rem }
table { border-collapse: collapse; width: 100% }
th, td { text-align: left; padding: .2rem .6rem; border-bottom: 1px solid #8884; overflow-wrap: anywhere }
th { overflow-wrap: normal } .number { text-align: right; font-variant-numeric: tabular-nums; white-space: nowrap }
.bars { width: 55% } .bar { height: .5rem; margin: 1px 0 }
.before { background: var(--before) } .after { background: var(--after) }
.key { display: inline-block; width: .8rem; height: .8rem; margin: 0 .3rem 0 .8rem }
"""


def _text(value: object) -> str:
    return escape(printable(str(value)))


def _table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    rows = list(rows)
    if not rows:
        return "<p>None.</p>"
    classes = [' class="number"' * isinstance(cell, int | float) for cell in rows[0]]
    head = "".join(f"<th{style}>{heading}</th>" for heading, style in zip(headings, classes))
    body = "\n".join(
        "<tr>" + "".join(f"<td{style}>{_text(cell)}</td>" for cell, style in zip(row, classes)) + "</tr>"
        for row in rows[:_MAX_ROWS]
    )
    more = f"<p>And {len(rows) - _MAX_ROWS} more.</p>" * (len(rows) > _MAX_ROWS)
    return f"<table><tr>{head}</tr>\n{body}</table>{more}"


def _chart(before: Census, after: Census) -> str:
    rows = list(operator_rows(before, after))
    longest = max((max(old, new) for _, old, new in rows), default=1)

    def bar(when: str, count: int) -> str:
        return f'<div class="bar {when}" style="width: {100 * count / longest:.1f}%"></div>'

    key = '<span class="key before"></span>before<span class="key after"></span>after'
    body = "\n".join(
        f'<tr><td>{_text(kind)}</td><td class="number">{old}</td><td class="number">{new}</td>'
        f'<td class="bars">{bar("before", old)}{bar("after", new)}</td></tr>'
        for kind, old, new in rows
    )
    head = f'<th>Operator</th><th class="number">Before</th><th class="number">After</th><th>{key}</th>'
    return f"<table><tr>{head}</tr>\n{body}</table>"


def html_report(
    name: str, before: Census, after: Census, report: Report, sizes: Sequence[UnknownSize]
) -> str:
    fired = sorted(
        ((n, s) for n, s in report.rules.items() if s.applied), key=lambda e: (-e[1].applied, e[0])
    )
    counts = [(name, stats.applied, max(stats.tried, stats.applied)) for name, stats in fired]
    missed = [(r.node, r.rule, r.message) for r in report.remarks if r.kind == "missed"]
    applied = [(r.node, r.rule) for r in report.remarks if r.kind == "applied"]
    return f"""<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{_text(name)}: xonnx report</title><style>{_STYLE}</style></head><body>
<h1>{_text(name)}</h1>
<p>{before.operators.total()} nodes became <strong>{after.operators.total()}</strong>, and
{readable_bytes(before.constant_bytes)} of constants became {readable_bytes(after.constant_bytes)}.</p>
<h2>Operators</h2>{_chart(before, after)}
<h2>Rules that fired</h2>{_table(["Rule", "Applied", "Tried"], counts)}
<h2>Sizes still unknown</h2>{_table(["Where", "What", "Why"], [(s.subject, s.what, s.cause) for s in sizes])}
<h2>Remarks</h2><h3>Missed</h3>{_table(["Node", "Rule", "Why"], missed)}
<details><summary>Applied: {len(applied)}</summary>{_table(["Node", "Rule"], applied)}</details>
</body></html>
"""
