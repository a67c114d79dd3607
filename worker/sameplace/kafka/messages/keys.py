"""The record that a Kafka key names. `{"id": 1}`, `Struct{id=1}` and `"1"` all name the record 1."""

import re

import msgspec
from msgspec import Raw

from sameplace.core.event_keys import value_of
from sameplace.kafka.messages.connect import Unwrapper, with_decimals
from sameplace.kafka.messages.paths import NULL, Level, decode_object, is_object

_ONE_FIELD = re.compile(rb'\{"\w+": ?(?:(\d+)|"([ !#-\[\]-~]+)")\}').fullmatch  # a number, or ASCII with no escape
_STRUCT = re.compile(r"Struct\{(\w+=.*)\}", re.DOTALL).fullmatch  # Kafka Connect's StringConverter
_STRUCT_FIELDS = re.compile(r"(?:^|,)(\w+)=").split


class KeyReader:
    def __init__(self) -> None:
        self._unwrap = Unwrapper()

    def id_in(self, text: str) -> str:
        """Empty where it names no record. The values of a composite key are joined with colons, by their names."""
        if not text.startswith(("{", '"', "Struct{")):
            return text
        try:
            if text[0] == "S":
                return _id_of(fields) if (fields := self.fields_in(text)) else text
            payload, scales = self._unwrap(text.encode())
            if not scales and (one := _ONE_FIELD(payload)):
                return (one[1] or one[2]).decode()
            if not payload.startswith(b"{"):
                return id_of_value(msgspec.json.decode(payload, type=Raw))
            return _id_of(fields) if (fields := self.fields_in(text)) else text
        except (msgspec.DecodeError, RecursionError):
            return text  # it only begins like JSON

    def fields_in(self, text: str) -> Level:
        """There are none in a key with no structure."""
        if struct := _STRUCT(text):
            _, *pairs = _STRUCT_FIELDS(struct[1])
            return {name: Raw(msgspec.json.encode(value)) for name, value in zip(pairs[::2], pairs[1::2], strict=True)}
        try:
            payload, scales = self._unwrap(text.encode())
            return with_decimals(decode_object(payload), scales)
        except (msgspec.DecodeError, RecursionError):
            return {}


def id_of_value(value: Raw) -> str:
    if is_object(value):
        return _id_of(decode_object(value))
    return "" if value == NULL else found if isinstance(found := value_of(value), str) else bytes(value).decode()


def _id_of(fields: Level) -> str:
    """Sorted, since two producers, or two versions of a schema, may write the fields in another order."""
    if len(texts := [id_of_value(fields[name]) for name in sorted(fields)]) == 1:
        return texts[0]
    return ":".join(text.replace("%", "%25").replace(":", "%3A") for text in texts) if any(texts) else ""
