"""Answers for the records that a merge or an unmerge has given another cluster or unit, a few pages at a time."""

from collections.abc import Collection, Sequence

from msgspec.structs import replace

from sameplace.core.answers import Answer, Cause
from sameplace.core.clusters.decision import Decider
from sameplace.core.clusters.members import members_of, members_on_page, records_of
from sameplace.core.clusters.membership import Clusters
from sameplace.core.clusters.merges import PENDING_MOVES, Move
from sameplace.core.clusters.unit_ids import link_path, unit_id_of, unit_key
from sameplace.core.clusters.unmerging import end_unmerge, renewed_units
from sameplace.core.ids import derived_id
from sameplace.core.reading import Reading
from sameplace.core.storage.notices import Notice
from sameplace.core.storage.retention import RetentionStamp
from sameplace.core.storage.rows import Record
from sameplace.core.storage.transaction import Transaction

_PAGES_A_COMMIT = 4
_REASONS: dict[Cause, str] = {"merged": "merged by an operator", "split": "an operator's decision was undone"}


def announce_moves(decider: Decider, view: Transaction) -> list[Notice]:
    """The member lists are read through `view`, as records that join meanwhile need no answer and must not conflict."""
    tx = decider.tx
    moves = list(PENDING_MOVES.get(tx))
    notices: list[Notice] = []
    for _ in range(_PAGES_A_COMMIT):
        if not moves:
            break
        move = moves.pop(0)
        if leader := tx.leaders[move.leader]:
            notices += _move(decider, move, members_on_page(view, move.leader, move.page), leader.merged_into)
            if move.page + 1 < leader.pages:
                moves.insert(0, replace(move, page=move.page + 1))
        if move.unmerged and all(other.unmerged != move.unmerged for other in moves):
            end_unmerge(tx, move.unmerged)
    PENDING_MOVES.put(tx, tuple(moves))
    return notices


def move_expired(clusters: Clusters, stamp: RetentionStamp) -> None:
    """For a replay. Expired records moved with no answer, and later answers rest on the unit ids they took along."""
    tx, moves, cutoff = clusters.tx, PENDING_MOVES.get(clusters.tx), stamp.setting.cutoff(stamp.time)
    if not (leader_ids := [move.leader for move in moves if not move.has_moved_expired]):
        return
    PENDING_MOVES.put(tx, tuple(replace(move, has_moved_expired=True) for move in moves))
    for leader_id, leader in tx.leaders.existing(leader_ids).items():
        left = {
            id: old
            for id, old in tx.records.existing(list(members_of(tx, leader_id, leader))).items()
            if old.merged_into != leader.merged_into and (old.kept or stamp.setting.is_due(old, cutoff))
        }
        for (id, old), reading in zip(left.items(), clusters.read([old.source for old in left.values()]), strict=True):
            _put_into(clusters, id, old, reading, leader.merged_into)


def restate_moved(
    decider: Decider, moves: Sequence[Move], renewed: Collection[bytes], was: bytes, answered: set[str]
) -> list[Answer]:
    """Answers for the records that another process announced. They bear the store's present version."""
    tx = decider.tx
    leaders = tx.leaders.existing([move.leader for move in moves])
    ids = [id for leader in leaders.items() for id in records_of(tx, *leader) if id not in answered]
    records = {
        id: record
        for id, record in tx.records.existing(ids).items()
        if record.cluster != was or unit_key(was, record.unit) in renewed
    }
    readings = decider.clusters.read([record.source for record in records.values()])
    cause: Cause = "merged" if len(link_path(tx, was)) > 1 else "split"
    return [
        replace(decider.restate(id, record, reading, _REASONS[cause], cause, was), version=tx.head.version)
        for (id, record), reading in zip(records.items(), readings, strict=True)
    ]


def _move(decider: Decider, move: Move, record_ids: list[str], cluster: bytes) -> list[Notice]:
    tx, clusters = decider.tx, decider.clusters
    renewed = renewed_units(tx, move.unmerged) if move.unmerged else ()
    due = {
        id: old
        for id, old in tx.records.existing(record_ids).items()
        if old.leader == move.leader and (old.merged_into != cluster or unit_key(old.cluster, old.unit) in renewed)
    }
    notices = []
    for (record_id, old), reading in zip(due.items(), clusters.read([r.source for r in due.values()]), strict=True):
        record = _put_into(clusters, record_id, old, reading, cluster)
        cause: Cause = "merged" if record.cluster in link_path(tx, old.cluster)[1:] else "split"
        notices.append(Notice(decider.restate(record_id, record, reading, _REASONS[cause], cause, old.cluster), record))
    return notices


def _put_into(clusters: Clusters, record_id: str, old: Record, reading: Reading, merged_into: bytes) -> Record:
    """A unit that an unmerge makes anew may get no answer, so its id is one that a replay comes to as well."""
    tx, record = clusters.tx, replace(old, merged_into=merged_into)
    if record != old:
        is_unmerged = record.cluster not in link_path(tx, old.cluster)
        is_new = is_unmerged and record.unit and not tx.units[unit_key(record.cluster, record.unit)]
        clusters.put(record_id, record, reading, derived_id(unit_id_of(tx, old), record.cluster) if is_new else None)
    return record
