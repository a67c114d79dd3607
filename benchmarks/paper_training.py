"""Train the models of the paper's tables. What is finished is kept, and what was interrupted goes on."""

import sys
import time
from functools import cached_property, partial
from pathlib import Path

from msgspec.structs import replace

from sameplace_parser.manifest import FILE_NAME
from sameplace_parser.paper.choices import COUNTRIES, RECIPES, SPARE_SEED, VARIANTS, Embedding, Recipe
from sameplace_parser.paper.corpus import Corpus
from sameplace_parser.paper.epochs import Progress
from sameplace_parser.paper.stand_ins import train_stand_in
from sameplace_parser.paper.training import train_paper_model
from sameplace_parser.training.data_folder import DataFolder

# The paper's sizes, for as long as one core can afford.
FULL_SIZE = replace(
    RECIPES["quick"], hidden_size=1024, word_size=300, learning_rate=0.002, epochs=5, epoch_size=4_000, batch_size=64
)
_CONVERGED = 0.8  # accuracy on held-out streets


class Workshop:
    def __init__(self, data: Path, work: Path, published: dict[Embedding, Path | None]) -> None:
        self._data, self._work, self._published = data, work, published

    @cached_property
    def _corpus(self) -> Corpus:
        folder = DataFolder(self._data)
        return Corpus(row for country in COUNTRIES for row in folder.rows(country))

    def model(self, name: str, recipe: Recipe) -> Path:
        """Return the model's folder. As in the paper, a run that does not converge is made again with a spare seed."""
        folder = self._work / f"{name}-{recipe.optimiser}-{recipe.hidden_size}-seed{recipe.seed}"
        if not (folder / FILE_NAME).exists():
            vectors = self._vectors(VARIANTS[name].embedding, recipe.word_size)
            train = partial(train_paper_model, name, corpus=self._corpus, vector_path=vectors, folder=folder)
            if train(recipe, report=partial(_report, folder)) < _CONVERGED:
                train(replace(recipe, seed=SPARE_SEED), report=partial(_report, folder))
        return folder

    def _vectors(self, embedding: Embedding, width: int) -> Path:
        if published := self._published[embedding]:
            return published
        folder = self._work / f"stand-in-{embedding}-{width}"
        if not folder.exists():
            partial_folder = folder.with_suffix(".partial")
            train_stand_in(embedding, [example.text for example in self._corpus.training()], width, partial_folder)
            partial_folder.rename(folder)
        return folder


def _report(folder: Path, progress: Progress) -> None:
    figures = f"loss {progress.loss:.4f}, accuracy {progress.accuracy:.2%}, {time.process_time():.0f} CPU s in all"
    print(f"{folder.name}, epoch {progress.epoch}: {figures}", file=sys.stderr, flush=True)
