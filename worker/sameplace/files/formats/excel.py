"""Reading Excel workbooks, row by row.

The libraries hold a whole row or sheet, empty cells included, or hide the number formats that keep a postcode's zeros.
"""

import datetime
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from itertools import islice
from typing import Any, NamedTuple
from xml.parsers import expat

from sameplace.core.errors import SameplaceError
from sameplace.files.batches import CELL_BYTES, InputSettings, Table, batched
from sameplace.files.columns.cells import Formula
from sameplace.files.columns.recognition import UnclearColumns, listed
from sameplace.files.formats.byte_source import ByteSource
from sameplace.files.formats.excel_numbers import BUILT_IN_FORMATS, EPOCH, as_shown
from sameplace.files.formats.excel_xml import Package, unescaped
from sameplace.files.formats.grids import Row, grid_table, header_position, is_filled
from sameplace.files.formats.header import HEADER_ROWS

MOST_COLUMNS = 16_384
_WIDEST_GAP = 26
_DAMAGE = (zipfile.BadZipFile, zlib.error, expat.ExpatError, EOFError, OSError, LookupError, ValueError, RuntimeError)
_FILLED_CELL = re.compile(rb"""\sr=["']([A-Z]{1,3})\d[^<>]*(?<!/)>\s*<(?!/)""")
_MERGED_CELLS = re.compile(rb"""mergeCell\s+ref=["']([A-Z]{1,3})(\d+):[A-Z]+(\d+)""")


class _Sheet(NamedTuple):
    name: str
    part: str
    is_visible: bool


def read_excel(source: ByteSource, settings: InputSettings, batch_size: int) -> Table | None:
    with _errors(source.name):
        book = _Workbook(source)
        sheet = _chosen_sheet(book, settings)
        first_elements = islice(book.package.xml(sheet.part), 9)
        stated_sizes = (cell.get("ref", "") for name, cell, _ in first_elements if name == "dimension")
        row_count = int(re.sub(r".*\D", "", next(stated_sizes, "")) or 0)

    def chunks() -> Iterator[list[Row]]:
        with _errors(source.name):
            yield from batched(book.rows(sheet), batch_size, _size_of)

    if table := grid_table(chunks(), settings):
        table.row_count, table.for_spreadsheets = row_count, True
        table.sheet = sheet.name if len(book.sheets) > 1 else None
    return table


def _size_of(row: Row) -> int:
    return sum([len(value) for value in row[1] if type(value) is str], CELL_BYTES * len(row[1]))


@contextmanager
def _errors(name: str) -> Iterator[None]:
    try:
        yield
    except _DAMAGE:
        advice = "unpack it" if name.lower().endswith(".zip") else "save it as .xlsx or CSV"
        raise SameplaceError(f"{name} is damaged or not an Excel workbook: {advice}") from None


def _chosen_sheet(book: "_Workbook", settings: InputSettings) -> _Sheet:
    if settings.sheet is not None:
        for sheet in book.sheets:
            if sheet.name.strip().casefold() == settings.sheet.strip().casefold():
                return sheet
        raise SameplaceError(f"there is no sheet {settings.sheet!r} among {listed([s.name for s in book.sheets])}")
    if len(book.sheets) == 1:
        return book.sheets[0]
    filled, fitting = [], []
    for sheet in book.sheets:
        if sheet.is_visible and (rows := list(islice(book.rows(sheet), HEADER_ROWS))):
            filled.append(sheet)
            fitting += [sheet] if header_position(rows, settings.columns) is not None else []
    if len(fitting) > 1:
        names = listed([sheet.name for sheet in fitting])
        raise UnclearColumns(f"each of the sheets {names} holds addresses: choose one with --sheet")
    return (fitting or filled or book.sheets)[0]


