"""Writing CSV, TSV, JSON and JSON Lines. Each batch is flushed, since a pipe's reader may be waiting for it."""

import csv
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from types import SimpleNamespace
from typing import IO, Any

from sameplace.files.batches import Columns, WriteRows
from sameplace.files.columns.cells import JSON_ENCODER, cell_text

_VALUES_A_WRITE = 256  # a buffer for a whole batch would have to come fresh from the system each time
_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")
_ANY_FORMULA = re.compile(f"\0(?:{_FORMULA.pattern})")
_PLAIN_NUMBER = re.compile(r"[+-]?\d*[.,]?\d*(?:[eE][+-]?\d{1,3})?")


@contextmanager
def json_writer(stream: IO[bytes], *, as_array: bool) -> Iterator[Callable[[Sequence[object]], None]]:
    """JSON Lines or, with `as_array`, one JSON array with an item a line."""
    is_empty = True

    def write(values: Sequence[object]) -> None:
        nonlocal is_empty
        for start in range(0, len(values), _VALUES_A_WRITE):
            lines = JSON_ENCODER.encode_lines(values[start : start + _VALUES_A_WRITE])
            if as_array:
                lines, is_empty = (b"[\n" if is_empty else b",\n") + lines[:-1].replace(b"\n", b",\n"), False
            stream.write(lines)
        stream.flush()

    yield write
    if as_array:
        stream.write(b"[]\n" if is_empty else b"\n]\n")


def csv_writer(stream: IO[bytes], header: Sequence[str], separator: str, newline: str, *, escapes: bool) -> WriteRows:
    def write(theirs: Columns, ours: Columns) -> None:
        texts = [_cells(column, escapes) for column in (*theirs, *ours)]
        # Rows are written with CRLF and given their own ending after, or Python 3.11 would leave a lone CR unquoted.
        rows: list[str] = []
        csv.writer(SimpleNamespace(write=rows.append), delimiter=separator).writerows(zip(*texts, strict=True))
        stream.write("".join([row[:-2] + newline for row in rows]).encode())
        stream.flush()

    write([[name] for name in header], ())
    return write


def _cells(values: Sequence[Any], escapes: bool) -> Sequence[Any]:
    """A column as the CSV writer takes it. An apostrophe keeps a spreadsheet from running text as a formula."""
    kinds = set(map(type, values)) - {type(None)}
    if kinds <= {int, float}:
        return values
    texts = values if kinds == {str} else list(map(cell_text, values))
    if escapes and _ANY_FORMULA.search("\0" + "\0".join(filter(None, texts))):
        return [f"'{text}" if text and _is_formula(text) else text for text in texts]
    return texts


def _is_formula(text: str) -> bool:
    return bool(_FORMULA.match(text)) and not (len(text) < 40 and _PLAIN_NUMBER.fullmatch(text))
