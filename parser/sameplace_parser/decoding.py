"""Choose coherent tags from a network's scores."""

import heapq
import re

import numpy as np
from numpy.typing import NDArray

from sameplace_parser.labels import LABELS
from sameplace_parser.tokens import Indexes, Tokens

# An address has one of each of these, in one piece.
_WHOLE = ("street", "city", "postcode", "country")
_WHOLE_BITS = [1 << index if label in _WHOLE else 0 for index, label in enumerate(LABELS)]
_WHOLE_BIT_ARRAY = np.array(_WHOLE_BITS)
_NOTE = LABELS.index("note")
_EMAIL = re.compile(r"(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+")
_BEAM = 6
_LABELS_TRIED = 4

_Path = tuple[int, "_Path"] | None


def decode(tokens: Tokens, scores: NDArray[np.float32]) -> Indexes:
    """Take each token's best label, and search again only in the rare texts where that cuts a part in two."""
    tags: Indexes = scores.argmax(axis=1)
    texts = np.flatnonzero(tokens.counts)
    bits = _WHOLE_BIT_ARRAY[tags] * span_openings(tokens, tags)
    firsts = tokens.firsts[texts]
    for text in texts[np.add.reduceat(bits, firsts) != np.bitwise_or.reduceat(bits, firsts)]:
        own = slice(tokens.firsts[text], tokens.firsts[text] + tokens.counts[text])
        tags[own] = _search(scores[own])
    return tags


def mark_emails(tokens: Tokens, scores: NDArray[np.float32]) -> None:
    """An e-mail address is a note, whatever places its words may name."""
    for match in _EMAIL.finditer(tokens.joined) if "@" in tokens.joined else ():
        own = slice(*tokens.starts.searchsorted(match.span()))
        scores[own] = -np.inf
        scores[own, _NOTE] = 0


def span_openings(tokens: Tokens, tags: Indexes) -> NDArray[np.bool_]:
    openings = np.ones(len(tags), np.bool_)
    openings[1:] = tags[1:] != tags[:-1]
    openings[tokens.firsts[tokens.counts > 0]] = True
    return openings


def _search(scores: NDArray[np.float32]) -> list[int]:
    """A beam search whose state is the last label and the whole parts already begun."""
    likeliest = np.argsort(-scores, axis=1, kind="stable")[:, :_LABELS_TRIED].tolist()
    beam: list[tuple[tuple[int, int], tuple[float, _Path]]] = [((_NOTE, 0), (0.0, None))]
    for row, labels in zip(scores.tolist(), likeliest, strict=True):
        grown: dict[tuple[int, int], tuple[float, _Path]] = {}
        for (last, begun), (total, path) in beam:
            for label in (*labels, _NOTE):  # with a note, every path can go on
                if label == last or not begun & _WHOLE_BITS[label]:
                    state, score = (label, begun | _WHOLE_BITS[label]), total + row[label]
                    if state not in grown or score > grown[state][0]:
                        grown[state] = score, (label, path)
        beam = heapq.nlargest(_BEAM, grown.items(), key=lambda entry: entry[1][0])
    tags, path = [], beam[0][1][1]
    while path:
        label, path = path
        tags.append(label)
    return tags[::-1]
