"""Events on their way in, and answers on their way out with what it takes to put each back into a store."""

import cramjam
import msgspec
from msgspec import Struct

from sameplace.core.answers import Answer, Rejected
from sameplace.core.events import Event
from sameplace.core.storage.retention import RetentionStamp
from sameplace.core.storage.rows import Decision, Record, RegisterStamp
from sameplace.core.updates import Update

Position = tuple[str, int]  # the input partition's name, and the event's offset in it


class Original(Struct, gc=False, array_like=True):
    """An event as it came, for a dead letter."""

    key: bytes | None
    value: bytes | None
    is_whole: bool = True


class InputEvent(Struct, gc=False):
    """An event from a topic."""

    event: Event | Rejected | Update
    position: Position
    original: Original
    was_decided: bool = False  # by another worker, as the decision found


class Notice(Struct, gc=False, array_like=True, omit_defaults=True):
    answer: Answer
    record: Record | None = None  # as the answer left it
    position: Position | None = None
    original: bytes = b""  # a rejected event's `Original`, packed
    out_of: int = 1  # the answers to the message at this position. They have consecutive versions
    register: RegisterStamp | None = None
    decision: Decision | None = None  # with only this answer's record, so that no message grows large
    retention: RetentionStamp | None = None


class Dispatch(Struct):
    """The notices of one commit. `key` is its outbox entry, which is to be marked delivered once all are sent."""

    key: str | None
    notices: list[Notice]


# JSON, so that `meta` is kept byte for byte.
_encode = msgspec.json.Encoder().encode
_decode = msgspec.json.Decoder(list[Notice]).decode
_LZ4 = b"z"  # no JSON starts so
_LEAST_TO_COMPRESS = 32 * 1024


def encode_notices(notices: list[Notice]) -> bytes:
    """An outbox entry's payload. LZ4 leaves a quarter, and costs less than sending the rest and logging it."""
    text = _encode(notices)
    return text if len(text) < _LEAST_TO_COMPRESS else _LZ4 + cramjam.lz4.compress_block(text)


def payload_as_json(payload: bytes) -> bytes:
    return bytes(cramjam.lz4.decompress_block(payload[1:])) if payload.startswith(_LZ4) else payload


def decode_notices(payload: bytes) -> list[Notice]:
    return _decode(payload_as_json(payload))


def version_of(notice: Notice) -> int:
    return 0 if isinstance(notice.answer, Rejected) else notice.answer.version


def number_after(notices: list[Notice], version: int) -> int:
    """Give the versions that follow this one, and return how many."""
    last = version
    for notice in notices:
        if type(answer := notice.answer) is not Rejected:
            answer.version = last = last + 1
    return last - version


def shift_versions(notices: list[Notice], by: int) -> list[Notice]:
    for notice in notices if by else ():
        if type(answer := notice.answer) is not Rejected:
            answer.version += by
    return notices
