"""Turn tagged tokens into spans of the text, with the punctuation that belongs to them."""

import numpy as np

from sameplace_parser.characters import CLOSE, DOT, HASH, OPEN, SPACE
from sameplace_parser.decoding import span_openings
from sameplace_parser.labels import LABELS
from sameplace_parser.tokens import Indexes, Tokens

LABEL_NAMES = np.array(LABELS, object)


def find_spans(tokens: Tokens, tags: Indexes) -> tuple[Indexes, Indexes, Indexes]:
    """Return each span's first token, start and end."""
    openings = span_openings(tokens, tags)
    firsts = openings.nonzero()[0]
    starts, ends = tokens.starts[firsts], tokens.ends[np.concatenate((openings[1:], openings[:1]))]
    flags = tokens.character_flags

    ends += flags[ends] == DOT  # "St."
    if (flags == HASH).any():
        inside_text = np.ones(len(flags), np.bool_)
        inside_text[tokens.text_starts - 1] = False
        spaced = (flags[starts - 1] == SPACE) & inside_text[starts - 1] & (flags[starts - 2] == HASH)
        starts -= (flags[starts - 1] == HASH) + 2 * spaced  # "#4", "№ 4"

    # A bracket or quotation mark is taken only to pair one inside: "Lübben (Spreewald)".
    if '"' in tokens.joined or (flags & (OPEN | CLOSE)).any():
        unclosed = _count(flags == OPEN, starts, ends) - _count(flags == CLOSE, starts, ends)
        quotes = tokens.codes == ord('"')
        odd = _count(quotes, starts, ends) % 2 == 1
        closes_quote = odd & quotes[ends]
        ends += (unclosed > 0) & (flags[ends] == CLOSE) | closes_quote
        starts -= (unclosed < 0) & (flags[starts - 1] == OPEN) | odd & ~closes_quote & quotes[starts - 1]
    starts[1:] = np.maximum(starts[1:], ends[:-1])
    return firsts, starts, ends


def _count(marked: np.typing.NDArray[np.bool_], starts: Indexes, ends: Indexes) -> Indexes:
    places = marked.nonzero()[0]
    return places.searchsorted(ends) - places.searchsorted(starts)
