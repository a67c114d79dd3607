"""A table's values as text."""

import datetime
import math
import re
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

import msgspec

from sameplace.core.field_names import POINT_FIELDS
from sameplace.core.placeholders import missing_values

JSON_ENCODER = msgspec.json.Encoder(enc_hook=str, decimal_format="number")
# Read as a town, one of these would be the same town in every row.
_DITTO_WORDS = ("do.", "-do-", "ditto", "dito", "dto.", "dtto", "dtto.", "idem", "same as above", "as above")
_DITTOS = [
    '"',
    "”",
    "“",
    "„",
    "〃",
    "''",
    '-"-',
    *(case(w) for w in _DITTO_WORDS for case in (str, str.capitalize, str.upper)),
]
_UNUSABLE = dict.fromkeys(_DITTOS, "a ditto mark: write the value out") | dict.fromkeys(
    ["#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NUM!", "#NULL!", "#SPILL!", "#ERROR!"], "a spreadsheet's error"
)
_NUMBER_FIELDS = ("number", "unit", "postcode")
_REFORMATTED_NUMBER = re.compile(r'^(?:(\d+)[.,]00?|="(.*)")$', re.MULTILINE)  # 1103.0, ="01103"
# What a spreadsheet saves as CSV once it has taken 1-2 or 12/46 for a date. 1-2-2010 may be an Indian house number.
_MONTH = "jan|feb|mar|apr|may|jun|jul|aug|sept?|oct|nov|dec|mrz|mär|mai|okt|dez|janv|févr|mars|avr|juin|juil|août|déc"
_MONTH += "|ene|abr|ago|dic"
_DATE_AS_TEXT = re.compile(
    rf"^(?:\d\d?(?:-|/|\. ?)(?:{_MONTH})\.?(?:-\d\d)?|(?:{_MONTH})\.?[-/ ]\d\d|20\d\d-[01]\d-[0-3]\d(?: 00:00:00)?)$",
    re.MULTILINE | re.IGNORECASE,
)
_IS_A_DATE = "is a date or a time, which a spreadsheet may have made of what was typed"


class Formula(str):
    """A spreadsheet's formula whose result was never saved."""


def cell_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    if isinstance(value, bool | dict | list):
        return JSON_ENCODER.encode(value).decode()
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if type(value) is datetime.datetime and value.time() == datetime.time() and not value.tzinfo:
        return str(value.date())  # a spreadsheet's dates are all midnights
    if isinstance(value, Decimal) and -80 < value.adjusted() < 0:
        return f"{value:f}"  # not 0E-10
    return str(value)


def field_texts(field: str, values: Sequence[Any]) -> tuple[list[str], dict[int, str]]:
    """A column as one field of its events, and by position why a value cannot be that."""
    faults: dict[int, str] = {}
    if not set(map(type, values)) <= {str}:
        values = [
            value if type(value) is str else _field_text(field, value, i, faults) for i, value in enumerate(values)
        ]
    texts = list(map(str.strip, values))
    missing = missing_values(field)
    if field in POINT_FIELDS:  # a row is not rejected for its coordinates
        return ["" if text in missing else text if len(text) < 50 and text.isprintable() else "?" for text in texts], {}
    if not missing.union(_UNUSABLE).isdisjoint(texts):
        faults |= {i: f"`{field}` is {_UNUSABLE[text]}" for i, text in enumerate(texts) if text in _UNUSABLE}
        texts = ["" if text in missing else text for text in texts]
    if field in _NUMBER_FIELDS and _REFORMATTED_NUMBER.search("\n".join(texts)):
        texts = [match[1] or match[2] if (match := _REFORMATTED_NUMBER.fullmatch(text)) else text for text in texts]
    if field in ("number", "unit") and _DATE_AS_TEXT.search("\n".join(set(texts))):
        faults |= {i: f"`{field}` {_IS_A_DATE}" for i, text in enumerate(texts) if _DATE_AS_TEXT.fullmatch(text)}
    return texts, faults


def _field_text(field: str, value: Any, position: int, faults: dict[int, str]) -> str:
    if value is None or (isinstance(value, datetime.date) and value != value):  # pandas' NaT equals nothing
        return ""
    if isinstance(value, float | Decimal):
        return "" if not math.isfinite(value) else str(int(value) if value == int(value) else value)
    if isinstance(value, datetime.date | datetime.time) and field != "id":
        faults[position] = f"`{field}` {_IS_A_DATE}"
    elif isinstance(value, Formula):
        faults[position] = f"`{field}` is a formula with no saved result: open the workbook in Excel and save it"
    elif isinstance(value, bool | dict | list):
        faults[position] = f"`{field}` has the wrong type: expected text, got {type(value).__name__}"
    return cell_text(value)
