"""Train a new model on generated text, or a trained one further."""

from collections.abc import Callable, Iterator
from pathlib import Path

import torch

from sameplace_parser.manifest import read_model
from sameplace_parser.networks.kinds import NETWORKS, load_network
from sameplace_parser.networks.protocol import Batch
from sameplace_parser.training.examples import Example
from sameplace_parser.training.generator import Generator
from sameplace_parser.training.loop import batches, encode, fit
from sameplace_parser.training.own_data import OwnData
from sameplace_parser.training.quick_network import add_quick_network
from sameplace_parser.training.saving import save, save_calibrated

_LINES_A_ROUND = 200_000
_BATCH_SIZE = 256
_FURTHER_PACE = 0.15
_ROUNDS_A_CHECKPOINT = 10
_QUICK_LINES = 600_000


def validation_sets(generator: Generator) -> dict[str, list[Example]]:
    """Sets of streets and lines that training leaves out, and one of new generated text."""
    sets = {
        "held-out rows": [generator.written(row) for row in generator.held_out_rows],
        "held-out lines": [*generator.held_out_lines, *map(generator.retyped, generator.held_out_lines * 3)],
        "generated text": generator.examples(5000),
    }
    return {name: examples for name, examples in sets.items() if examples}


def train_from_scratch(
    generator: Generator,
    own: OwnData | None,
    validation: dict[str, list[Example]],
    folder: Path,
    lines: int,
    seed: int,
    advance: Callable[[int], None],
    base: Path | None = None,
    kind: str = "fast",
) -> None:
    """Write a model to `folder`, with its confidence calibrated on `validation`. It starts from `base`, if given."""
    torch.manual_seed(seed)
    training: dict[str, str | int | float] = {"lines": lines, "seed": seed}
    if base:
        manifest, files = read_model(base)
        network, training["from"] = load_network(manifest, files), manifest.name
    else:
        network = NETWORKS[kind].new(generator.countries)

    def stream() -> Iterator[Batch]:
        for number, done in enumerate(range(0, lines, _LINES_A_ROUND)):
            if number and number % _ROUNDS_A_CHECKPOINT == 0:
                save(network, folder, {"lines": done, "seed": seed, "unfinished": lines})
            count = min(_LINES_A_ROUND, lines - done)
            mine = own.draw(count // 10) if own else []
            examples = [*mine, *generator.examples(count - len(mine))]
            yield from batches(encode(network, examples), _BATCH_SIZE, len(network.countries))

    fit(network, stream(), lines, advance, _FURTHER_PACE if base else 1)
    held_out = [example for examples in validation.values() for example in examples]
    save_calibrated(network, folder, training, held_out)
    if not own:  # generated text would not show where the quick network differs on the user's kind of line
        add_quick_network(folder, generator.examples(min(lines // 2, _QUICK_LINES)), seed)
