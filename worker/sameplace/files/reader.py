"""The one reader: a path or a pipe in, batches of events out."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace

from xxhash import xxh3_64

from sameplace.core.errors import SameplaceError
from sameplace.files.batches import Format, Input, InputSettings, Table
from sameplace.files.columns.table_events import table_batches, table_layout
from sameplace.files.formats.byte_source import ByteSource
from sameplace.files.formats.delimited import read_delimited
from sameplace.files.formats.detection import binary_format, text_format
from sameplace.files.formats.json_files import Lines, read_json
from sameplace.files.formats.lines import event_batches, numbered_lines, plain_table, with_json_events

Content = Table | Iterator[Lines]
Reshape = Callable[[Content], Content]


@contextmanager
def open_input(
    path: str | os.PathLike[str], settings: InputSettings, batch_size: int, reshape: Reshape | None = None
) -> Iterator[Input]:
    """`-` is standard input. A file that cannot be read as a whole raises SameplaceError; a bad row is `Rejected`.

    `reshape` gets the rows before their columns are recognised.
    """
    with ExitStack() as stack:
        source = ByteSource(path, stack)
        kind, content = read_content(source, settings, batch_size)
        content = reshape(content) if reshape else content
        table, notes, fingerprint = None, list[str](), source.fingerprint
        if isinstance(content, Table):
            table, notes = content, content.notes
            table.for_spreadsheets |= source.has_bom or bool(settings.encoding)
            if table.sheet:
                fingerprint = xxh3_64(f"{fingerprint} {table.sheet}".encode()).hexdigest()
            batches = table_batches(table, table_layout(table, settings.columns, notes), fingerprint, notes)
        else:
            batches = event_batches(content, settings.columns, fingerprint, notes)
        batches = map(with_json_events, batches) if kind == "lines" else batches
        yield Input(source.name, kind, batches, source.share_read, source.is_pipe, notes, table)


def read_content(source: ByteSource, settings: InputSettings, batch_size: int) -> tuple[Format, Content]:
    """The rows, before any column has a meaning."""
    kind = (None if source.parts else settings.format) or binary_format(source.name, source.head)
    if kind not in ("xlsx", "parquet"):
        source.as_text(settings.encoding)
    kind = kind or text_format(source.name, source.head, bool(settings.columns or settings.header_row))
    content = _content(source, kind, settings, batch_size)
    if content is None:
        raise SameplaceError(f"{source.name} is empty: it has no header and no rows")
    return kind, content


def _content(source: ByteSource, kind: Format, settings: InputSettings, batch_size: int) -> Content | None:
    lines = [*settings.columns.get("address", ()), *settings.other_names]
    settings = replace(settings, columns={**settings.columns, "address": lines})
    if not source.head and kind not in ("jsonl", "lines"):
        return None
    # The readers of Excel and Parquet are slow to load.
    match kind:
        case "jsonl":
            return numbered_lines(source, batch_size)
        case "json":
            return read_json(source, batch_size)
        case "lines":
            return plain_table(source, batch_size)
        case "csv" | "tsv":
            return read_delimited(source, settings, batch_size, "\t" if kind == "tsv" else ",")
        case "xlsx":
            from sameplace.files.formats.excel import read_excel

            return read_excel(source, settings, batch_size)
        case "parquet":
            from sameplace.files.formats.parquet import read_parquet

            return read_parquet(source, batch_size)
