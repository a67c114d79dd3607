from random import Random

import pytest
import torch

from sameplace_parser.paper.choices import Recipe
from sameplace_parser.paper.corpus import Corpus
from sameplace_parser.paper.stand_ins import train_stand_in
from sameplace_parser.paper.training import train_paper_model
from sameplace_parser.training.examples import Row

STEMS = [start + end for start in ("Al", "Ber", "Cor", "Dun", "El", "Fen") for end in ("ton", "by", "mar", "wick", "a")]


@pytest.fixture(scope="session", autouse=True)
def one_thread():
    torch.set_num_threads(1)


@pytest.fixture(scope="session")
def rows():
    """Two countries, whose orders differ and whose parts have several lengths."""
    random = Random(1)
    pick = random.choice
    parts = {
        "US": lambda: {
            "street": f"{pick(['', '', 'North '])}{pick(STEMS)} {pick(['Street', 'Road', 'Park Avenue'])}",
            "city": pick(["Dayton", "Salem", "San Jose"]),
            "province": pick(["OH", "OR", "CA"]),
        },
        "DE": lambda: {
            "street": pick(["", "", "Alter "]) + pick(STEMS) + pick(["weg", "straße"]),
            "city": pick(["Berlin", "Bonn", "Bad Tölz"]),
        },
    }
    return [
        Row({"number": str(random.randint(1, 60)), "postcode": str(random.randint(10100, 10130)), **make()}, country)
        for country, make in parts.items()
        for _ in range(400)
    ]


@pytest.fixture(scope="session")
def corpus(rows):
    return Corpus(rows)


@pytest.fixture(scope="session")
def recipe():
    return Recipe(
        hidden_size=32,
        word_size=16,
        optimiser="adam",
        learning_rate=0.03,
        schedule="linear",
        epochs=3,
        epoch_size=3200,
        batch_size=64,
        adversarial_batch_size=64,
    )


@pytest.fixture(scope="session")
def vector_folders(corpus, recipe, tmp_path_factory):
    folders = {embedding: tmp_path_factory.mktemp(embedding) for embedding in ("fasttext", "bpemb")}
    for embedding, folder in folders.items():
        train_stand_in(embedding, [example.text for example in corpus.training()] * 10, recipe.word_size, folder)
    return folders


@pytest.fixture(scope="session")
def trained(corpus, recipe, vector_folders, tmp_path_factory):
    """The folder of a variant's model, which is trained once."""
    root = tmp_path_factory.mktemp("models")

    def folder_of(name):
        if not (root / name).exists():
            train_paper_model(name, recipe, corpus, vector_folders[name.partition("-")[0]], root / name)
        return root / name

    return folder_of
