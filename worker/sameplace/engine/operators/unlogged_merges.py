"""Release 0.1.0 did not list a merged cluster's unit ids. They are worked out from the units that its merges joined."""

from collections import defaultdict

from sameplace.core.clusters.members import members_of
from sameplace.core.clusters.merges import leaders_of
from sameplace.core.clusters.unit_ids import link_path, unit_key
from sameplace.core.clusters.unmerging import leaders_under
from sameplace.core.errors import SameplaceError
from sameplace.core.ids import ID_BYTES, public_id
from sameplace.engine.engine import Engine

_MOST_UNITS = 10_000  # their ids are in one Kafka message


def unit_ids_before(engine: Engine, merged: bytes) -> list[bytes]:
    """Each merge into a cluster that had the same unit left one link, so the old id is that many links back."""
    tx = engine.view()
    path, leaving = link_path(tx, merged), leaders_under(tx, merged)
    holders: defaultdict[bytes, set[bytes]] = defaultdict(set)
    for leader_id, leader in leaders_of(tx, path[-1]).items():
        for record in tx.records.existing(list(members_of(tx, leader_id, leader))).values():
            if record.unit:
                holders[unit_key(path[-1], record.unit)].add(leader_id)
    others = {key: ids.difference(leaving) for key, ids in holders.items() if not ids.isdisjoint(leaving)}
    if len(others) > _MOST_UNITS:
        raise _refusal(merged, f"it has over {_MOST_UNITS:,} units")
    aliases: defaultdict[bytes, list[bytes]] = defaultdict(list)
    for rows in engine.store.scan("links") if any(others.values()) else ():
        for old, new in rows.items():
            if len(new) == ID_BYTES:
                aliases[new].append(old)
    found = []
    for key, unit in tx.units.existing(list(others)).items():
        unit_id = unit.id
        for other in others[key]:
            if other not in path or len(aliases[unit_id]) != 1:
                raise _refusal(merged, f"the store does not say which side the unit id {public_id(unit_id)} was from")
            unit_id = aliases[unit_id][0]
        found.append(unit_id)
    return found


def _refusal(merged: bytes, cause: str) -> SameplaceError:
    return SameplaceError(
        f"{public_id(merged)} was merged by release 0.1.0, which kept no list of its units, and {cause}: "
        "split its records off instead, which gives them new ids"
    )
