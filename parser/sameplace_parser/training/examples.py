"""A labelled address, and the reading of files of them."""

import gzip
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from sameplace_parser.labels import LABELS
from sameplace_parser.tokens import Indexes, Tokens

Span = tuple[int, int, str]
UNLABELLED = -100  # torch's losses skip it

# Other tools' names for our labels.
_ALIASES = {
    alias: label
    for label, aliases in {
        "number": "house_number",
        "street": "road",
        "unit": "level staircase entrance subaddress",
        "po_box": "rural_route",
        "district": "suburb city_district state_district",
        "province": "state",
        "name": "venue building house",
        "note": "other",
    }.items()
    for alias in aliases.split()
}
_LABEL_NUMBERS = {label: number for number, label in enumerate(LABELS)}
_WORD = re.compile(r"\d+|[^\W\d_\u2e80-\ud7ff]+|[^\W\d_]")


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


class _Line(msgspec.Struct):
    text: str | None = None
    address: str | None = None
    country: str | None = None
    spans: list[Span] | None = None
    components: dict[str, str | int | None] | None = None


def read_labelled(path: Path) -> list[Example | Row]:
    """Read JSON Lines of a text with its `spans` or `components`, or of components alone."""
    found = []
    for number, line in numbered_lines(path):
        try:
            found.append(labelled_line(line))
        except (ValueError, msgspec.DecodeError) as error:
            raise TrainingDataError(f"{path}, line {number}: {error}") from error
    if not found:
        raise TrainingDataError(f"{path}: no labelled lines")
    return found


def numbered_lines(path: Path) -> Iterator[tuple[int, bytes]]:
    try:
        content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    except (OSError, EOFError) as error:
        raise TrainingDataError(f"{path}: cannot read it: {getattr(error, 'strerror', None) or error}") from error
    lines = content.removeprefix("\ufeff".encode()).splitlines()
    return ((number, line) for number, line in enumerate(lines, 1) if line.strip())


def labelled_line(content: bytes) -> Example | Row:
    line = msgspec.json.decode(content, type=_Line)
    country = line.country.strip().upper() if line.country else None
    if country and not re.fullmatch("[A-Z]{2}", country):
        raise ValueError('"country" must be a two-letter ISO code')
    text = line.text or line.address
    if text is None:
        fields = line.components or msgspec.json.decode(content, type=dict[str, object])
        row = {_label(key): str(value) for key, value in fields.items() if value and _is_part(key)}
        if not row:
            raise ValueError(f'expected "text" with "components" or "spans", or fields named {", ".join(LABELS)}')
        return Row(row, country)
    if line.spans:
        return Example(text, _checked(text, line.spans), country)
    components = {key: str(value) for key, value in (line.components or {}).items() if value}
    if not (spans := _locate(text, components)):
        raise ValueError('the text has no "components" or "spans"')
    return Example(text, spans, country)


def _is_part(key: str) -> bool:
    return key != "country" and _ALIASES.get(key.lower(), key.lower()) in LABELS


def _label(name: str) -> str:
    label = _ALIASES.get(name.lower(), name.lower())
    if label not in LABELS:
        raise ValueError(f"unknown label {name!r}; the labels are {', '.join(LABELS)}")
    return label


def _checked(text: str, spans: list[Span]) -> list[Span]:
    checked, reached = [], 0
    for start, end, label in sorted(spans):
        if not reached <= start < end <= len(text):
            raise ValueError(f"the span {start}-{end} is empty, overlaps another or lies outside the text")
        checked.append((start, end, _label(label)))
        reached = end
    return checked


def _locate(text: str, components: dict[str, str]) -> list[Span]:
    """Find each value's words in the text: long values first, and in one piece if possible."""
    matches = list(_WORD.finditer(text))
    free: list[str | None] = [match[0].casefold() for match in matches]
    wanted = {name: [word.casefold() for word in _WORD.findall(value)] for name, value in components.items()}
    spans = []
    for name, words in sorted(wanted.items(), key=lambda entry: -len(entry[1])):
        label = _label(name)
        while words:
            places = ((at, size) for size in range(len(words), 0, -1) for at in range(len(free) - size + 1))
            at, size = next(((at, size) for at, size in places if free[at : at + size] == words[:size]), (0, 0))
            if not size:
                raise ValueError(f"the {name} is not in the text, or its words belong to another component")
            spans.append((matches[at].start(), matches[at + size - 1].end(), label))
            free[at : at + size] = [None] * size
            words = words[size:]
    return sorted(spans)
