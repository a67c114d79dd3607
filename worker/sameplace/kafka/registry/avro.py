"""Reads Avro with its writer's schema.

With fastavro, a few bytes can declare ten million empty records, and a frame can nest as deep as it is long.
It is therefore given a copy of the schema that has no recursion, and whose logical types call our checks.
"""

import json
from collections.abc import Mapping
from io import BytesIO
from typing import Any, NoReturn

from fastavro import parse_schema, schemaless_reader
from fastavro.read import LOGICAL_READERS
from fastavro.schema import SchemaParseException, UnknownType

from sameplace.core.events import MAX_DEPTH
from sameplace.kafka.messages.connect import decimal_as_json
from sameplace.kafka.messages.limits import MAX_MESSAGE_BYTES, message_too_large
from sameplace.kafka.registry.client import UnusableSchema
from sameplace.kafka.serialization import too_deep

_UNREADABLE = (SchemaParseException, UnknownType, ValueError, LookupError, TypeError, AttributeError, RecursionError)


class AvroReader:
    """For one thread at a time."""

    def __init__(self, text: str, references: Mapping[str, str]) -> None:
        self.bytes_left = 0
        self._named: dict[str, Any] = {}
        self._copied: set[str] = set()
        try:
            for one in (*references.values(), text):
                schema = parse_schema(json.loads(one, object_hook=_without_default), self._named)
            self._schema = parse_schema(self._bounded(schema, 0))
        except _UNREADABLE:
            raise UnusableSchema("is not valid Avro") from None

    def __call__(self, payload: bytes) -> object:
        """Raises ValueError where the bytes do not fit the schema."""
        if self._schema == "bytes":  # the serialisers write these with no length
            return payload
        self.bytes_left, stream = MAX_MESSAGE_BYTES, BytesIO(payload)
        try:
            value = schemaless_reader(stream, self._schema)
        except (EOFError, LookupError, ArithmeticError, MemoryError):
            raise ValueError from None
        if stream.read(1):
            raise ValueError
        return value

    def _bounded(self, schema: Any, depth: int) -> Any:
        """A named type gets a copy for each depth at which it occurs."""
        if isinstance(schema, list):
            return [self._bounded(branch, depth) for branch in schema]
        if isinstance(schema, str):
            return self._bounded(self._named[schema], depth) if schema in self._named else schema
        kind = schema["type"]
        if kind in ("record", "error", "array", "map") and depth == MAX_DEPTH:
            return {"type": "null", "logicalType": "sameplace-too-deep"}
        if kind == "array":
            items = self._bounded(schema["items"], depth + 1)
            return {"type": kind, "items": {"type": "null", **self._counted(5)} if items == "null" else items}
        if kind == "map":
            return {"type": kind, "values": self._bounded(schema["values"], depth + 1)}
        if is_decimal := schema.get("logicalType") == "decimal":
            schema = {**schema, "logicalType": "sameplace-decimal"}
        if kind not in ("record", "error", "enum", "fixed"):
            # Dates and times stay numbers, since Python has no date for some, such as PostgreSQL's infinity.
            return schema if is_decimal else self._bounded(kind, depth)
        if (name := f"depth{depth}.{schema['name']}") in self._copied:
            return name
        self._copied.add(name)
        if kind == "enum":
            return {**schema, "name": name, **self._counted(max(map(len, schema["symbols"]), default=0))}
        if kind == "fixed":
            return {**schema, "name": name}
        fields = [{"name": one["name"], "type": self._bounded(one["type"], depth + 1)} for one in schema["fields"]]
        size = 2 + sum(len(field["name"]) + 4 for field in fields)
        return {"type": "record", "name": name, "fields": fields, **self._counted(size)}

    def _counted(self, json_bytes: int) -> dict[str, Any]:
        """For the types that can take more room as JSON than their bytes account for."""
        return {"logicalType": "sameplace-counted", "json_bytes": json_bytes, "reader": self}


def _without_default(part: dict[str, Any]) -> dict[str, Any]:
    """Reading needs no defaults, and registries accept some that fastavro refuses."""
    part.pop("default", None)
    return part


def _count(value: object, schema: Any, _: object) -> object:
    reader = schema["reader"]
    reader.bytes_left -= schema["json_bytes"]
    if reader.bytes_left < 0:
        raise message_too_large()
    return value


def _decimal(digits: bytes, schema: Any, _: object) -> object:
    """As from Connect's JSON, so that a key names the same record in either format."""
    try:
        return decimal_as_json(digits, schema.get("scale", 0))
    except OverflowError:
        return digits


def _refuse_depth(*_: object) -> NoReturn:
    raise too_deep()


LOGICAL_READERS.update({f"{kind}-sameplace-counted": _count for kind in ("record", "enum", "null")})
LOGICAL_READERS.update({f"{kind}-sameplace-decimal": _decimal for kind in ("bytes", "fixed")})
LOGICAL_READERS["null-sameplace-too-deep"] = _refuse_depth
