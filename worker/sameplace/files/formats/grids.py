"""Rows as people lay them out in a sheet: titles above the header, empty rows, and rows of unequal length."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

from sameplace.core.field_names import meanings_of
from sameplace.files.batches import BATCH_BYTES, CELL_BYTES, InputSettings, RowBlock, Table
from sameplace.files.columns.cells import cell_text
from sameplace.files.columns.recognition import Chosen, UnclearColumns
from sameplace.files.formats.header import HEADER_ROWS, address_above, find_header

Row = tuple[int, list[Any]]  # its number, and its values


def is_filled(row: Sequence[Any]) -> bool:
    return any(value is not None and (not isinstance(value, str) or value.strip()) for value in row)


def header_position(rows: Sequence[Row], chosen: Chosen) -> int | None:
    found = find_header([list(map(cell_text, row)) for _, row in rows[:HEADER_ROWS]], chosen)
    return found[0] if found else None


def grid_table(chunks: Iterator[list[Row]], settings: InputSettings, separator: str | None = None) -> Table | None:
    """`chunks` holds the rows that are not empty. None where there are none.

    With a `separator`, a value beyond the header means that the row's values have shifted.
    """
    rows: list[Row] = []
    for chunk in chunks:
        rows += chunk
        if len(rows) >= HEADER_ROWS:
            break
    if not rows:
        return None
    if settings.has_header:
        position = _header_or_first_row(rows, settings, separator)
        header, body = list(map(cell_text, rows[position][1])), rows[position + 1 :]
    else:
        width = len(rows[0][1]) if separator else max(len(row) for _, row in rows)
        position, header, body = 0, [f"column_{number}" for number in range(1, width + 1)], rows
    lengths = Counter(len(row) for _, row in body)
    if not separator:
        header += [""] * (max(lengths, default=0) - len(header))
    usual_length = max(lengths, key=lengths.__getitem__, default=0)
    step = max(1, BATCH_BYTES // (CELL_BYTES * len(header)))
    pieces = (chunk[start : start + step] for chunk in chain([body], chunks) for start in range(0, len(chunk), step))
    blocks = (_block(piece, header, separator, usual_length) for piece in pieces)
    return Table(header, blocks, titles=rows[:position], separator=separator)


def _header_or_first_row(rows: Sequence[Row], settings: InputSettings, separator: str | None) -> int:
    """Where no header is recognised, the first row that could be one: its names will be listed to the user."""
    chosen, numbers = settings.columns, [number for number, _ in rows]
    if settings.header_row is not None:
        if settings.header_row not in numbers:
            raise UnclearColumns(f"--header-row {settings.header_row} names an empty row, or one too far down")
        return numbers.index(settings.header_row)
    if (position := header_position(rows, chosen)) is not None:
        top = [list(map(cell_text, row)) for _, row in rows[: position + HEADER_ROWS]]
        is_spaced = separator == "," and any(name.startswith(" ") for name in top[position][1:])
        if (above := address_above(top, position, chosen, may_be_a_line=is_spaced)) is not None:
            raise UnclearColumns(
                f"row {numbers[above]:,} may hold an address, above the header in row {numbers[position]:,}: give "
                f"--header-row {numbers[position]} to leave it out or, with no header, --format lines or --no-header"
            )
        return position
    if any(name.isdecimal() for names in chosen.values() for name in names):
        raise UnclearColumns("if the first row is data, give --no-header; if it is a header, give --column its names")
    widths = [sum(is_filled([value]) for value in row) for _, row in rows[:HEADER_ROWS]]
    return next(index for index, width in enumerate(widths) if width > 1 or max(widths) == 1 or separator)


def _block(chunk: list[Row], header: list[str], separator: str | None, usual_length: int) -> RowBlock:
    width, faults, names = len(header), {}, set(header) - {""}
    line_names = {header[index] for index, meaning in meanings_of(header).items() if meaning.is_line}
    for position, (number, row) in enumerate(chunk):
        if not line_names.isdisjoint(row) and row != header and len(names.intersection(row)) > 1:
            raise UnclearColumns(
                f"row {number:,} is a second header, with other columns: give each table a file of its own"
            )
        if len(row) < width:
            chunk[position] = number, row + [None] * (width - len(row))
        elif len(row) > width:
            if len(row) == usual_length and not is_filled(row[width:]):  # every line ends in a separator
                del row[width:]
                continue
            if width > 1 or not separator:
                advice = f": put quotes around a value that holds {separator!r}" if separator else ""
                faults[position] = f"the row has more values than the header's {width} columns{advice}"
            row[width - 1 :] = [(separator or " ").join(map(cell_text, row[width - 1 :]))]
        elif row == header:
            faults[position] = "the row repeats the header"
    return RowBlock([number for number, _ in chunk], list(zip(*(row for _, row in chunk), strict=True)), faults)
