"""All that recovery needs of the output topic, and the header that goes out with each answer."""

from typing import Protocol

import msgspec
from msgspec import Struct

from sameplace.core.errors import SameplaceError
from sameplace.core.storage.notices import Position
from sameplace.core.storage.retention import RetentionStamp
from sameplace.core.storage.rows import FORMAT, Decision, Record, RegisterStamp

Offsets = dict[int, int]  # an offset for each partition of one topic
LoggedAnswer = tuple[bytes | None, bytes | None]  # a message's value, and its recovery header if a worker wrote it


class AnswerLog(Protocol):
    name: str
    identity: str  # tells it from an earlier log of the same name

    def bounds(self) -> tuple[Offsets, Offsets]:
        """Each partition's first offset, and its end."""

    def read(self, positions: Offsets, ends: Offsets) -> tuple[list[LoggedAnswer], Offsets]:
        """Some of the messages between the two, and the positions to go on from."""


class Lineage(Struct, frozen=True, array_like=True, gc=False):
    """Which store an answer is from."""

    store: int  # random; a store that is refilled from the log takes it over
    base: int  # the store's version when it first met the log, which holds nothing up to there


class RecoveryHeader(Struct, gc=False, array_like=True, omit_defaults=True):
    """What it takes to put an answer back into a store that has lost it."""

    format: int
    lineage: Lineage
    version: int
    record: Record | None
    position: Position | None
    delivered_before: int  # every earlier event of the input partition had its answer delivered; 0 if not known
    out_of: int = 1  # the answers to the message at this position
    register: RegisterStamp | None = None
    decision: Decision | None = None
    retention: RetentionStamp | None = None


pack_header = msgspec.msgpack.Encoder().encode
_decode_header = msgspec.msgpack.Decoder(RecoveryHeader).decode


def unpack_header(packed: bytes) -> RecoveryHeader:
    try:
        header: RecoveryHeader = _decode_header(packed)
        if header.format <= FORMAT:
            return header
    except msgspec.DecodeError:
        pass
    raise SameplaceError("the output topic holds answers in a format that this release cannot read: upgrade sameplace")
