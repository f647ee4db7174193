"""Runs StableHLO in XLA, through jaxlib, for `--check`."""

from __future__ import annotations

from importlib.util import find_spec

from ..runners import CannotCheck, Run
from ..server import Server

_SERVER = Server(
    "XLA",
    """
os.environ.update(JAX_PLATFORMS="cpu", JAX_ENABLE_X64="1")
from xonnx.targets.stablehlo.specialization import Program

def load(path):
    with open(path, encoding="ascii") as file:
        return Program(file.read()).run
""",
)


class Xla:
    """A `Runner` on the CPU. It compiles the model anew for each size of input."""

    name = "XLA"
    careless_kinds = frozenset({"MaxPool"})

    def load(self, path: str) -> Run:
        if find_spec("jax") is None:
            raise CannotCheck("jax is not installed", "note: pip install 'xonnx[xla]'")
        return _SERVER.load(path)
