"""Reading the review list a page at a time, and sweeping a store for pairs that belong on it."""

import struct
from collections.abc import Sequence
from functools import partial

from sameplace.core.clusters import review
from sameplace.core.clusters.review import Pair
from sameplace.core.clusters.unit_ids import resolve
from sameplace.core.errors import NotFound, StoreRefused
from sameplace.core.matching.evidence import NEAR_MISS
from sameplace.core.matching.leaders import place_of
from sameplace.core.matching.method import Method
from sameplace.core.storage.rows import FORMAT, DoubtKind
from sameplace.core.storage.setup import setup_of
from sameplace.core.storage.store import Store
from sameplace.core.storage.transaction import Transaction
from sameplace.engine.engine import Engine

OpenPair = tuple[Pair, tuple[bytes, bytes]]  # with its two clusters

_MOST_A_LEADER = 3
_KEYS_A_READ = 200
_LEADERS_A_COMMIT = 200  # few, as workers may change them meanwhile
_FORMAT_1_KINDS: tuple[DoubtKind, ...] = ("doubt", "bridge", "twin")


def review_page(store: Store, tx: Transaction, most: int, cursor: str = "") -> list[OpenPair]:
    """The open pairs after the one whose key is `cursor`."""
    if (setup := setup_of(tx.head)) and setup.format < FORMAT:
        raise StoreRefused("the store is of an older release: run `sameplace reindex` to see its review list")
    try:
        after = bytes.fromhex(cursor)
    except ValueError:
        raise NotFound("not the cursor of a pair on the review list") from None
    found: dict[frozenset[bytes], OpenPair] = {}
    while len(found) < most and (keys := store.review_keys(after, min(most, _KEYS_A_READ))):
        tx.review.expect(keys)
        for key, clusters in review.open_pairs(tx, keys).items():
            if doubt := tx.review[key]:
                found.setdefault(frozenset(clusters), (review.pair_of(key, doubt), clusters))
        after = keys[-1]
    return list(found.values())[:most]


def cursor_at(score: float) -> str:
    """For the pairs with that score or a lower one."""
    return Pair("near", score, b"", b"").key.hex()


def sweep(engine: Engine) -> int:
    """List the pairs of leaders that fit or nearly fit, and return how many are new. Workers may run meanwhile."""
    engine.checks.for_writing()
    count, least = 0, NEAR_MISS
    for rows in engine.store.scan("leaders"):
        ids = list(rows)
        for start in range(0, len(ids), _LEADERS_A_COMMIT):
            some = ids[start : start + _LEADERS_A_COMMIT]
            pairs = fitting_pairs(engine, engine.view(), some, least)  # so that the commit rests on few rows
            count += engine.transact(partial(list_found, some, pairs))
    return count


def fitting_pairs(engine: Engine, tx: Transaction, leader_ids: Sequence[bytes], least: float) -> list[Pair]:
    leaders = {id: leader for id, leader in tx.leaders.existing(leader_ids).items() if leader.label}
    places = list(map(place_of, leaders.values()))
    engine.method.prefetch(tx, places, candidates=True)
    pairs = []
    for (leader_id, leader), place in zip(leaders.items(), places, strict=True):
        cluster = leader.merged_into or leader_id
        others = [other for other in engine.method.candidates(tx, place) if other.cluster != cluster]
        for other in others[:_MOST_A_LEADER]:
            if (score := other.verdict.score) >= least:
                kind: DoubtKind = "twin" if score >= engine.settings.least_score else "near"
                pairs.append(Pair(kind, score, leader_id, other.id))
    return pairs


def list_found(leader_ids: Sequence[bytes], pairs: Sequence[Pair], tx: Transaction) -> int:
    count = review.list_unless_listed(tx, pairs)
    review.tidy(tx, list({*leader_ids, *(pair.second for pair in pairs)}))
    return count


def upgrade_list(method: Method, tx: Transaction) -> None:
    """Format 1 kept the list in one note, without scores."""
    if not (note := tx.notes["review"]):
        return
    tx.notes.put("review", None)
    pairs = []
    for kind, *ids in reversed(list(struct.iter_unpack("B12s12s", note))):
        first, second = (found[0] if (found := resolve(tx, id)) else id for id in ids)
        one, other = tx.leaders[first], tx.leaders[second]
        if one and other and not review.are_kept_apart(tx, *ids):
            score = method.compare(place_of(one), other).score if one.label and other.label else 0.0
            pairs.append(Pair(_FORMAT_1_KINDS[kind], score, first, second))
    review.list_unless_listed(tx, pairs)
