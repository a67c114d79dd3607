"""A labelled address."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sameplace_parser.labels import LABELS
from sameplace_parser.tokens import Indexes, Tokens

Span = tuple[int, int, str]
UNLABELLED = -100  # torch's losses skip it
_LABEL_NUMBERS = {label: number for number, label in enumerate(LABELS)}


class TrainingDataError(Exception):
    """Training data that cannot be used. The message names the file and the line."""


class Example(NamedTuple):
    text: str
    spans: list[Span]
    country: str | None


class Row(NamedTuple):
    """An address in separate fields, which the generator writes out in many ways."""

    components: dict[str, str]
    country: str | None


def true_tags(examples: Sequence[Example], tokens: Tokens) -> Indexes:
    """Give each token the label of the span that holds its last character."""
    spans = [(0, 0, UNLABELLED)] + [
        (shift + start, shift + end, _LABEL_NUMBERS[label])
        for example, shift in zip(examples, tokens.text_starts.tolist(), strict=True)
        for start, end, label in example.spans
    ]
    starts, ends, labels = np.array(spans, np.intp).T
    holders = starts.searchsorted(tokens.ends - 1, side="right") - 1
    return np.where(tokens.starts < ends[holders], labels[holders], UNLABELLED)
