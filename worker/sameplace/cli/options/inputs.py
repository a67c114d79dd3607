"""The options of every command that reads a user's file."""

import dataclasses
from contextlib import AbstractContextManager
from typing import Annotated

import typer

from sameplace.cli.options.common import setting
from sameplace.core.errors import SameplaceError
from sameplace.files.batches import Format, IdSettings, Input, InputSettings, Quotes

InputPath = Annotated[
    str,
    typer.Argument(help="CSV, TSV, Excel, Parquet, JSON, JSON Lines or plain lines, gzipped or not; - for a pipe."),
]


@dataclasses.dataclass(frozen=True)
class IdOptions(IdSettings):
    source: Annotated[
        str | None, setting("source", "A name for where the file is from. Its ids are stored as NAME:ID.", "Input")
    ] = None
    corrections: Annotated[
        bool, setting("corrections", "Let a table's rows replace the records that have their ids.", "Input")
    ] = False


@dataclasses.dataclass(frozen=True)
class FormatOptions:
    """How a file becomes rows."""

    format: Annotated[Format | None, setting("format", "Where the ending and content do not tell.", "Input")] = None
    encoding: Annotated[str | None, setting("encoding", "Of text that is not UTF-8, such as cp1252.", "Input")] = None
    sheet: Annotated[str | None, setting("sheet", "The sheet of an Excel workbook.", "Input")] = None
    header_row: Annotated[int | None, setting("header_row", "The header's row. Those above are titles.", "Input")] = (
        None
    )
    quotes: Annotated[
        Quotes | None, setting("quotes", "Whether quotes may enclose line breaks, or each line is a row.", "Input")
    ] = None

    def settings(self) -> InputSettings:
        return InputSettings(self.format, self.encoding, self.sheet, header_row=self.header_row, quotes=self.quotes)


@dataclasses.dataclass(frozen=True)
class InputOptions(FormatOptions):
    column: Annotated[
        list[str] | None,
        setting(
            "column",
            "FIELD=COLUMN, for id, address, street, number, unit, city, province, postcode, country, lat or lon. "
            "Repeat a field to join columns; FIELD= reads none.",
            "Input",
        ),
    ] = None
    no_header: Annotated[
        bool, setting("no_header", "The first row is data. Give --column the columns' numbers, from 1.", "Input")
    ] = False

    def open(self, path: str, batch_size: int) -> AbstractContextManager[Input]:
        from sameplace.files.reader import open_input

        return open_input(path, self.settings(), batch_size)

    def settings(self) -> InputSettings:
        columns: dict[str, list[str]] = {}
        for option in self.column or []:
            field, has_sign, name = option.partition("=")
            if not has_sign:
                raise SameplaceError('--column takes FIELD=COLUMN, as in --column address="Ship to"')
            columns.setdefault(field.strip().lower(), []).append(name.strip())
        columns = {field: names if any(names) else [] for field, names in columns.items()}
        return dataclasses.replace(super().settings(), columns=columns, has_header=not self.no_header)
