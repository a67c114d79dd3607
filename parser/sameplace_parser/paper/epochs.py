"""The paper's loop of epochs: a rate that falls on a plateau, early stopping, and a checkpoint after each."""

import math
from collections.abc import Callable
from pathlib import Path

import msgspec
import numpy as np
import torch

from sameplace_parser.manifest import FORMAT
from sameplace_parser.paper import arrays
from sameplace_parser.paper.dataset import Dataset
from sameplace_parser.paper.learner import Learner
from sameplace_parser.training.examples import TrainingDataError
from sameplace_parser.training.loop import pace_at

_PLATEAU_EPOCHS = 10
_PLATEAU_FACTOR = 0.1
_PATIENCE_EPOCHS = 15

Weights = dict[str, torch.Tensor]


class Progress(msgspec.Struct):
    run: str  # a digest of the settings and data
    format: int = FORMAT
    epoch: int = 0
    loss: float = 0.0
    accuracy: float = 0.0
    best_epoch: int = 0
    best_loss: float | None = None
    pace: float = 1.0

    def finish_epoch(self, loss: float, accuracy: float) -> None:
        self.epoch, self.loss, self.accuracy = self.epoch + 1, loss, accuracy
        if self.best_loss is None or loss < self.best_loss:
            self.best_epoch, self.best_loss = self.epoch, loss
        elif self.epoch - self.best_epoch == _PLATEAU_EPOCHS:
            self.pace *= _PLATEAU_FACTOR

    @property
    def stalled(self) -> bool:
        return self.epoch - self.best_epoch >= _PATIENCE_EPOCHS


def fit(
    learner: Learner, validation: Dataset, checkpoint: Path, run: str, report: Callable[[Progress], None]
) -> Progress:
    """Train to the end, going on from the checkpoint unless it is empty. The result is the same either way."""
    recipe, on_plateau = learner.recipe, learner.recipe.schedule == "plateau"
    progress, best = _resume(checkpoint, learner, run) if checkpoint.stat().st_size else (Progress(run), {})
    _save(checkpoint, learner, progress, best)
    while progress.epoch < recipe.epochs and not (on_plateau and progress.stalled):
        _run_epoch(learner, progress)
        progress.finish_epoch(*learner.validate(validation))
        if not math.isfinite(progress.loss):
            raise TrainingDataError("training diverged: start again with a lower learning rate or another seed")
        if on_plateau and progress.best_epoch == progress.epoch:
            best = {name: tensor.clone() for name, tensor in learner.network.state_dict().items()}
        _save(checkpoint, learner, progress, best)
        report(progress)
    if best:
        learner.network.load_state_dict(best)
    return progress


def _run_epoch(learner: Learner, progress: Progress) -> None:
    recipe, data = learner.recipe, learner.data
    paired = learner.network.architecture.variant.adversarial
    size = recipe.adversarial_batch_size if paired else recipe.batch_size
    count = math.ceil((recipe.epoch_size or len(data)) / size)
    random = np.random.default_rng([recipe.seed, progress.epoch])
    for step, batch in enumerate(data.batches(count, size, random, paired=paired), 1):
        share = (progress.epoch + step / count) / recipe.epochs
        learner.learn(batch, progress.pace if recipe.schedule == "plateau" else pace_at(share))


def _save(path: Path, learner: Learner, progress: Progress, best: Weights) -> None:
    groups = {"network": learner.network.state_dict(), "best": best, **learner.optimiser.state_dict()["state"]}
    tensors = {f"{group}/{name}": tensor for group, own in groups.items() for name, tensor in own.items()}
    tensors["progress/json"] = torch.tensor(list(msgspec.json.encode(progress)), dtype=torch.uint8)
    partial = path.with_suffix(".partial")
    partial.write_bytes(arrays.to_bytes(tensors))
    partial.replace(path)


def _resume(path: Path, learner: Learner, run: str) -> tuple[Progress, Weights]:
    groups: dict[str, Weights] = {}
    try:
        for key, tensor in arrays.from_bytes(path.read_bytes()).items():
            group, name = key.split("/")
            groups.setdefault(group, {})[name] = tensor
        progress = msgspec.json.decode(groups.pop("progress")["json"].numpy().tobytes(), type=Progress)
    except (KeyError, ValueError):
        raise TrainingDataError(f"{path}: damaged: name a new folder to start again") from None
    if progress.format != FORMAT:
        raise TrainingDataError(f"{path} has format {progress.format}, and this release reads format {FORMAT}")
    if progress.run != run:
        raise TrainingDataError(f"{path} is of a run with other settings or data: repeat them, or name a new folder")
    learner.network.load_state_dict(groups.pop("network"))
    best = groups.pop("best", {})
    moments = {int(parameter): state for parameter, state in groups.items()}
    learner.optimiser.load_state_dict({**learner.optimiser.state_dict(), "state": moments})
    return progress, best
