"""An operator's merges and splits.

A merge only redirects: the merged leaders keep their members and their keys, and point at the cluster that they
now belong to. Their records are then announced page by page, from a list of moves that survives a crash.
"""

from collections.abc import Sequence
from itertools import takewhile

from msgspec.structs import replace

from sameplace.core.answers import Answer, Merged, Split
from sameplace.core.clusters.decision import Decider
from sameplace.core.clusters.members import members_of, members_on_page
from sameplace.core.clusters.membership import Clusters, resolve
from sameplace.core.clusters.review import keep_apart, tidy
from sameplace.core.errors import NotFound, SameplaceError
from sameplace.core.events import Source
from sameplace.core.ids import ID_BYTES, new_id, public_id
from sameplace.core.storage.notes import Note
from sameplace.core.storage.notices import Notice
from sameplace.core.storage.rows import Leader, Record
from sameplace.core.storage.transaction import Transaction

# Each is a merged leader, and the next page of its members to announce.
PENDING_MOVES: Note[tuple[tuple[bytes, int], ...]] = Note("moves", tuple[tuple[bytes, int], ...], ())

_PAGES_A_COMMIT = 4
_MERGED = "merged by an operator"


def cluster_named(tx: Transaction, any_id: bytes) -> bytes:
    if found := resolve(tx, any_id):
        return found[0]
    raise NotFound(f"there is no cluster {public_id(any_id)}")


def merge(clusters: Clusters, merged: bytes, kept: bytes) -> list[Notice]:
    """Merging a cluster into the one that it already belongs to changes nothing."""
    merged, kept = cluster_named(clusters.tx, merged), cluster_named(clusters.tx, kept)
    if merged == kept:
        return []
    redirect(clusters, merged, kept)
    return [Notice(Merged(public_id(merged), public_id(kept), 0))]


def redirect(clusters: Clusters, old: bytes, new: bytes) -> None:
    """Make one id stand for another. In a restore, either may be unknown so far."""
    tx, leaders = clusters.tx, clusters.tx.leaders
    while (link := tx.links[new]) and len(link) == ID_BYTES:
        new = link
    leader = leaders[old]
    if old == new or (leader and leader.merged_into):
        return
    tx.links.put(old, new)
    if leader is None:
        return
    parts = (old, *leader.absorbed)
    leaders.fetch(parts)
    for part in parts:
        leaders.put(part, replace(leaders[part] or Leader(), merged_into=new, absorbed=()))
    root = leaders[new]
    tx.counts["places"] -= root is not None
    leaders.put(new, replace(root or Leader(), absorbed=(root.absorbed if root else ()) + parts))
    PENDING_MOVES.put(tx, PENDING_MOVES.get(tx) + tuple((part, 0) for part in parts))
    clusters.remove_if_empty(old)
    tidy(tx, (new, *parts, *(root.absorbed if root else ())))


def announce_moves(decider: Decider) -> list[Notice]:
    """Give the next few pages of merged records their new cluster."""
    tx = decider.tx
    moves = list(PENDING_MOVES.get(tx))
    notices: list[Notice] = []
    for _ in range(_PAGES_A_COMMIT):
        if not moves:
            break
        leader_id, page = moves.pop(0)
        if leader := tx.leaders[leader_id]:
            notices += _move(decider, members_on_page(tx, leader_id, page), leader.merged_into)
            if page + 1 < leader.pages:
                moves.insert(0, (leader_id, page + 1))
    PENDING_MOVES.put(tx, tuple(moves))
    return notices


def restate_moved(decider: Decider, leader_ids: Sequence[bytes], was: bytes, answered: set[str]) -> list[Answer]:
    """Answers for the merged records that another process announced. They bear the store's present version."""
    tx = decider.tx
    leaders = {id: leader for id in leader_ids if (leader := tx.leaders[id])}
    ids = [id for leader in leaders.items() for id in members_of(tx, *leader) if id not in answered]
    records = tx.records.existing(ids)
    readings = decider.clusters.read([record.source for record in records.values()])
    return [
        replace(decider.restate(id, record, reading, _MERGED, "merged", was), version=tx.head.version)
        for (id, record), reading in zip(records.items(), readings, strict=True)
    ]


def texts_that_stay(tx: Transaction, cluster: bytes, record_ids: Sequence[str]) -> set[Source]:
    """Those of the records' texts that other records of the cluster have too. It may read the whole cluster."""
    leaving = tx.records.existing(record_ids)
    texts = {record.source.without_point() for record in leaving.values()}
    cluster, unseen = cluster_named(tx, cluster), set(texts)
    for leader_id, leader in tx.leaders.existing((cluster, *(tx.leaders[cluster] or Leader()).absorbed)).items():
        for page in takewhile(lambda _: unseen, range(leader.pages)):
            others = [id for id in members_on_page(tx, leader_id, page) if id not in leaving]
            unseen.difference_update(record.source.without_point() for record in tx.records.existing(others).values())
    return texts - unseen


def split(decider: Decider, cluster: bytes, record_ids: Sequence[str], staying: set[Source]) -> list[Notice]:
    """Move records out of a cluster into a new one, and pin them there. `staying` is from `texts_that_stay`."""
    tx, clusters = decider.tx, decider.clusters
    cluster, new = cluster_named(tx, cluster), new_id()
    tx.records.fetch(record_ids)
    records: dict[str, Record] = {}
    for record_id in record_ids:
        record = tx.records[record_id]
        if not (record and record.leader and cluster_named(tx, record.leader) == cluster):
            raise NotFound(f"the record {record_id!r} is not in the cluster {public_id(cluster)}")
        records[record_id] = record
    if not records:
        raise SameplaceError("name the records to split off")
    notices = [Notice(Split(public_id(cluster), public_id(new), 0))]
    readings = clusters.read([record.source for record in records.values()])
    for (record_id, old), reading in zip(records.items(), readings, strict=True):
        record = replace(
            old, leader=new, merged_into=b"", pinned=True, takes_text=old.source.without_point() not in staying
        )
        clusters.put(record_id, record, reading)
        answer = decider.restate(record_id, record, reading, "split off by an operator", "split", old.cluster)
        notices.append(Notice(answer, record))
    if tx.leaders[cluster] is None:
        raise SameplaceError("these are all the records of the cluster: at least one must stay")
    keep_apart(tx, cluster, new)
    return notices


def declare_apart(tx: Transaction, first: bytes, second: bytes) -> list[Notice]:
    """Published as a split that moves no record, so that a recovery brings it back."""
    first, second = cluster_named(tx, first), cluster_named(tx, second)
    if first == second:
        raise SameplaceError("the two are one cluster: use split to part its records")
    keep_apart(tx, first, second)
    return [Notice(Split(public_id(first), public_id(second), 0))]


def _move(decider: Decider, record_ids: list[str], cluster: bytes) -> list[Notice]:
    tx, clusters = decider.tx, decider.clusters
    stale = {id: old for id, old in tx.records.existing(record_ids).items() if old.merged_into != cluster}
    notices = []
    for (record_id, old), reading in zip(stale.items(), clusters.read([r.source for r in stale.values()]), strict=True):
        record = replace(old, merged_into=cluster)
        clusters.put(record_id, record, reading)
        answer = decider.restate(record_id, record, reading, _MERGED, "merged", old.cluster)
        notices.append(Notice(answer, record))
    return notices
