"""Reading CSV and TSV."""

import csv
import io
import re
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from sameplace.core.errors import SameplaceError
from sameplace.files.batches import InputSettings, Table
from sameplace.files.columns.recognition import Chosen
from sameplace.files.formats.byte_source import ByteSource
from sameplace.files.formats.grids import Row, grid_table
from sameplace.files.formats.header import HEADER_ROWS, find_header, line_columns, looks_like_address

SEPARATORS = ",;\t|"
MAX_ROW_BYTES = 8 * 1024 * 1024
_IS_MARKDOWN_FENCE = re.compile(r"`{3,} ?\w*").fullmatch


def first_rows(head: bytes, separator: str) -> list[list[str]]:
    lines = io.StringIO(head.decode(errors="replace"), newline="")
    rows: list[list[str]] = []
    with suppress(csv.Error):  # reading the file will say where
        filled = (row for row in csv.reader(lines, delimiter=separator, skipinitialspace=True) if _has_values(row))
        rows.extend(islice(filled, HEADER_ROWS))
    return rows


def _has_values(row: list[str]) -> bool:
    text = "".join(row).strip()
    return text != "" and not (text[0] == "`" and _IS_MARKDOWN_FENCE(text))


def header_separator(head: bytes, chosen: Chosen, separators: str = SEPARATORS) -> str | None:
    """The separator that gives the header with the most known names, if any gives a header."""
    found = {separator: find_header(first_rows(head, separator), chosen) for separator in separators}
    likeness = {separator: header[1] for separator, header in found.items() if header}
    return max(likeness, key=likeness.__getitem__, default=None)


def read_delimited(source: ByteSource, settings: InputSettings, batch_size: int, likely: str) -> Table | None:
    separators = likely + SEPARATORS
    first_line = source.head.lstrip().partition(b"\n")[0].decode(errors="replace")
    separator = header_separator(source.head, settings.columns, separators) or max(separators, key=first_line.count)
    csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_BYTES))
    rows = first_rows(source.head, separator) or [[]]
    header = find_header(rows, settings.columns) if settings.has_header else None
    reader = _Rows(source, separator, rows[header[0] if header else 0], settings, batch_size)
    table = grid_table(reader.chunks(), settings, separator)
    if table:
        table.notes, table.newline = reader.notes, "\r\n" if first_line.endswith("\r") else "\n"
    return table


