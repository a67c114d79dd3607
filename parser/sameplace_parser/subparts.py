"""Tell finer kinds apart within the labelled parts: a person from a firm, a floor from a door."""

from itertools import pairwise

import msgspec
import numpy as np
from numpy.typing import NDArray

from sameplace_parser.characters import COMMA
from sameplace_parser.decoding import span_openings
from sameplace_parser.labels import ALWAYS_SUBLABELLED, LABELS, SUBLABELS, SUBLABELS_OF
from sameplace_parser.spans import LABEL_NAMES, find_spans
from sameplace_parser.tokens import Indexes, Tokens

# A house taken for a person loses its name and joins its neighbours. A person taken for a house is still among the
# possible people, and so is not shown. Doubt therefore counts against the person.
_PERSON_ODDS = 1 / 3
_CUT_ODDS = 30
# The least odds of a possible person, against the sublabel that was chosen. Names are where the network errs most.
_POSSIBLE_PERSON_LOG_ODDS = np.log([1 / 300 if label == "name" else 1 / 100 for label in LABELS], dtype=np.float32)
_PERSON, _CARE_OF = SUBLABELS.index("person"), SUBLABELS.index("care_of")
_HAS_SUBLABELS = np.array([label in SUBLABELS_OF for label in LABELS])
_IS_WORDY = np.array([label in ("name", "district", "po_box") for label in LABELS])
_SUBLABEL_NAMES = np.array(SUBLABELS, object)


class Subpart(msgspec.Struct, frozen=True, gc=False):
    label: str
    sublabel: str
    text: str  # always in one piece
    start: int
    end: int


def _is_allowed(label: str, sublabel: str) -> bool:
    return sublabel in SUBLABELS_OF.get(label, ()) if sublabel else label not in ALWAYS_SUBLABELLED


_BARRED = np.array([[0 if _is_allowed(label, sub) else -np.inf for sub in SUBLABELS] for label in LABELS], np.float32)


def choose_subtags(tokens: Tokens, tags: Indexes, scores: NDArray[np.float32]) -> Indexes:
    """Give each token the likeliest sublabel that its label allows."""
    subtags = np.zeros(len(tags), np.intp)
    own = np.flatnonzero(_HAS_SUBLABELS[tags])
    scores = scores.take(own, axis=0)
    scores += _BARRED.take(tags[own], axis=0)
    subtags[own] = scores.argmax(axis=1)
    if len(wordy := np.flatnonzero(_IS_WORDY[tags[own]])):
        words = own[wordy]
        firsts = np.flatnonzero((span_openings(tokens, tags) | (tokens.gaps_before & COMMA > 0))[words])
        subtags[words] = _by_stretch(scores[wordy], firsts)
    return subtags


def _by_stretch(scores: NDArray[np.float32], firsts: Indexes) -> Indexes:
    """The words between two commas share one sublabel, unless they clearly differ: `Glen Rosa` is never two names."""
    lengths = np.diff(firsts, append=len(scores))
    scores[:, _PERSON] += np.log(_PERSON_ODDS)
    sums = np.add.reduceat(scores, firsts)
    differ = np.add.reduceat(scores.max(axis=1), firsts) - sums.max(axis=1) > np.log(_CUT_ODDS)
    subtags: Indexes = np.where(differ.repeat(lengths), scores.argmax(axis=1), sums.argmax(axis=1).repeat(lengths))
    return subtags


def find_subparts(tokens: Tokens, tags: Indexes, subtags: Indexes) -> list[tuple[Subpart, ...]]:
    """Each text's runs of one sublabel."""
    found: list[tuple[Subpart, ...]] = [()] * len(tokens.counts)
    if not subtags.any():
        return found
    firsts, starts, ends = find_spans(tokens, tags * len(SUBLABELS) + subtags)
    own = np.flatnonzero(subtags[firsts])
    firsts, starts, ends = firsts[own], starts[own], ends[own]
    texts = tokens.texts_of(firsts)
    shifts = tokens.text_starts[texts]
    subparts = tuple(
        map(
            Subpart,
            LABEL_NAMES[tags[firsts]].tolist(),
            _SUBLABEL_NAMES[subtags[firsts]].tolist(),
            tokens.stretches(starts, ends),
            (starts - shifts).tolist(),
            (ends - shifts).tolist(),
        )
    )
    bounds = np.flatnonzero(np.diff(texts, prepend=-1, append=-1))
    for text, (start, end) in zip(texts[bounds[:-1]].tolist(), pairwise(bounds.tolist()), strict=True):
        found[text] = subparts[start:end]
    return found


def find_possible_people(
    tokens: Tokens, tags: Indexes, subtags: Indexes, scores: NDArray[np.float32]
) -> list[tuple[str, ...]]:
    """Each text's labels with a word that was not read as a person's, but may be."""
    found: list[tuple[str, ...]] = [()] * len(tokens.counts)
    chosen = scores.take(np.arange(len(tags)) * scores.shape[1] + subtags)
    near = np.flatnonzero(
        np.maximum(scores[:, _PERSON], scores[:, _CARE_OF]) - chosen > _POSSIBLE_PERSON_LOG_ODDS[tags]
    )
    near = near[(subtags[near] != _PERSON) & (subtags[near] != _CARE_OF)]
    for text, tag in dict.fromkeys(zip(tokens.texts_of(near).tolist(), tags[near].tolist(), strict=True)):
        found[text] += (LABELS[tag],)
    return found
