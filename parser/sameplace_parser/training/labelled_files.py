"""Read files of labelled addresses: JSON Lines or CSV, gzipped or not."""

import csv
import gzip
import io
import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from sameplace_parser.labels import LABELS
from sameplace_parser.parser import join_parts
from sameplace_parser.training import world
from sameplace_parser.training.examples import Example, Row, Span, TrainingDataError

_LONGEST_TEXT = 1000
# Other tools' names for our labels.
_ALIASES = {
    alias: label
    for label, aliases in {
        "number": "house_number housenumber",
        "street": "road",
        "unit": "level staircase entrance subaddress",
        "po_box": "rural_route",
        "district": "suburb city_district state_district",
        "city": "town",
        "province": "state",
        "postcode": "zip zip_code zipcode postal_code post_code",
        "name": "venue building house",
        "note": "other",
    }.items()
    for alias in aliases.split()
}
_WORD = re.compile(r"\d+|[^\W\d_\u2e80-\ud7ff]+|[^\W\d_]")


class _Line(msgspec.Struct):
    text: str | None = None
    address: str | None = None
    country: str | None = None
    spans: list[Span] | None = None
    components: dict[str, Any] | None = None


def read_labelled(path: Path) -> list[Example | Row]:
    """Each record is a text with its spans or components, or components alone."""
    found = []
    for number, record in numbered_records(path):
        try:
            found.append(labelled(record))
        except (ValueError, msgspec.ValidationError) as error:
            raise TrainingDataError(f"{path}, line {number}: {error}") from error
    if not found:
        raise TrainingDataError(f"{path}: no labelled lines")
    return found


def ignored_fields(path: Path) -> list[str]:
    """The keys or columns that are not read, among which a user may find a misspelled label."""
    names = {name for _, record in numbered_records(path) for name in record}
    return sorted(name for name in names if _key(name) not in _Line.__struct_fields__ and not _is_part(_key(name)))


def numbered_records(path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    if path.suffix.lower() in (".xlsx", ".xls", ".ods", ".parquet"):
        raise TrainingDataError(f"{path}: training reads JSON Lines and CSV; save the table as CSV")
    try:
        content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        number = error.object.count(b"\n", 0, error.start) + 1
        raise TrainingDataError(f"{path}, line {number}: not UTF-8; save the file in that encoding") from error
    except (OSError, EOFError, zlib.error) as error:
        raise TrainingDataError(f"{path}: cannot read it: {getattr(error, 'strerror', None) or error}") from error
    is_table = {".csv", ".tsv"} & {suffix.lower() for suffix in path.suffixes}
    return _table_records(path, text) if is_table else _json_records(path, text)


def _json_records(path: Path, text: str) -> Iterator[tuple[int, dict[str, Any]]]:
    for number, line in enumerate(text.split("\n"), 1):
        try:
            if line.strip():
                yield number, msgspec.json.decode(line, type=dict[str, Any])
        except (msgspec.DecodeError, RecursionError) as error:
            raise TrainingDataError(f"{path}, line {number}: {error}") from error


def _table_records(path: Path, text: str) -> Iterator[tuple[int, dict[str, Any]]]:
    separator = max(",;\t|", key=text.lstrip().partition("\n")[0].count)
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator)
    rows = (row for row in reader if "".join(row).strip())
    try:
        names = next(rows, [])
        for row in rows:
            if "".join(row[len(names) :]).strip():
                raise csv.Error("more cells than the header has; put quotes around a value that holds the separator")
            yield reader.line_num, {name: cell.strip() for name, cell in zip(names, row, strict=False)}
    except csv.Error as error:
        raise TrainingDataError(f"{path}, line {reader.line_num}: {error}") from error


def labelled(record: dict[str, Any], in_order: bool = False) -> Example | Row:
    """`in_order` says that the components are listed as they stand in the text."""
    record = {_key(name): value for name, value in record.items()}
    line = msgspec.convert(record, _Line)
    country = (line.country or "").strip().upper() or None
    if country and country not in world.countries():
        raise ValueError('"country" must be a two-letter ISO code')
    fields = line.components or {key: value for key, value in record.items() if _is_part(key)}
    components = {key: part for key, value in fields.items() if _WORD.search(part := _as_text(key, value))}
    text = line.text or line.address
    if max(map(len, [text or "", *components.values()])) > _LONGEST_TEXT:
        raise ValueError(f"longer than {_LONGEST_TEXT} characters")
    if not components and not (text and line.spans):
        raise ValueError(f'nothing is labelled: give "components", "spans", or fields named {", ".join(LABELS)}')
    if not text:
        return Row(join_parts([(_label(key), value) for key, value in components.items()]), country)
    return Example(text, _checked(text, line.spans) if line.spans else _locate(text, components, in_order), country)


def _key(name: str) -> str:
    return name.strip().lower().replace(" ", "_")


def _is_part(key: str) -> bool:
    return key != "country" and _ALIASES.get(key, key) in LABELS


def _as_text(name: str, value: object) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int | float | None):
        raise ValueError(f"the {name} must be text or a number")
    # A table with gaps holds its whole numbers as floats.
    return "" if value is None else str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _label(name: str) -> str:
    label = _ALIASES.get(_key(name), _key(name))
    if label not in LABELS:
        raise ValueError(f"unknown label {name!r}; the labels are {', '.join(LABELS)}")
    return label


def _checked(text: str, spans: list[Span]) -> list[Span]:
    checked, reached = [], 0
    for start, end, label in sorted(spans):
        if not reached <= start < end <= len(text):
            raise ValueError(f"the span {start}-{end} is empty, overlaps another or lies outside the text")
        checked.append((start, end, _label(label)))
        reached = end
    return checked


def _locate(text: str, components: dict[str, str], in_order: bool) -> list[Span]:
    """Find each value's words in the text: long values first, and in one piece if possible."""
    matches = list(_WORD.finditer(text))
    free: list[str | None] = [match[0].casefold() for match in matches]
    wanted = {name: [word.casefold() for word in _WORD.findall(value)] for name, value in components.items()}
    spans = []
    for name, words in sorted(wanted.items(), key=lambda entry: -len(entry[1])):
        label = _label(name)
        # In "5 Main St 5" nothing tells the number from the unit, so neither is taught.
        is_ambiguous = not in_order and list(wanted.values()).count(words) > 1
        while words:
            places = ((at, size) for size in range(len(words), 0, -1) for at in range(len(free) - size + 1))
            at, size = next(((at, size) for at, size in places if free[at : at + size] == words[:size]), (0, 0))
            if not size:
                raise ValueError(f"the {name} is not in the text, or its words belong to another component")
            if not is_ambiguous:
                spans.append((matches[at].start(), matches[at + size - 1].end(), label))
            free[at : at + size] = [None] * size
            words = words[size:]
    return sorted(spans)
