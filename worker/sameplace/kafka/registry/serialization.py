"""Reads each frame with the schema whose id it holds, and may write answers in Avro."""

import json
import time
from collections.abc import Callable
from functools import lru_cache

from sameplace.core.answers import Answer
from sameplace.core.errors import StreamError
from sameplace.kafka.messages.limits import MAX_MESSAGE_BYTES, message_too_large
from sameplace.kafka.registry import answers
from sameplace.kafka.registry.avro import AvroReader
from sameplace.kafka.registry.client import RegistryClient, UnusableSchema
from sameplace.kafka.serialization import FRAME_BYTES, BadMessage, Serialization

MOST_SCHEMAS = 1000
UNKNOWN_SECONDS = 2  # spares the registry a request for each message of a flood

Reader = Callable[[bytes], object]


class RegistrySerialization(Serialization):
    """Messages that are not framed are still read as JSON, and so are earlier answers."""

    def __init__(self, client: RegistryClient, *, answers_in_avro: bool) -> None:
        self._client, self._answers_in_avro = client, answers_in_avro
        self._answers_frame = b""
        self._reader = lru_cache(MOST_SCHEMAS)(self._new_reader)  # an id never changes its schema
        self._unusable: dict[int, str] = {}
        self._forget_at = 0.0

    def prepare(self, output_topic: str) -> None:
        if self._answers_in_avro:
            id = self._client.register(f"{output_topic}-value", answers.SCHEMA_TEXT)
            self._answers_frame = id.to_bytes(FRAME_BYTES)

    def encode_answer(self, answer: Answer) -> bytes:
        if not self._answers_in_avro:
            return super().encode_answer(answer)
        assert self._answers_frame, "`prepare` comes first"
        return answers.encode(answer, self._answers_frame)

    def _read_frame(self, raw: bytes, is_key: bool) -> object:
        if len(raw) > MAX_MESSAGE_BYTES:
            raise message_too_large()
        part, id = "key" if is_key else "value", int.from_bytes(raw[:FRAME_BYTES])
        if len(raw) < FRAME_BYTES:
            raise BadMessage(f"the {part} is cut short inside its schema id", "bad_frame")
        try:
            return self._reader(id, is_key)(raw[FRAME_BYTES:])
        except UnusableSchema as fault:
            raise BadMessage(f"the {part}'s schema {id} {fault}", "unknown_schema") from None
        except ValueError:  # its text may quote the message
            raise BadMessage(f"the {part} is cut short, or does not fit its schema {id}", "bad_frame") from None

    def _read_answer(self, raw: bytes) -> bytes:
        """An answer that is passed over would be lost, so this gives up."""
        try:
            return answers.as_json(self._read_frame(raw, False))
        except (BadMessage, ValueError) as fault:
            cause = str(fault) or "its schema is not that of an answer"
            raise StreamError(
                f"cannot read an answer in Avro ({cause}): --schema-registry must be the one that it was written with"
            ) from None

    def _new_reader(self, id: int, is_key: bool) -> Reader:
        if time.monotonic() > self._forget_at:
            self._unusable, self._forget_at = {}, time.monotonic() + UNKNOWN_SECONDS
        if id not in self._unusable:
            try:
                return self._fetch_reader(id, is_key)
            except UnusableSchema as fault:
                self._unusable[id] = str(fault)
        raise UnusableSchema(self._unusable[id])

    def _fetch_reader(self, id: int, is_key: bool) -> Reader:
        if id >= 2**31:  # asking for it would look like a wrong URL
            raise UnusableSchema("is not in the registry")
        schema, references = self._client.schema(id)
        texts = {name: reference.text for name, reference in references.items()}
        match schema.format:
            case "AVRO" | None:
                return AvroReader(schema.text, texts)
            case "PROTOBUF":
                from sameplace.kafka.registry.protobuf import ProtobufReader

                return ProtobufReader(schema.text, texts, is_key=is_key)
            case "JSON":
                return _json_key if is_key else bytes
        raise UnusableSchema("is not Avro, Protobuf or JSON Schema")


def _json_key(payload: bytes) -> object:
    """Text loses its quotes, as it has none in a key that is not framed."""
    return json.loads(payload) if payload.startswith(b'"') else payload
