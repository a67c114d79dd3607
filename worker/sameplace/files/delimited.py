"""CSV and TSV."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from types import SimpleNamespace
from typing import IO, Any

from sameplace.core.errors import SameplaceError
from sameplace.files.cells import text_of
from sameplace.files.columns import Chosen
from sameplace.files.grids import Row, grid_table
from sameplace.files.header import HEADER_ROWS, find_header
from sameplace.files.inputs import Columns, InputSettings, Table
from sameplace.files.source import ByteSource

SEPARATORS = ",;\t|"
MAX_ROW_BYTES = 8 * 1024 * 1024
_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")
_ANY_FORMULA = re.compile(f"\0(?:{_FORMULA.pattern})")
_PLAIN_NUMBER = re.compile(r"[+-]?\d*[.,]?\d*(?:[eE][+-]?\d{1,3})?")


def first_rows(head: bytes, separator: str) -> list[list[str]]:
    lines = io.StringIO(head.decode(errors="replace"), newline="")
    rows: list[list[str]] = []
    with suppress(csv.Error):  # reading the file will say where
        filled = (row for row in csv.reader(lines, delimiter=separator, skipinitialspace=True) if "".join(row).strip())
        rows.extend(islice(filled, HEADER_ROWS))
    return rows


def header_separator(head: bytes, chosen: Chosen, separators: str = SEPARATORS) -> str | None:
    """The separator that shows the most convincing header, if any shows one."""
    found = {separator: find_header(first_rows(head, separator), chosen) for separator in separators}
    likeness = {separator: header[1] for separator, header in found.items() if header}
    return max(likeness, key=likeness.__getitem__, default=None)


def read_delimited(source: ByteSource, settings: InputSettings, batch_size: int, likely: str) -> Table | None:
    separators = likely + SEPARATORS
    first_line = source.head.lstrip().partition(b"\n")[0].decode(errors="replace")
    separator = header_separator(source.head, settings.columns, separators) or max(separators, key=first_line.count)
    csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_BYTES))
    table = grid_table(_Rows(source, separator, batch_size).runs(), settings, separator)
    if table and first_line.endswith("\r"):
        table.newline = "\r\n"
    return table


class _Rows:
    def __init__(self, source: ByteSource, separator: str, batch_size: int) -> None:
        self._source, self._separator, self._batch_size = source, separator, batch_size
        # Spaces before a value are kept, unless they would hide its opening quote.
        self._skips_spaces = re.search(rf'(?:^|[{separator}]) +"(?!")'.encode(), source.head, re.MULTILINE) is not None
        # As in: "The Elms" 3 Mill Lane. The reader would drop those quotes.
        self._partly_quoted = re.compile(
            rf'"(?<![^{separator}]")[^"{separator}]+" *[^"{separator}\s][^{separator}\r\n]*'
        )
        self._lines_given = 0
        self._row_lines: list[str] = []

    def runs(self) -> Iterator[list[Row]]:
        reader = csv.reader(self._lines(), delimiter=self._separator, skipinitialspace=self._skips_spaces)
        run: list[Row] = []
        row_lines, number, last_width = self._row_lines, 1, 0
        try:
            for row in reader:
                if len(row_lines) > 1 or len(row) != last_width:
                    self._check_quotes()
                row_lines.clear()
                if "".join(row).strip():
                    run.append((number, row))
                number, last_width = reader.line_num + 1, len(row)
                if number > self._lines_given or len(run) >= self._batch_size:
                    yield run
                    run = []
        except csv.Error:
            raise SameplaceError(
                f"line {number:,} of {self._source.name} opens a quote that is not closed, "
                'or has a stray one: inside quotes, write " as ""'
            ) from None
        yield run

    def _lines(self) -> Iterator[str]:
        source, remember = self._source, self._row_lines.append
        for ended in source.lines(MAX_ROW_BYTES, self._batch_size):
            lines = source.newline.join([*ended, b""]).splitlines(keepends=True)
            first = self._lines_given + 1
            self._lines_given += len(lines)
            for number, line in enumerate(lines, first):
                if len(line) > MAX_ROW_BYTES:
                    raise SameplaceError(f"line {number:,} of {source.name} is longer than the limit of 8 MB")
                try:
                    text = line.decode()
                except UnicodeDecodeError:
                    raise source.not_text(number) from None
                if '"' in text and not self._row_lines:
                    text = self._partly_quoted.sub(_quoted, text)
                remember(text)
                yield text

    def _check_quotes(self) -> None:
        """The reader forgives text after a closing quote. Left at that, a lost quote would swallow whole rows."""
        tidy = [re.sub(rf'" +(?=[{self._separator}\r\n])', '"', line) for line in self._row_lines]
        if len(tidy) > 1 or tidy[0].count('"') % 2:
            list(csv.reader(tidy, delimiter=self._separator, skipinitialspace=True, strict=True))


def _quoted(value: re.Match[str]) -> str:
    return '"' + value[0].replace('"', '""') + '"'


class DelimitedWriter:
    def __init__(self, stream: IO[bytes], separator: str, newline: str, *, marked: bool, escapes: bool) -> None:
        self._stream, self._separator, self._newline = stream, separator, newline
        self._marked, self._escapes = marked, escapes

    def start(self, header: Sequence[str]) -> None:
        self._stream.write("\ufeff".encode() if self._marked else b"")
        self.write([[name] for name in header], ())

    def write(self, theirs: Columns, ours: Columns) -> None:
        texts = [_cells(column, self._escapes) for column in (*theirs, *ours)]
        # Rows are written with CRLF and given their own ending after, or Python 3.11 would leave a lone CR unquoted.
        rows: list[str] = []
        csv.writer(SimpleNamespace(write=rows.append), delimiter=self._separator).writerows(zip(*texts, strict=True))
        self._stream.write("".join([row[:-2] + self._newline for row in rows]).encode())

    def finish(self) -> None:
        pass


def _cells(values: Sequence[Any], escapes: bool) -> Sequence[Any]:
    """A column as the CSV writer takes it. An apostrophe keeps a spreadsheet from running text as a formula."""
    kinds = set(map(type, values)) - {type(None)}
    if kinds <= {int, float}:
        return values
    texts = values if kinds == {str} else list(map(text_of, values))
    if escapes and _ANY_FORMULA.search("\0" + "\0".join(filter(None, texts))):
        return [f"'{text}" if text and _is_formula(text) else text for text in texts]
    return texts


def _is_formula(text: str) -> bool:
    return bool(_FORMULA.match(text)) and not (len(text) < 40 and _PLAIN_NUMBER.fullmatch(text))
