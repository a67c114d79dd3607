"""Run the fast network without torch: embeddings in NumPy, the rest in ONNX Runtime."""

import io

import numpy as np
from numpy.typing import NDArray

from sameplace_parser.features import GROUPS, TABLE_ROWS, table_rows
from sameplace_parser.labels import LABELS
from sameplace_parser.manifest import Manifest, ModelFiles
from sameplace_parser.quick_tagger import QUICK_FILE, QuickTagger
from sameplace_parser.sessions import open_session
from sameplace_parser.tagger import Scores
from sameplace_parser.tokens import Indexes, Tokens

TABLE_FILE = "embeddings.npy"
GRAPH_FILE = "network.onnx"
_TEXTS_A_RUN = 128  # keeps the network's buffers in the processor's cache


class FastTagger:
    def __init__(self, manifest: Manifest, files: ModelFiles) -> None:
        self._table: NDArray[np.int8] = np.load(io.BytesIO(files[TABLE_FILE]), allow_pickle=False)
        if self._table.dtype != np.int8 or self._table.shape[:-1] != (TABLE_ROWS,):
            raise ValueError(f"{TABLE_FILE} is not a table of {TABLE_ROWS} rows of int8")
        self._session = open_session(GRAPH_FILE, files[GRAPH_FILE])
        if self._session.get_modelmeta().custom_metadata_map.get("countries") != " ".join(manifest.countries):
            raise ValueError(f"{GRAPH_FILE} was trained for other countries than the manifest lists")
        self._sublabels = len(manifest.sublabels)
        if len(self._session.get_outputs()) != 2 + bool(self._sublabels):
            raise ValueError(f"{GRAPH_FILE} and the manifest disagree on whether there are sublabels")
        self._quick = QuickTagger(files[QUICK_FILE]) if QUICK_FILE in files and self._sublabels else None

    def score(self, tokens: Tokens, countries: Indexes) -> Scores:
        vectors = self.embed(tokens)
        guessed, probabilities = countries.copy(), (countries > 0).astype(np.float32)
        if self._quick and countries.any():
            doubtful, labels, extras = self._quick.score(tokens, vectors, countries)
        else:
            doubtful, labels = None, np.empty((len(tokens), len(LABELS)), np.float32)
            extras = np.empty((len(tokens), self._sublabels + 1), np.float32)
        for texts, places in tokens.equal_lengths(_TEXTS_A_RUN, doubtful):
            given = countries[texts]
            unknown = (given == 0).nonzero()[0]
            inputs = {"vectors": vectors.take(places, axis=0), "countries": given, "unknown": unknown}
            labels[places], guesses, *more = self._session.run(None, inputs)
            if more:
                extras[places] = more[0]
            if len(unknown):
                best = guesses.argmax(axis=1)
                guessed[texts[unknown]] = best + 1
                probabilities[texts[unknown]] = guesses[np.arange(len(best)), best]
        scores = Scores(labels, guessed, probabilities)
        return scores._replace(sublabels=extras[:, :-1], borders=extras[:, -1]) if self._sublabels else scores

    def embed(self, tokens: Tokens) -> NDArray[np.int16]:
        rows = table_rows(tokens)
        sums = [self._table.take(rows[group], axis=0).sum(axis=0, dtype=np.int16) for group in GROUPS]
        return np.concatenate(sums, axis=1)
