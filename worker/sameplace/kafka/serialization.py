"""The formats of messages: how a key or a value is read, and how an answer is written and read back."""

import msgspec

from sameplace.core.answers import Answer, RejectCause
from sameplace.core.errors import SameplaceError
from sameplace.core.events import MAX_DEPTH


class BadMessage(Exception):
    """No retry will mend it, so the message becomes a dead letter."""

    def __init__(self, reason: str, cause: RejectCause) -> None:
        super().__init__(reason)
        self.reason, self.cause = reason, cause


class DecoderUnavailable(SameplaceError):
    """The message may be sound, but cannot be read now. A worker pauses, and tries the batch again."""


class Serialization:
    """Plain JSON. Another format overrides `decode`, `encode_answer` and `answer_as_json`."""

    def decode(self, raw: bytes, topic: str, is_key: bool) -> object:
        """The plain values in a message's key or value, or bytes for what is to be read as JSON or text.

        Called on the engine's thread, so it may block. May raise `BadMessage` or `DecoderUnavailable`.
        """
        return raw

    def encode_answer(self, answer: Answer) -> bytes:
        return _encode(answer)

    def answer_as_json(self, raw: bytes) -> bytes:
        """What `encode_answer` wrote, for recovery."""
        return raw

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


PLAIN_JSON = Serialization()

_encode = msgspec.json.Encoder().encode


def _as_json(value: object) -> bytes:
    try:
        return _encode(value)
    except RecursionError:
        raise BadMessage(f"the event is nested more than {MAX_DEPTH} levels deep", "too_deep") from None
    except UnicodeEncodeError:
        raise BadMessage("the event holds text that is not valid Unicode", "not_utf8") from None
