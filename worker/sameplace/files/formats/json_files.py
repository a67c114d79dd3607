"""JSON documents, which hold an array of objects."""

from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from typing import Any

import msgspec
from msgspec import Raw

from sameplace.core.errors import SameplaceError
from sameplace.core.events import MAX_DEPTH, is_too_deep
from sameplace.files.batches import CELL_BYTES, Columns, RowBlock, Table, batched
from sameplace.files.formats.byte_source import ByteSource

Lines = tuple[Sequence[int], list[bytes]]  # their numbers, and the JSON of each
_MOST_KEYS = 2000
_ADDRESS_KEYS = {"address", "street", "op"}
_decode_object = msgspec.json.Decoder(dict[str, Any], float_hook=Decimal).decode  # 1.10 stays 1.10
_decode_keys = msgspec.json.Decoder(dict[str, Raw]).decode


def read_json(source: ByteSource, batch_size: int) -> Table | Iterator[Lines]:
    items = _items(source)
    keys = keys_of(items)
    cell_bytes = CELL_BYTES * len(keys)
    numbered = batched(enumerate(map(bytes, items), 1), batch_size, lambda entry: len(entry[1]) + cell_bytes)
    chunks = (([number for number, _ in chunk], [item for _, item in chunk]) for chunk in numbered)
    if not keys or "op" in keys or "meta" in keys:
        return chunks
    return Table(keys, (block_of(numbers, lines, keys) for numbers, lines in chunks), row_count=len(items))


def block_of(numbers: Sequence[int], lines: list[bytes], keys: list[str]) -> RowBlock:
    objects = list(map(object_in, lines))
    reason = f"the item is not a JSON object, or is nested more than {MAX_DEPTH} levels deep"
    return RowBlock(numbers, columns_of(objects, keys), {i: reason for i, item in enumerate(objects) if item is None})


def _items(source: ByteSource) -> list[Raw]:
    """The items of an array, of the one array of objects that an object wraps, or objects that follow each other."""
    content = source.whole()
    try:
        if not content.isascii():
            content.decode()
        values: list[Raw] = msgspec.json.Decoder(Raw).decode_lines(content)
        if len(values) == 1 and _start(values[0]).startswith(b"{"):
            members = _decode_keys(values[0])
            arrays = [value for value in members.values() if _start(value).startswith(b"[{")]
            values = arrays if len(arrays) == 1 and _ADDRESS_KEYS.isdisjoint(members) else values
        if len(values) == 1 and _start(values[0]).startswith(b"["):
            values = msgspec.json.decode(values[0], type=list[Raw])
    except UnicodeDecodeError as error:
        raise source.not_text(content.count(b"\n", 0, error.start) + 1) from None
    except RecursionError:
        raise SameplaceError(f"{source.name} is nested more than {MAX_DEPTH} levels deep") from None
    except msgspec.DecodeError as error:
        problem, _, byte = str(error).removesuffix(")").partition(" (byte ")
        line = content.count(b"\n", 0, int(byte) if byte else None) + 1
        raise SameplaceError(f"{source.name} is not valid JSON at line {line:,}: {problem}") from None
    return values


def _start(value: Raw) -> bytes:
    return bytes(memoryview(value)[:200]).translate(None, b" \t\r\n")


def object_in(item: bytes | Raw) -> dict[str, Any] | None:
    raw = bytes(item)
    try:
        return None if is_too_deep(raw) else _decode_object(raw)
    except (msgspec.DecodeError, UnicodeDecodeError, ArithmeticError):
        return None


def keys_of(items: Iterable[bytes | Raw]) -> list[str]:
    return list({key: None for item in items for key in object_in(item) or ()})


def columns_of(objects: Sequence[dict[str, Any] | None], keys: Sequence[str]) -> Columns:
    if len(keys) > _MOST_KEYS:  # every object would get a cell for every other object's keys
        raise SameplaceError(f"the objects have {len(keys):,} different keys; the limit for a table is {_MOST_KEYS:,}")
    return [[item.get(key) if item else None for item in objects] for key in keys]
