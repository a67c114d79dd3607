"""Choose coherent tags from a network's scores."""

import re

import numpy as np
from numpy.typing import NDArray

from sameplace_parser.labels import LABELS, SUBLABELS
from sameplace_parser.tagger import Scores
from sameplace_parser.tokens import Indexes, Tokens

# An address has one of each of these, in one piece.
_WHOLE = ("street", "city", "postcode", "country")
_WHOLE_BITS = [1 << index if label in _WHOLE else 0 for index, label in enumerate(LABELS)]
_WHOLE_BIT_ARRAY = np.array(_WHOLE_BITS)
_NOTE, _NUMBER, _STREET = map(LABELS.index, ("note", "number", "street"))
_HOUSE_LETTER = re.compile(r"(?<=\d)[^\W\d_nsewo] ", re.IGNORECASE).match  # 123N Main St has a direction
_EMAIL = re.compile(r"(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+")
_BORDER_WEIGHT = 0.5  # the labels' own scores already know much of it
_BEAM = 6
_LABELS_TRIED = 4
_SPREAD = 7.0  # a label or path that is this much less likely, as a logarithm, is not followed

_Path = tuple[int, "_Path"] | None


def decode(tokens: Tokens, scores: NDArray[np.float32], borders: NDArray[np.float32] | None = None) -> Indexes:
    """Take each token's best label, and search again only where that cuts a part in two or goes against `borders`.

    Where "suburb town" and "town suburb" are equally likely, each word alone says "town", and the border parts them.
    """
    tags: Indexes = scores.argmax(axis=1)
    texts = tokens.counts.nonzero()[0]
    openings, firsts = span_openings(tokens, tags), tokens.firsts[texts]
    bits = _WHOLE_BIT_ARRAY[tags] * openings
    doubtful = np.add.reduceat(bits, firsts) != np.bitwise_or.reduceat(bits, firsts)
    if borders is None:  # such a model parses as it did in the release that made it
        borders, spread = np.zeros(len(tags), np.float32), np.inf
    else:
        borders, spread = borders * _BORDER_WEIGHT, _SPREAD
        borders[firsts] = 0
        doubtful |= np.logical_or.reduceat(np.where(openings, borders < 0, borders > 0), firsts)
    for text in texts[doubtful]:
        own = slice(tokens.firsts[text], tokens.firsts[text] + tokens.counts[text])
        tags[own] = _search(scores[own], borders[own], spread)
    return tags


def mark_emails(tokens: Tokens, scores: Scores) -> None:
    """An e-mail address is a note, whatever places its words may name."""
    for match in _EMAIL.finditer(tokens.joined) if "@" in tokens.joined else ():
        own = slice(*tokens.starts.searchsorted(match.span()))
        scores.labels[own] = -np.inf
        scores.labels[own, _NOTE] = 0
        if scores.sublabels is not None:
            scores.sublabels[own] = np.eye(len(SUBLABELS))[SUBLABELS.index("contact")]


def keep_house_letters(tokens: Tokens, tags: Indexes) -> None:
    """A letter that is glued to the house number is not the street's initial: 2439A Main St is not at 2439."""
    for token in ((tokens.starts[1:] == tokens.ends[:-1]).nonzero()[0] + 1).tolist():
        is_cut = tags[token] == _STREET and tags[token - 1] == _NUMBER
        if is_cut and _HOUSE_LETTER(tokens.joined, tokens.starts[token]):
            tags[token] = _NUMBER


def span_openings(tokens: Tokens, tags: Indexes) -> NDArray[np.bool_]:
    openings = np.ones(len(tags), np.bool_)
    openings[1:] = tags[1:] != tags[:-1]
    openings[tokens.firsts[tokens.counts > 0]] = True
    return openings


def _search(scores: NDArray[np.float32], borders: NDArray[np.float32], spread: float) -> list[int]:
    """A beam search whose state is the last label and the whole parts already begun."""
    likeliest = np.argsort(-scores, axis=1, kind="stable")[:, :_LABELS_TRIED].tolist()
    beam: list[tuple[tuple[int, int], tuple[float, _Path]]] = [((_NOTE, 0), (0.0, None))]
    for row, labels, border in zip(scores.tolist(), likeliest, borders.tolist(), strict=True):
        grown: dict[tuple[int, int], tuple[float, _Path]] = {}
        tried = [label for label in labels if row[label] >= -spread] + [_NOTE]  # with a note, every path can go on
        for (last, begun), (total, path) in beam:
            for label in tried:
                if label == last or not begun & _WHOLE_BITS[label]:
                    state = label, begun | _WHOLE_BITS[label]
                    score = total + row[label] + (0 if label == last else border)
                    if state not in grown or score > grown[state][0]:
                        grown[state] = score, (label, path)
        ranked = sorted(grown.items(), key=lambda entry: -entry[1][0])
        least = ranked[0][1][0] - spread
        beam = [entry for entry in ranked[:_BEAM] if entry[1][0] >= least]
    tags, path = [], beam[0][1][1]
    while path:
        label, path = path
        tags.append(label)
    return tags[::-1]
