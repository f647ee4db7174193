"""Builds the wheel, installs it in a new environment outside the checkout, and uses its commands there.

check_wheel.py                 with this Python, borrowing its installed dependencies
check_wheel.py PYTHON [URL]    with another, and dependencies from the index; URL is such as git+file:///path
"""

import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def output_of(*words, folder):
    done = subprocess.run(list(map(str, words)), cwd=folder, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{' '.join(map(str, words))} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def built_wheel(folder):
    leftovers = shutil.ignore_patterns(".*", "__pycache__", "build", "*.egg-info")
    source = shutil.copytree(ROOT, folder / "source", ignore=leftovers)
    output_of(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", folder, source, folder=folder)
    shutil.rmtree(source)
    return next(folder.glob("xonnx-*.whl"))


def install(folder, python, requirement):
    output_of(python or sys.executable, "-m", "venv", "--without-pip", "env", folder=folder)
    pip = [sys.executable, "-m", "pip", "--python", folder / "env/bin/python", "install"]
    output_of(*pip, *["--no-deps"] * (python is None), requirement, folder=folder)
    if python is None:
        # A .pth file adds a folder without running the .pth files in it, so the editable install stays out.
        (next(folder.glob("env/lib/*/site-packages")) / "borrowed.pth").write_text(
            sysconfig.get_path("purelib")
        )


def main(python=None, url=None):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        install(folder, python, url or built_wheel(folder))
        shutil.copytree(ROOT / "examples", folder / "examples")
        shutil.copy(ROOT / "tests/lit/passes/arithmetic/no_ops.mlir", folder)
        xdsl_opt = ["python", "-m", "xdsl.tools.xdsl_opt"] if python is None else ["xdsl-opt"]
        checks = [
            (["python", "-c", "import xonnx; print(xonnx.__file__)"], str(folder / "env")),
            (
                ["xonnx-opt", "examples/demo.onnxtxt", "-O", "--load", "examples/custom_fusion.py"],
                "onnx.Gelu",
            ),
            (
                ["xonnx-opt", "examples/foreign_dialect.mlir", "-O", "--load", "examples/foreign_dialect.py"],
                "value = 6",
            ),
            (["xonnx-run", "examples/demo.onnxtxt", "--emit=python"], "def main_graph"),
            (
                [*xdsl_opt, "no_ops.mlir", "--split-input-file", "-p", "onnx-hybrid-transform"],
                "onnx.Return %x",
            ),
            (["python", "examples/demo.py"], "Both ran"),
        ]
        for (program, *words), expected in checks:
            if expected not in output_of(folder / "env/bin" / program, *words, folder=folder):
                sys.exit(f"{program} {' '.join(words)} did not print {expected!r}")
        print(f"The installed package passed {len(checks)} checks.")


if __name__ == "__main__":
    main(*sys.argv[1:])
