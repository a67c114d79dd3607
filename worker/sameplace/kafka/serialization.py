"""The formats of messages: how a key or a value is read, and how an answer is written and read back."""

import msgspec

from sameplace.core.answers import Answer, RejectCause
from sameplace.core.errors import SameplaceError, StreamError
from sameplace.core.events import MAX_DEPTH

FRAME_BYTES = 5  # a schema registry's frame starts with a zero and a schema's id


class BadMessage(Exception):
    """No retry will mend it, so the message becomes a dead letter."""

    def __init__(self, reason: str, cause: RejectCause) -> None:
        super().__init__(reason)
        self.reason, self.cause = reason, cause


def too_deep() -> BadMessage:
    return BadMessage(f"the event is nested more than {MAX_DEPTH} levels deep", "too_deep")


class DecoderUnavailable(SameplaceError):
    """The message may be sound, but cannot be read now. A worker pauses, and tries the batch again."""


class Serialization:
    """Plain JSON. `registry/` adds the formats of a schema registry."""

    def prepare(self, output_topic: str) -> None:
        """Comes before `encode_answer`. May block, and raise `DecoderUnavailable`."""

    def decode(self, raw: bytes, topic: str, is_key: bool) -> object:
        """The plain values in a message's key or value, or bytes for what is to be read as JSON or text.

        Called on the engine's thread, so it may block. May raise `BadMessage` or `DecoderUnavailable`.
        """
        return raw if not raw or raw[0] or not _is_frame(raw, is_key) else self._read_frame(raw, is_key)

    def encode_answer(self, answer: Answer) -> bytes:
        return _encode(answer)

    def answer_as_json(self, raw: bytes) -> bytes:
        """What `encode_answer` wrote, now or under other settings."""
        return raw if not raw or raw[0] else self._read_answer(raw)

    def value_as_json(self, raw: bytes, topic: str) -> bytes:
        """Envelopes and mappings read JSON, so that every format has the same rules and limits."""
        value = self.decode(raw, topic, False)
        return value if isinstance(value, bytes) else _as_json(value)

    def key_as_text(self, raw: bytes, topic: str) -> str:
        """JSON, where the key has a structure."""
        key = self.decode(raw, topic, True)
        if key is None or isinstance(key, str):
            return key or ""
        return (key if isinstance(key, bytes) else _as_json(key)).decode(errors="backslashreplace")

    def _read_frame(self, raw: bytes, is_key: bool) -> object:
        part = "key" if is_key else "value"
        raise BadMessage(f"the {part} is in a schema registry's wire format: set --schema-registry", "needs_registry")

    def _read_answer(self, raw: bytes) -> bytes:
        raise StreamError("the output topic holds answers in Avro: set --schema-registry")


PLAIN_JSON = Serialization()

_encode = msgspec.json.Encoder().encode


def _is_frame(raw: bytes, is_key: bool) -> bool:
    """Of bytes that start with a zero, as do a small binary number and JSON in UTF-16."""
    return len(raw) >= FRAME_BYTES and any(raw[:FRAME_BYTES]) if is_key else not raw.startswith(b"\0{\0")


def _as_json(value: object) -> bytes:
    try:
        return _encode(value)
    except RecursionError:
        raise too_deep() from None
    except UnicodeEncodeError:
        raise BadMessage("the event holds text that is not valid Unicode", "not_utf8") from None
