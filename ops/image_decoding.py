"""ImageDecoder, through Pillow where that is installed."""

from __future__ import annotations

import io
from importlib import import_module

import numpy as np

from ..values import dim
from ..values.dtypes import U8
from ..values.errors import InvalidModelError, UnsupportedError
from ..values.fact import Fact, tensor
from ..values.tensor import Array
from .catalog import kernel, shape_rule
from .checks import check_choice, check_rank

__all__: list[str] = []

_CHANNELS = {"RGB": 3, "BGR": 3, "Grayscale": 1}
_FORMATS = ("BMP", "JPEG", "JPEG2000", "TIFF", "PNG", "WEBP", "PPM")  # the standard's, and no others


@shape_rule("ImageDecoder")
def image_shape(stream: Fact, *, pixel_format: str = "RGB") -> Fact:
    check_choice("pixel_format", pixel_format, _CHANNELS)
    check_rank("the stream", stream, 1)
    return tensor(U8, (dim.fresh(), dim.fresh(), _CHANNELS[pixel_format]))


@kernel("ImageDecoder")
def decode_image(stream: Array, *, pixel_format: str = "RGB") -> Array:
    try:
        pillow = import_module("PIL.Image")
    except ImportError:
        raise UnsupportedError("ImageDecoder needs the Pillow package") from None
    try:
        with pillow.open(io.BytesIO(stream.tobytes()), formats=_FORMATS) as image:
            pixels = np.atleast_3d(np.array(image.convert("L" if pixel_format == "Grayscale" else "RGB")))
    except pillow.DecompressionBombError as error:
        raise InvalidModelError(str(error)) from None
    except (OSError, SyntaxError):  # the standard asks for an empty result
        return np.zeros((0, 0, _CHANNELS[pixel_format]), np.uint8)
    return pixels[..., ::-1] if pixel_format == "BGR" else pixels
