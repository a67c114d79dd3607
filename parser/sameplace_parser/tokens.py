"""Cut a batch of texts into tokens, with no Python work per token.

A token is a run of letters, a run of digits, or one character of a script that uses no spaces.
Punctuation is no token: its neighbours carry it as flags, which keeps sequences a third shorter.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from sameplace_parser import characters
from sameplace_parser.characters import GAP, GAP_FLAGS, MARK, SINGLE

Indexes = NDArray[np.intp]

_USUAL_LENGTH = 32


@dataclass(frozen=True, slots=True)
class Tokens:
    """The tokens of many texts, end to end. Offsets count code points of `joined`."""

    joined: str
    codes: Indexes  # the code points of `joined`
    character_flags: NDArray[np.uint32]
    folded: NDArray[np.uint32]  # `joined` without case, accents and marks
    # One entry a text:
    text_starts: Indexes
    firsts: Indexes  # its first token
    counts: Indexes
    # One entry a token:
    starts: Indexes
    ends: Indexes
    folded_starts: Indexes
    folded_ends: Indexes
    kinds: NDArray[np.uint8]
    flags: NDArray[np.uint32]  # of its own characters, and of the gap after it
    gaps_before: NDArray[np.uint32]

    def __len__(self) -> int:
        return len(self.starts)

    def texts_of(self, places: Indexes) -> Indexes:
        """The text that holds each of these tokens."""
        return self.firsts.searchsorted(places, side="right") - 1

    def stretches(self, starts: Indexes, ends: Indexes) -> list[str]:
        joined = self.joined
        return [joined[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]

    def equal_lengths(self, most: int, wanted: NDArray[np.bool_] | None = None) -> Iterator[tuple[Indexes, Indexes]]:
        """Yield up to `most` texts of one length, and their tokens as [position, text], so nothing is padded."""
        counts = self.counts if wanted is None else self.counts * wanted
        order, end = counts.argsort(kind="stable"), 0
        for length, size in enumerate(np.bincount(counts).tolist()):
            first, end = end, end + size
            if length and size:
                step = max(1, min(most, most * _USUAL_LENGTH // length))  # a network's memory grows with both
                for start in range(first, end, step):
                    some = order[start : min(start + step, end)]
                    yield some, self.firsts[some] + np.arange(length)[:, None]


def tokenise(texts: Sequence[str]) -> Tokens:
    joined = " ".join(["", *texts, ""])
    codes = np.frombuffer(joined.encode("utf-32-le", "surrogatepass"), np.uint32).astype(np.intp)
    kinds, folded, character_flags = characters.look_up(codes)
    borders = np.fromiter(accumulate(map(len, texts), initial=0), np.intp) + np.arange(len(texts) + 1)
    # The space between two texts is a token for now, so that nothing of one text reaches the next.
    border = np.uint8(MARK + 1)
    kinds[borders] = border

    flags, kept = character_flags, None
    if (marks := kinds == MARK).any():
        kept = (~marks).nonzero()[0]
        kinds, folded, flags = kinds[kept], folded[kept], flags[kept]

    changes = np.ones(len(kinds), np.bool_)
    changes[1:] = (kinds[1:] != kinds[:-1]) | (kinds[1:] >= SINGLE)
    runs = changes.nonzero()[0]
    solid = (kinds[runs] != GAP).nonzero()[0]
    cuts = runs[solid]
    cut_flags = np.bitwise_or.reduceat(flags, cuts)
    is_border = kinds[cuts] == border
    real = (~is_border).nonzero()[0]
    firsts = is_border.nonzero()[0] - np.arange(len(borders))
    starts, ends = cuts[real], runs[solid[real] + 1]
    return Tokens(
        joined=joined,
        codes=codes,
        character_flags=character_flags,
        folded=folded,
        text_starts=borders[:-1] + 1,
        firsts=firsts[:-1],
        counts=firsts[1:] - firsts[:-1],
        starts=starts if kept is None else kept[starts],
        ends=ends if kept is None else kept[ends],
        folded_starts=starts,
        folded_ends=ends,
        kinds=kinds[starts],
        flags=cut_flags[real],
        gaps_before=cut_flags[real - 1] & np.uint32(GAP_FLAGS),
    )
