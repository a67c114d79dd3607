"""Reading every record again with the present model, rules and word lists. No record moves, and no id changes.

It is also the step that upgrades a store of an older format. It goes over the store in passes, and each commit notes
how far it has got, so that a run which is cut short goes on from there.
"""

import secrets
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from sameplace.core.addresses.place import Place
from sameplace.core.clusters import review
from sameplace.core.clusters.address_index import keys_of
from sameplace.core.clusters.membership import Clusters
from sameplace.core.clusters.unit_ids import unit_id_of, unit_key
from sameplace.core.clusters.units import unit_in
from sameplace.core.errors import StoreRefused
from sameplace.core.storage.notes import Note
from sameplace.core.storage.rows import FORMAT, Record
from sameplace.core.storage.setup import setup_of, with_setup
from sameplace.core.storage.store import TableName
from sameplace.core.storage.transaction import Transaction, transact
from sameplace.engine.engine import Engine
from sameplace.engine.housekeeping import rebuild_figures
from sameplace.engine.questions import review_list
from sameplace.engine.reading.redaction import redacted_records
from sameplace.engine.register import loading, refresh

PROGRESS_NOTE = "reindex"

_DERIVED: tuple[TableName, ...] = ("blocks", "addresses", "address_counts")


class _Progress(Struct, frozen=True):
    run: str  # random: a later run takes over, and this one stops
    is_cleared: bool = False
    passes: int = 0  # that are done
    after: Any = None  # the last key that the present pass has dealt with
    leaders: int = 0


_PROGRESS = Note(PROGRESS_NOTE, _Progress, _Progress(""))
_Work = Callable[[Transaction], object]


def reindex(engine: Engine) -> int:
    """Return the number of leaders rebuilt. The store is refused until this has ended."""
    store = engine.store
    setup = setup_of(store.head())
    if setup is None or setup.restoring:
        raise StoreRefused("the store is empty or half restored: there is nothing to reindex")
    engine.checks.check_method(setup)
    progress = transact(store, partial(_begin, engine.keys_version))

    def commit(work: _Work | None = None, **changes: Any) -> None:
        nonlocal progress
        progress = transact(store, partial(_advance, progress, replace(progress, **changes), work))

    if not progress.is_cleared:
        for table in _DERIVED:
            store.clear(table)
        commit(is_cleared=True)
    passes = (("records", _redact), *_PASSES) if engine.settings.redact else _PASSES
    for table, work in passes[progress.passes :]:
        for keys in map(list, store.scan(table, progress.after)):
            rebuilt = len(keys) if work is _relearn else 0
            commit(partial(work, engine, keys), after=keys[-1], leaders=progress.leaders + rebuilt)
        commit(passes=progress.passes + 1, after=None)
    loading.rebuild(engine)
    rebuild_figures(store)
    transact(store, partial(_advance, progress, _Progress(""), _finish))
    refresh.finish_unless_announced(engine)
    return progress.leaders


def _begin(keys: str, tx: Transaction) -> _Progress:
    """Raising the format also stops the workers of an older release."""
    progress = _Progress(secrets.token_hex(8))
    if setup := setup_of(tx.head):
        if setup.reindexing and setup.keys == keys:
            progress = replace(_PROGRESS.get(tx), run=progress.run)
        tx.new_head = with_setup(tx.head, replace(setup, format=FORMAT, keys=keys, reindexing=True))
    _PROGRESS.put(tx, progress)
    return progress


def _advance(before: _Progress, after: _Progress, work: _Work | None, tx: Transaction) -> _Progress:
    if _PROGRESS.get(tx) != before:
        raise StoreRefused("another reindex has taken over, or the store has lost writes: run it to its end")
    if work:
        work(tx)
    _PROGRESS.put(tx, after)
    return after


def _finish(tx: Transaction) -> None:
    if setup := setup_of(tx.head):
        tx.new_head = with_setup(tx.head, replace(setup, reindexing=False))
        tx.erases = True  # also purges what release 0.1.0 erased and left in the files


def _redact(engine: Engine, record_ids: Sequence[str], tx: Transaction) -> None:
    records = tx.records.existing(record_ids)
    for record_id, record in zip(records, redacted_records(list(records.values()), engine.read), strict=True):
        if record != records[record_id]:
            tx.records.put(record_id, record)


def _relearn(engine: Engine, leader_ids: Sequence[bytes], tx: Transaction) -> None:
    tx.members.expect(leader_ids)
    engine.clusters(tx).relearn(tx.leaders.existing(leader_ids))


def _index_records(engine: Engine, record_ids: Sequence[str], tx: Transaction) -> None:
    clusters = engine.clusters(tx)
    review_list.upgrade_list(engine.method, tx)
    records = {id: record for id, record in tx.records.existing(record_ids).items() if record.leader}
    readings = engine.read([record.source for record in records.values()])
    in_units = [record for record in records.values() if record.unit]
    tx.leaders.expect(record.leader for record in in_units)
    tx.units.expect(unit_key(record.cluster, record.unit) for record in in_units)
    tx.addresses.expect(key for one in readings for key in keys_of(one))
    for (record_id, record), reading in zip(records.items(), readings, strict=True):
        place = reading.place
        renamed = _with_unit_renamed(clusters, record_id, record, place) if place and record.unit else record
        clusters.index(record_id, renamed, reading)
    review.tidy(tx, list(tx.doubts.appends))


def _with_unit_renamed(clusters: Clusters, record_id: str, record: Record, place: Place) -> Record:
    """Make its unit findable by the name that the present rules give it, unless another unit has that name."""
    tx = clusters.tx
    name = unit_in(tx, place, record.leader, leader) if (leader := tx.leaders[record.leader]) else ""
    if not name or name == record.unit:
        return record
    unit_id, taken = unit_id_of(tx, record), tx.units[unit_key(record.cluster, name)]
    if taken and taken.id != unit_id:
        return record
    clusters.remove_record(record_id, record)
    clusters.store_record(record_id, renamed := replace(record, unit=name), unit_id)
    return renamed


def _list_twins(engine: Engine, leader_ids: Sequence[bytes], tx: Transaction) -> None:
    pairs = review_list.fitting_pairs(engine, tx, leader_ids, engine.settings.least_score)
    review_list.list_found((), pairs, tx)


_PASSES: tuple[tuple[TableName, Callable[[Engine, Sequence[Any], Transaction], None]], ...] = (
    ("leaders", _relearn),
    ("records", _index_records),
    ("leaders", _list_twins),
)
