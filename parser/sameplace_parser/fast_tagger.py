"""Run the fast network without torch: embeddings in NumPy, the rest in ONNX Runtime."""

import io

import numpy as np
import onnxruntime  # type: ignore[import-untyped]
from numpy.typing import NDArray

from sameplace_parser.features import GROUPS, TABLE_ROWS, table_rows
from sameplace_parser.labels import LABELS
from sameplace_parser.manifest import Manifest, ModelFiles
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
        self._session = _open_session(files[GRAPH_FILE])
        if self._session.get_modelmeta().custom_metadata_map.get("countries") != " ".join(manifest.countries):
            raise ValueError(f"{GRAPH_FILE} was trained for other countries than the manifest lists")
        self._sublabels = len(manifest.sublabels)
        if len(self._session.get_outputs()) != 2 + bool(self._sublabels):
            raise ValueError(f"{GRAPH_FILE} and the manifest disagree on whether there are sublabels")

    def score(self, tokens: Tokens, countries: Indexes) -> Scores:
        vectors = self._embed(table_rows(tokens))
        guessed, probabilities = countries.copy(), (countries > 0).astype(np.float32)
        labels, extras = [np.empty((0, len(LABELS)), np.float32)], [np.empty((0, self._sublabels + 1), np.float32)]
        order, done = np.empty(len(tokens), np.intp), 0  # where each token's scores are among those of all runs
        for texts, places in tokens.equal_lengths(_TEXTS_A_RUN):
            given = countries[texts]
            unknown = (given == 0).nonzero()[0]
            inputs = {"vectors": vectors.take(places, axis=0), "countries": given, "unknown": unknown}
            own, guesses, *more = self._session.run(None, inputs)
            labels.append(own.reshape(places.size, -1))
            extras += [extra.reshape(places.size, -1) for extra in more]
            order[places.ravel()] = np.arange(done, done := done + places.size)
            if len(unknown):
                best = guesses.argmax(axis=1)
                guessed[texts[unknown]] = best + 1
                probabilities[texts[unknown]] = guesses[np.arange(len(best)), best]
        scores = Scores(np.concatenate(labels).take(order, axis=0), guessed, probabilities)
        if not self._sublabels:
            return scores
        joined = np.concatenate(extras).take(order, axis=0)
        return scores._replace(sublabels=joined[:, :-1], borders=joined[:, -1])

    def _embed(self, rows: Indexes) -> NDArray[np.int16]:
        sums = [self._table.take(rows[group], axis=0).sum(axis=0, dtype=np.int16) for group in GROUPS]
        return np.concatenate(sums, axis=1)


def _open_session(graph: bytes) -> onnxruntime.InferenceSession:
    onnxruntime.disable_telemetry_events()  # for a caller who started it before ORT_DISABLE_TELEMETRY was set
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.enable_mem_pattern = False  # it would keep a plan for every shape ever seen
    options.log_severity_level = 3
    try:
        return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # ONNX Runtime's errors share no narrower base
        raise ValueError(f"{GRAPH_FILE} is not a network that ONNX Runtime can load") from error
