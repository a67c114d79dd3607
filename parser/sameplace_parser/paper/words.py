"""Group tokens into the paper's words: what stands between spaces or commas, in lower case."""

import unicodedata
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from sameplace_parser.characters import COMMA, SPACE
from sameplace_parser.tokens import Indexes, Tokens


class Runs(NamedTuple):
    """Sequences of several lengths that lie end to end in one array."""

    firsts: Indexes
    counts: Indexes

    @classmethod
    def of(cls, counts: Indexes) -> "Runs":
        return cls(counts.cumsum() - counts, counts)

    def longest_first(self, chosen: Indexes) -> Indexes:
        return chosen[np.argsort(-self.counts[chosen], kind="stable")]

    def padded(self, chosen: Indexes) -> Indexes:
        """The places of the chosen runs' items as [position, run]. A short run repeats its last item."""
        counts = self.counts[chosen]
        places: Indexes = self.firsts[chosen] + np.minimum(np.arange(counts.max())[:, None], counts - 1)
        return places


class Words(NamedTuple):
    distinct: list[str]
    numbers: Indexes  # one a word: its place in `distinct`
    tokens: Runs  # one a word
    texts: Runs  # one a text: its words


def find_words(tokens: Tokens, normalise: Callable[[str], str] = str) -> Words:
    opens = tokens.gaps_before & (SPACE | COMMA) != 0
    opens[tokens.firsts[tokens.counts > 0]] = True
    firsts = np.flatnonzero(opens)
    sizes = np.diff(firsts, append=len(tokens))
    bounds = zip(tokens.starts[firsts].tolist(), tokens.ends[firsts + sizes - 1].tolist(), strict=True)
    known: dict[str, int] = {}
    numbers = [
        known.setdefault(normalise(unicodedata.normalize("NFC", tokens.joined[start:end].lower())), len(known))
        for start, end in bounds
    ]
    counts = np.diff(firsts.searchsorted(tokens.firsts), append=len(firsts))
    return Words(list(known), np.array(numbers, np.intp), Runs(firsts, sizes), Runs.of(counts))
