from random import Random

import pytest
import torch
from msgspec.structs import replace

from sameplace_parser import Parser
from sameplace_parser.manifest import read_model
from sameplace_parser.paper import addresses
from sameplace_parser.paper.choices import RECIPES, VARIANTS
from sameplace_parser.paper.corpus import Corpus
from sameplace_parser.paper.dataset import Dataset
from sameplace_parser.paper.epochs import fit
from sameplace_parser.paper.evaluation import network_accuracies, parser_accuracies
from sameplace_parser.paper.learner import Learner
from sameplace_parser.paper.model import load
from sameplace_parser.paper.network import Architecture
from sameplace_parser.paper.training import CHECKPOINT_FILE, train_paper_model
from sameplace_parser.paper.vectors import open_vectors
from sameplace_parser.training.examples import TrainingDataError


def interrupt(progress):
    raise KeyboardInterrupt


@pytest.mark.parametrize("name", VARIANTS)
def test_each_variant_learns_a_tiny_set(name, trained, corpus):
    assert parser_accuracies(Parser(trained(name)), corpus.training()).mean() > 0.97


def test_only_the_noisy_model_reads_incomplete_addresses(trained, rows):
    random = Random(7)
    examples = [addresses.incomplete(row, random) for row in rows]
    plain, noisy = (
        network_accuracies(*load(read_model(trained(name))[1]), examples).mean()
        for name in ("fasttext-adann", "fasttext-adann-noisy")
    )
    assert plain < 0.85
    assert noisy > 0.9


def test_the_papers_optimiser_learns_too(corpus, vector_folders, tmp_path):
    recipe = replace(RECIPES["paper"], hidden_size=32, word_size=16, batch_size=16, epochs=5)
    assert train_paper_model("fasttext", recipe, corpus, vector_folders["fasttext"], tmp_path) > 0.6


def test_the_rate_falls_after_ten_idle_epochs_and_training_ends_at_the_best_after_fifteen(
    corpus, vector_folders, tmp_path
):
    data = Dataset(corpus.validation(4), open_vectors("fasttext", vector_folders["fasttext"]))
    learner = Learner(Architecture(VARIANTS["fasttext"], 16, 16, 4), replace(RECIPES["paper"], batch_size=8), data)
    losses, rates, weights = iter([3.0, 1.0, *[2.0] * 200]), [], []
    learner.validate = lambda data: (next(losses), 0.0)

    def record(progress):
        rates.append(learner.optimiser.param_groups[0]["lr"])
        weights.append(learner.network.seq2seq.head.weight.clone())

    (tmp_path / CHECKPOINT_FILE).touch()
    fit(learner, data, tmp_path / CHECKPOINT_FILE, "run", record)
    assert rates == pytest.approx([0.1] * 12 + [0.01] * 5)
    assert torch.equal(learner.network.seq2seq.head.weight, weights[1])
    assert not torch.equal(weights[1], weights[-1])


@pytest.mark.parametrize("changes", [{}, {"optimiser": "sgd", "schedule": "plateau"}])
def test_a_resumed_run_gives_the_model_of_an_unbroken_one(changes, corpus, recipe, tmp_path):
    recipe, epochs = replace(recipe, epoch_size=100, **changes), []
    train_paper_model("bpemb-adann", recipe, corpus, None, tmp_path / "whole")
    with pytest.raises(KeyboardInterrupt):
        train_paper_model("bpemb-adann", recipe, corpus, None, tmp_path / "broken", interrupt)
    train_paper_model("bpemb-adann", recipe, corpus, None, tmp_path / "broken", lambda now: epochs.append(now.epoch))
    assert epochs == [2, 3]
    assert Parser(tmp_path / "broken").name == Parser(tmp_path / "whole").name
    assert not (tmp_path / "broken" / CHECKPOINT_FILE).exists()


def test_a_checkpoint_of_another_run_or_a_damaged_one_is_refused(rows, corpus, recipe, vector_folders, tmp_path):
    recipe = replace(recipe, epoch_size=10)
    with pytest.raises(KeyboardInterrupt):
        train_paper_model("bpemb", recipe, corpus, vector_folders["bpemb"], tmp_path, interrupt)
    for other in ((replace(recipe, seed=10), corpus), (recipe, Corpus(rows[5:]))):
        with pytest.raises(TrainingDataError, match="other settings or data"):
            train_paper_model("bpemb", *other, vector_folders["bpemb"], tmp_path)
    (tmp_path / CHECKPOINT_FILE).write_bytes(b"PK")
    with pytest.raises(TrainingDataError, match="damaged"):
        train_paper_model("bpemb", recipe, corpus, vector_folders["bpemb"], tmp_path)


def test_adann_needs_two_countries(rows, recipe, tmp_path):
    with pytest.raises(TrainingDataError, match="two or more"):
        train_paper_model("fasttext-adann", recipe, Corpus(row for row in rows if row.country == "US"), None, tmp_path)
