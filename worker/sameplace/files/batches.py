"""What the reader takes and gives, whatever the format."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar

from sameplace.core.answers import Rejected
from sameplace.core.events import Event, add_source, check_source_name
from sameplace.wording import counted

Format = Literal["csv", "tsv", "xlsx", "parquet", "json", "jsonl", "lines"]
Quotes = Literal["enclose", "text"]
Columns = Sequence[Sequence[Any]]
WriteRows = Callable[[Columns, Columns], None]  # the user's columns, and ours
T = TypeVar("T")

BATCH_BYTES = 16 * 2**20
CELL_BYTES = 8  # what even an empty cell takes


def batched(items: Iterable[T], most: int, size_of: Callable[[T], int]) -> Iterator[list[T]]:
    """Lists of `most` items, or of fewer where they reach BATCH_BYTES."""
    batch: list[T] = []
    size = 0
    for item in items:
        batch.append(item)
        size += size_of(item)
        if len(batch) >= most or size >= BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


@dataclass(frozen=True)
class InputSettings:
    format: Format | None = None
    encoding: str | None = None
    sheet: str | None = None
    columns: Mapping[str, Sequence[str]] = field(default_factory=dict)  # an event's field: the columns that hold it
    has_header: bool = True
    header_row: int | None = None
    quotes: Quotes | None = None
    other_names: Sequence[str] = ()  # further names of address columns, which serve only to find the header


@dataclass(frozen=True)
class IdSettings:
    """What the user said of a file's ids."""

    source: str | None = None
    corrections: bool = False

    def __post_init__(self) -> None:
        if self.source is not None:
            check_source_name(self.source)

    def applied(self, batch: "Batch") -> "Batch":
        if self.source:
            batch.events = [add_source(event, self.source) for event in batch.events]
        if batch.holds_rows and not self.corrections:
            for event in batch.events:
                if isinstance(event, Event) and not event.op:
                    event.op = "insert"
        return batch


@dataclass
class RowBlock:
    """Consecutive rows of a table, by column."""

    numbers: Sequence[int]
    columns: Columns
    faults: dict[int, str] = field(default_factory=dict)  # by position, why a row cannot be trusted


@dataclass
class Table:
    header: list[str]
    blocks: Iterator[RowBlock]
    titles: Sequence[tuple[int, list[Any]]] = ()  # the rows that were left out above the header, with their numbers
    row_count: int | None = None  # where the share of bytes read says nothing of progress
    separator: str | None = None
    newline: str = "\n"
    for_spreadsheets: bool = False  # it came from a program that needs a byte-order mark to read UTF-8
    sheet: str | None = None
    notes: list[str] = field(default_factory=list)

    def where_it_was_found(self) -> list[str]:
        notes = [f"Sheet: {self.sheet}."] * bool(self.sheet)
        return notes + [f"Left out above the header: {counted(len(self.titles), 'title row')}."] * bool(self.titles)


@dataclass
class Batch:
    events: list[Event | Rejected]  # each has an id
    numbers: Sequence[int]  # the line or row of each, as an editor or a spreadsheet counts them
    lines: list[bytes] | None = None  # the JSON of each, where the file holds events
    columns: Columns = ()  # every value of the rows, where it holds a table
    renamed: list[bytes] | None = None  # `lines` with an event's keys, where they had a table's
    tasks: Sequence[Any] = ()  # the events as the engine parsed them, once they are decided

    @property
    def holds_rows(self) -> bool:
        """Of a table, or JSON objects that are read like one. Unlike events, rows replace no record unasked."""
        return self.lines is None or self.renamed is not None

    def number_of(self, record_id: str) -> int:
        return next(number for number, event in zip(self.numbers, self.events, strict=True) if event.id == record_id)


@dataclass
class Input:
    name: str
    format: Format
    batches: Iterator[Batch]
    share_read: Callable[[], float | None]
    is_pipe: bool
    notes: list[str] = field(default_factory=list)  # how the file was read; complete after the last batch
    table: Table | None = None  # None where the file holds events

    def share_done(self, row_number: int) -> float | None:
        total = self.table and self.table.row_count
        return self.share_read() if total is None else min(1, row_number / total) if total else None

    @property
    def row_word(self) -> str:
        return row_word(self.format)


def row_word(kind: Format) -> str:
    return {"xlsx": "row", "parquet": "row", "json": "item"}.get(kind, "line")
