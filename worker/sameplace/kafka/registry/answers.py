"""Answers in Avro: one record with the fields of every kind of answer, made from their types."""

import json
import struct
from collections.abc import Callable, Iterable
from typing import Any, cast

import msgspec
from msgspec import UNSET, Raw, inspect

from sameplace.core.answers import Answer, Rejected

# Every other field may be null, and is by default, so that schemas of all releases can read each other's answers.
_REQUIRED = ("id", "version")
_SCALARS = {
    inspect.StrType: "string",
    inspect.IntType: "long",
    inspect.FloatType: "double",
    inspect.BoolType: "boolean",
}


def _avro_type(kind: inspect.Type) -> Any:
    """None for what Avro has no type for, which is written as JSON text."""
    match kind:
        case inspect.Metadata():
            return _avro_type(kind.type)
        case inspect.UnionType():
            return _common_type(kind.types)
        case inspect.LiteralType() if all(isinstance(value, str) for value in kind.values):
            return "string"  # an enum could not gain a value without breaking readers
        case inspect.DictType() if values := _SCALARS.get(type(kind.value_type)):
            return {"type": "map", "values": values}
        case inspect.ListType() if items := _SCALARS.get(type(kind.item_type)):
            return {"type": "array", "items": items}
    return _SCALARS.get(type(kind))


def _common_type(kinds: Iterable[inspect.Type]) -> Any:
    types = [_avro_type(kind) for kind in kinds if not isinstance(kind, inspect.NoneType)]
    return types[0] if types and all(one == types[0] for one in types) else None


def _may_be_none(kind: inspect.Type) -> bool:
    return isinstance(kind, inspect.NoneType) or (isinstance(kind, inspect.UnionType) and kind.includes_none)


_union = inspect.type_info(Answer)
assert isinstance(_union, inspect.UnionType)
_KINDS = {one.tag: one for one in _union.types if isinstance(one, inspect.StructType) and one.cls is not Rejected}
_FIELDS = [field for kind in _KINDS.values() for field in kind.fields]
_TYPES = {one.name: _common_type(field.type for field in _FIELDS if field.name == one.name) for one in _FIELDS}
_AS_JSON = [name for name, avro_type in _TYPES.items() if avro_type is None]


def _field(name: str, avro_type: Any) -> dict[str, Any]:
    if name in _REQUIRED:
        return {"name": name, "type": avro_type}
    field = {"name": name, "type": ["null", avro_type or "string"], "default": None}
    return field if avro_type else field | {"doc": "JSON text."}


SCHEMA = {
    "type": "record",
    "name": "Answer",
    "namespace": "sameplace",
    "doc": "A field that this type of answer does not have is null.",
    "fields": [{"name": "type", "type": "string"}, *(_field(name, avro_type) for name, avro_type in _TYPES.items())],
}
SCHEMA_TEXT = json.dumps(SCHEMA)


def _long(number: int) -> bytes:
    rest, written = number << 1 ^ number >> 63, bytearray()
    while rest > 0x7F:
        written.append(rest & 0x7F | 0x80)
        rest >>= 7
    return bytes(written) + rest.to_bytes()


_LENGTHS = [_long(length) for length in range(256)]


def _string(text: str) -> bytes:
    raw = text.encode()
    return (_LENGTHS[len(raw)] if len(raw) < 256 else _long(len(raw))) + raw


def _writer(avro_type: Any) -> Callable[[Any], bytes]:
    """fastavro's writer takes three times as long, which would add a fifth to a worker's cost."""
    if avro_type is None:
        return lambda value: _string(msgspec.json.encode(value).decode())
    if isinstance(avro_type, str):
        writers = {"string": _string, "long": _long, "double": struct.Struct("<d").pack, "boolean": int.to_bytes}
        return cast(Callable[[Any], bytes], writers[avro_type])
    if avro_type["type"] == "map":
        write = _writer(avro_type["values"])
        return lambda values: _block([_string(key) + write(value) for key, value in values.items()])
    write = _writer(avro_type["items"])
    return lambda items: _block(list(map(write, items)))


def _block(items: list[bytes]) -> bytes:
    return _long(len(items)) + b"".join(items) + b"\0" if items else b"\0"


# A union starts with its branch: 0 for null, and 1, which Avro writes as 2, for a value.
_WRITERS = [(name, b"" if name in _REQUIRED else b"\2", _writer(avro_type)) for name, avro_type in _TYPES.items()]


def encode(answer: Answer, frame_start: bytes) -> bytes:
    parts = [frame_start, _string(str(answer.__struct_config__.tag))]
    for name, branch, write in _WRITERS:
        value = getattr(answer, name, None)
        parts.append(b"\0" if value is None or value is UNSET else branch + write(value))
    return b"".join(parts)


def as_json(record: Any) -> bytes:
    """The JSON of an answer that was read with the schema of this release or of another. Raises ValueError."""
    if not isinstance(record, dict) or (kind := _KINDS.get(str(record.get("type")))) is None:
        raise ValueError
    answer: dict[str, object] = {"type": kind.tag}
    for field in kind.fields:
        if (value := record.get(field.name)) is not None:
            answer[field.name] = Raw(value.encode()) if field.name in _AS_JSON else value
        elif _may_be_none(field.type) and (field.required or field.default is None):
            answer[field.name] = None
    return msgspec.json.encode(answer)
