"""Run one of the paper's networks inside the parser."""

import numpy as np

from sameplace_parser.labels import LABELS
from sameplace_parser.manifest import ModelFiles
from sameplace_parser.paper.model import load
from sameplace_parser.paper.network import Texts
from sameplace_parser.paper.tags import LABEL_NUMBERS
from sameplace_parser.tagger import Scores
from sameplace_parser.tokens import Indexes, Tokens

_NEVER = -1e4  # the log-probability of a label that the paper has no tag for


class PaperTagger:
    def __init__(self, files: ModelFiles) -> None:
        network, self._vectors = load(files)
        # A matrix product rounds differently with the batch's size. In double precision the difference lies nine
        # digits below the single-precision scores, so an address's result does not depend on its batch-mates.
        self._network = network.double()

    def score(self, tokens: Tokens, countries: Indexes) -> Scores:
        """The networks neither use the country nor predict it."""
        labels = self._score_labels(tokens) if len(tokens) else np.empty((0, len(LABELS)))
        return Scores(labels.astype(np.float32), countries, (countries > 0).astype(np.float32))

    def _score_labels(self, tokens: Tokens) -> np.typing.NDArray[np.float64]:
        texts = Texts.of(tokens, self._vectors)
        by_tag = self._network.predict(texts).numpy()
        by_label = np.full((len(by_tag), len(LABELS)), _NEVER)
        for tag, label in enumerate(LABEL_NUMBERS):
            by_label[:, label] = np.logaddexp(by_label[:, label], by_tag[:, tag])
        # A word's tokens share its score, so that it counts once in the address's confidence.
        sizes = texts.words.tokens.counts
        by_label /= sizes[:, None]
        return by_label.repeat(sizes, axis=0)
