"""Debezium's change events, whole or flattened, and the `schema` and `payload` that Kafka Connect wraps them in."""

from collections.abc import Mapping
from decimal import Decimal
from functools import lru_cache
from typing import Literal, NamedTuple

import msgspec
from msgspec import Raw, Struct

from sameplace.core.event_keys import value_of
from sameplace.core.updates import UNAVAILABLE
from sameplace.kafka.paths import NULL, UNAVAILABLE_VALUE, Document, Level, is_object
from sameplace.kafka.serialization import BadMessage

Kind = Literal["insert", "update", "delete"]
Scales = Mapping[str, int]  # of the columns that hold decimals

MARKER = UNAVAILABLE.encode()

_KINDS: dict[bytes, Kind] = {b'"c"': "insert", b'"r"': "insert", b'"u"': "update", b'"d"': "delete"}
_TRUE = Raw(b'"true"'), Raw(b"true")
_MOST_DECIMAL_BYTES = 100
_MOST_CACHED_BYTES = 64 * 1024
_DECIMAL = "org.apache.kafka.connect.data.Decimal"


class Change(NamedTuple):
    kind: Kind
    row: Document  # for a delete, what is known of the row as it was


class _Schema(Struct):
    type: str
    name: str | None = None
    field: str = ""
    fields: "list[_Schema]" = []
    parameters: dict[str, str] = {}


class _VariableDecimal(Struct, forbid_unknown_fields=True):
    scale: int
    value: bytes


_decode_schema = msgspec.json.Decoder(_Schema).decode
_decode_bytes = msgspec.json.Decoder(bytes).decode
_decode_variable = msgspec.json.Decoder(_VariableDecimal).decode
_decode_row = msgspec.json.Decoder(Level | None).decode


def change_in(message: Level, raw: bytes) -> Change | None:
    """None for what changes no row: a heartbeat, a transaction's bounds, a schema change or a logical message."""
    scales: Scales = {}
    if is_wrapped(message):
        scales = scales_in(message["schema"])
        if (payload := _decode_row(message["payload"])) is None:  # a tombstone, after ExtractNewRecordState
            return Change("delete", Document({}))
        message = payload
    if is_envelope(message):
        if (op := bytes(message["op"])) == b'"m"':
            return None
        if op == b'"t"':
            reason = "the table was truncated, and its records are still stored: erase them, or use DELETE"
            raise BadMessage(reason, "unsupported")
        if (kind := _KINDS.get(op)) is None:
            raise BadMessage("the change event's `op` is none of c, r, u, d, t and m", "wrong_type")
        row = _decode_row(message.get("before" if kind == "delete" else "after", NULL))
        if row is None and kind != "delete":
            raise BadMessage("the change event has no row in `after`", "incomplete")
    elif _is_about_no_row(message):
        return None
    else:
        is_deleted = message.get("__deleted") in _TRUE
        kind, row = "delete" if is_deleted else _KINDS.get(bytes(message.get("__op", NULL)), "update"), message
    row, has_unavailable = row or {}, MARKER in raw
    if has_unavailable:  # an array or an hstore comes as one that holds only the marker
        marked = (key for key, value in row.items() if len(value) < 3 * len(MARKER) and MARKER in bytes(value))
        row |= dict.fromkeys(marked, UNAVAILABLE_VALUE)
    if scales or b'"scale"' in raw:
        row = with_decimals(row, scales)
    return Change(kind, Document(row, has_unavailable))


def is_wrapped(message: Level) -> bool:
    return len(message) == 2 and "schema" in message and "payload" in message


def is_envelope(message: Level) -> bool:
    """A flattened row may have columns of these names, but they hold no objects."""
    if "op" not in message:
        return False
    return any(key in message and is_object(message[key]) for key in ("after", "before", "source")) or (
        message.get("after") == NULL and message.keys() <= {"op", "before", "after", "source", "ts_ms"}
    )


def is_change(message: Level) -> bool:
    """One that would do harm, or make no sense, if it were read as a plain event."""
    return message.get("__deleted") in _TRUE or (is_envelope(message) and len(message["op"]) == len('"c"'))


def scales_in(schema: Raw) -> Scales:
    text = bytes(schema)
    return (_cached_scales if len(text) <= _MOST_CACHED_BYTES else _scales)(text)


def with_decimals(row: Level, scales: Scales) -> Level:
    """Connect writes a decimal as the base64 of its digits, with the scale in the schema or beside them."""
    numbers = {}
    for key, value in row.items():
        try:
            if key in scales and isinstance(value_of(value), str):
                numbers[key] = decimal_as_json(_decode_bytes(value), scales[key])
            elif is_object(value):
                variable = _decode_variable(value)
                numbers[key] = decimal_as_json(variable.value, variable.scale)
        except (msgspec.DecodeError, OverflowError):
            continue  # some other value
    return row | numbers


def decimal_as_json(digits: bytes, scale: int) -> Raw:
    if len(digits) > _MOST_DECIMAL_BYTES or abs(scale) > _MOST_DECIMAL_BYTES:
        raise OverflowError
    text = format(Decimal(f"{int.from_bytes(digits, signed=True)}e{-scale}"), "f")
    return Raw(f'"{text.rstrip("0").removesuffix(".") if "." in text else text}"'.encode())


def _scales(text: bytes) -> Scales:
    if _DECIMAL.encode() not in text:
        return {}
    try:
        fields = _decode_schema(text).fields
        columns = next((one.fields for one in fields if one.field == "after" and one.type == "struct"), fields)
        return {one.field: int(one.parameters["scale"]) for one in columns if one.name == _DECIMAL}
    except (msgspec.ValidationError, KeyError, ValueError):
        raise BadMessage("the message's `schema` is not one of Kafka Connect", "wrong_type") from None


_cached_scales = lru_cache(64)(_scales)


def _is_about_no_row(message: Level) -> bool:
    keys = message.keys()
    return keys == {"ts_ms"} or keys >= {"status", "event_count", "data_collections"} or keys >= {"source", "ddl"}
