"""The table of operator signatures."""

from xonnx.ops.generate_schemas import table_text
from xonnx.ops.schemas import TABLE


def test_table_is_current():
    is_current = TABLE.read_text("utf-8") == table_text()
    assert is_current, "run: python -m xonnx.ops.generate_schemas"
