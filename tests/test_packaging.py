"""The repository's root is the package, so its lists are kept by hand."""

import tomllib

from models_in_text import ROOT

import xonnx
from xonnx.api.extensions import all_passes
from xonnx.api.universe import PASS_NAMES


def test_every_package_is_listed():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    found = [
        ".".join(("xonnx", *path.parent.relative_to(ROOT).parts))
        for path in ROOT.glob("[!.]*/**/__init__.py")
    ]
    assert sorted(listed) == sorted(
        ["xonnx", *(name for name in found if not name.startswith("xonnx.build"))]
    )


def test_the_root_holds_one_module():
    assert [path.name for path in ROOT.glob("*.py")] == ["__init__.py"]


def test_the_plug_in_has_every_pass():
    assert sorted(PASS_NAMES) == sorted(cls.name for cls in all_passes())


def test_every_public_name_loads():
    aliases = {"Op": "OnnxOp", "Value": "SSAValue"}
    assert [getattr(xonnx, name).__name__ for name in xonnx.__all__] == [
        aliases.get(n, n) for n in xonnx.__all__
    ]
