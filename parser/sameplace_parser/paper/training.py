"""Train one of the paper's models, and write it as a model folder."""

import hashlib
from collections.abc import Callable
from pathlib import Path

import msgspec

from sameplace_parser.paper.choices import VARIANTS, Embedding, Recipe
from sameplace_parser.paper.corpus import Corpus
from sameplace_parser.paper.dataset import Dataset
from sameplace_parser.paper.epochs import Progress, fit
from sameplace_parser.paper.learner import Learner
from sameplace_parser.paper.model import PaperModel, Settings, copy_vectors
from sameplace_parser.paper.network import Architecture
from sameplace_parser.paper.stand_ins import train_stand_in
from sameplace_parser.paper.vectors import Vectors, open_vectors
from sameplace_parser.training.examples import TrainingDataError
from sameplace_parser.training.saving import save_calibrated

CHECKPOINT_FILE = "checkpoint.npz"
_CALIBRATION_SIZE = 50  # addresses of each country


def train_paper_model(
    name: str,
    recipe: Recipe,
    corpus: Corpus,
    vector_path: Path | None,
    folder: Path,
    report: Callable[[Progress], None] = lambda progress: None,
) -> float:
    """Return the accuracy on held-out streets. With no `vector_path`, stand-in vectors are trained first."""
    variant, checkpoint = VARIANTS[name], folder / CHECKPOINT_FILE
    folder.mkdir(parents=True, exist_ok=True)
    examples = corpus.training(noisy=variant.noisy)
    checkpoint.touch()  # empty until training starts, it marks the folder as this run's
    if vector_path is None and not checkpoint.stat().st_size:
        train_stand_in(variant.embedding, [example.text for example in corpus.training()], recipe.word_size, folder)
    vectors = _open(variant.embedding, vector_path or folder)
    settings = Settings.of(Architecture(variant, vectors.width, recipe.word_size, recipe.hidden_size), vectors)
    data = Dataset(examples, vectors)
    if variant.adversarial and len(data.by_country) < 2:
        raise TrainingDataError(f"{name} pairs countries, so it needs a fair share of addresses from two or more")
    learner = Learner(settings.architecture, recipe, data)
    validation = Dataset(corpus.validation(recipe.validation_size, noisy=variant.noisy), vectors)
    run = hashlib.sha256(msgspec.json.encode([settings, recipe, examples])).hexdigest()

    progress = fit(learner, validation, checkpoint, run, report)

    copy_vectors(vectors, folder)
    facts: dict[str, str | int | float] = {
        "network": name,
        "vectors": "given" if vector_path else "stand-in",
        **{key: value for key, value in msgspec.structs.asdict(recipe).items() if value is not None},
        "epochs_run": progress.epoch,
        "addresses": len(examples),
    }
    model = PaperModel(settings, learner.network, corpus.countries)
    save_calibrated(model, folder, facts, corpus.validation(_CALIBRATION_SIZE, noisy=variant.noisy))
    checkpoint.unlink()
    return learner.validate(validation)[1]


def _open(embedding: Embedding, path: Path) -> Vectors:
    try:
        return open_vectors(embedding, path)
    except ValueError as error:
        raise TrainingDataError(str(error)) from None
