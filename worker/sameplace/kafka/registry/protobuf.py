"""Reads Protobuf with its writer's schema. Fields keep the names of the .proto file."""

from collections.abc import Mapping
from contextlib import suppress
from io import BytesIO
from typing import Any

from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.json_format import Error, MessageToDict
from google.protobuf.message import DecodeError, Message
from google.protobuf.message_factory import GetMessageClass

from sameplace.core.events import MAX_DEPTH
from sameplace.kafka.messages.connect import decimal_as_json
from sameplace.kafka.messages.limits import MAX_MESSAGE_BYTES, message_too_large
from sameplace.kafka.registry import proto_files
from sameplace.kafka.serialization import too_deep


class ProtobufReader:
    """For one thread at a time."""

    def __init__(self, text: str, references: Mapping[str, str], *, is_key: bool) -> None:
        self._file, self._pool = proto_files.load(text, references)
        self._classes: dict[tuple[int, ...], type[Message]] = {}
        self._nulls: dict[object, dict[str, object]] = {}
        # proto3 cannot tell 0 from no value. In a key it is a value; in an address, a house number 0 would be wrong.
        self._keeps_defaults = is_key
        self._bytes_left = 0

    def __call__(self, payload: bytes) -> object:
        """Raises ValueError where the bytes do not fit the schema."""
        stream, self._bytes_left = BytesIO(payload), MAX_MESSAGE_BYTES
        try:
            # The frame first says which of the file's messages this is: a count, and an index for each level.
            indexes = tuple(_index(stream) for _ in range(_index(stream))) or (0,)
            return self._plain(self._class_at(indexes).FromString(stream.read()), 1)
        except DecodeError as error:
            raise too_deep() if "depth" in str(error).lower() else ValueError from None
        except (IndexError, Error):
            raise ValueError from None

    def _class_at(self, indexes: tuple[int, ...]) -> type[Message]:
        if indexes not in self._classes:
            name, level = self._file.package, self._file.message_type
            for index in indexes:
                name, level = f"{name}.{level[index].name}", level[index].nested_type
            self._classes[indexes] = GetMessageClass(self._pool.FindMessageTypeByName(name.lstrip(".")))
        return self._classes[indexes]

    def _plain(self, message: Any, depth: int) -> object:
        """Not `MessageToDict` throughout, which makes text of 64-bit ids and fails on an `Any` of an unknown type."""
        descriptor = message.DESCRIPTOR
        if descriptor.file.package == "google.protobuf" and descriptor.name != "Any":
            return MessageToDict(message)
        if descriptor.full_name == "confluent.type.Decimal":
            with suppress(OverflowError):
                return decimal_as_json(message.value, message.scale)
        if depth > MAX_DEPTH:
            raise too_deep()
        fields = message.ListFields()
        if self._keeps_defaults:
            fields = [
                (field, getattr(message, field.name))
                for field in descriptor.fields
                if not field.has_presence or message.HasField(field.name)
            ]
        nulls = {} if self._keeps_defaults else self._nulls_of(descriptor)
        self._bytes_left -= 2 + sum(len(field.name) + 4 for field, _ in fields) + sum(map(len, nulls))
        if self._bytes_left < 0:
            raise message_too_large()
        return nulls | {field.name: self._field(field, value, depth + 1) for field, value in fields}

    def _nulls_of(self, descriptor: Any) -> dict[str, object]:
        """Protobuf leaves out an emptied list or address, which would then look like a mistyped path."""
        if descriptor not in self._nulls:
            self._nulls[descriptor] = {field.name: None for field in descriptor.fields if field.name != "meta"}
        return self._nulls[descriptor]

    def _field(self, field: Any, value: Any, depth: int) -> object:
        if not field.is_repeated:
            return self._item(field, value, depth)
        if field.message_type and field.message_type.GetOptions().map_entry:
            values = field.message_type.fields_by_name["value"]
            # Sorted, since a map's order differs between processes, and a key must always give the same id.
            return {str(key): self._item(values, value[key], depth + 1) for key in sorted(value)}
        return [self._item(field, item, depth + 1) for item in value]

    def _item(self, field: FieldDescriptor, value: Any, depth: int) -> object:
        if field.message_type:
            return self._plain(value, depth)
        if field.enum_type and (named := field.enum_type.values_by_number.get(value)):
            return named.name
        return value


def _index(stream: BytesIO) -> int:
    """A zigzag varint that is not negative."""
    number = 0
    for shift in (0, 7, 14):
        byte = stream.read(1)[0]
        number |= (byte & 0x7F) << shift
        if byte < 0x80 and not number & 1:
            return number >> 1
    raise ValueError
