"""Kafka Connect's JSON: the `schema` and `payload` that it wraps a key or a value in, and its decimals."""

from collections.abc import Mapping
from decimal import Decimal

import msgspec
from msgspec import Raw, Struct

from sameplace.core.event_keys import value_of
from sameplace.kafka.messages.paths import Level, is_object
from sameplace.kafka.serialization import BadMessage

Scales = Mapping[str, int]  # of the columns that hold decimals

_DECIMAL = "org.apache.kafka.connect.data.Decimal"
_MOST_DIGITS = 100


class _Wrapper(Struct, forbid_unknown_fields=True):
    schema: Raw
    payload: Raw


class _Schema(Struct):
    type: str
    name: str | None = None
    field: str = ""
    fields: "list[_Schema]" = []
    parameters: dict[str, str] = {}


class _VariableDecimal(Struct, forbid_unknown_fields=True):
    scale: int
    value: bytes


_decode_wrapper = msgspec.json.Decoder(_Wrapper).decode
_decode_schema = msgspec.json.Decoder(_Schema).decode
_decode_bytes = msgspec.json.Decoder(bytes).decode
_decode_variable = msgspec.json.Decoder(_VariableDecimal).decode


class Unwrapper:
    """A schema is most of a message, and seldom changes, so the last one is passed over without being read again."""

    def __init__(self) -> None:
        self._start = b""
        self._scales: Scales = {}

    def __call__(self, raw: bytes) -> tuple[bytes, Scales]:
        """The payload, or `raw` itself where that is not wrapped."""
        if self._start and raw.startswith(self._start) and raw.endswith(b"}}"):
            return raw[len(self._start) : -1], self._scales
        if b'"payload"' not in raw:
            return raw, {}
        try:
            wrapper = _decode_wrapper(raw)
        except msgspec.ValidationError:
            return raw, {}
        schema, payload = bytes(wrapper.schema), bytes(wrapper.payload)
        self._scales = _scales_in(schema)
        self._start = raw[: -len(payload) - 1] if raw.endswith(payload + b"}") and payload != schema else b""
        return payload, self._scales


def is_wrapped(message: Level) -> bool:
    return message.keys() == {"schema", "payload"}


def with_decimals(row: Level, scales: Scales) -> Level:
    """A decimal is the base64 of its digits, with the scale in the schema or beside them."""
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
    if len(digits) > _MOST_DIGITS or abs(scale) > _MOST_DIGITS:
        raise OverflowError
    text = format(Decimal(f"{int.from_bytes(digits, signed=True)}e{-scale}"), "f")
    return Raw(f'"{text.rstrip("0").removesuffix(".") if "." in text else text}"'.encode())


def _scales_in(schema: bytes) -> Scales:
    if _DECIMAL.encode() not in schema:
        return {}
    try:
        fields = _decode_schema(schema).fields
        columns = next((one.fields for one in fields if one.field == "after" and one.type == "struct"), fields)
        return {one.field: int(one.parameters["scale"]) for one in columns if one.name == _DECIMAL}
    except (msgspec.ValidationError, KeyError, ValueError):
        raise BadMessage("the message's `schema` is not one of Kafka Connect", "wrong_type") from None
