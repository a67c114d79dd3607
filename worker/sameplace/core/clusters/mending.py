"""An operator's decisions: each is checked, carried out and logged, and gives its answers.

The output topic knows two answers for them. `merged` says that an id now stands for another, and `split` says all else.
Moved records get a leader of their own, which is merged into their new cluster: so that cluster learns nothing wrong.
"""

from collections.abc import Sequence
from itertools import islice, takewhile

from msgspec.structs import replace

from sameplace.core.answers import Cause, Merged, Removed, Split
from sameplace.core.clusters import history, review
from sameplace.core.clusters.decision import Decider
from sameplace.core.clusters.effects import carry_out
from sameplace.core.clusters.history import Operator, new_decision, public_decision_id
from sameplace.core.clusters.members import members_of, members_on_page
from sameplace.core.clusters.membership import Clusters
from sameplace.core.clusters.merges import cluster_named, leaders_of
from sameplace.core.clusters.replay import put_back
from sameplace.core.clusters.unit_ids import link_path, resolve, unit_id_of
from sameplace.core.clusters.unmerging import leaders_under
from sameplace.core.errors import NotFound, SameplaceError, StaleDecision
from sameplace.core.events import Source
from sameplace.core.ids import new_id, public_id, stored_id
from sameplace.core.storage.notices import Notice
from sameplace.core.storage.retention import is_kept
from sameplace.core.storage.rows import DecidedRecord, Decision, Record
from sameplace.core.storage.transaction import Transaction

_MOST_PAIRS_KEPT = 200  # for an undo. They are in one Kafka message


def merge(clusters: Clusters, merged: bytes, kept: bytes, by: Operator, undoes: bytes = b"") -> list[Notice]:
    """Merging a cluster into the one that it already belongs to changes nothing."""
    merged, kept = cluster_named(clusters.tx, merged), cluster_named(clusters.tx, kept)
    if merged == kept:
        return []
    return [_decide(clusters, replace(new_decision(clusters.tx, "merge", by, merged, kept), undoes=undoes))]


def keep_apart(clusters: Clusters, first: bytes, second: bytes, by: Operator, undoes: bytes = b"") -> list[Notice]:
    tx = clusters.tx
    first, second = cluster_named(tx, first), cluster_named(tx, second)
    if first == second:
        raise SameplaceError("the two are one cluster: use unmerge or split to part its records")
    if review.are_kept_apart(tx, first, second):
        return []
    return [_decide(clusters, replace(new_decision(tx, "keep_apart", by, first, second), undoes=undoes))]


def cluster_to_unmerge(tx: Transaction, merged: bytes) -> bytes:
    cluster, unit = resolve(tx, merged) or (cluster_named(tx, merged), b"")
    if unit != cluster:
        raise SameplaceError(f"{public_id(merged)} is a unit's id: unmerge takes the id of a cluster that was merged")
    if cluster == merged:
        raise SameplaceError(f"the cluster {public_id(merged)} is not merged into another: give the id that was merged")
    if not leaders_under(tx, merged):
        raise SameplaceError(f"no record of {public_id(merged)} is left in its cluster: there is nothing to unmerge")
    return cluster


def unmerge(clusters: Clusters, merged: bytes, by: Operator, unit_ids: Sequence[bytes] = ()) -> list[Notice]:
    tx = clusters.tx
    decision = new_decision(tx, "unmerge", by, cluster_to_unmerge(tx, merged), merged)
    undone = history.decision_that_linked(tx, merged)
    return [_decide(clusters, replace(decision, undoes=undone.id if undone else b"", unit_ids=tuple(unit_ids)))]


def texts_that_stay(tx: Transaction, cluster: bytes, record_ids: Sequence[str]) -> set[Source]:
    """Those of the records' texts that other records of the cluster have too. It may read the whole cluster."""
    leaving = tx.records.existing(record_ids)
    texts = {record.source.without_point() for record in leaving.values()}
    unseen = set(texts)
    for leader_id, leader in leaders_of(tx, link_path(tx, cluster)[-1]).items():
        for page in takewhile(lambda _: unseen, range(leader.pages)):
            others = [id for id in members_on_page(tx, leader_id, page) if not (id in leaving or is_kept(id))]
            unseen.difference_update(record.source.without_point() for record in tx.records.existing(others).values())
    return texts - unseen


