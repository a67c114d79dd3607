"""Excel workbooks."""

import datetime
import math
import re
import tempfile
import warnings
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from decimal import Decimal
from functools import cache, partial
from itertools import islice
from typing import IO, Any

import openpyxl
import xlsxwriter
from openpyxl.utils.escape import unescape

from sameplace.core.errors import SameplaceError
from sameplace.files.cells import Formula, text_of
from sameplace.files.columns import UnclearColumns
from sameplace.files.grids import Row, grid_table, header_position, is_filled
from sameplace.files.header import HEADER_ROWS
from sameplace.files.inputs import Columns, InputSettings, Table
from sameplace.files.source import ByteSource

_MAX_UNZIPPED_BYTES = 4 * 2**30
_MOST_ROWS, _MOST_COLUMNS, _LONGEST_TEXT, _MOST_DIGITS = 1_048_576, 16_384, 32_767, 15
_DIGIT_FORMAT = re.compile(r"0[0 -]*0")
_TIME_FORMATS = {datetime.date: "yyyy-mm-dd", datetime.datetime: "yyyy-mm-dd hh:mm:ss", datetime.time: "hh:mm:ss"}


def read_excel(source: ByteSource, settings: InputSettings, batch_size: int, stack: ExitStack) -> Table | None:
    file = source.seekable()
    with _errors(source.name):
        if sum(member.file_size for member in zipfile.ZipFile(file).infolist()) > _MAX_UNZIPPED_BYTES:
            raise SameplaceError(f"{source.name} unpacks to over 4 GB, the limit for a workbook: save it as CSV")
        book = _opened(file, stack, results=False)
        results = cache(partial(_opened, file, stack, results=True))
        row_counts = {sheet.title: sheet.max_row for sheet in book.worksheets}
        sheet = _sheet(book.worksheets, settings, results)
    if table := grid_table(_runs(_rows(sheet, results), batch_size, source.name), settings):
        table.row_count, table.for_spreadsheets = row_counts[sheet.title] or 0, True
        table.sheet = sheet.title if len(row_counts) > 1 else None
    return table


def _opened(file: IO[bytes], stack: ExitStack, *, results: bool) -> Any:
    """The library gives either formulas or their saved results."""
    book = openpyxl.load_workbook(file, read_only=True, data_only=results, keep_links=False)
    stack.callback(book.close)
    return book


@contextmanager
def _errors(name: str) -> Iterator[None]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of styles and extensions that are not read
        try:
            yield
        except (zipfile.BadZipFile, zlib.error, EOFError, OSError, LookupError, ValueError, SyntaxError, TypeError):
            raise SameplaceError(f"{name} is damaged or not an Excel workbook: save it as .xlsx or CSV") from None


def _sheet(sheets: Sequence[Any], settings: InputSettings, results: Callable[[], Any]) -> Any:
    if settings.sheet is not None:
        for sheet in sheets:
            if sheet.title.strip().casefold() == settings.sheet.strip().casefold():
                return sheet
        raise SameplaceError(f"there is no sheet {settings.sheet!r} among {_titles(sheets)}")
    tops = [
        (sheet, list(islice(_rows(sheet, results), HEADER_ROWS))) for sheet in sheets if sheet.sheet_state == "visible"
    ]
    fitting = [sheet for sheet, rows in tops if header_position(rows, settings.columns) is not None]
    if len(fitting) > 1:
        raise UnclearColumns(f"each of the sheets {_titles(fitting)} holds addresses: choose one with --sheet")
    return fitting[0] if fitting else next((sheet for sheet, rows in tops if rows), sheets[0])


def _titles(sheets: Sequence[Any]) -> str:
    return ", ".join(repr(sheet.title) for sheet in sheets)


def _runs(rows: Iterator[Row], batch_size: int, name: str) -> Iterator[list[Row]]:
    while True:
        with _errors(name):
            run = list(islice(rows, batch_size))
        if not run:
            return
        yield run


