"""The pairs of clusters that may be one place, the likeliest first, for an operator to judge.

A pair is a row of the table `review`, whose key is its score and its two leaders. Each leader's row in `doubts` lists
the keys of its pairs, so that they go when it does. Listing a pair reads nothing, so workers do not conflict over it;
`tidy` later drops the repeats.
"""

import struct
from collections.abc import Iterable, Sequence
from itertools import product

from msgspec import Struct
from msgspec.structs import replace

from sameplace.core.ids import ids_in
from sameplace.core.matching.method import Choice
from sameplace.core.storage.notes import Note
from sameplace.core.storage.retention import is_kept
from sameplace.core.storage.rows import Doubt, DoubtKind
from sameplace.core.storage.transaction import Transaction

MOST_PAIRS_A_LEADER = 100

_MOST_RIVALS = 3
_MOST_MERGED_ASKED = 30  # of a cluster's merged ids, for an operator's decision about them
_APART = "apart:"
_KEPT_APART = Note(_APART, bool, False)
_STEPS = 1000  # of a score
_KEY = struct.Struct(">H12s12s")


class Pair(Struct, frozen=True):
    """Two leaders. `record_id` is the record of the first that raised the doubt, for as long as it is there."""

    kind: DoubtKind
    score: float
    first: bytes
    second: bytes
    record_id: str = ""

    @property
    def key(self) -> bytes:
        return _KEY.pack(_STEPS - round(self.score * _STEPS), self.first, self.second)


def pair_of(key: bytes, doubt: Doubt) -> Pair:
    rank, first, second = _KEY.unpack(key)
    return Pair(doubt.kind, (_STEPS - rank) / _STEPS, first, second, doubt.record_id)


def list_for_review(tx: Transaction, pair: Pair) -> None:
    key = pair.key
    tx.review.put(key, Doubt(pair.kind, "" if is_kept(pair.record_id) else pair.record_id))
    tx.doubts.appends[pair.first] += key
    tx.doubts.appends[pair.second] += key


def doubts_of(leader_id: bytes, record_id: str, choice: Choice) -> list[Pair]:
    """The other clusters that a record fitted, or nearly fitted."""
    kind: DoubtKind = "near" if not choice.rivals else "bridge" if choice.chosen else "doubt"
    others = [other for other in choice.rivals or choice.near_misses if other.id != leader_id]
    return [Pair(kind, other.verdict.score, leader_id, other.id, record_id) for other in others[:_MOST_RIVALS]]


def list_unless_listed(tx: Transaction, pairs: Sequence[Pair]) -> int:
    """Return how many were listed. Those that are settled are not."""
    tx.doubts.expect(pair.first for pair in pairs)
    by_key, count = {pair.key: pair for pair in pairs}, 0
    for pair in map(by_key.__getitem__, open_pairs(tx, by_key)):
        if not any(pair.second in _leaders_in(key) for key in _keys_of(tx, pair.first)):
            list_for_review(tx, pair)
            count += 1
    return count


def open_pairs(tx: Transaction, keys: Iterable[bytes]) -> dict[bytes, tuple[bytes, bytes]]:
    """The two clusters of each pair that has not been merged, erased or kept apart."""
    sides = {key: _leaders_in(key) for key in keys}
    leaders = tx.leaders.existing([id for both in sides.values() for id in both])
    clusters = {id: leader.merged_into or id for id, leader in leaders.items()}
    roots = tx.leaders.existing(list(clusters.values()))
    names = {
        id: {id, cluster, *(roots[cluster].absorbed[:_MOST_MERGED_ASKED] if cluster in roots else ())}
        for id, cluster in clusters.items()
    }
    decisions = {
        key: [_apart_key(*both) for both in product(names[first], names[second])]
        for key, (first, second) in sides.items()
        if first in clusters and second in clusters and clusters[first] != clusters[second]
    }
    _KEPT_APART.expect(tx, (name for some in decisions.values() for name in some))
    return {
        key: (clusters[sides[key][0]], clusters[sides[key][1]])
        for key, some in decisions.items()
        if not any(_KEPT_APART.get(tx, name) for name in some)
    }