class _Workbook:
    def __init__(self, source: ByteSource) -> None:
        self.package = package = Package(source)
        main = package.links("")["officeDocument"]
        links = package.links(main)
        self.sheets: list[_Sheet] = []
        self._epoch = EPOCH
        for name, attributes, _ in package.xml(main):
            parts = [links[target] for key, target in attributes.items() if key.endswith(":id") and target in links]
            if name == "sheet" and parts:
                is_visible = "hidden" not in attributes.get("state", "").lower()
                self.sheets.append(_Sheet(attributes["name"], parts[0], is_visible))
            elif name == "workbookPr" and attributes.get("date1904") in ("1", "true"):
                self._epoch = datetime.datetime(1904, 1, 1)
        if len({sheet.part for sheet in self.sheets}) < len(self.sheets):
            raise ValueError("sheets share their content")
        self._strings = [text for name, _, text in package.xml(links.get("sharedStrings")) if name == "si"]
        self._formats: list[str] = []  # by a cell's style
        codes, styles = dict(BUILT_IN_FORMATS), []
        for name, attributes, _ in package.xml(links.get("styles")):
            if name == "numFmt":
                codes[attributes["numFmtId"]] = attributes.get("formatCode", "")[:255]
            elif name == "xf":
                styles.append(codes.get(attributes.get("numFmtId", ""), ""))
            elif name in ("cellStyleXfs", "cellXfs"):
                self._formats, styles = styles if name == "cellXfs" else self._formats, []

    def rows(self, sheet: _Sheet) -> Iterator[Row]:
        """Those that are not empty. A cell that is merged downwards gives its value to each of its rows."""
        positions, merged = self._columns_and_merges(sheet)
        width = max(positions.values(), default=0)
        row: list[Any] = [None] * width
        carried: dict[int, tuple[int, Any]] = {}  # by position, the last row and the value
        number, position, saved, formula = 0, 0, "", None
        for name, attributes, text in self.package.xml(sheet.part):
            if name == "c":
                letters = attributes.get("r", "").rstrip("0123456789")
                position = (positions.get(letters) or _column_number(letters)) if letters else position + 1
                if saved or formula is not None:
                    if position > len(row):
                        row += [None] * (min(position, MOST_COLUMNS) - len(row))
                    row[position - 1] = self._value(attributes, saved, formula)
                    saved, formula = "", None
            elif name == "v" or name == "is":
                saved = text or saved
            elif name == "f":
                formula = text
            elif name == "row":
                number, position = int(float(attributes.get("r", number + 1))), 0
                if is_filled(row):
                    carried = {at: cell for at, cell in carried.items() if cell[0] >= number}
                    for at, (_, value) in carried.items():
                        row[at] = value if row[at] is None else row[at]
                    carried |= {at: (last, row[at]) for at, last in merged.get(number, ())}
                    yield number, row
                row = [None] * width

    def _columns_and_merges(self, sheet: _Sheet) -> tuple[dict[str, int], dict[int, list[tuple[int, int]]]]:
        """Each filled column's position from 1, with wide gaps closed; and by row, the merges that start in it."""
        columns: set[bytes] = set()
        ranges: set[tuple[bytes, bytes, bytes]] = set()
        with self.package.open(sheet.part) as file:
            tail = b""
            while chunk := file.read(2**20):
                columns.update(_FILLED_CELL.findall(chunk := tail + chunk))
                ranges.update(_MERGED_CELLS.findall(chunk))
                tail = chunk[-1000:]
        positions, position, last = {}, 0, 0
        for number, letters in sorted((_column_number(name), name) for name in map(bytes.decode, columns)):
            position, last = position + (number - last if number - last <= _WIDEST_GAP else 1), number
            positions[letters] = position
        merged: dict[int, list[tuple[int, int]]] = {}
        for column, top, bottom in sorted(ranges):
            if column in columns and int(bottom) > int(top):
                merged.setdefault(int(top), []).append((positions[column.decode()] - 1, int(bottom)))
        return positions, merged

    def _value(self, cell: dict[str, str], saved: str, formula: str | None) -> Any:
        kind = cell.get("t", "n")
        if not saved:
            return None if kind == "str" else Formula(f"={formula}")
        if kind == "s":
            return self._strings[int(saved)]
        if kind == "b":
            return saved in ("1", "true")
        with suppress(ValueError, OverflowError):
            if kind == "n":
                number = int(saved) if saved.lstrip("-").isdecimal() else float(saved)
                style = int(cell.get("s", 0))
                code = self._formats[style] if style < len(self._formats) else ""
                return as_shown(number, code, self._epoch) if code else number
            if kind == "d":
                return (datetime.time if saved[2:3] == ":" else datetime.datetime).fromisoformat(saved.rstrip("Z"))
        return unescaped(saved) if kind == "str" else saved


@lru_cache(MOST_COLUMNS)
def _column_number(letters: str) -> int:
    if not re.fullmatch("[A-Za-z]{1,3}", letters):
        raise ValueError("not a column")
    return sum((int(letter, 36) - 9) * 26**power for power, letter in enumerate(reversed(letters)))
