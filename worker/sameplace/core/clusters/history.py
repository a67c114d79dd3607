"""The log of operators' decisions.

A decision is a row of `decisions`, and each cluster that it concerns lists its id in `histories`. The id holds a
cluster, the time and the kind, so that a history is sorted and filtered without reading its decisions.
A record that a decision names has a row in `histories` too, by which its erasure finds the entries that hold its id.
"""

import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from datetime import UTC, datetime, timedelta
from heapq import nlargest
from typing import get_args

from msgspec import Struct
from msgspec.structs import replace
from xxhash import xxh3_64_hexdigest, xxh3_128_digest

from sameplace.core.answers import DecisionKind
from sameplace.core.errors import NotFound, SameplaceError, StaleDecision
from sameplace.core.ids import ID_BYTES, ids_in, new_id, public_id
from sameplace.core.storage.rows import DecidedRecord, Decision
from sameplace.core.storage.transaction import Transaction

MOST_ACTOR_CHARACTERS = 100
MOST_REASON_CHARACTERS = 500

_KINDS: tuple[DecisionKind, ...] = get_args(DecisionKind)
_STAMPED = tuple(kind for kind in _KINDS if kind != "erase")
_TIME_BYTES = 7  # microseconds since 1970
_ID_BYTES = ID_BYTES + _TIME_BYTES + 1
_CHANGES: dict[DecisionKind, str] = {
    "merge": "a merge",
    "split": "a split",
    "move": "a move",
    "unmerge": "an unmerge",
    "undo_split": "the undoing of a split",
    "undo_move": "the undoing of a move",
}


class Operator(Struct, frozen=True):
    """Who decides, and why."""

    actor: str = ""
    reason: str = ""
    file_row: str = ""

    def __post_init__(self) -> None:
        limits = ("actor", self.actor, MOST_ACTOR_CHARACTERS), ("reason", self.reason, MOST_REASON_CHARACTERS)
        for name, text, most in limits:
            if len(text) > most:
                raise SameplaceError(f"the {name} has {len(text):,} characters, and may have {most}")
            if text.encode(errors="replace").decode() != text:
                raise SameplaceError(f"the {name} is not UTF-8 text")


def new_decision(tx: Transaction, kind: DecisionKind, by: Operator, first: bytes, second: bytes = b"") -> Decision:
    """It is later than the stamps of its clusters, whatever the clocks of other machines said."""
    at = time.time_ns() // 1000
    if kind in _STAMPED:
        tx.histories.fetch((first, second))
        at = max(at, _last_time(tx, first) + 1, _last_time(tx, second) + 1)
    home = first or new_id()
    while tx.decisions[id := home + at.to_bytes(_TIME_BYTES) + bytes([_KINDS.index(kind)])]:
        at += 1
    return Decision(id, kind, by.actor, by.reason, first, second, file_row=by.file_row)


def log(tx: Transaction, decision: Decision) -> None:
    """Logging it again only adds the records that its row lacks."""
    old = tx.decisions[decision.id]
    known = {record.id for record in old.records} if old else ()
    new = tuple(record for record in decision.records if record.id not in known)
    for record in new if decision.kind != "erase" else ():
        tx.histories.appends[_record_key(record.id)] += decision.id
    if old:
        tx.decisions.put(old.id, replace(old, records=old.records + new, pairs=old.pairs or decision.pairs))
        return
    tx.decisions.put(decision.id, decision)
    for cluster in {decision.first, decision.second, decision.leader} - {b""}:
        tx.histories.appends[cluster] += decision.id
    if decision.undoes and (undone := tx.decisions[decision.undoes]):
        tx.decisions.put(undone.id, replace(undone, undone_by=decision.id))


def log_published(tx: Transaction, pieces: Sequence[Decision]) -> None:
    """Each answer of a decision brings one piece of it."""
    firsts = {piece.id: piece for piece in reversed(pieces)}
    records: dict[bytes, list[DecidedRecord]] = {}
    for piece in pieces:
        records.setdefault(piece.id, []).extend(piece.records)
    tx.decisions.expect(records)
    for id, some in records.items():
        log(tx, replace(firsts[id], records=tuple(some)))


def expect_records(tx: Transaction, record_ids: Iterable[str]) -> None:
    """Spare `forget_records` a round trip."""
    tx.histories.expect(map(_record_key, record_ids))


def forget_records(tx: Transaction, record_ids: Sequence[str]) -> None:
    """Take the ids of erased or expired records out of the splits and moves that named them."""
    keys = list(map(_record_key, record_ids))
    tx.histories.expect(key for key in keys if key not in tx.histories)
    named: defaultdict[bytes, set[str]] = defaultdict(set)
    for record_id, key in zip(record_ids, keys, strict=True):
        if row := tx.histories.whole(key):
            tx.histories.put(key, None)
            for decision_id in ids_in(row, _ID_BYTES):
                named[decision_id].add(record_id)
    if named:
        tx.erases = True
        for id, one in tx.decisions.existing(list(named)).items():
            gone = named[id]
            tx.decisions.put(id, replace(one, records=tuple(record for record in one.records if record.id not in gone)))


