"""Putting published decisions back into a store, with the ids that they were published with."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby

from sameplace.core.answers import Assigned, Merged, Removed, Split, Unplaced
from sameplace.core.clusters import history
from sameplace.core.clusters.address_index import find_home, keys_of
from sameplace.core.clusters.decision import erase_with_parts, expect_erasures
from sameplace.core.clusters.effects import carry_out
from sameplace.core.clusters.membership import Clusters
from sameplace.core.clusters.merges import redirect
from sameplace.core.clusters.parts import list_part
from sameplace.core.clusters.review import Pair, doubts_of, keep_apart, list_for_review, tidy
from sameplace.core.clusters.unit_ids import link_path, unit_key
from sameplace.core.clusters.unmerging import end_unmerges
from sameplace.core.ids import stored_id
from sameplace.core.reading import Reading
from sameplace.core.storage.notices import Notice
from sameplace.core.storage.rows import Record
from sameplace.core.storage.transaction import Transaction


def apply_notices(
    clusters: Clusters, notices: Sequence[Notice], before: Callable[[Notice], None] = lambda _: None
) -> None:
    tx = clusters.tx
    removed = [notice.answer.id for notice in notices if isinstance(notice.answer, Removed)]
    expect_erasures(tx, removed)
    clusters.expect_leaving(list(tx.records.existing(removed).values()))
    readings = clusters.read([notice.record.source for notice in notices if notice.record])
    prefetch(clusters, {n.answer.id: n.record for n in notices if n.record}, readings)
    tx.links.expect(stored_id(n.answer.unit_id) for n in notices if isinstance(n.answer, Assigned))
    _expect_changes(clusters, [(n.answer.id, n.record) for n in notices if n.record], removed, readings)
    remaining = iter(readings)
    tx.decisions.expect(notice.decision.id for notice in notices if notice.decision)
    for notice in _logged(tx, notices):
        before(notice)
        answer, record = notice.answer, notice.record
        if isinstance(answer, Assigned) and record:
            reading = next(remaining)
            doubts = _doubts(clusters, answer.id, record, reading) if answer.cause == "event" else []
            put_back(clusters, answer.id, record, reading, stored_id(answer.unit_id))
            for pair in doubts:
                list_for_review(tx, pair)
        elif isinstance(answer, Unplaced) and record:
            put_back(clusters, answer.id, record, next(remaining), None)
        elif isinstance(answer, Removed) and not answer.part_of:  # the parts' own answers may never have been sent
            erase_with_parts(clusters, answer.id)
        elif isinstance(answer, Removed):
            history.forget_records(tx, [answer.id])
            if old := tx.records[answer.id]:
                list_part(tx, answer.id, old, "")
                clusters.erase(answer.id, old)
        elif isinstance(answer, Merged | Split) and notice.decision:
            end_unmerges(tx)
            carry_out(clusters, notice.decision)
        elif isinstance(answer, Merged):  # release 0.1.0 logged no decisions
            redirect(clusters, stored_id(answer.id), stored_id(answer.cluster_id))
        elif isinstance(answer, Split):
            keep_apart(tx, stored_id(answer.id), stored_id(answer.cluster_id))
    tidy(tx, list(tx.doubts.appends))


def _logged(tx: Transaction, notices: Sequence[Notice]) -> Iterator[Notice]:
    """Each decision is logged in its turn, or an earlier erasure would take an id out of it."""
    for _, run in groupby(notices, lambda notice: (notice.decision is None, isinstance(notice.answer, Removed))):
        some = list(run)
        history.log_published(tx, [notice.decision for notice in some if notice.decision])
        yield from some


def prefetch(clusters: Clusters, records: dict[str, Record], readings: Sequence[Reading]) -> None:
    leader_ids = [record.leader for record in records.values() if record.leader]
    clusters.tx.addresses.expect(key for one in readings for key in keys_of(one))
    clusters.tx.records.expect(records)
    clusters.tx.leaders.expect(leader_ids)
    clusters.tx.links.fetch(leader_ids)
    clusters.method.prefetch(clusters.tx, [reading.place for reading in readings if reading.place])


def _expect_changes(
    clusters: Clusters, records: Sequence[tuple[str, Record]], removed: Sequence[str], readings: Sequence[Reading]
) -> None:
    """The rows of units, and those that a correction or an erasure will read. Each would take a round trip."""
    tx, erased = clusters.tx, set(removed)
    clusters.know({record.source: reading for (_, record), reading in zip(records, readings, strict=True)})
    latest = tx.records.existing([id for id, _ in records])
    leaving = []
    for record_id, record in records:
        if (old := latest.get(record_id)) and old.source != record.source:
            leaving.append(old)
        if record_id in erased:
            leaving.append(record)
        latest[record_id] = record
    clusters.expect_leaving(leaving)
    units = [unit_key(record.cluster, record.unit) for _, record in records if record.unit]
    tx.members.expect(record.leader for record in leaving if record.leader)
    tx.unit_counts.expect(units)
    tx.units.fetch(units)


def put_back(clusters: Clusters, record_id: str, record: Record, reading: Reading, unit_id: bytes | None) -> None:
    list_part(clusters.tx, record_id, clusters.tx.records[record_id], record.parent)
    clusters.put(record_id, record, reading, unit_id)
    if record.leader and len(path := link_path(clusters.tx, record.leader)) > 1:
        redirect(clusters, record.leader, path[1])
    elif record.merged_into and not history.entries(clusters.tx, record.leader, "unmerge"):
        # After an unmerge, a record names its old cluster until it has been announced.
        redirect(clusters, record.leader, record.merged_into)


def _doubts(clusters: Clusters, record_id: str, record: Record, reading: Reading) -> list[Pair]:
    """The review list is not published, but deciding again finds the same pairs."""
    tx, place = clusters.tx, reading.place
    if not place or find_home(tx, reading, record.source):
        return []
    choice = clusters.method.choose(tx, place)
    pairs = doubts_of(record.leader, record_id, choice)
    if (chosen := choice.chosen) and tx.leaders[record.leader] is None:
        pairs.append(Pair("twin", chosen.verdict.score, record.leader, chosen.id, record_id))
    return pairs