def leader_to_leave(tx: Transaction, record_ids: Sequence[str]) -> bytes:
    if not record_ids:
        raise SameplaceError("name the records to move")
    if (record := tx.records[record_ids[0]]) is None:
        raise NotFound(f"there is no record {record_ids[0]!r}")
    if not record.leader:
        raise SameplaceError(f"the record {record_ids[0]!r} names no place: correct its text instead")
    return record.leader


def begin_take_out(
    clusters: Clusters, cluster: bytes, record_ids: Sequence[str], to: bytes | None, by: Operator, undoes: bytes = b""
) -> list[Notice]:
    """The decision to move records `to` another cluster, or to a new one. `take_out` then moves them."""
    tx = clusters.tx
    cluster, leader, to = cluster_named(tx, cluster), new_id(), to and cluster_named(tx, to)
    olds = _records_in(tx, cluster, record_ids)
    if to == cluster:
        return []
    if all(id in olds for part in leaders_of(tx, cluster).items() for id in members_of(tx, *part)):
        if to:  # the cluster's id then goes on resolving
            return merge(clusters, cluster, to, by, undoes)
        raise SameplaceError("these are all the records of the cluster: at least one must stay")
    decision = new_decision(tx, "move" if to else "split", by, cluster, to or leader)
    return [_decide(clusters, replace(decision, leader=leader, undoes=undoes, count=len(olds)))]


def take_out(decider: Decider, decision: Decision, record_ids: Sequence[str], staying: set[Source]) -> list[Notice]:
    """Pin those that are still in the old cluster to the new one. `staying` is from `texts_that_stay`."""
    tx, clusters = decider.tx, decider.clusters
    cluster, merged_into = link_path(tx, decision.first)[-1], _merged_into(tx, decision.leader)
    records = tx.records.existing(record_ids)
    olds = {id: old for id, old in records.items() if old.leader and link_path(tx, old.leader)[-1] == cluster}
    reason = "moved by an operator" if decision.kind == "move" else "split off by an operator"
    notices = []
    for (id, old), reading in zip(olds.items(), clusters.read([old.source for old in olds.values()]), strict=True):
        takes_text, unit_id = old.source.without_point() not in staying, unit_id_of(tx, old)
        record = replace(old, leader=decision.leader, merged_into=merged_into, pinned=True, takes_text=takes_text)
        put_back(clusters, id, record, reading, None)
        units = (unit_id, unit_id_of(tx, record)) if old.unit else ()
        piece = history.piece_for(decision, DecidedRecord(id, old.leader, old.pinned, old.takes_text, *units))
        answer = decider.restate(id, record, reading, reason, "split", old.cluster)
        notices.append(Notice(answer, record, decision=piece))
    return _with_pieces_logged(tx, notices)


def undo_keep_apart(clusters: Clusters, undone: Decision, by: Operator) -> list[Notice]:
    first, second = (link_path(clusters.tx, id)[-1] for id in (undone.first, undone.second))
    if first == second:
        raise StaleDecision("the two clusters have been merged since: undo that first")
    decision = new_decision(clusters.tx, "undo_keep_apart", by, first, second)
    return [_decide(clusters, replace(decision, undoes=undone.id))]


def begin_undo_take_out(clusters: Clusters, undone: Decision, by: Operator) -> list[Notice]:
    """The records that have followed the named ones go to the old cluster. `take_back` then moves the named ones."""
    tx, is_split = clusters.tx, undone.kind == "split"
    leader, home = tx.leaders[undone.leader], link_path(tx, undone.first)[-1]
    if leader is None:
        raise StaleDecision("its records have all been erased or moved on since: there is nothing to put back")
    cluster = leader.merged_into or undone.leader
    if cluster == home or leader.absorbed or (is_split and leader.merged_into):
        raise StaleDecision(
            f"a merge or a move has changed the cluster {public_id(undone.second)} since: undo that first"
        )
    count = len(_records_under(tx, undone.leader, [record.id for record in undone.records]))
    decision = new_decision(tx, "undo_split" if is_split else "undo_move", by, cluster, home)
    return [_decide(clusters, replace(decision, leader=undone.leader, undoes=undone.id, count=count))]