def piece_for(decision: Decision, *records: DecidedRecord) -> Decision:
    return replace(decision, records=records, pairs=(), unit_ids=())


def erased(decision_id: bytes, record_id: str) -> DecidedRecord:
    """An id can be personal data too. Whoever knows it can still find its erasure."""
    return DecidedRecord(xxh3_64_hexdigest(decision_id + record_id.encode(errors="replace")))


def names_record(decision: Decision, record_id: str) -> bool:
    wanted = erased(decision.id, record_id).id if decision.kind == "erase" else record_id
    return any(record.id == wanted for record in decision.records)


def entries(tx: Transaction, cluster: bytes, *kinds: DecisionKind) -> list[bytes]:
    """The ids of the cluster's decisions of these kinds or of all, the newest first."""
    ids = ids_in(tx.histories.whole(cluster), _ID_BYTES)
    return sorted((id for id in ids if not kinds or _KINDS[id[-1]] in kinds), key=order_of, reverse=True)


def order_of(id: bytes) -> bytes:
    return id[ID_BYTES:] + id[:ID_BYTES]


def time_of(id: bytes) -> datetime:
    return datetime.fromtimestamp(0, UTC) + timedelta(microseconds=_microseconds(id))


def decision_that_linked(tx: Transaction, merged: bytes) -> Decision | None:
    """The one by which a merged id leads to another. Release 0.1.0 logged none."""
    ids = entries(tx, merged, "merge", "undo_split", "move", "undo_move")
    linking = (one for one in tx.decisions.existing(ids).values() if (one.leader or one.first) == merged)
    return next(linking, None)


def made_by_moves(tx: Transaction, leader_ids: Sequence[bytes]) -> set[bytes]:
    """Those that only hold moved records. Their ids were never a cluster's, so users do not know them."""
    tx.histories.fetch(leader_ids)
    moves = tx.decisions.existing([id for leader_id in leader_ids for id in entries(tx, leader_id, "move")])
    return {move.leader for move in moves.values()}


def stamp_of(tx: Transaction, cluster: bytes) -> str:
    """Names what has been decided about the cluster so far. Events and erasures do not change it."""
    return f"{_last_time(tx, cluster):x}"


def check_stamp(tx: Transaction, cluster: bytes, stamp: str, pair: Collection[bytes]) -> None:
    """Refuse where a decision since the stamp has changed the cluster's records, or kept this pair apart."""
    ids = entries(tx, cluster, *_STAMPED)
    stamps = [*(f"{_microseconds(id):x}" for id in ids), "0"]
    if stamp not in stamps:
        raise StaleDecision(f"the cluster {public_id(cluster)} never had that stamp in this store: look at it again")
    for since in tx.decisions.existing(ids[: stamps.index(stamp)]).values():
        who = f" by {since.actor}" if since.actor else ""
        if since.kind in _CHANGES:
            raise StaleDecision(
                f"{_CHANGES[since.kind]}{who} has changed the cluster {public_id(cluster)} since you saw it: "
                "look at it again"
            )
        if since.kind == "keep_apart" and not since.undone_by and {since.first, since.second} == set(pair):
            raise StaleDecision(f"the pair is no longer open: it was kept apart{who} since you saw it")
    if not tx.leaders[cluster]:
        raise StaleDecision(f"the cluster {public_id(cluster)} has lost all its records since you saw it")


def public_decision_id(id: bytes) -> str:
    return "d" + id.hex()


def stored_decision_id(public: str) -> bytes:
    try:
        stored = bytes.fromhex(public.strip()[1:])
    except ValueError:
        stored = b""
    if len(stored) != _ID_BYTES or public.strip()[0] not in "dD":
        raise NotFound(f"not a decision's id: that is the letter d and {2 * _ID_BYTES} hexadecimal digits")
    return stored


def newest(ids: Iterable[bytes], most: int, before: bytes) -> list[bytes]:
    return nlargest(most, (id for id in ids if not before or order_of(id) < order_of(before)), key=order_of)


def _record_key(record_id: str) -> bytes:
    """Longer than a cluster's key."""
    return xxh3_128_digest(record_id.encode())


def _last_time(tx: Transaction, cluster: bytes) -> int:
    return max(map(_microseconds, entries(tx, cluster, *_STAMPED)), default=0)


def _microseconds(id: bytes) -> int:
    return int.from_bytes(id[ID_BYTES:-1])
