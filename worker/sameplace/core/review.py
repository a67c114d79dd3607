"""The bounded list of cluster pairs that may be one place, for an operator to judge."""

import struct
from typing import Literal

from msgspec import Struct

from sameplace.core.clusters import resolve
from sameplace.core.ledger import Ledger

Kind = Literal["doubt", "bridge", "twin"]

MOST_PAIRS = 1000

_NOTE = "review"
_KINDS: tuple[Kind, ...] = ("doubt", "bridge", "twin")
_ENTRY = struct.Struct("B12s12s")


class Pair(Struct, frozen=True):
    kind: Kind
    first: bytes
    second: bytes


def list_for_review(ledger: Ledger, kind: Kind, first: bytes, second: bytes) -> None:
    ledger.notes.appends[_NOTE] += _ENTRY.pack(_KINDS.index(kind), first, second)


def open_pairs(ledger: Ledger) -> list[Pair]:
    """Newest first, without those that have since been merged, erased or kept apart."""
    entries = list(_ENTRY.iter_unpack(ledger.notes.whole(_NOTE)))[-MOST_PAIRS:]
    ids = [cluster for _, first, second in entries for cluster in (first, second)]
    ledger.links.fetch(ids)
    ledger.leaders.fetch(ids)
    ledger.notes.fetch(apart_note(first, second) for _, first, second in entries)
    pairs: dict[str, Pair] = {}
    for kind, first, second in reversed(entries):
        one, other = resolve(ledger, first), resolve(ledger, second)
        if one and other and one != other and not ledger.notes[apart_note(first, second)]:
            pairs.setdefault(apart_note(one[0], other[0]), Pair(_KINDS[kind], one[0], other[0]))
    ledger.notes.fetch(pairs)
    return [pair for note, pair in pairs.items() if not ledger.notes[note]]


def keep_apart(ledger: Ledger, first: bytes, second: bytes) -> None:
    ledger.put_note(apart_note(first, second), True)


def trim(ledger: Ledger) -> bool:
    """Drop repeats and the oldest pairs. Return whether that changed anything."""
    stored = ledger.notes.whole(_NOTE)
    if len(stored) <= MOST_PAIRS * _ENTRY.size:
        return False
    newest_first = list(dict.fromkeys(reversed(list(_ENTRY.iter_unpack(stored)))))[: MOST_PAIRS * 9 // 10]
    ledger.notes.put(_NOTE, b"".join(_ENTRY.pack(*entry) for entry in reversed(newest_first)))
    return True


def apart_note(first: bytes, second: bytes) -> str:
    return f"apart:{min(first, second).hex()}:{max(first, second).hex()}"
