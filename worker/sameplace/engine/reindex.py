"""Reading every record again with the present model, rules and word lists. No record moves, and no id changes.

It is also the step that upgrades a store of an older format.
"""

from collections.abc import Sequence
from functools import partial

from msgspec.structs import replace

from sameplace.core.clusters.members import members_of
from sameplace.core.clusters.membership import Clusters, unit_id_of, unit_key
from sameplace.core.clusters.units import unit_in
from sameplace.core.errors import StoreRefused
from sameplace.core.storage.rows import FORMAT
from sameplace.core.storage.setup import setup_of, with_setup
from sameplace.core.storage.transaction import Transaction, transact
from sameplace.engine.engine import Engine
from sameplace.engine.housekeeping import rebuild_figures


def reindex(engine: Engine) -> int:
    """Return the number of leaders rebuilt. The store is refused until this has ended; it can simply be run again."""
    store = engine.store
    setup = setup_of(store.head())
    if setup is None or setup.restoring:
        raise StoreRefused("the store is empty or half restored: there is nothing to reindex")
    engine.checks.check_method(setup)
    transact(store, partial(_set_keys, engine.keys_version, reindexing=True))
    store.clear("blocks")
    count = 0
    for rows in store.scan("leaders"):
        transact(store, partial(_rebuild, engine, list(rows)))
        count += len(rows)
    rebuild_figures(store)
    transact(store, partial(_set_keys, engine.keys_version, reindexing=False))
    return count


def _set_keys(keys: str, tx: Transaction, *, reindexing: bool) -> None:
    """Raising the format also stops the workers of an older release."""
    if setup := setup_of(tx.head):
        tx.new_head = with_setup(tx.head, replace(setup, format=FORMAT, keys=keys, reindexing=reindexing))
        tx.erases = not reindexing  # also purges what release 0.1.0 erased and left in the files


def _rebuild(engine: Engine, leader_ids: Sequence[bytes], tx: Transaction) -> None:
    clusters = engine.clusters(tx)
    tx.members.expect(leader_ids)
    leaders = tx.leaders.existing(leader_ids)
    clusters.relearn(leaders)
    _rename_units(clusters, [record_id for item in leaders.items() for record_id in members_of(tx, *item)])


def _rename_units(clusters: Clusters, record_ids: list[str]) -> None:
    """Make each unit findable by the name that the present rules give it, unless another unit has that name."""
    tx = clusters.tx
    records = {id: record for id, record in tx.records.existing(record_ids).items() if record.unit}
    tx.units.fetch(unit_key(record.cluster, record.unit) for record in records.values())
    readings = clusters.read([record.source for record in records.values()])
    for (record_id, record), reading in zip(records.items(), readings, strict=True):
        leader = tx.leaders[record.leader]
        name = unit_in(tx, reading.place, record.leader, leader) if reading.place and leader else ""
        if name and name != record.unit:
            unit_id, taken = unit_id_of(tx, record), tx.units[unit_key(record.cluster, name)]
            if taken is None or taken.id == unit_id:
                clusters.put(record_id, replace(record, unit=name), reading.place, unit_id)
