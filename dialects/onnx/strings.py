"""MLIR's string literals. Bytes that are no UTF-8 are held in a str as surrogates."""

from __future__ import annotations

import re

STRING = r'"[^"\\\n]*(?:\\(?:["nt\\]|[0-9A-Fa-f]{2})[^"\\\n]*)*"'

_ESCAPE = re.compile(rb"\\([0-9A-Fa-f]{2}|.)")
_NAMED = {b"n": b"\n", b"t": b"\t", b'"': b'"', b"\\": b"\\"}


def unquote(literal: str) -> str:
    """`literal` matches `STRING`."""
    if "\\" not in literal:
        return literal[1:-1]
    escaped = literal[1:-1].encode("utf-8", "surrogateescape")
    raw = _ESCAPE.sub(lambda match: _NAMED.get(match[1]) or bytes([int(match[1], 16)]), escaped)
    return raw.decode("utf-8", "surrogateescape")


def quote(text: str) -> str:
    """Letters of any script stay readable."""
    if text.isprintable() and '"' not in text and "\\" not in text:
        return f'"{text}"'
    return '"' + re.sub(r"[^ !#-\[\]-~]", _escape, text) + '"'


def _escape(match: re.Match[str]) -> str:
    if match[0] == "\\":
        return "\\\\"
    return "".join(f"\\{octet:02X}" for octet in match[0].encode("utf-8", "surrogateescape"))


def escaped_key(key: str) -> str:
    """MLIR has no empty key in a dictionary, so a key of only NUL characters, or of none, gets one more."""
    return key if key.strip("\0") else key + "\0"


def unescaped_key(key: str) -> str:
    return key if key.strip("\0") else key[1:]
