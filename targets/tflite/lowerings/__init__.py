"""How each ONNX operator is written with LiteRT's builtin operators. Importing this fills the table."""

from importlib import import_module

for _family in (
    "control conversions detection elementwise indexing movement products recurrent reductions resize verbatim windows"
).split():
    import_module(f".{_family}", __package__)
