"""Choose the addresses to train and validate on."""

from collections import Counter
from collections.abc import Iterable
from random import Random

from sameplace_parser.paper import addresses
from sameplace_parser.tokens import tokenise
from sameplace_parser.training.data_folder import is_held_out
from sameplace_parser.training.examples import Example, Row, TrainingDataError


class Corpus:
    def __init__(self, records: Iterable[Row | Example]) -> None:
        self._training: list[Example] = []
        self._held_out: list[Example] = []
        for example in _with_words([addresses.complete(record) for record in records]):
            street = " ".join(example.text[start:end] for start, end, label in example.spans if label == "street")
            (self._held_out if is_held_out(street or example.text) else self._training).append(example)
        if not self._training or not self._held_out:
            raise TrainingDataError("too few addresses: about one street in 25 is held out, and both sides need some")
        Random(0).shuffle(self._training)  # stand-in vectors are trained in this order
        self.countries = tuple(sorted({example.country for example in self._training if example.country}))

    def training(self, *, noisy: bool = False) -> list[Example]:
        return _with_incomplete(self._training) if noisy else self._training

    def validation(self, most_a_country: int, *, noisy: bool = False) -> list[Example]:
        taken: Counter[str | None] = Counter()
        examples = []
        for example in self._held_out:
            taken[example.country] += 1
            if taken[example.country] <= most_a_country:
                examples.append(example)
        return _with_incomplete(examples) if noisy else examples


def _with_incomplete(examples: list[Example]) -> list[Example]:
    """The paper adds 50,000 incomplete addresses to 100,000 complete ones."""
    random = Random(0)
    return examples + _with_words([addresses.incomplete(example, random) for example in examples[::2]])


def _with_words(examples: list[Example]) -> list[Example]:
    counts = tokenise([example.text for example in examples]).counts
    return [example for example, count in zip(examples, counts.tolist(), strict=True) if count]
