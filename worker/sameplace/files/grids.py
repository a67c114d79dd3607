"""Rows as people lay them out in a sheet: titles above the header, empty rows, and rows of unequal length."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

from sameplace.files.cells import text_of
from sameplace.files.columns import HEADER_ROWS, Chosen, find_header
from sameplace.files.inputs import Block, Table

Row = tuple[int, list[Any]]  # its number, and its values


def is_filled(row: Sequence[Any]) -> bool:
    return any(value is not None and (not isinstance(value, str) or value.strip()) for value in row)


def header_position(rows: Sequence[Row], chosen: Chosen) -> int | None:
    found = find_header([list(map(text_of, row)) for _, row in rows[:HEADER_ROWS]], chosen)
    return found[0] if found else None


def grid_table(runs: Iterator[list[Row]], chosen: Chosen, separator: str | None = None) -> Table | None:
    """`runs` holds the rows that are not empty. None where there are none.

    With a `separator`, a value beyond the header means that the row's values have shifted.
    """
    rows: list[Row] = []
    for run in runs:
        rows += run
        if len(rows) >= HEADER_ROWS:
            break
    if not rows:
        return None
    position = header_position(rows, chosen)
    if position is None:  # its names will be listed to the user, or columns were chosen by number
        widths = [sum(is_filled([value]) for value in row) for _, row in rows[:HEADER_ROWS]]
        position = next(index for index, width in enumerate(widths) if width > 1 or max(widths) == 1 or separator)
    header, body = list(map(text_of, rows[position][1])), rows[position + 1 :]
    lengths = Counter(len(row) for _, row in body)
    if not separator:
        header += [""] * (max(lengths, default=0) - len(header))
    usual_length = max(lengths, key=lengths.__getitem__, default=0)
    blocks = (_block(run, header, separator, usual_length) for run in chain([body], runs) if run)
    return Table(header, blocks, title_rows=position, separator=separator)


def _block(run: list[Row], header: list[str], separator: str | None, usual_length: int) -> Block:
    width, faults = len(header), {}
    for position, (_, row) in enumerate(run):
        if len(row) < width:
            row += [None] * (width - len(row))
        elif len(row) > width:
            if len(row) == usual_length and not is_filled(row[width:]):  # every line ends in a separator
                del row[width:]
                continue
            if width > 1 or not separator:
                advice = f": put quotes around a value that holds {separator!r}" if separator else ""
                faults[position] = f"the row has more values than the header's {width} columns{advice}"
            row[width - 1 :] = [(separator or " ").join(map(text_of, row[width - 1 :]))]
        elif row == header:
            faults[position] = "the row repeats the header"
    return Block([number for number, _ in run], list(zip(*(row for _, row in run), strict=True)), faults)
