"""xDSL's MLIR lexer as one regular expression: faster, and linear on a string that never closes."""

from __future__ import annotations

import re

from xdsl.utils.exceptions import ParseError
from xdsl.utils.lexer import Span, Token
from xdsl.utils.mlir_lexer import KIND_BY_PUNCTUATION_SPELLING, MLIRLexer, MLIRToken, MLIRTokenKind

from ...dialects.onnx.strings import STRING

_BARE = r"[a-zA-Z_][a-zA-Z0-9_$.]*"
_SUFFIX = r"(?:[0-9]+|[a-zA-Z$._-][a-zA-Z0-9$._-]*)"
_PATTERNS = {
    None: r"\{-#|#-\}|->|\.\.\.|[-:,(){}\[\]<>=+/*?|]",
    MLIRTokenKind.PERCENT_IDENT: f"%{_SUFFIX}",
    MLIRTokenKind.BARE_IDENT: _BARE,
    MLIRTokenKind.STRING_LIT: STRING,
    MLIRTokenKind.FLOAT_LIT: r"[0-9]+\.[0-9]*(?:[eE][+-]?[0-9]+)?",
    MLIRTokenKind.INTEGER_LIT: r"0x[0-9a-fA-F]+|[0-9]+",
    MLIRTokenKind.EXCLAMATION_IDENT: f"!{_SUFFIX}",
    MLIRTokenKind.HASH_IDENT: f"#{_SUFFIX}",
    MLIRTokenKind.CARET_IDENT: rf"\^{_SUFFIX}",
    MLIRTokenKind.AT_IDENT: f"@(?:{_BARE}|{STRING})",
    MLIRTokenKind.EOF: r"\Z",
}
_KINDS = [None, *_PATTERNS]
# The last alternative always matches, so that the blanks before it are never scanned again.
_TOKEN = re.compile(
    rf"\s*(?://[^\n]*\s*)*(?:{'|'.join(f'({p})' for p in _PATTERNS.values())}|(.))", re.DOTALL
)


class Lexer(MLIRLexer):
    def lex(self) -> MLIRToken:
        match = _TOKEN.match(self.input.content, self.pos)
        assert match is not None and match.lastindex is not None
        group = match.lastindex
        start, self.pos = match.span(group)
        span = Span(start, self.pos, self.input)
        if group == len(_KINDS):
            if match[group] == '"':
                raise ParseError(span, "this string is not closed on its line, or has an unknown escape")
            raise ParseError(span, f"unexpected character {match[group]!r}")
        return Token(_KINDS[group] or KIND_BY_PUNCTUATION_SPELLING[match[group]], span)
