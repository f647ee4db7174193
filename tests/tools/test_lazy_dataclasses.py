"""Dataclasses whose methods are compiled on first use behave as any others."""

import dataclasses
import inspect

import pytest

from xonnx.tools.lazy_dataclasses import lazy_dataclasses


def test_methods_keep_their_meaning_and_the_module_is_restored():
    before = dict(vars(dataclasses))
    with lazy_dataclasses():

        @dataclasses.dataclass(frozen=True, order=True)
        class Point:
            x: int
            y: tuple = dataclasses.field(default_factory=tuple)

    class Derived(Point):
        pass

    assert vars(dataclasses) == before
    assert Derived(1) == Derived(1, ()) != Derived(2)
    assert Point(1) < Point(2) and hash(Point(1)) == hash((1, ()))
    assert repr(Point(1)).endswith("Point(x=1, y=())")
    assert list(inspect.signature(Point).parameters) == ["x", "y"]
    assert inspect.isfunction(vars(Point)["__eq__"]) and "__eq__" not in vars(Derived)
    with pytest.raises(dataclasses.FrozenInstanceError):
        Point(1).x = 2
