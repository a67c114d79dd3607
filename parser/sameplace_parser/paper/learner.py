"""A network with its optimiser: one step of training, and the measuring of its loss."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from sameplace_parser.paper.choices import Recipe
from sameplace_parser.paper.dataset import Batch, Dataset
from sameplace_parser.paper.evaluation import sequence_accuracies
from sameplace_parser.paper.network import Architecture, PaperNetwork
from sameplace_parser.paper.tags import LABEL_NUMBERS


class Learner:
    def __init__(self, architecture: Architecture, recipe: Recipe, data: Dataset) -> None:
        torch.manual_seed(recipe.seed)
        self.recipe, self.data = recipe, data
        self.device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        self.network = PaperNetwork(architecture)
        _initialise(self.network, torch.from_numpy(data.texts.spellings.table))
        self.network.to(self.device)
        parameters = self.network.parameters()
        self.optimiser = (
            torch.optim.SGD(parameters)
            if recipe.optimiser == "sgd"
            else torch.optim.Adam(parameters, betas=(0.9, 0.98), fused=True)
        )

    def learn(self, batch: Batch, pace: float) -> None:
        """Take a step at this share of the recipe's learning rate."""
        self.optimiser.zero_grad()
        torch.autograd.backward(self.loss(batch))
        if self.recipe.optimiser == "adam":
            nn.utils.clip_grad_norm_(self.network.parameters(), 1.0, foreach=True)
        self.optimiser.param_groups[0]["lr"] = pace * self.recipe.learning_rate
        self.optimiser.step()

    def loss(self, batch: Batch) -> Tensor:
        network, data = self.network, self.data
        tags = torch.from_numpy(data.tags[data.texts.words.texts.padded(batch.source)]).to(self.device)
        encoded = network.encode(data.texts, batch.source)
        real = torch.arange(len(tags))[:, None] < encoded.lengths
        loss = functional.cross_entropy(network.seq2seq.decode(encoded, teacher=tags)[real], tags[real])
        if network.discriminator and batch.target is not None:
            loss = loss + network.discriminator(encoded.context, network.encode(data.texts, batch.target).context)
        return loss

    def validate(self, data: Dataset) -> tuple[float, float]:
        """Return the loss without a teacher, and the mean of the countries' accuracies."""
        scores = self.network.predict(data.texts)
        said = LABEL_NUMBERS[scores.argmax(1).numpy()]
        accuracies = sequence_accuracies(said, LABEL_NUMBERS[data.tags], data.texts.words.texts)
        loss = functional.nll_loss(scores, torch.from_numpy(data.tags))
        return loss.item(), float(np.mean([accuracies[own].mean() for own in data.by_country]))


def _initialise(network: PaperNetwork, vectors: Tensor) -> None:
    """The paper names no scheme. Open forget gates let an address reach the decoder from the first step."""
    network.centre = vectors.mean(0)
    network.spread = (vectors - network.centre).std().clamp(min=1e-6)
    for name, parameter in network.named_parameters():
        if "weight_ih" in name:
            nn.init.normal_(parameter, std=parameter.shape[1] ** -0.5)
        elif "weight_hh" in name:
            for gate in parameter.data.chunk(4):
                nn.init.orthogonal_(gate)
        elif "bias_hh" in name:
            nn.init.ones_(parameter.data.chunk(4)[1])
