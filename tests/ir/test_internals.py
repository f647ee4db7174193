"""The private parts of xDSL that we use stay in one place, and mean what we take them to mean."""

import re

import pytest
from models_in_text import ROOT
from xdsl.dialects import test
from xdsl.dialects.builtin import i32, i64
from xdsl.ir import Block, Region

from xonnx.ir.internals import (
    QuickBlock,
    QuickOperation,
    append_new,
    copy_name_hint,
    has_one_reader,
    insert_new,
    is_result,
    is_value,
    operands_of,
    ops_of,
    ops_under,
    readers_of,
    replace_uses,
    set_type,
)

PRIVATE = re.compile(
    r"(?<!self)\._(operands?(_uses)?|operation|index|type|name|(next|prev)_use|(next|prev|first|last)_op|args)\b"
)


def test_one_module_touches_private_fields():
    sources = (
        path
        for path in ROOT.glob("[!.]*/**/*.py")
        if path.relative_to(ROOT).parts[0] not in ("build", "tests")
    )
    touching = [
        path.relative_to(ROOT).as_posix() for path in sources if PRIVATE.search(path.read_text("utf-8"))
    ]
    assert touching == ["ir/internals.py"]


def test_appended_operations_are_linked_as_xdsl_links_them():
    class Quick(QuickOperation):
        name = "test.quick"

    block, ops = Block(), [Quick.make([], [i32]) for _ in range(3)]
    holder = Quick.make([], [], regions=[Region(block)])
    for op in ops:
        append_new(block, op)
    assert list(block.ops) == ops == list(reversed(block.ops))[::-1]
    assert list(holder.walk()) == [holder, *ops]
    assert [op.parent_op() for op in (holder, *ops)] == [None, holder, holder, holder]


def test_private_fields_agree_with_the_public_interface():
    class Quick(QuickOperation):
        name = "test.quick"

    first, second = test.TestOp(result_types=[i32, i32]).results
    op = Quick.make([first, first], [i32])
    assert vars(op).keys() >= vars(test.TestOp()).keys() - {"regions", "_successors", "_successor_uses"}
    assert [use.index for use in first.uses] == [1, 0]
    assert vars(op.results[0]).keys() >= vars(first).keys()
    assert vars(first.first_use).keys() == vars(test.TestOp([second]).operands[0].first_use).keys()
    second.first_use.operation.drop_all_references()
    op.operands[1] = second
    assert operands_of(op) == (first, second) and first.has_one_use() and second.has_one_use()
    assert readers_of(first) == [use.operation for use in first.uses] == [op]
    assert is_value(first) and not is_value(op)
    assert is_result(first) and is_result(op.results[0]) and not is_result(op)
    assert (op.results[0].type, op.results[0].owner) == (i32, op)
    first.name_hint = "named"
    set_type(second, i64)
    copy_name_hint(first, second)
    assert (second.type, second.name_hint) == (i64, "named")
    op.drop_all_references()
    assert first.first_use is second.first_use is None


def test_quick_edits_leave_the_lists_that_xdsl_would():
    class Quick(QuickOperation):
        name = "test.quick"

    block = QuickBlock(arg_types=[i32, i32])
    x, y = block.args
    inner = Quick.make([x], [])
    first, middle, last = (
        Quick.make([x, x], []),
        test.TestOp([x], regions=[Region(Block([inner]))]),
        Quick.make([y], []),
    )
    holder = Quick.make([], [], regions=[Region(block)])
    append_new(block, last)
    insert_new(first, last)
    insert_new(middle, last)
    assert ops_of(block) == list(block.ops) == list(reversed(block.ops))[::-1] == [first, middle, last]
    assert ops_under(holder) == list(holder.walk())[1:] == [first, middle, inner, last]
    assert ops_under(holder, lambda op: False) == [first, middle, last]
    assert has_one_reader(y) and not has_one_reader(x) and readers_of(x, 2) == readers_of(x)[:2]
    readers = readers_of(x)
    assert replace_uses(x, y) == readers and x.first_use is None and y.uses.get_length() == 5
    assert (tuple(first.operands), tuple(middle.operands)) == ((y, y), (y,))
    with pytest.raises(ValueError, match="already attached"):
        insert_new(first, last)
    extra = Quick.make([], [])
    insert_new(extra, last)
    for op, left in ((extra, [first, middle, last]), (first, [middle, last]), (last, [middle])):
        op.detach()
        assert list(block.ops) == list(reversed(block.ops))[::-1] == left
        assert op.parent is op.next_op is op.prev_op is None