class _Rows:
    """Quotes work as in RFC 4180, but a stray one must not swallow the rows that follow it."""

    def __init__(self, source: ByteSource, separator: str, header: list[str], settings: InputSettings, batch_size: int):
        self._source, self._separator, self._width, self._batch_size = source, separator, len(header), batch_size
        self._quotes, self._address_columns = settings.quotes, sorted(line_columns(header, settings.columns))
        self._doubts: Counter[str] = Counter()
        self.notes: list[str] = []  # complete after the last chunk
        # Spaces before a value are kept, unless they would hide its opening quote.
        self._skips_spaces = re.search(rf'(?:^|[{separator}]) +"(?!")'.encode(), source.head, re.MULTILINE) is not None
        # As in: "The Elms" 3 Mill Lane. The reader would drop those quotes.
        self._partly_quoted = re.compile(
            rf'"(?<![^{separator}]")[^"{separator}]+" *[^"{separator}\s][^{separator}\r\n]*'
        )
        self._value = re.compile(
            rf'[{separator}](?: *"(?! *[{separator}])((?:[^"\t]++|"")*+)" *(?![^{separator}])|([^{separator}]*))'
        )
        self._chunks = source.lines(MAX_ROW_BYTES, batch_size)
        self._waiting: deque[str] = deque()
        self._row_lines: list[str] = []
        self._is_past_chunk = False
        self._number = 1  # of the row's first line

    def chunks(self) -> Iterator[list[Row]]:
        """A chunk ends with the lines that were read at once, or with the row that reaches past them."""
        chunk: list[Row] = []
        for row in self._rows():
            if _has_values(row):
                chunk.append((self._number, row))
            self._number += len(self._row_lines)
            self._row_lines.clear()
            if not self._waiting or self._is_past_chunk or len(chunk) >= self._batch_size:
                yield chunk
                chunk, self._is_past_chunk = [], False
        self.notes += [f"{doubt}: {count:,}." for doubt, count in self._doubts.items()]

    def _rows(self) -> Iterator[list[str]]:
        lines, width = self._row_lines, self._width
        while self._quotes == "text" and (self._waiting or self._read_more()):
            lines.append(self._waiting.popleft())
            yield self._split(lines[0])
        while True:
            try:
                for row in csv.reader(self._lines(), delimiter=self._separator, skipinitialspace=self._skips_spaces):
                    if (len(lines) > 1 or (len(row) != width and '"' in lines[0])) and self._has_stray_quote(row):
                        break
                    yield row
                else:
                    return
            except csv.Error:
                if self._quotes or not self._is_one_row(lines[0]):
                    raise SameplaceError(
                        f"line {self._number:,} of {self._source.name} opens a quote that is not closed, or that "
                        "may swallow the rows below it: give --quotes text if each line is a row, or --quotes enclose "
                        "if a value holds several lines"
                    ) from None
            self._doubts["Rows whose quotes were read as text (see --quotes)"] += 1
            self._waiting.extendleft(reversed(lines[1:]))
            del lines[1:]
            yield self._split(lines[0])

    def _lines(self) -> Iterator[str]:
        waiting, lines = self._waiting, self._row_lines
        while waiting or self._read_more():
            text = waiting.popleft()
            if '"' in text and not lines:
                text = self._partly_quoted.sub(_quoted, text)
            lines.append(text)
            if len(lines) > 1 and '"' in text and not self._quotes and all(map(self._is_one_row, (text, lines[0]))):
                raise csv.Error("rows inside quotes")  # at once, or each such line might read on to the end
            yield text
        if lines:
            raise csv.Error("the file ends inside quotes")

    def _read_more(self) -> bool:
        source, self._is_past_chunk = self._source, bool(self._row_lines)
        lines = source.newline.join([*next(self._chunks, ()), b""]).splitlines(keepends=True)
        for number, line in enumerate(lines, self._number + len(self._row_lines)):
            if len(line) > MAX_ROW_BYTES:
                raise SameplaceError(f"line {number:,} of {source.name} is longer than the limit of 8 MB")
            try:
                self._waiting.append(line.decode())
            except UnicodeDecodeError:
                raise source.not_text(number) from None
        return bool(lines)

    def _has_stray_quote(self, row: list[str]) -> bool:
        """Whether the row's first line is a row by itself. Raises csv.Error where it may be."""
        lines, separator = self._row_lines, self._separator
        if self._quotes:
            return False
        if len(lines) == 1 and self._is_one_row(lines[0]):
            return True
        if len(lines) > 1 or lines[0].count('"') % 2:  # the reader forgives text after a closing quote
            tidy = [re.sub(rf'" +(?=[{separator}\r\n])', '"', line) for line in lines]
            list(csv.reader(tidy, delimiter=separator, skipinitialspace=True, strict=True))
        if len(lines) > 1:
            first, *below = map(self._split, lines)
            # Ditto marks may stand in rows that are shorter than the header.
            is_ditto = '"' in first and '"' in below[-1] and len(first) == len(below[-1]) >= min(len(row), 2)
            if is_ditto or (len(first) >= self._width and _has_columns(first)):
                rows = (values for values in below if is_ditto or (self._fits(values) and _has_columns(values)))
                if any(map(self._has_address, rows)):
                    raise csv.Error("rows inside quotes")
            self._doubts["Rows with line breaks inside quotes"] += 1
        return False

    def _has_address(self, values: list[str]) -> bool:
        line = " ".join(values[index] for index in self._address_columns if index < len(values))
        return any(looks_like_address(text.strip('" ')) for text in ([line] if self._address_columns else values))

    def _is_one_row(self, line: str) -> bool:
        """A quote is text where it is a ditto mark or in a TSV, if that gives its line the header's columns."""
        values = self._split(line)
        return self._width > 1 and self._fits(values) and (self._separator == "\t" or '"' in map(str.strip, values))

    def _fits(self, values: list[str]) -> bool:
        return len(values) >= self._width and not "".join(values[self._width :]).strip()

    def _split(self, line: str) -> list[str]:
        """Quotes that do not enclose one whole value are text."""
        found = self._value.findall(self._separator + line.rstrip("\r\n"))
        return [quoted.replace('""', '"') or plain for quoted, plain in found]


def _has_columns(values: list[str]) -> bool:
    """Inside a value, a space or a line break follows each comma."""
    return any(value[:1].strip() for value in values[1:])


def _quoted(value: re.Match[str]) -> str:
    return '"' + value[0].replace('"', '""') + '"'
