"""What the reader gives its callers, whatever the format."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from sameplace.core.answers import Rejected
from sameplace.core.events import Event

Format = Literal["csv", "tsv", "xlsx", "parquet", "json", "jsonl", "lines"]


@dataclass(frozen=True)
class InputSettings:
    format: Format | None = None
    encoding: str | None = None
    sheet: str | None = None
    columns: Mapping[str, Sequence[str]] = field(default_factory=dict)  # an event's field: the columns that hold it


@dataclass
class Batch:
    events: list[Event | Rejected]  # each has an id
    numbers: Sequence[int]  # the line or row of each, as an editor or a spreadsheet counts them
    lines: list[bytes] | None = None  # the JSON of each, where the file holds events


@dataclass
class Input:
    name: str
    format: Format
    batches: Iterator[Batch]
    share_read: Callable[[], float | None]
    notes: list[str] = field(default_factory=list)  # how the file was read; complete after the last batch
