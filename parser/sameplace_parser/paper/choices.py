"""The paper's models by name, and the recipes that train them. Nothing here needs torch."""

from typing import Literal

import msgspec

Embedding = Literal["fasttext", "bpemb"]

COUNTRIES = tuple("AT AU BR CA CH CZ DE DK ES FI FR GB IT KR MX NL NO PL RU US".split())  # noqa: SIM905
SEEDS = (5, 10, 15, 20, 25)
SPARE_SEED = 30  # for a run that does not converge


class Variant(msgspec.Struct, frozen=True):
    embedding: Embedding
    attention: bool = False
    adversarial: bool = False
    noisy: bool = False  # also trained on incomplete addresses


VARIANTS = {
    "fasttext": Variant("fasttext"),
    "fasttext-attention": Variant("fasttext", attention=True),
    "fasttext-adann": Variant("fasttext", adversarial=True),
    "fasttext-adann-noisy": Variant("fasttext", adversarial=True, noisy=True),
    "bpemb": Variant("bpemb"),
    "bpemb-attention": Variant("bpemb", attention=True),
    "bpemb-adann": Variant("bpemb", adversarial=True),
    "bpemb-adann-noisy": Variant("bpemb", adversarial=True, noisy=True),
}


class Recipe(msgspec.Struct, frozen=True, kw_only=True):
    """The defaults are the paper's."""

    hidden_size: int = 1024
    word_size: int = 300  # of the BiLSTM that merges byte pairs, and of stand-in vectors
    optimiser: Literal["sgd", "adam"] = "sgd"
    learning_rate: float = 0.1
    # "plateau" lowers the rate when the validation loss stalls, stops early and keeps the best epoch.
    # "linear" lowers it to nothing over all the epochs, as the default parser's training does.
    schedule: Literal["plateau", "linear"] = "plateau"
    epochs: int = 200
    epoch_size: int | None = None  # addresses; by default as many as there are to train on
    batch_size: int = 512
    adversarial_batch_size: int = 256
    validation_size: int = 20_000  # the most addresses of one country
    seed: int = SEEDS[0]


RECIPES = {
    "paper": Recipe(),
    "quick": Recipe(
        hidden_size=128,
        word_size=100,
        optimiser="adam",
        learning_rate=0.01,
        schedule="linear",
        epochs=10,
        epoch_size=20_000,
        batch_size=128,
        adversarial_batch_size=128,
        validation_size=50,
    ),
}
