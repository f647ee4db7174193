"""The examples and every snippet of the manual run, and its generated pages are current."""

import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
from models_in_text import ROOT, SHAPE_CHAIN, kinds, model, saved

import xonnx
from xonnx.tools import opt

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def snippets(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```$", page.read_text("utf-8"))


def test_the_demo_shrinks_its_model(capsys):
    runpy.run_path(str(ROOT / "examples/demo.py"))
    assert re.search(r"nodes +23 +6\n", capsys.readouterr().out)


def test_the_custom_fusion_runs_and_stays_private():
    path = ROOT / "examples/custom_fusion.py"
    assert len(path.read_text().splitlines()) < 40
    extensions = [runpy.run_path(str(path))["extension"]]
    original = model("(float[n] x) => (float[?] y) { r = Relu(x) y = Mul(r, r) }")
    fused = xonnx.optimize(original, extensions=extensions)
    onnx.checker.check_model(fused, full_check=True)
    assert kinds(fused) == ["SquaredRelu"]
    assert xonnx.compile(fused, extensions=extensions)([-1.0, 3.0])[0].tolist() == [0, 9]
    assert kinds(xonnx.optimize(original)) == ["Relu", "Mul"]
    with pytest.raises(NotImplementedError):
        xonnx.compile(fused)


def test_the_foreign_dialect_is_inferred_folded_and_solved(capfd):
    example = ROOT / "examples/foreign_dialect"
    assert opt.run([f"{example}.mlir", "--load", f"{example}.py", "-O"]) == 0
    text = capfd.readouterr().out
    assert "%growing: tensor<?xf32>, %steady: tensor<6xf32>" in text
    assert text.count("tape.length") == 1 and "value = 6" in text and "arith.addi" not in text


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """Holds the files that the manual's snippets speak of."""
    saved(tmp_path, SHAPE_CHAIN)
    xonnx.save(xonnx.load(tmp_path / "model.onnx"), tmp_path / "test.mlir")
    np.savez(tmp_path / "in.npz", x=np.ones((1, 2, 6), "f4"))
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]))
    return tmp_path


@pytest.mark.parametrize(
    "page", [page for page in PAGES if snippets(page, "python")], ids=lambda page: page.stem
)
def test_python_snippets_run(page, folder):
    names = {}
    for snippet in snippets(page, "python"):
        exec(compile(snippet, page.name, "exec"), names)


@pytest.mark.parametrize("page", [page for page in PAGES if snippets(page, "sh")], ids=lambda page: page.stem)
def test_shell_snippets_run(page, folder):
    done = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", "\n".join(snippets(page, "sh"))], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(
    "page", [page for page in PAGES if snippets(page, "mlir")], ids=lambda page: page.stem
)
def test_mlir_snippets_are_valid(page, folder):
    (folder / "snippets.mlir").write_text("// -----\n".join(snippets(page, "mlir")))
    assert opt.run(["snippets.mlir", "--split-input-file", "--shape-inference", "-o", "out.mlir"]) == 0


def test_generated_pages_are_current():
    for name, text in runpy.run_path(str(ROOT / "docs/generate.py"))["pages"]().items():
        assert (ROOT / "docs" / name).read_text("utf-8") == text, f"run `make docs` to update {name}"


def test_links_between_pages_lead_somewhere():
    for page in PAGES:
        for target in re.findall(r"\]\(([\w./-]+)(?:#[\w-]+)?\)", page.read_text("utf-8")):
            assert (page.parent / target).exists(), f"{page.name}: {target}"
