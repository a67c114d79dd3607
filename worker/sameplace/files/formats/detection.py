"""Which format a file is in."""

import re
from pathlib import PurePath

from sameplace.core.errors import SameplaceError
from sameplace.core.field_names import meanings_of
from sameplace.files.batches import Format
from sameplace.files.formats.delimited import SEPARATORS, first_rows, header_separator
from sameplace.files.formats.header import address_above, find_header

ENDINGS: dict[str, Format] = {
    ".csv": "csv",
    ".tsv": "tsv",
    ".tab": "tsv",
    ".xlsx": "xlsx",
    ".parquet": "parquet",
    ".pq": "parquet",
    ".json": "json",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
}
_OTHER_ENDINGS = re.compile(
    r"\.(xls[mb]?|ods|xml|html?|pdf|avro|orc|arrow|feather|db|sqlite3?|zip|t?gz|tar|bz2|xz|zst|7z)"
)
_OTHER_FORMATS = {
    rb"\xd0\xcf\x11\xe0": "an old .xls workbook or has a password: save it as .xlsx or CSV, with none",
    rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a|.{257}ustar[\0 ]": "a packed file: unpack it",
    rb"%PDF-|\{\\rtf": "a PDF or RTF document: save its table as .xlsx or CSV",
    rb"SQLite format 3\0": "a SQLite database: export its table as CSV or, if it is a store, name it with --state",
    rb"Obj\x01|ARROW1\0": "an Avro, Arrow or Feather file: convert it to Parquet or CSV",
}
_MARKUP_START = re.compile(rb"\s*<(?:\?xml|!doctype|!--|html|head|meta|style|body|div|table)", re.IGNORECASE)
_JSON_START = re.compile(rb'\s*(?:\{|\[\s*[\[\]{"])')
_ARRAY_START = re.compile(rb"\s*\[\s*[\]{]")
_OBJECT_LINE = re.compile(rb'^\{\s*"[^\n]*\}[ \t\r]*$', re.MULTILINE)


def named_format(name: str) -> Format | None:
    return ENDINGS.get(_ending(name))


def check_ending(path: PurePath | None, kind: Format) -> None:
    """A file's name must not promise another format than it holds."""
    ending = _ending(path.name) if path else ""
    if ENDINGS.get(ending, kind) != kind or _OTHER_ENDINGS.fullmatch(ending):
        raise SameplaceError(f"{path} would hold {kind}, not {ending[1:]}: end its name in .{kind} or .{kind}.gz")


def _ending(name: str) -> str:
    return PurePath(name.lower().removesuffix(".gz")).suffix


def binary_format(name: str, head: bytes) -> Format | None:
    """Content overrules the ending: an export named .xls is often CSV, and one named .csv may be a workbook."""
    if head.startswith((b"PAR1", b"PK\x03\x04")):
        return "parquet" if head.startswith(b"PAR1") else "xlsx"
    for signature, problem in _OTHER_FORMATS.items():
        if re.match(signature, head, re.DOTALL):
            raise SameplaceError(f"{name} is {problem}")
    return None


def text_format(name: str, head: bytes, is_table: bool) -> Format:
    named = named_format(name)
    if _MARKUP_START.match(head) and not _OBJECT_LINE.search(head):  # as many an export that is named .xls
        raise SameplaceError(f"{name} is HTML or XML: open it in a spreadsheet, and save it as .xlsx or CSV")
    if named == "csv" and not is_table and _street_is_a_town(head):
        return "lines"
    if named and named != "json" and not (named == "jsonl" and _is_array(head)):
        return named
    if _is_array(head):
        return "json"
    if named == "json":
        return "jsonl" if _OBJECT_LINE.match(head.lstrip()) and b"\n" in head.strip() else "json"
    if head.lstrip().partition(b"\n")[0].strip() == b"{":
        return "json"
    if _JSON_START.match(head) or _OBJECT_LINE.search(head) or not head.strip():
        return "jsonl"
    return "csv" if is_table or _is_table(head) else "lines"


def _is_array(head: bytes) -> bool:
    """JSON Lines may start with an array too, as an event to reject."""
    first, _, rest = head.lstrip().partition(b"\n")
    is_line_of_its_own = _OBJECT_LINE.match(rest.lstrip()) and not first.rstrip().endswith((b"[", b","))
    return bool(_ARRAY_START.match(head)) and not is_line_of_its_own


def _street_is_a_town(head: bytes) -> bool:
    """Whether the only thing like a header is a line such as "Street, Somerset", below other addresses."""
    rows = first_rows(head, header_separator(head, {}) or ",")
    found = find_header(rows, {})
    return any(
        len(row) > 1
        and ", ".join(row).encode() in head
        and [meaning.field for meaning in meanings_of(row).values()] == ["street"]
        and address_above(rows, position, {}, may_be_a_line=True) is not None
        for position, row in enumerate(rows)
        if not found or position == found[0]
    )


def _is_table(head: bytes) -> bool:
    separator = header_separator(head, {})
    rows = first_rows(head, separator or ",")
    if found := find_header(rows, {}):
        # Plain lines may hold an "address", a "no address" or a "Street, Somerset".
        position, (known, width) = found
        is_spaced = width > 1 and ", ".join(rows[position]).encode() in head
        is_street = known == 1 and any(meaning.field == "street" for meaning in meanings_of(rows[position]).values())
        if is_spaced and (is_street or address_above(rows, position, {}, may_be_a_line=True) is not None):
            return False
        if position == 0 or width > 1:
            return True
    return any(_has_unknown_header(head, separator) for separator in SEPARATORS)


def _has_unknown_header(head: bytes, separator: str) -> bool:
    """Words, with no space after their separators, above rows of as many values. It must not pass for an address."""
    rows = first_rows(head, separator)[:5]
    first_line = head.lstrip().partition(b"\n")[0]
    is_names = not re.search(rb"(?<![A-Za-z_])\d|[,;] ", first_line)
    return is_names and len(rows) > 1 and len(rows[0]) > 1 and len(set(map(len, rows))) == 1
