"""A copy of the store's register as a run of messages, from which a store that has lost it is filled again."""

import secrets
import time
from collections.abc import Iterable, Iterator

import msgspec
from msgspec import Raw, Struct

from sameplace.core.errors import StoreRefused
from sameplace.core.register.rows import Entry
from sameplace.core.storage.notes import Note
from sameplace.core.storage.rows import RegisterStamp
from sameplace.core.storage.setup import setup_of
from sameplace.core.storage.transaction import pack
from sameplace.engine.engine import Engine
from sameplace.engine.register.stored import doors_in, is_lost

SILENCE_SECONDS = 10
_PIECE_BYTES = 200_000
_POLL_SECONDS = 0.1


class Copy(Struct, frozen=True):
    id: str  # random, as two workers may copy at once
    output: str  # the identity of the store's output topic
    start: int  # no piece has a lower offset
    stamp: RegisterStamp
    columns: tuple[str, ...]


class Piece(Struct, frozen=True):
    copy: Copy
    number: int
    is_last: bool
    entries: Raw  # each with its row in the user's file


class CopyProgress(Struct, frozen=True):
    """For the command that waits."""

    stamp: RegisterStamp = RegisterStamp()
    pieces: int = 0
    is_done: bool = False
    refusal: str = ""


PROGRESS: Note[CopyProgress] = Note("register-copy", CopyProgress, CopyProgress())

_decode_piece = msgspec.msgpack.Decoder(Piece).decode
unpack_entries = msgspec.msgpack.Decoder(list[tuple[int, Entry]]).decode


def unpack_piece(value: bytes | None) -> Piece | None:
    """None for a message that no worker wrote."""
    try:
        return _decode_piece(value or b"")
    except msgspec.DecodeError:
        return None


def pieces_of(engine: Engine, epoch_id: str, output: str, start: int) -> Iterator[Piece]:
    """They end without a last one if the register changes meanwhile. A removed register is one empty piece."""
    head = engine.checks.for_writing(epoch_id)
    if not (setup := setup_of(head)) or is_lost(setup):
        return
    held = setup.register
    copy = Copy(secrets.token_hex(8), output, start, setup.stamp, held.columns if held else ())
    doors = (door for some in (doors_in(engine.store, held) if held else ()) for door in some)
    number = 0
    for number, entries in enumerate(_in_pieces(pack((door.row, door.entry)) for door in doors), 1):
        yield Piece(copy, number - 1, False, entries)
    if (now := engine.store.head()).setup == head.setup and now.epoch_id == head.epoch_id:
        yield Piece(copy, number, True, Raw(pack([])))


def await_copy(engine: Engine, stamp: RegisterStamp) -> str:
    """Where the store has workers, wait until one has copied this load. Returns a note for the user if none has."""
    seen, until = None, time.monotonic() + SILENCE_SECONDS
    while time.monotonic() < until:
        tx = engine.view()
        if not (setup := setup_of(tx.head)) or setup.stamp.time < stamp.time or is_lost(setup):
            raise StoreRefused("the store has lost writes, and perhaps this load: try again")
        if not setup.announces or setup.stamp != stamp:
            return ""
        if (progress := PROGRESS.get(tx)).stamp == stamp and progress != seen:
            if progress.is_done:
                return progress.refusal and f"Kafka has no copy of the register, as {progress.refusal}."
            seen, until = progress, time.monotonic() + SILENCE_SECONDS
        time.sleep(_POLL_SECONDS)
    return "No worker has copied the register to Kafka yet. The next one to run will."


def _in_pieces(packed: Iterable[bytes]) -> Iterator[Raw]:
    piece: list[Raw] = []
    size = 0
    for one in packed:
        piece.append(Raw(one))
        if (size := size + len(one)) >= _PIECE_BYTES:
            yield Raw(pack(piece))
            piece, size = [], 0
    if piece:
        yield Raw(pack(piece))
