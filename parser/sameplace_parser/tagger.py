"""What the parser asks of a network, and the networks that it can run."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from sameplace_parser.manifest import Manifest, ModelError, ModelFiles
from sameplace_parser.tokens import Indexes, Tokens


class Scores(NamedTuple):
    labels: NDArray[np.float32]  # log-probabilities as [token, label]
    countries: Indexes  # one a text: the given country, else the likeliest
    country_probabilities: NDArray[np.float32]


class Tagger(Protocol):
    def score(self, tokens: Tokens, countries: Indexes) -> Scores:
        """Countries count from 1 in the manifest's order; 0 is unknown. No text may affect another's scores."""


def _load_fast(manifest: Manifest, files: ModelFiles) -> Tagger:
    from sameplace_parser.fast_tagger import FastTagger

    return FastTagger(manifest, files)


def _load_paper(manifest: Manifest, files: ModelFiles) -> Tagger:
    try:
        from sameplace_parser.paper.tagger import PaperTagger
    except ModuleNotFoundError as error:
        raise ModelError(f"{files.folder}: this model needs {error.name}: pip install 'sameplace[train]'") from None

    return PaperTagger(files)


# A loader imports its own runtime, so that one kind never pays for another's. It raises ValueError on bad files.
KINDS: dict[str, Callable[[Manifest, ModelFiles], Tagger]] = {"fast": _load_fast, "paper": _load_paper}
