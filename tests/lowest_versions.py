"""Runs tests with the lowest version of each dependency that pyproject.toml allows: lowest_versions.py [--quick]

They are installed in .venv/lowest. Tests that take a recent onnx or onnxruntime as their judge are left out.
"""

import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
HOME = ROOT / ".venv" / "lowest"
TOOLS = ["filecheck", "hypothesis", "lit", "pytest"]

QUICK_TESTS = ["released_files", "mlir_format", "tflite_files", "limits"]
TESTS = [*QUICK_TESTS, "onnx_format", "model_files", "nms", "detection_kernels", "tuned_kernels"]


def lowest_requirements():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    for requirement in (*project["dependencies"], *project["optional-dependencies"]["check"]):
        name, floor = re.match(r"([\w-]+)>=([\d.]+)", requirement).groups()
        yield f"{name}=={floor}"


def run(*words):
    path = os.pathsep.join([str(HOME / "bin"), os.environ["PATH"]])
    if subprocess.run(list(map(str, words)), cwd=ROOT, env=os.environ | {"PATH": path}).returncode:
        sys.exit(f"With the lowest versions, this failed: {' '.join(map(str, words))}")


def main(*flags):
    is_quick = "--quick" in flags
    run(sys.executable, "-m", "venv", "--without-pip", HOME)
    pip = [sys.executable, "-m", "pip", "--python", HOME / "bin/python", "install", "--quiet", "--no-compile"]
    run(*pip, *lowest_requirements(), *TOOLS, "--editable", ROOT)
    run("python", "examples/demo.py")
    run("xonnx-opt", "examples/demo.onnxtxt", "-O", "--check", "-o", HOME / "demo.onnx")
    files = [next(ROOT.glob(f"tests/**/test_{name}.py")) for name in (QUICK_TESTS if is_quick else TESTS)]
    run("pytest", "--quiet", "-p", "no:cacheprovider", *files)
    if not is_quick:
        run("lit", "--succinct", "--verbose", "--no-progress-bar", "tests/lit")


if __name__ == "__main__":
    main(*sys.argv[1:])
