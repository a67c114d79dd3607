"""The fast tagger's view of a token: rows of a hashed embedding table, as in fastText.

A token has a fixed number of subwords (its beginnings and endings), so that a batch is hashed by a few array
operations and needs no cache.
"""

import numpy as np
from numpy.typing import NDArray

from sameplace_parser.characters import ACCENT_SHIFT, CASE_FLAGS, DIGIT, GAP_FLAGS, SINGLE
from sameplace_parser.tokens import Tokens

_PREFIXES = (3, 5)
_SUFFIXES = (2, 4, 6)

# The table's regions as (first row, bits). Pairs are countless, and would drown the words if they shared rows.
_WORDS = (0, 18)
_PAIRS = (1 << 18, 17)
_SUBWORDS = (3 << 17, 17)
_FORMS = (1 << 19, 13)
TABLE_ROWS = (1 << 19) + (1 << 13)

# The features of a group are summed, and the sums laid side by side.
GROUPS = (slice(0, 3), slice(3, 9), slice(9, 12))  # word, subwords, form
_REGIONS = (_WORDS, _WORDS, _PAIRS, *[_SUBWORDS] * 6, *[_FORMS] * 3)

_FIRST_ROWS = np.array([[first] for first, _ in _REGIONS], np.uint64)
_SHIFTS = np.array([[64 - bits] for _, bits in _REGIONS], np.uint64)
_MIX = np.uint64(0x9E3779B97F4A7C15)
_MULTIPLIERS = np.array([[pow(0xD6E8FEB86659FD93, power + 1, 1 << 64)] for power in range(len(_REGIONS))], np.uint64)
_LOW_BYTES = np.array([(1 << 8 * count) - 1 for count in range(9)], np.uint64)
_HIGH_BYTES = ~_LOW_BYTES[::-1]


def table_rows(tokens: Tokens) -> NDArray[np.intp]:
    """Return the table's rows as [feature, token]."""
    lengths = tokens.folded_ends - tokens.folded_starts
    is_number = tokens.kinds == DIGIT
    initials = tokens.folded[tokens.folded_starts].astype(np.uint64)
    scripts = np.where(tokens.kinds == SINGLE, initials >> 12, initials >> 7)
    heads, tails = _first_and_last_letters(tokens, lengths, is_number)
    sizes = np.minimum(lengths, 20).astype(np.uint64)
    words = _mixed(_mixed(heads + _mixed(initials << 8 | sizes)) + tails)

    paired = np.where(is_number, sizes, words)
    previous = np.concatenate((paired[-1:], paired[:-1]))
    previous[tokens.firsts[tokens.counts > 0]] = 0
    keys = np.array(
        [
            words,
            words,
            _mixed(previous) + paired,
            *[heads & _LOW_BYTES[size] | initials << 40 for size in _PREFIXES],
            *[tails >> 64 - 8 * size | scripts << 48 for size in _SUFFIXES],
            tokens.flags >> ACCENT_SHIFT,
            scripts << 24 | sizes << 16 | tokens.flags & CASE_FLAGS | tokens.kinds,
            tokens.gaps_before,
            tokens.flags & GAP_FLAGS,
        ]
    )
    keys += _MIX
    keys *= _MULTIPLIERS
    keys >>= _SHIFTS
    keys += _FIRST_ROWS
    return keys.view(np.intp)


def _first_and_last_letters(
    tokens: Tokens, lengths: NDArray[np.intp], is_number: NDArray[np.bool_]
) -> tuple[NDArray[np.uint64], NDArray[np.uint64]]:
    """Pack up to eight letters from each end into an integer, a byte a letter."""
    padded = np.zeros(len(tokens.folded) + 16, np.uint8)
    padded[8:-8] = tokens.folded
    windows: NDArray[np.uint64] = np.ndarray(len(padded) - 7, "<u8", padded, strides=(1,))
    # A number shows only its length and two digits: the rest could only be learned by rote.
    heads = windows[tokens.folded_starts + 8] & _LOW_BYTES[np.minimum(lengths, np.where(is_number, 2, 8))]
    tails = windows[tokens.folded_ends] & _HIGH_BYTES[np.minimum(lengths, np.where(is_number, 0, 8))]
    return heads, tails


def _mixed(keys: NDArray[np.uint64]) -> NDArray[np.uint64]:
    keys = keys * _MIX
    return keys ^ keys >> np.uint64(29)
