"""A dead letter is a `rejected` answer together with the event as it came, and where it came from."""

from collections.abc import Iterable

import msgspec
from aiokafka import ConsumerRecord
from msgspec import UNSET, Raw, Struct, UnsetType

from sameplace.core.answers import SCHEMA, Rejected
from sameplace.core.errors import SameplaceError
from sameplace.core.storage.notices import Original, Position
from sameplace.engine.progress import partition_of_name
from sameplace.kafka.aiokafka_patches import UNREAD_HEADER
from sameplace.kafka.sender import Message

# A letter must fit its topic, or one event would stop the stream.
MOST_LETTER_BYTES = 900_000
TRUNCATED_BYTES = 64 * 1024


class DeadLetter(Struct, tag="rejected", kw_only=True):
    """An event that was not valid. Its key and its value are text where they are UTF-8, and otherwise base64."""

    id: str
    reason: str
    cause: str
    topic: str
    partition: int
    offset: int
    key: str | UnsetType = UNSET
    key_base64: bytes | UnsetType = UNSET
    original: str | UnsetType = UNSET
    original_base64: bytes | UnsetType = UNSET
    tombstone: bool | UnsetType = UNSET
    truncated: bool = False
    schema: int = SCHEMA
    meta: Raw | UnsetType = UNSET


def original_of(record: ConsumerRecord) -> Original:
    key, value = record.key, record.value
    if len(key or b"") + len(value or b"") > MOST_LETTER_BYTES:
        key, value = key and key[:MOST_LETTER_BYTES], value and value[:MOST_LETTER_BYTES]
    return Original(key, value, UNREAD_HEADER not in record.headers)


def dead_letter(answer: Rejected, position: Position, kept: bytes, limit: int = MOST_LETTER_BYTES) -> bytes:
    original = msgspec.msgpack.decode(kept, type=Original)
    topic, partition = partition_of_name(position[0])

    def encoded(most_bytes: int | None) -> bytes:
        letter = DeadLetter(
            id=answer.id,
            reason=answer.reason,
            cause=answer.cause,
            topic=topic,
            partition=partition,
            offset=position[1],
            truncated=most_bytes is not None or not original.is_whole,
            meta=answer.meta if most_bytes is None or len(answer.meta or b"") <= most_bytes else UNSET,
        )
        letter.key, letter.key_base64 = _text_or_bytes(original.key, most_bytes)
        letter.original, letter.original_base64 = _text_or_bytes(original.value, most_bytes)
        if original.key and original.value is None:
            letter.tombstone = True
        return msgspec.json.encode(letter)

    letter, most_bytes = encoded(None), TRUNCATED_BYTES
    while len(letter) >= min(limit, MOST_LETTER_BYTES) and most_bytes:
        letter, most_bytes = encoded(most_bytes), most_bytes // 2
    return letter


def events_of_letters(lines: Iterable[bytes]) -> dict[str, list[Message]]:
    """By topic, the events that a file of dead letters holds, each once and in their first order within a partition."""
    letters: dict[tuple[str, int, int, str], DeadLetter] = {}
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            letter = msgspec.json.decode(line.decode("utf-8-sig"), type=DeadLetter)
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise SameplaceError(f"line {number} is not a dead letter: {error}") from None
        # With no value it would erase the record, so it must have been a tombstone.
        if letter.truncated or (letter.original is UNSET and letter.original_base64 is UNSET and not letter.tombstone):
            raise SameplaceError(f"the dead letter on line {number} does not hold a whole event: mend it or drop it")
        letters[letter.topic, letter.partition, letter.offset, letter.id] = letter
    events: dict[str, list[Message]] = {}
    for _, letter in sorted(letters.items()):
        key, value = _as_bytes(letter.key, letter.key_base64), _as_bytes(letter.original, letter.original_base64)
        events.setdefault(letter.topic, []).append((key, value, []))
    return events


def _text_or_bytes(raw: bytes | None, most_bytes: int | None) -> tuple[str | UnsetType, bytes | UnsetType]:
    if raw is None:
        return UNSET, UNSET
    try:
        return raw[:most_bytes].decode(), UNSET
    except UnicodeDecodeError:
        return UNSET, raw[:most_bytes]


def _as_bytes(text: str | UnsetType, raw: bytes | UnsetType) -> bytes | None:
    return text.encode() if text is not UNSET else None if raw is UNSET else raw
