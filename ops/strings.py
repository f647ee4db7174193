"""Operators on text, which is held in arrays of `str` objects."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..values import dim
from ..values.dtypes import BOOL, F32, I64, STRING
from ..values.errors import InvalidModelError, UnsupportedError
from ..values.fact import Fact, tensor
from ..values.tensor import Array
from .catalog import add_trait, kernel, shape_rule
from .checks import check_choice, check_rank, same_size
from .contents import elementwise
from .traits import Trait

_CASE_CHANGES = {"NONE": str, "LOWER": str.lower, "UPPER": str.upper}

add_trait(Trait.SIZE_DEPENDS_ON_DATA, "StringSplit", "StringNormalizer")


@shape_rule("StringConcat")
def string_concat_shape(x: Fact, y: Fact) -> Fact:
    return elementwise(STRING, (x, y))


@kernel("StringConcat")
def string_concat(x: Array, y: Array) -> Array:
    return np.asarray(x + y, object)


@shape_rule("StringSplit")
def string_split_shape(x: Fact) -> tuple[Fact, Fact]:
    return tensor(STRING, (*x.dims, dim.fresh())), tensor(I64, x.shape, (0, dim.MAX_SIZE))


@kernel("StringSplit")
def string_split(x: Array, *, delimiter: str = "", maxsplit: int = -1) -> tuple[Array, Array]:
    rows = [
        (text.split(delimiter, maxsplit) if delimiter else text.strip().split(None, maxsplit)) if text else []
        for text in x.flat
    ]
    width = max(map(len, rows), default=0)
    parts = np.array([row + [""] * (width - len(row)) for row in rows], object)
    return parts.reshape(*x.shape, width), np.array(list(map(len, rows)), np.int64).reshape(x.shape)


@shape_rule("RegexFullMatch")
def regex_full_match_shape(x: Fact) -> Fact:
    return tensor(BOOL, x.shape)


@kernel("RegexFullMatch")
def regex_full_match(x: Array, *, pattern: str = "") -> Array:
    # The standard's syntax is RE2's, in which classes such as \w are ASCII.
    if "[:" in pattern or ("(?i" in pattern and not all(text.isascii() for text in x.flat)):
        raise UnsupportedError(f"the pattern {pattern!r} needs RE2")
    try:
        compiled = re.compile(pattern, re.ASCII)
    except re.error as error:
        raise UnsupportedError(f"the pattern {pattern!r} is not supported: {error}") from None
    return np.array([compiled.fullmatch(text) is not None for text in x.flat], bool).reshape(x.shape)


@shape_rule("StringNormalizer")
def string_normalizer_shape(
    x: Fact, *, case_change_action: str = "NONE", stopwords: Sequence[str] = ()
) -> Fact:
    check_choice("case_change_action", case_change_action, _CASE_CHANGES)
    check_rank("the input", x, 1, 2)
    *rows, count = x.dims
    rows = [same_size(size, 1, "the rows given and allowed") for size in rows]
    most = dim.maximum(count, 1)
    return tensor(STRING, (*rows, count if count == most and not stopwords else dim.fresh(at_most=most)))


@kernel("StringNormalizer")
def string_normalizer(
    x: Array,
    *,
    case_change_action: str = "NONE",
    is_case_sensitive: int = 0,
    locale: str = "",
    stopwords: Sequence[str] = (),
) -> Array:
    key = str if is_case_sensitive else str.lower
    dropped = set(map(key, stopwords))
    kept = [_CASE_CHANGES[case_change_action](text) for text in x.flat if key(text) not in dropped]
    return np.array(kept or [""], object).reshape(*x.shape[:-1], -1)


@shape_rule("TfIdfVectorizer")
def tf_idf_shape(x: Fact, *, mode: str, ngram_indexes: Sequence[int]) -> Fact:
    check_choice("mode", mode, ("TF", "IDF", "TFIDF"))
    check_rank("the input", x, 0, 1, 2)
    if min(ngram_indexes, default=-1) < 0:
        raise InvalidModelError("ngram_indexes must list places in the result")
    return tensor(F32, (*x.dims[:-1], max(ngram_indexes) + 1))


def _pooled_grams(pool: Sequence[Any], starts: Sequence[int]) -> list[tuple[Any, ...]]:
    spans = enumerate(zip(starts, (*starts[1:], len(pool))), 1)
    return [tuple(pool[at : at + n]) for n, (start, end) in spans for at in range(start, end, n)]


@kernel("TfIdfVectorizer")
def tf_idf(
    x: Array,
    *,
    max_gram_length: int,
    max_skip_count: int,
    min_gram_length: int,
    mode: str,
    ngram_counts: Sequence[int],
    ngram_indexes: Sequence[int],
    pool_int64s: Sequence[int] = (),
    pool_strings: Sequence[str] = (),
    weights: Sequence[float] = (),
) -> Array:
    columns = dict(zip(_pooled_grams(pool_strings or pool_int64s, ngram_counts), ngram_indexes))
    rows = np.atleast_2d(x).tolist()
    counts = np.zeros((len(rows), max(ngram_indexes) + 1), np.float32)
    for row, tokens in zip(counts, rows):
        for n in range(min_gram_length, max_gram_length + 1):
            for step in range(1, 2 if n == 1 else min(max_skip_count, len(tokens)) + 2):
                grams = zip(*(tokens[index * step :] for index in range(n)))
                np.add.at(row, [columns[gram] for gram in grams if gram in columns], 1)
    if mode == "IDF":
        counts = np.minimum(counts, 1)
    if mode != "TF" and weights:
        counts *= np.array(weights, np.float32)[: counts.shape[1]]
    return counts.reshape(*x.shape[:-1], counts.shape[1])