def _rows(sheet: Any, results: Callable[[], Any]) -> Iterator[Row]:
    """A sheet is read a second time, for its results, only once a formula turns up."""
    result_rows = None
    for number, cells in _numbered(sheet):
        if any(cell.data_type == "f" for cell in cells):
            result_rows = result_rows or _numbered(results()[sheet.title])
            values = list(map(_result, cells, next(row for at, row in result_rows if at == number)))
        else:
            values = list(map(_value, cells))
        while values and values[-1] is None:
            values.pop()
        if is_filled(values):
            yield number, values


def _numbered(sheet: Any) -> Iterator[tuple[int, Sequence[Any]]]:
    sheet.reset_dimensions()  # some programs state too small a size, and rows would be lost
    return enumerate(sheet.iter_rows(), 1)


def _result(cell: Any, saved: Any) -> Any:
    if cell.data_type == "f" and saved.value is None and saved.data_type == "n":
        return Formula(getattr(cell.value, "text", cell.value))
    return _value(saved)


def _value(cell: Any) -> Any:
    """A number shown with leading zeros, as postcodes are, is read as it is shown."""
    value = cell.value
    if isinstance(value, str):
        return unescape(value) if "_x" in value else value
    if type(value) is int and value >= 0 and _DIGIT_FORMAT.fullmatch(shown := cell.number_format.replace("\\", "")):
        digits = str(value).zfill(shown.count("0"))
        return shown.replace("0", "{}").format(*digits) if len(digits) == shown.count("0") else value
    return value


class ExcelWriter:
    def __init__(self, stream: IO[bytes], stack: ExitStack) -> None:
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        self._book = xlsxwriter.Workbook(stream, {"constant_memory": True, "tmpdir": folder, "use_zip64": True})
        self._sheet = self._book.add_worksheet()
        stack.callback(self._sheet._opt_close)  # its temporary file stays open after a failed run
        self._text = self._book.add_format({"num_format": "@"})
        self._times = {kind: self._book.add_format({"num_format": shown}) for kind, shown in _TIME_FORMATS.items()}
        self._next_row = 0

    def start(self, header: Sequence[str]) -> None:
        if len(header) > _MOST_COLUMNS:
            raise SameplaceError(f"an Excel sheet holds at most {_MOST_COLUMNS:,} columns: write CSV or Parquet")
        self._sheet.freeze_panes(1, 0)
        self._sheet.set_column(0, len(header) - 1, 20)
        self.write([[name] for name in header], ())

    def write(self, theirs: Columns, ours: Columns) -> None:
        for row in zip(*theirs, *ours, strict=True):
            if self._next_row >= _MOST_ROWS:
                raise SameplaceError(f"an Excel sheet holds at most {_MOST_ROWS:,} rows: write CSV or Parquet")
            for column, value in enumerate(row):
                if value is not None and value != "":
                    self._write_cell(self._next_row, column, value)
            self._next_row += 1

    def finish(self) -> None:
        try:
            self._book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from None

    def _write_cell(self, row: int, column: int, value: Any) -> None:
        if isinstance(value, bool):
            self._sheet.write_boolean(row, column, value)
        elif isinstance(value, int | float | Decimal) and _is_exact_in_excel(value):
            self._sheet.write_number(row, column, value)
        elif type(value) in self._times and not getattr(value, "tzinfo", None) and getattr(value, "year", 1901) > 1900:
            is_date = isinstance(value, datetime.datetime) and value.time() == datetime.time()
            self._sheet.write_datetime(row, column, value, self._times[datetime.date if is_date else type(value)])
        elif len(text := text_of(value)) > _LONGEST_TEXT:
            raise SameplaceError(f"row {row + 1:,} has a value too long for an Excel cell: write CSV or Parquet")
        elif text.startswith("<r>") and text.endswith("</r>"):  # the library would take it for its own markup
            self._sheet.write_rich_string(row, column, text[0], text[1], text[2:], self._text)
        else:
            self._sheet.write_string(row, column, text, self._text)


def _is_exact_in_excel(number: int | float | Decimal) -> bool:
    if isinstance(number, float):
        return math.isfinite(number)
    exact = Decimal(number)
    return len(exact.as_tuple().digits) <= _MOST_DIGITS and abs(exact.adjusted()) < 300