def tidy(tx: Transaction, leader_ids: Sequence[bytes]) -> None:
    """Leave each leader its best pair with each other cluster, if that is still open."""
    tx.doubts.fetch(leader_ids)
    listed = {id: keys for id in leader_ids if (keys := _keys_of(tx, id))}
    still_open = open_pairs(tx, (key for keys in listed.values() for key in keys))
    dropped: set[bytes] = set()
    for leader_id, keys in listed.items():
        best: dict[frozenset[bytes], bytes] = {}
        for key in sorted(keys):
            if key in still_open and key not in dropped and len(best) < MOST_PAIRS_A_LEADER:
                best.setdefault(frozenset(still_open[key]), key)
        if len(best) < len(keys):
            dropped.update(set(keys).difference(best.values()))
            tx.doubts.put(leader_id, b"".join(best.values()))
    _drop(tx, dropped)


def forget_leader(tx: Transaction, leader_id: bytes) -> None:
    _drop(tx, set(_keys_of(tx, leader_id)))


def forget_record(tx: Transaction, leader_id: bytes, record_id: str) -> None:
    """Its pairs stay, as the cluster's other records may raise the same doubt."""
    if keys := [key for key in _keys_of(tx, leader_id) if _leaders_in(key)[0] == leader_id]:
        for key, doubt in tx.review.existing(keys).items():
            if doubt.record_id == record_id:
                tx.review.put(key, replace(doubt, record_id=""))


def keep_apart(tx: Transaction, first: bytes, second: bytes) -> None:
    _KEPT_APART.put(tx, True, _apart_key(first, second))
    tidy(tx, (first, *(leader.absorbed if (leader := tx.leaders[first]) else ())))


def stop_keeping_apart(tx: Transaction, first: bytes, second: bytes) -> None:
    _KEPT_APART.put(tx, False, _apart_key(first, second))


def pairs_of(tx: Transaction, leader_ids: Sequence[bytes]) -> dict[bytes, Doubt]:
    tx.doubts.fetch(leader_ids)
    return tx.review.existing([key for id in leader_ids for key in _keys_of(tx, id)])


def list_again(tx: Transaction, dropped: Iterable[tuple[bytes, DoubtKind]]) -> None:
    """The pairs of a decision that is undone. A doubt that founded a cluster names its oldest record."""
    pairs = [pair_of(key, Doubt(kind)) for key, kind in dropped]
    founders = {
        id: one.teachers[0] for id, one in tx.leaders.existing([p.first for p in pairs]).items() if one.teachers
    }
    list_unless_listed(
        tx, [replace(p, record_id=founders.get(p.first, "")) if p.kind in ("near", "doubt") else p for p in pairs]
    )


def are_kept_apart(tx: Transaction, first: bytes, second: bytes) -> bool:
    return _KEPT_APART.get(tx, _apart_key(first, second))


def any_kept_apart(tx: Transaction, some: Sequence[bytes], others: Sequence[bytes]) -> bool:
    names = [_apart_key(*both) for both in product(some[:_MOST_MERGED_ASKED], others[:_MOST_MERGED_ASKED])]
    _KEPT_APART.expect(tx, names)
    return any(_KEPT_APART.get(tx, name) for name in names)


def kept_apart_among(note_names: Iterable[str]) -> list[tuple[bytes, bytes]]:
    """The pairs of clusters, as they were named then, that an operator split or kept apart."""
    keys = (name.removeprefix(_APART).partition(":") for name in note_names if name.startswith(_APART))
    return [(bytes.fromhex(first), bytes.fromhex(second)) for first, _, second in keys]


def _drop(tx: Transaction, keys: set[bytes]) -> None:
    leader_ids = {id for key in keys for id in _leaders_in(key)}
    tx.doubts.expect(leader_ids)
    for leader_id in leader_ids:
        tx.doubts.put(leader_id, b"".join(key for key in _keys_of(tx, leader_id) if key not in keys))
    for key in keys:
        tx.review.put(key, None)


def _keys_of(tx: Transaction, leader_id: bytes) -> list[bytes]:
    return ids_in(tx.doubts.whole(leader_id), _KEY.size)


def _leaders_in(key: bytes) -> tuple[bytes, ...]:
    return _KEY.unpack(key)[1:]


def _apart_key(first: bytes, second: bytes) -> str:
    return f"{min(first, second).hex()}:{max(first, second).hex()}"
