"""The paper's test sets, made from our data, and one model's figures on them."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from random import Random

import msgspec

from sameplace_parser import Parser
from sameplace_parser.manifest import read_model
from sameplace_parser.paper import addresses
from sameplace_parser.paper.evaluation import network_accuracies, parser_accuracies
from sameplace_parser.paper.model import load
from sameplace_parser.training.examples import Example, Row
from sameplace_parser.training.labelled_files import read_labelled

Sets = dict[str, dict[str, list[Example]]]  # by name, then country
Accuracies = dict[str, dict[str, float]]  # per cent, likewise

_FEWEST_ROWS = 100


def make_sets(data: Path, most: int) -> Sets:
    seen, unseen = (_rows(data / "addresses" / name, most) for name in ("test", "zero_shot"))
    random = Random(0)
    return {
        "held-out": {country: [addresses.complete(row) for row in rows] for country, rows in seen.items()},
        "unseen": {country: [addresses.complete(row) for row in rows] for country, rows in unseen.items()},
        "incomplete": {country: [addresses.incomplete(row, random) for row in rows] for country, rows in seen.items()},
        "reordered Korean": {"KR": addresses.reordered(seen["KR"])},
    }


def _rows(folder: Path, most: int) -> dict[str, list[Row]]:
    files = {path.name[:2].upper(): read_labelled(path) for path in sorted(folder.glob("*.jsonl*"))}
    return {
        country: [row for row in rows if isinstance(row, Row)][:most]
        for country, rows in files.items()
        if len(rows) >= _FEWEST_ROWS
    }


def accuracies(folder: Path, sets: Sets, cache: Path) -> Accuracies:
    """`cache` holds the figures on these sets, by the checksum of the model."""
    manifest, files = read_model(folder)
    path = cache / f"{manifest.name}.json"
    if not path.exists():
        score = (
            partial(network_accuracies, *load(files))
            if manifest.kind == "paper"
            else partial(parser_accuracies, Parser(folder))
        )
        figures = {
            name: {country: 100 * float(score(examples).mean()) for country, examples in countries.items()}
            for name, countries in sets.items()
        }
        cache.mkdir(parents=True, exist_ok=True)
        path.write_bytes(msgspec.json.encode(figures))
    return msgspec.json.decode(path.read_bytes(), type=Accuracies)


def microseconds(parse: Callable[[Sequence[str]], object], texts: Sequence[str]) -> float:
    """CPU time an address, on the second half of the texts after a warm-up on a few of the first."""
    parse(texts[:50])
    timed, start = texts[len(texts) // 2 :], time.process_time()
    parse(timed)
    return 1e6 * (time.process_time() - start) / len(timed)


def megabytes(folder: Path) -> float:
    return sum(path.stat().st_size for path in folder.iterdir()) / 1e6
