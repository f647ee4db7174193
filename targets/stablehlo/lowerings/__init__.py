"""The lowerings of ONNX's primitives, by family. Importing them fills `table.LOWERINGS`."""

from . import (
    control,
    conversions,
    detection,
    elementwise,
    indexing,
    movement,
    randomness,
    recurrent,
    reductions,
    resize,
    windows,
)

__all__ = [
    "control",
    "conversions",
    "detection",
    "elementwise",
    "indexing",
    "movement",
    "randomness",
    "recurrent",
    "reductions",
    "resize",
    "windows",
]
