"""Rules learn who reads a value from the graph, which tries them again when the answer changes."""

import ast
from pathlib import Path

from xonnx import passes

USE_LISTS = {
    "uses",
    "first_use",
    "_next_use",
    "has_one_use",
    "has_more_than_one_use",
    "get_unique_use",
    "get_user_of_unique_use",
    "replace_all_uses_with",
    "replace_uses_with_if",
}
# These read or edit a module while no driver runs, so they have no graph to ask.
WITHOUT_A_DRIVER = {
    "conversions/layout.py",
    "conversions/retyping.py",
    "detection/outcome.py",
    "edits/input_values.py",
    "lowering/downgrade.py",
    "edits/interface.py",
    "framework/transform.py",
    "lowering/text_forms.py",
}
PART_OF_THE_GRAPH = {"framework/audit/journal.py"}


def test_no_rule_reads_a_use_list():
    folder = Path(passes.__file__).parent
    readers = {
        path.relative_to(folder).as_posix()
        for path in folder.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.Attribute) and node.attr in USE_LISTS
    }
    assert "edits/interface.py" in readers
    assert readers <= WITHOUT_A_DRIVER | PART_OF_THE_GRAPH
