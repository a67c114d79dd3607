"""Train the fast tagger in several ways side by side, on the same generated lines, and compare on validation data.

python -m benchmarks.parser_trials DATA OUTPUT    needs the train extra, fasttext and transformers
"""

import argparse
import tempfile
from collections.abc import Callable
from itertools import chain
from pathlib import Path

import numpy as np
import torch

from benchmarks.parser_teacher import Pupil, teach_words, words_of
from sameplace_parser import Parser
from sameplace_parser.features import GROUPS, table_rows
from sameplace_parser.networks.fast import FastNetwork
from sameplace_parser.tokens import tokenise
from sameplace_parser.training.data_folder import DataFolder
from sameplace_parser.training.evaluation import evaluate
from sameplace_parser.training.examples import Example
from sameplace_parser.training.from_scratch import validation_sets
from sameplace_parser.training.generator import Generator
from sameplace_parser.training.loop import batches, encode, pace_at
from sameplace_parser.training.saving import save

LINES_A_ROUND = 200_000
FIRST_ROUNDS = 5  # the text from which fastText and the teacher learn


def fasttext_vectors(examples: list[Example], width: int) -> dict[str, np.ndarray]:
    import fasttext

    tokens = tokenise([example.text for example in examples])
    words = words_of(tokens)
    lines = (" ".join(words[first : first + count]) for first, count in zip(tokens.firsts, tokens.counts, strict=True))
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "text").write_text("\n".join(lines), encoding="utf-8")
        model = fasttext.train_unsupervised(f"{scratch}/text", dim=width, epoch=2, minCount=2, thread=1, verbose=0)
    return {word: model.get_word_vector(word) for word in sorted(set(words))}


def from_fasttext(countries: tuple[str, ...], examples: list[Example]) -> FastNetwork:
    """Give each row of the word and subword groups the mean vector of the words that use it."""
    network = FastNetwork(countries)
    vectors = fasttext_vectors(examples, network.table.shape[1])
    tokens = tokenise(list(vectors))
    targets = torch.from_numpy(np.stack(list(vectors.values())).repeat(tokens.counts, axis=0))
    targets = 0.3 * (targets - targets.mean(0)) / targets.std(0).mean()
    uses = torch.zeros(len(network.table))
    for group in GROUPS[:2]:
        for rows in torch.from_numpy(table_rows(tokens)[group]):
            network.table.index_add_(0, rows, targets / (group.stop - group.start))
            uses.index_add_(0, rows, torch.ones(len(rows)))
    network.table /= uses.clamp(min=1)[:, None]
    return network


TRIALS: dict[str, Callable[[tuple[str, ...], list[Example]], FastNetwork]] = {
    "plain": lambda countries, _: FastNetwork(countries),
    "fasttext": from_fasttext,
    "distilled": lambda countries, examples: Pupil(countries, *teach_words(examples)),
}


def train(generator: Generator, trials: list[str], lines: int, output: Path) -> None:
    counts = [min(LINES_A_ROUND, lines - done) for done in range(0, lines, LINES_A_ROUND)]
    first = [generator.examples(count) for count in counts[:FIRST_ROUNDS]]
    networks = {}
    for name in trials:
        torch.manual_seed(0)
        networks[name] = TRIALS[name](generator.countries, [*chain(*first)])
    seen = 0
    for examples in chain(first, map(generator.examples, counts[FIRST_ROUNDS:])):
        for batch in batches(encode(networks[trials[0]], examples), 256, len(generator.countries)):
            seen += len(batch.countries)
            for network in networks.values():
                network.learn(batch, pace_at(seen / lines))
        for name, network in networks.items():
            save(network, output / name, {"lines": seen, "seed": 0, "trial": name})


def main() -> None:
    cli = argparse.ArgumentParser(description=__doc__)
    cli.add_argument("data", type=Path)
    cli.add_argument("output", type=Path, help="gets a model folder for each trial")
    cli.add_argument("--lines", type=int, default=11_000_000)
    cli.add_argument("--trials", nargs="+", choices=TRIALS, default=list(TRIALS))
    options = cli.parse_args()
    torch.set_num_threads(1)
    generator = Generator(DataFolder(options.data))
    validation = validation_sets(generator)
    train(generator, options.trials, options.lines, options.output)
    print(f"{'addresses right, %':20}", *(f"{name:>16}" for name in validation))
    for name in options.trials:
        figures = (evaluate(Parser(options.output / name), lines).address_accuracy for lines in validation.values())
        print(f"{name:20}", *(f"{100 * figure:16.2f}" for figure in figures))


if __name__ == "__main__":
    main()
