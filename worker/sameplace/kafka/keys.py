"""The record that a Kafka key names. `{"id": 1}`, `Struct{id=1}` and `"1"` all name the record 1."""

import re
from typing import NamedTuple

import msgspec
from msgspec import Raw

from sameplace.core.event_keys import value_of
from sameplace.kafka.debezium import is_wrapped, scales_in, with_decimals
from sameplace.kafka.paths import NULL, Level, decode_object, is_object

_STRUCT = re.compile(r"Struct\{(\w+=.*)\}", re.DOTALL).fullmatch  # Kafka Connect's StringConverter
_STRUCT_FIELDS = re.compile(r"(?:^|,)(\w+)=").split


class Key(NamedTuple):
    id: str  # empty where it names no record
    fields: Level


def read_key(text: str) -> Key:
    """The values of a composite key are joined with colons, in their order."""
    if not text.startswith(("{", '"', "Struct{")):
        return Key(text, {})
    try:
        if struct := _STRUCT(text):
            _, *pairs = _STRUCT_FIELDS(struct[1])
            return _key_of({name: Raw(msgspec.json.encode(v)) for name, v in zip(pairs[::2], pairs[1::2], strict=True)})
        if text.startswith('"'):
            return Key(msgspec.json.decode(text, type=str), {})
        if text.startswith("{") and (fields := decode_object(text)):
            scales = {}
            if is_wrapped(fields):
                if not is_object(payload := fields["payload"]):
                    return Key(_text_of(payload), {})
                scales, fields = dict(scales_in(fields["schema"])), decode_object(payload)
            return _key_of(with_decimals(fields, scales) if scales or '"scale"' in text else fields)
    except (msgspec.DecodeError, RecursionError):
        pass  # text that only begins like JSON
    return Key(text, {})


def _key_of(fields: Level) -> Key:
    if len(texts := list(map(_text_of, fields.values()))) == 1:
        return Key(texts[0], fields)
    return Key(":".join(text.replace("%", "%25").replace(":", "%3A") for text in texts) if any(texts) else "", fields)


def _text_of(value: Raw) -> str:
    if is_object(value):
        return _key_of(decode_object(value)).id
    return "" if value == NULL else found if isinstance(found := value_of(value), str) else bytes(value).decode()
