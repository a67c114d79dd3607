"""What the tokeniser needs to know of each character, as lookups over arrays of code points."""

import sys
import unicodedata

import numpy as np
from numpy.typing import NDArray

# A character's kind. A SINGLE is a token by itself; a MARK (combining accent, zero width) is read past.
GAP, LETTER, DIGIT, SINGLE, MARK = range(1, 6)

SPACE, COMMA, DOT, DASH, SLASH, OPEN, CLOSE, HASH, QUOTE, COLON, SYMBOL, UPPER, LOWER = (1 << bit for bit in range(13))
GAP_FLAGS = UPPER - 1
CASE_FLAGS = UPPER | LOWER
ACCENT_SHIFT = 13
_ACCENT_BITS = 19

_PUNCTUATION = {
    character: flag
    for flag, characters in {
        COMMA: ",;|\n\r\t、،؛\x85\u2028\u2029",
        DOT: ".。°",
        DASH: "-‐‑‒–—―−_~",
        SLASH: "/\\⁄",
        OPEN: "([{«「【",
        CLOSE: ")]}»」】",
        HASH: "#№〒",
        QUOTE: "\"'`´‘’“”„",
        COLON: ":",
    }.items()
    for character in characters
}
_UNDECOMPOSED = dict(zip("ßøłđðıæœς", "solddiaoσ", strict=True))
_UNSPACED_SCRIPTS = ("CJK", "HIRAGANA", "KATAKANA", "HANGUL", "IDEOGRAPHIC")

# Filled as characters are met: describing all of Unicode would take a second at import.
_kinds = np.zeros(sys.maxunicode + 1, np.uint8)
_folded = np.zeros(sys.maxunicode + 1, np.uint32)
_flags = np.zeros(sys.maxunicode + 1, np.uint32)


def look_up(codes: NDArray[np.intp]) -> tuple[NDArray[np.uint8], NDArray[np.uint32], NDArray[np.uint32]]:
    """Return each code point's kind, its form without case and accent, and its flags."""
    kinds = _kinds.take(codes)
    if not kinds.all():
        for code in set(codes[kinds == 0].tolist()):
            # The kind is stored last, so another thread never reads a half-filled entry.
            _folded[code], _flags[code], _kinds[code] = _describe(chr(code))
        kinds = _kinds.take(codes)
    return kinds, _folded.take(codes), _flags.take(codes)


def _describe(character: str) -> tuple[int, int, int]:
    category = unicodedata.category(character)
    plain = unicodedata.normalize("NFKC", character)[0]
    if category == "Cf" or "\u0300" <= character <= "\u036f" or "\ufe00" <= character <= "\ufe0f":
        return 0, 0, MARK
    if category[0] == "N":
        return ord("0") + unicodedata.digit(plain, 1), 0, DIGIT
    if category[0] not in "LM":
        default = SPACE if category[0] in "ZC" else SYMBOL
        return 0, _PUNCTUATION.get(character) or _PUNCTUATION.get(plain, default), GAP
    if unicodedata.name(plain, "").startswith(_UNSPACED_SCRIPTS):
        return ord(plain), 0, SINGLE
    lower = plain.lower()[0]
    base = _UNDECOMPOSED.get(lower) or unicodedata.normalize("NFD", lower)[0]
    flags = UPPER if plain.isupper() else LOWER if plain.islower() else 0
    if base != lower:
        flags |= 1 << ACCENT_SHIFT + ord(lower) % _ACCENT_BITS
    return ord(base), flags, LETTER