def take_back(decider: Decider, decision: Decision, some: Sequence[DecidedRecord]) -> list[Notice]:
    """Give records of the undone decision their old leaders."""
    tx, clusters, befores = decider.tx, decider.clusters, {before.id: before for before in some}
    olds, notices = _records_under(tx, decision.leader, list(befores)), []
    cause: Cause = "merged" if decision.kind == "undo_split" else "split"
    for (id, old), reading in zip(olds.items(), clusters.read([old.source for old in olds.values()]), strict=True):
        before = befores[id]
        merged_into = _merged_into(tx, before.leader)
        record = replace(
            old, leader=before.leader, merged_into=merged_into, pinned=before.pinned, takes_text=before.takes_text
        )
        put_back(clusters, id, record, reading, _unit_id_to_revive(tx, before, old))
        answer = decider.restate(id, record, reading, "put back by an operator", cause, old.cluster)
        notices.append(Notice(answer, record, decision=history.piece_for(decision, DecidedRecord(id))))
    return _with_pieces_logged(tx, notices)


def log_erasures(tx: Transaction, by: Operator) -> None:
    """One decision for each cluster that the transaction's deletes took records from."""
    by_cluster: dict[bytes, list[Notice]] = {}
    for notice in {notice.answer.id: notice for notice in reversed(tx.notices)}.values():  # an id may be given twice
        if isinstance(answer := notice.answer, Removed) and tx.records.was_stored(answer.id):
            cluster = stored_id(answer.previous_cluster_id) if answer.previous_cluster_id else b""
            by_cluster.setdefault(cluster, []).append(notice)
    for cluster, notices in by_cluster.items():
        decision = replace(new_decision(tx, "erase", by, cluster), count=len(notices))
        for notice in notices:
            notice.decision = history.piece_for(decision, history.erased(decision.id, notice.answer.id))
        _with_pieces_logged(tx, notices)


def _decide(clusters: Clusters, decision: Decision) -> Notice:
    tx = clusters.tx
    listed = review.pairs_of(tx, [*leaders_of(tx, decision.first), *leaders_of(tx, decision.second)])
    carry_out(clusters, decision)
    is_move = decision.kind == "move"  # its pair is closed only once its records have arrived
    dropped = ((key, doubt.kind) for key, doubt in sorted(listed.items()) if is_move or not tx.review[key])
    decision = replace(decision, pairs=tuple(islice(dropped, _MOST_PAIRS_KEPT)))
    history.log(tx, decision)
    answer = (Merged if decision.kind in ("merge", "undo_split") else Split)(
        public_id(decision.first),
        public_id(decision.second),
        0,
        decision=decision.kind,
        decision_id=public_decision_id(decision.id),
    )
    return Notice(answer, decision=decision)


def _with_pieces_logged(tx: Transaction, notices: list[Notice]) -> list[Notice]:
    history.log_published(tx, [notice.decision for notice in notices if notice.decision])
    return notices


def _merged_into(tx: Transaction, leader: bytes) -> bytes:
    cluster = link_path(tx, leader)[-1]
    return b"" if cluster == leader else cluster


def _records_under(tx: Transaction, leader: bytes, record_ids: Sequence[str]) -> dict[str, Record]:
    return {id: record for id, record in tx.records.existing(record_ids).items() if record.leader == leader}


def _records_in(tx: Transaction, cluster: bytes, record_ids: Sequence[str]) -> dict[str, Record]:
    if not record_ids:
        raise SameplaceError("name the records to split off or move")
    records = tx.records.existing(record_ids)
    for id in record_ids:
        record = None if is_kept(id) else records.get(id)
        if not (record and record.leader and cluster_named(tx, record.leader) == cluster):
            raise NotFound(f"the record {id!r} is not in the cluster {public_id(cluster)}")
    return records


def _unit_id_to_revive(tx: Transaction, before: DecidedRecord, record: Record) -> bytes | None:
    """Its old unit's id, if that went with its last record, and no correction has named another unit since."""
    if not before.unit_id or tx.links[before.unit_id]:
        return None
    return before.unit_id if unit_id_of(tx, record) in link_path(tx, before.new_unit_id) else None
