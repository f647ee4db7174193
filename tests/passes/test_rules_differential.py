"""Every case of the lit tests for passes also runs in onnxruntime, before and after its passes.

A file opts out with `// NO-DIFFERENTIAL`, and so does one part of a file. Every rule has to fire in some
part that was really compared.
"""

import functools
import re
import shlex
from pathlib import Path

import pytest
from models_in_text import onnx_check, run_command

from xonnx.driver.report import Report
from xonnx.formats.mlir.text import parse_module
from xonnx.targets.catalog import all_rules
from xonnx.targets.runners import CannotCheck
from xonnx.tools.opt_arguments import parse_arguments
from xonnx.verify.result.reference import Reference

FILES = sorted((Path(__file__).parents[1] / "lit" / "passes").rglob("*.mlir"))
OPT_OUT = "// NO-DIFFERENTIAL"

pytestmark = pytest.mark.xdist_group("rules")


@functools.cache
def compare(path):
    """The differences found in one file, and the rules that fired in the parts that could be compared."""
    text = path.read_text("utf-8")
    commands = re.findall(r"RUN: xonnx-opt %s ([^|>\n]*)", text)
    parts = re.split(r"(?m)^// -----$", text)
    differences, fired = [], set()
    if OPT_OUT in text.partition("\n\n")[0]:
        return differences, fired
    for part in (part for part in parts if OPT_OUT not in part and "expected-error" not in part):
        try:
            reference = Reference(parse_module(part, path.name), onnx_check())
        except CannotCheck:
            continue
        for command in commands:
            arguments = parse_arguments(shlex.split(command.removesuffix("2")))
            module, report = parse_module(part, path.name), Report()
            run_command(module, arguments, report=report)
            rules = {remark.rule for remark in report.remarks if remark.kind == "applied"}
            reference.tolerance = 0 if rules <= exact_rules() else None
            try:
                difference = reference.difference(module)
            except CannotCheck:
                continue
            if difference:
                name = re.search(r"func\.func (?:\w+ )?(@\w+)", part)[1]
                differences.append(f"{name} ({', '.join(sorted(rules))}): {difference.text}")
            fired |= rules
    return differences, fired


@functools.cache
def exact_rules():
    return {rule.name for rule in all_rules() if rule.exact} | {"merge_twins"}


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_passes_keep_results(path):
    assert compare(path)[0] == []


def test_every_rule_is_compared():
    fired = set().union(*(compare(path)[1] for path in FILES))
    # The rules of export run on both sides of a comparison, so they have tests of their own.
    wanted = {rule.name for rule in all_rules() if rule.family not in ("export", "legalization")}
    assert sorted(wanted - fired) == ["fold_other_dialect"]  # onnxruntime runs no other dialect
