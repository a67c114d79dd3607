"""Taking a merged cluster out again, with those that were merged into it, under its old cluster and unit ids.

Its leaders never lost their members or their addresses, so only the redirect goes. Each of its unit ids is reserved
in the same commit, by a row with no records, so that an event which comes before the announcement gets it too.
"""

from collections.abc import Iterable, Sequence

from msgspec import Struct
from msgspec.structs import replace

from sameplace.core.clusters.membership import Clusters
from sameplace.core.clusters.merges import PENDING_MOVES, add_moves, leaders_of
from sameplace.core.clusters.unit_ids import link_path
from sameplace.core.ids import ID_BYTES, derived_id, ids_in
from sameplace.core.storage.notes import Note
from sameplace.core.storage.rows import Decision, Leader, Unit
from sameplace.core.storage.transaction import Transaction


class UnitChanges(Struct, frozen=True, array_like=True):
    """Of an unmerge that is still being announced."""

    reserved: tuple[tuple[bytes, bytes], ...] = ()  # each unit's key and id
    renewed: frozenset[bytes] = frozenset()  # the keys of the units that stay, and had to give up their id


_UNIT_CHANGES: Note[UnitChanges] = Note("unmerged:", UnitChanges, UnitChanges())


def leaders_under(tx: Transaction, merged: bytes) -> dict[bytes, Leader]:
    """The leaders that a merged id brought to its cluster."""
    leaders = leaders_of(tx, link_path(tx, merged)[-1])
    tx.links.fetch(leaders)
    return {id: leader for id, leader in leaders.items() if merged in link_path(tx, id)}


def detach(clusters: Clusters, merged: bytes) -> None:
    """Undo `redirect`."""
    tx = clusters.tx
    cluster, leaving = link_path(tx, merged)[-1], leaders_under(tx, merged)
    if cluster == merged:
        return
    tx.links.put(merged, None)
    if leaving and (root := tx.leaders[cluster]):
        others = tuple(id for id in leaving if id != merged)
        for id in others:
            tx.leaders.put(id, replace(leaving[id], merged_into=merged))
        tx.leaders.put(merged, replace(leaving.get(merged, Leader()), merged_into=b"", absorbed=others))
        tx.leaders.put(cluster, replace(root, absorbed=tuple(id for id in root.absorbed if id not in leaving)))
        tx.counts["places"] += 1
        add_moves(tx, leaving, merged)
        clusters.remove_if_empty(cluster)


def unmerge(clusters: Clusters, decision: Decision) -> None:
    tx, cluster, merged = clusters.tx, decision.first, decision.second
    if cluster not in link_path(tx, merged):  # a replay on an export that already has it
        return
    every = dict.fromkeys(id for leader in leaders_of(tx, cluster) for id in reversed(link_path(tx, leader)[:-1]))
    leaving = [id for id in every if merged in link_path(tx, id)]
    changes = _part_units(tx, decision, leaving, [id for id in every if id not in leaving])
    _UNIT_CHANGES.put(tx, changes, merged.hex())
    detach(clusters, merged)
    if changes.renewed:
        add_moves(tx, leaders_of(tx, cluster), merged)


def renewed_units(tx: Transaction, unmerged: bytes) -> frozenset[bytes]:
    return _UNIT_CHANGES.get(tx, unmerged.hex()).renewed


def end_unmerge(tx: Transaction, unmerged: bytes) -> None:
    """Drop the reserved units that no record came for."""
    reserved = _UNIT_CHANGES.get(tx, unmerged.hex()).reserved
    for key, unit in tx.units.existing([key for key, _ in reserved]).items():
        if not unit.records:
            tx.units.put(key, None)
            if tx.links[unit.id] == key:
                tx.links.put(unit.id, None)
    _UNIT_CHANGES.put(tx, UnitChanges(), unmerged.hex())


def end_unmerges(tx: Transaction) -> None:
    """In a replay, at the next decision: that waited until they had been announced."""
    for unmerged in _under_way(tx):
        end_unmerge(tx, unmerged)


def reserve_again(tx: Transaction) -> None:
    """After a restore, since an export has only the units that have records."""
    for unmerged in _under_way(tx):
        _reserve(tx, _UNIT_CHANGES.get(tx, unmerged.hex()).reserved)


def _under_way(tx: Transaction) -> set[bytes]:
    return {move.unmerged for move in PENDING_MOVES.get(tx) if move.unmerged}


def _part_units(tx: Transaction, decision: Decision, leaving: list[bytes], staying: list[bytes]) -> UnitChanges:
    """`leaving` and `staying` are merged ids, each before those that were merged into it."""
    cluster, merged = decision.first, decision.second
    tx.merged_units.fetch((*leaving, *staying))
    own = dict.fromkeys((*decision.unit_ids, *_unit_ids_of(tx, leaving)))
    for id in staying:
        kept = [unit_id for unit_id in _unit_ids_of(tx, [id]) if unit_id not in own]
        tx.merged_units.put(id, b"".join(kept))
    tx.merged_units.put(merged, None)
    going, others = _by_unit(tx, cluster, own), _by_unit(tx, cluster, _unit_ids_of(tx, staying))
    reserved, renewed = [], set()
    for key, unit in tx.units.existing(list(going)).items():
        if unit.id in own:  # the other side's records of this unit, if it has any, joined it after the merge
            # A replay must come to the same id.
            heir = others[key][0] if key in others else derived_id(unit.id, decision.id)
            tx.units.put(key, unit := Unit(heir, unit.records))
            tx.links.put(heir, key)
            renewed.add(key)
        first, *rest = going[key]
        reserved.append((merged + key[ID_BYTES:], first))
        for alias, target in (dict.fromkeys(rest, first) | dict.fromkeys(others.get(key, ()), unit.id)).items():
            if alias != target:
                tx.links.put(alias, target)
    _reserve(tx, reserved)
    return UnitChanges(tuple(reserved), frozenset(renewed))


def _reserve(tx: Transaction, units: Sequence[tuple[bytes, bytes]]) -> None:
    tx.units.fetch(key for key, _ in units)
    for key, unit_id in units:
        if not ((unit := tx.units[key]) and unit.records):
            tx.units.put(key, unit := Unit(unit_id, 0))
        tx.links.put(unit_id, key if unit.id == unit_id else unit.id)


def _unit_ids_of(tx: Transaction, merged_ids: Iterable[bytes]) -> list[bytes]:
    return [unit_id for id in merged_ids for unit_id in ids_in(tx.merged_units.whole(id))]


def _by_unit(tx: Transaction, cluster: bytes, unit_ids: Iterable[bytes]) -> dict[bytes, list[bytes]]:
    """Those that lead to a unit of the cluster today, under its key."""
    links = tx.links.existing(list(unit_ids))
    tx.links.fetch(link for link in links.values() if len(link) == ID_BYTES)
    found: dict[bytes, list[bytes]] = {}
    for unit_id in links:
        if (key := tx.links[link_path(tx, unit_id)[-1]]) and key.startswith(cluster):
            found.setdefault(key, []).append(unit_id)
    return found
