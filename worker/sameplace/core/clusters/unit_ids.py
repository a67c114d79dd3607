"""The ids of units, and the links that lead from an old id to what it stands for today."""

from sameplace.core.ids import ID_BYTES, new_id
from sameplace.core.storage.rows import Record, Unit
from sameplace.core.storage.transaction import Transaction


def unit_key(cluster: bytes, unit: str) -> bytes:
    return cluster + unit.encode()


def unit_id_of(tx: Transaction, record: Record) -> bytes:
    unit = tx.units[unit_key(record.cluster, record.unit)] if record.unit else None
    return unit.id if unit else record.cluster


def take_unit(tx: Transaction, record: Record, unit_id: bytes | None, is_new_cluster: bool) -> bytes:
    """Count a record in. `unit_id` is the id to use if the unit is new."""
    key = unit_key(record.cluster, record.unit)
    unit = tx.units.get(key) if is_new_cluster else tx.units[key]
    if unit and unit.records:
        tx.unit_counts.increments[key] += 1
        return unit.id
    if unit:  # an unmerge has reserved its old id
        unit_id = unit_id or unit.id
        tx.links.put(unit.id, None)
    # A merge that is still being announced has yet to bring the unit over.
    moving = tx.units[unit_key(record.leader, record.unit)] if record.merged_into else None
    unit = Unit(unit_id or (moving.id if moving else new_id()), 1)
    tx.units.put(key, unit)
    tx.links.put(unit.id, key)
    tx.counts["units"] += 1
    return unit.id


def drop_unit(tx: Transaction, record: Record) -> None:
    key = unit_key(record.cluster, record.unit)
    if tx.unit_counts.take_one(key):
        return
    if (unit := tx.units[key]) and unit.records > 1:
        tx.units.put(key, Unit(unit.id, unit.records - 1))
    elif unit:
        tx.units.put(key, None)
        tx.counts["units"] -= 1
        if tx.links[unit.id] == key:
            tx.links.put(unit.id, None)


def link_path(tx: Transaction, any_id: bytes) -> list[bytes]:
    """The id, the one that it was merged into, and so on. The last may have no records left."""
    path = [any_id]
    while (link := tx.links[path[-1]]) and len(link) == ID_BYTES:
        path.append(link)
    return path


def resolve(tx: Transaction, any_id: bytes) -> tuple[bytes, bytes] | None:
    """The cluster and unit that a cluster or unit id stands for today, after any merges.

    A link leads from a merged id to the id that replaced it, or from a unit's id to its row.
    """
    while (link := tx.links[any_id]) and len(link) == ID_BYTES:
        any_id = link
    if not link:
        return (any_id, any_id) if tx.leaders[any_id] else None
    cluster = resolve(tx, link[:ID_BYTES])
    return (cluster[0], any_id) if cluster else None
