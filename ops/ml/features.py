"""The operators of ai.onnx.ml that prepare features and map labels."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ...values import dim, dtypes
from ...values.dtypes import F32, I64, STRING, DType
from ...values.errors import InvalidModelError
from ...values.fact import UNKNOWN, Fact, tensor
from ...values.tensor import Array
from ..catalog import kernel, shape_rule
from ..checks import check_choice, check_rank
from ..precision import like

_LISTED_TYPES = {"strings": STRING, "int64s": I64, "floats": F32}
_NORMS = {
    "MAX": lambda x: x.max(-1, keepdims=True),
    "L1": lambda x: np.abs(x).sum(-1, keepdims=True),
    "L2": lambda x: np.sqrt(np.square(x).sum(-1, keepdims=True)),
}


def _check_pairs(keys: Sequence[Any] | Array, values: Sequence[Any] | Array) -> None:
    if len(keys) != len(values):
        raise InvalidModelError(f"there are {len(keys)} keys for {len(values)} values")


def _looked_up(x: Array, keys: Array, values: Array, default: Any) -> Array:
    """Of equal keys, the last counts. NaN finds NaN."""
    _check_pairs(keys, values)
    codes = np.unique(np.concatenate([keys, x.ravel()]), return_inverse=True)[1]
    table = np.full(len(codes), default, values.dtype)
    table[codes[: len(keys)]] = values
    return table[codes[len(keys) :]].reshape(x.shape)


def _listed(attributes: Mapping[str, Any], prefix: str) -> Array:
    if f"{prefix}_tensor" in attributes:
        return attributes[f"{prefix}_tensor"].array.ravel()
    for suffix, dtype in _LISTED_TYPES.items():
        if f"{prefix}_{suffix}" in attributes:
            return np.array(attributes[f"{prefix}_{suffix}"], dtype.numpy)
    raise InvalidModelError(f"no attribute lists the {prefix}")


@shape_rule("LabelEncoder", since=2)
def label_encoder_shape(x: Fact, **attributes: Any) -> Fact:
    values = _listed(attributes, "values")
    _check_pairs(_listed(attributes, "keys"), values)
    return tensor(dtypes.from_numpy(values.dtype), x.shape)


@kernel("LabelEncoder", since=2)
def label_encoder(x: Array, **attributes: Any) -> Array:
    values = _listed(attributes, "values")
    if "default_tensor" in attributes:
        default = attributes["default_tensor"].array.item()
    else:
        default = attributes[
            {"O": "default_string", "f": "default_float"}.get(values.dtype.kind, "default_int64")
        ]
    return _looked_up(x, _listed(attributes, "keys"), values, default)


def _other_label_type(x: Fact) -> DType | None:
    return None if x.dtype is None else I64 if x.dtype is STRING else STRING


@shape_rule("CategoryMapper")
def category_mapper_shape(
    x: Fact, *, cats_int64s: Sequence[int] = (), cats_strings: Sequence[str] = ()
) -> Fact:
    _check_pairs(cats_int64s, cats_strings)
    return tensor(_other_label_type(x), x.shape)


@kernel("CategoryMapper")
def category_mapper(
    x: Array,
    *,
    cats_int64s: Sequence[int] = (),
    cats_strings: Sequence[str] = (),
    default_int64: int,
    default_string: str,
) -> Array:
    numbers, names = np.array(cats_int64s, np.int64), np.array(cats_strings, object)
    if x.dtype.hasobject:
        return _looked_up(x, names, numbers, default_int64)
    return _looked_up(x, numbers, names, default_string)


@shape_rule("LabelEncoder")
def class_encoder_shape(x: Fact) -> Fact:
    return tensor(_other_label_type(x), x.shape)


@shape_rule("OneHotEncoder")
def one_hot_encoder_shape(
    x: Fact, *, cats_int64s: Sequence[int] = (), cats_strings: Sequence[str] = ()
) -> Fact:
    if bool(cats_int64s) == bool(cats_strings) or (x.dtype and (x.dtype is STRING) != bool(cats_strings)):
        raise InvalidModelError("give cats_strings for strings, or cats_int64s for numbers")
    return tensor(F32, (*x.dims, len(cats_int64s or cats_strings)))


@kernel("OneHotEncoder")
def one_hot_encoder(
    x: Array, *, cats_int64s: Sequence[int] = (), cats_strings: Sequence[str] = (), zeros: int = 1
) -> Array:
    keys = np.array(cats_strings, object) if x.dtype.hasobject else np.array(cats_int64s, np.int64)
    places = _looked_up(x.astype(keys.dtype), keys, np.arange(len(keys)), -1)
    if not zeros and (places < 0).any():
        raise InvalidModelError("a value is in no category")
    return (places[..., None] == np.arange(len(keys))).astype(np.float32)


@shape_rule("ArrayFeatureExtractor")
def feature_extractor_shape(x: Fact, indices: Fact) -> Fact:
    return x.rearranged((*(x.dims[:-1] or (1,)), indices.size))


@kernel("ArrayFeatureExtractor")
def feature_extractor(x: Array, indices: Array) -> Array:
    if (indices < 0).any():
        raise InvalidModelError("a feature index is negative")
    return np.atleast_2d(x).take(indices.ravel(), -1)


@shape_rule("Binarizer", "Imputer")
def same_features_shape(x: Fact) -> Fact:
    return x.bare()


@kernel("Binarizer")
def binarizer(x: Array, *, threshold: float = 0.0) -> Array:
    return like(x > threshold, x)


@kernel("Imputer")
def imputer(
    x: Array,
    *,
    imputed_value_floats: Sequence[float] = (),
    imputed_value_int64s: Sequence[int] = (),
    replaced_value_float: float = 0.0,
    replaced_value_int64: int = 0,
) -> Array:
    if x.dtype.kind != "f":
        return np.where(x == replaced_value_int64, np.array(imputed_value_int64s, x.dtype), x)
    missing = np.isnan(x) if math.isnan(replaced_value_float) else x == replaced_value_float
    return np.where(missing, np.array(imputed_value_floats, x.dtype), x)


@shape_rule("Scaler", "Normalizer")
def float_features_shape(x: Fact, *, norm: str = "MAX") -> Fact:
    check_choice("norm", norm, _NORMS)
    return tensor(F32, x.shape)


@kernel("Scaler")
def scaler(x: Array, *, offset: Sequence[float] = (0.0,), scale: Sequence[float] = (1.0,)) -> Array:
    return ((x - np.array(offset, np.float32)) * np.array(scale, np.float32)).astype(np.float32)


@kernel("Normalizer")
def normalizer(x: Array, *, norm: str = "MAX") -> Array:
    x = x.astype(np.float32)
    divisor = _NORMS[norm](x)
    return np.where(divisor == 0, x, x / divisor)


@shape_rule("FeatureVectorizer")
def feature_vectorizer_shape(*features: Fact, inputdimensions: Sequence[int] = ()) -> Fact:
    _check_pairs(features, inputdimensions)
    return tensor(F32, (features[0].dims[0] if features[0].rank > 1 else 1, sum(inputdimensions)))


@shape_rule("DictVectorizer")
def dict_vectorizer_shape(
    x: Fact, *, int64_vocabulary: Sequence[int] = (), string_vocabulary: Sequence[str] = ()
) -> Fact:
    return tensor(None, (1, len(int64_vocabulary or string_vocabulary)))


@shape_rule("CastMap")
def cast_map_shape(x: Fact, *, cast_to: str = "TO_FLOAT", map_form: str = "DENSE", max_map: int = 1) -> Fact:
    types = {"TO_FLOAT": F32, "TO_STRING": STRING, "TO_INT64": I64}
    check_choice("cast_to", cast_to, types)
    return tensor(types[cast_to], (1, dim.fresh() if map_form == "DENSE" else max_map))


@shape_rule("ZipMap")
def zip_map_shape(x: Fact) -> Fact:
    check_rank("the input", x, 1, 2)
    return UNKNOWN  # facts do not describe maps
