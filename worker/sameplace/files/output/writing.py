"""Answers, or the user's table with our columns added, in the format that the output's name asks for."""

import codecs
import pickle
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, Literal

from sameplace.core.errors import SameplaceError
from sameplace.files.batches import Batch, Format, Input, Table, WriteRows
from sameplace.files.columns.cells import cell_text
from sameplace.files.formats.detection import check_ending, named_format
from sameplace.files.formats.json_files import columns_of, object_in
from sameplace.files.output.added_columns import Added, distinct_names
from sameplace.files.output.atomic import atomic_file
from sameplace.files.output.text_writers import csv_writer, json_writer

Write = Callable[[Batch, Sequence[Any]], None]  # a batch, and its answers
TABLE_ENDINGS = (".csv", ".tsv", ".xlsx", ".parquet", ".json", ".jsonl")


@dataclass(frozen=True)
class Target:
    """Where output goes. With no path, to standard output."""

    path: Path | None = None
    format: Format | Literal["geojson"] | None = None
    escapes_formulas: bool = True

    def is_geojson(self) -> bool:
        name = self.path.name.lower().removesuffix(".gz") if self.path else ""
        return self.format == "geojson" if self.format else name.endswith(".geojson")

    def format_for(self, source: Input | None, endings: Sequence[str] = TABLE_ENDINGS) -> Format:
        chosen = (self.format != "geojson" and self.format) or (self.path and named_format(self.path.name))
        if not chosen and self.path and self.path.suffix not in ("", ".gz"):
            offered = f"{', '.join(endings[:-1])} or {endings[-1]}"
            raise SameplaceError(f"the ending of {self.path} names no format: use {offered}, or --to")
        if chosen in ("xlsx", "parquet") and not self.path and sys.stdout.isatty():
            raise SameplaceError(f"{chosen} cannot be shown on a terminal: name a file with -o")
        if chosen:
            check_ending(self.path, chosen)
            return chosen
        if source is None:
            return "csv"
        if source.table is None or source.format == "lines":
            return "jsonl"
        return "csv" if source.format in ("xlsx", "parquet") else source.format


@contextmanager
def open_output(target: Target, source: Input, added: Added) -> Iterator[Write]:
    """A file appears when the block ends without an error. Standard output gets each batch at once."""
    kind, types = target.format_for(source), list(added.types.values())
    with ExitStack() as stack:
        stream = stack.enter_context(atomic_file(target.path))

        def open_table(header: list[str]) -> WriteRows:
            header = distinct_names(header) if kind in ("json", "jsonl", "parquet") else header
            names = [*header, *added.names_beside(header)]
            return stack.enter_context(table_writer(stream, kind, names, types, target, source.table))

        if kind in ("json", "jsonl") and (source.table is None or source.format == "lines"):
            write_answers = stack.enter_context(json_writer(stream, as_array=kind == "json"))
            yield lambda _, answers: write_answers(answers)
        elif source.table is None:
            yield from _events_as_rows(open_table, added)
        else:
            write_rows = open_table(source.table.header)
            yield lambda batch, answers: write_rows(batch.columns, added.columns(answers))


@contextmanager
def table_writer(
    stream: IO[bytes], kind: Format, header: list[str], our_types: list[type], target: Target, table: Table | None
) -> Iterator[WriteRows]:
    """CSV follows the style of `table`, the input."""
    if kind == "xlsx":
        from sameplace.files.output.excel_writer import excel_writer

        with excel_writer(stream, header) as write:
            yield write
    elif kind == "parquet":
        from sameplace.files.output.parquet_writer import parquet_writer

        with parquet_writer(stream, header, our_types) as write:
            yield write
    elif kind in ("json", "jsonl"):
        with json_writer(stream, as_array=kind == "json") as write_objects:
            yield lambda theirs, ours: write_objects(
                [dict(zip(header, row, strict=True)) for row in zip(*theirs, *ours, strict=True)]
            )
    else:
        separator = "\t" if kind == "tsv" else (table and table.separator) or ","
        if kind == "csv" and separator == "\t" and (target.format or target.path):
            separator = ","
        if target.path and table and table.for_spreadsheets:
            stream.write(codecs.BOM_UTF8)
        yield csv_writer(stream, header, separator, table.newline if table else "\n", escapes=target.escapes_formulas)


def _events_as_rows(open_table: Callable[[list[str]], WriteRows], added: Added) -> Iterator[Write]:
    """The last event may bring a new key, and so a new column: rows wait in a temporary file until then."""
    keys: dict[str, None] = {}
    with tempfile.TemporaryFile() as waiting:

        def hold(batch: Batch, answers: Sequence[Any]) -> None:
            keys.update({key: None for item in _objects(batch.lines or []) for key in item})
            pickle.dump((batch.lines, added.columns(answers)), waiting)

        yield hold
        write, end = open_table(distinct_names(list(keys))), waiting.tell()
        waiting.seek(0)
        while waiting.tell() < end:
            lines, ours = pickle.load(waiting)
            write(columns_of(_objects(lines), list(keys)), ours)


def _objects(lines: list[bytes]) -> list[dict[str, Any]]:
    found = map(object_in, lines)
    return [{"unread_line": cell_text(line)} if item is None else item for item, line in zip(found, lines, strict=True)]
