"""A first look at each text by a small network, which answers for the plain ones and passes on the rest.

It has learned what the fast network says, and when that network doubts, finds a sublabel or suspects a person's name.
"""

import numpy as np
from numpy.typing import NDArray

from sameplace_parser.labels import LABELS, SUBLABELS
from sameplace_parser.sessions import open_session
from sameplace_parser.tokens import Indexes, Tokens

QUICK_FILE = "quick.onnx"
LEAST_CHANCE_KEY = "least_chance"

# Its classes are the labels with no sublabel, and one for all else. A unit stands for a door.
NOT_PLAIN = len(LABELS)
CLASSES = NOT_PLAIN + 1
PLAIN_SUBTAGS = np.array([SUBLABELS.index("door" if label == "unit" else "") for label in LABELS])

_TEXTS_A_RUN = 256
_SURE = 20  # as a logit
_EXTRAS = _SURE * np.eye(len(SUBLABELS) + 1, dtype=np.float32)[PLAIN_SUBTAGS]  # and no opinion on borders


class QuickTagger:
    def __init__(self, graph: bytes) -> None:
        self._session = open_session(QUICK_FILE, graph)
        self._least_chance = float(self._session.get_modelmeta().custom_metadata_map.get(LEAST_CHANCE_KEY, "1"))

    def classes(self, tokens: Tokens, vectors: NDArray[np.int16], countries: Indexes) -> NDArray[np.float32]:
        """Log-probabilities as [token, class]. A text with no country is never plain, as that has to be predicted."""
        scores = np.full((len(tokens), CLASSES), -np.inf, np.float32)
        for texts, places in tokens.equal_lengths(_TEXTS_A_RUN, countries > 0):
            inputs = {"vectors": vectors.take(places, axis=0), "countries": countries[texts]}
            scores[places] = self._session.run(None, inputs)[0]
        return scores

    def score(
        self, tokens: Tokens, vectors: NDArray[np.int16], countries: Indexes
    ) -> tuple[NDArray[np.bool_], NDArray[np.float32], NDArray[np.float32]]:
        """Which texts are left in doubt, and the fast network's two outputs for the others' tokens."""
        labels = np.ascontiguousarray(self.classes(tokens, vectors, countries)[:, :NOT_PLAIN])
        tags, chances = best_tags(tokens, labels)
        return chances <= self._least_chance, labels, _EXTRAS.take(tags, axis=0)


def best_tags(tokens: Tokens, labels: NDArray[np.float32]) -> tuple[Indexes, NDArray[np.float64]]:
    """Each token's likeliest label, and for each text the chance that all of them are right and plain."""
    tags, texts, chances = labels.argmax(axis=1), tokens.counts.nonzero()[0], np.zeros(len(tokens.counts))
    best = labels.take(np.arange(len(tags)) * labels.shape[1] + tags)
    chances[texts] = np.exp(np.add.reduceat(best.astype(np.float64), tokens.firsts[texts]))
    return tags, chances
