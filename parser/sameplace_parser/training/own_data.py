"""A user's labelled lines and rows, split into those to learn from and those to measure on."""

from collections.abc import Sequence
from random import Random

from sameplace_parser.training.examples import Example, Row
from sameplace_parser.training.generator import Generator

_FEWEST_TO_SPLIT = 20


class OwnData:
    def __init__(self, records: Sequence[Example | Row], generator: Generator, seed: int) -> None:
        self._generator = generator
        self._random = Random(seed)
        # A repeated line on both sides of the split would flatter the report.
        distinct = list({repr(record): record for record in records}.values())
        self._random.shuffle(distinct)
        held = len(distinct) // 10 if len(distinct) >= _FEWEST_TO_SPLIT else 0
        self._records = distinct[held:]
        self.held_out = [self._as_given(record) for record in distinct[:held]]
        self.learned = [self._as_given(record) for record in self._records]

    def draw(self, count: int) -> list[Example]:
        """Mostly as they were given, and sometimes typed another way."""
        return [
            self._generator.retyped(record)
            if isinstance(record, Example) and self._random.random() < 0.3
            else self._as_given(record)
            for record in self._random.choices(self._records, k=count)
        ]

    def _as_given(self, record: Example | Row) -> Example:
        return self._generator.written(record) if isinstance(record, Row) else record
