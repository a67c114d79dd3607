"""Expiry: a record goes, and its address stays.

A kept address is a record with an id of our own, no time, and only the place's part of the text. Leaders, units, the
address index, merges, `reindex` and exports treat it as any member, and so keep its place and the place's ids.
Each unit of a leader has a fixed number of slots for them, and the slot makes the id.
"""

from collections.abc import Iterable, Sequence
from zlib import crc32

from msgspec import Struct
from msgspec.structs import replace
from xxhash import xxh3_64_hexdigest

from sameplace.core.clusters import history
from sameplace.core.clusters.address_index import is_listed_by_text
from sameplace.core.clusters.members import expect_pages, members_of
from sameplace.core.clusters.membership import Clusters
from sameplace.core.clusters.merges import leaders_of
from sameplace.core.clusters.parts import expect_lists, list_part
from sameplace.core.clusters.unit_ids import unit_key
from sameplace.core.events import Source
from sameplace.core.ids import ID_BYTES
from sameplace.core.reading import Reading
from sameplace.core.storage.retention import KEPT_PREFIX, RetentionStamp
from sameplace.core.storage.rows import Leader, Record
from sameplace.core.storage.transaction import Transaction, pack

MOST_SPELLINGS = 16
_MOST_OF_A_FLAT = 8
# The further slots are for those that a leader has a value or a point from, or that the matcher would not place here.
_MOST_NEEDED = 48


class Expiring(Struct, gc=False):
    id: str
    record: Record
    reading: Reading
    address: Source  # what may stay of its text
    address_reading: Reading


def expire(clusters: Clusters, batch: Sequence[Expiring]) -> None:
    """The records must still be as given."""
    tx = clusters.tx
    placed = [one for one in batch if one.record.leader]
    clusters.know({one.record.source: one.reading for one in placed})
    clusters.expect_leaving([one.record for one in placed])
    expect_lists(tx, [one.record.parent for one in batch if one.record.parent])
    tx.leaders.expect(one.record.leader for one in placed)
    history.forget_records(tx, [one.id for one in batch])
    kept = {one.id: _kept_for(tx, one) for one in placed}
    expect_pages(tx, [(one.id, one.record.leader) for one in placed])
    tx.records.fetch(map(_first_slot, kept.values()))
    crowded = [one for one in placed if not _fits(tx, _first_slot(kept[one.id]), kept[one.id])]
    tx.records.fetch(id for one in crowded for id in _slots(kept[one.id]))
    full = (one for one in crowded if not _slot_for(tx, kept[one.id]))
    clusters.method.prefetch(tx, [place for one in full if (place := one.address_reading.place)])
    for one in batch:
        list_part(tx, one.id, one.record, "")
        if one.id in kept and (leader := tx.leaders[one.record.leader]):
            _keep(clusters, one, kept[one.id], leader)
        clusters.erase(one.id, one.record)


def members_at(tx: Transaction, stamp: RetentionStamp) -> list[str]:
    return [id for leader in leaders_of(tx, stamp.erased[:ID_BYTES]).items() for id in members_of(tx, *leader)]


def expired_among(tx: Transaction, stamp: RetentionStamp, members: Iterable[str]) -> dict[str, Record]:
    """The kept addresses that the stamp names, and the records that are due to become some."""
    unit, cutoff = stamp.erased[ID_BYTES:].decode(), stamp.setting.cutoff(stamp.time)
    return {
        id: record
        for id, record in tx.records.existing(list(members)).items()
        if unit in ("", record.unit) and (record.kept or stamp.setting.is_due(record, cutoff))
    }


def erase_expired(clusters: Clusters, stamp: RetentionStamp, members: Iterable[str]) -> int:
    """Erase those that `expired_among` gives, and return how many."""
    tx = clusters.tx
    expired = expired_among(tx, stamp, members)
    history.forget_records(tx, list(expired))
    clusters.expect_leaving(list(expired.values()))
    for id, record in reversed(expired.items()):
        list_part(tx, id, record, "")
        clusters.erase(id, record)
    return len(expired)


def _kept_for(tx: Transaction, one: Expiring) -> Record:
    """Addresses that read the same are kept once, unless the exact text or the point is what counts."""
    old, leader = one.record, tx.leaders[one.record.leader] or Leader()
    is_as_typed = one.address == old.source
    name = one.address_reading.key + bytes([old.pinned])
    if is_as_typed and is_listed_by_text(tx, one.reading, old):
        name += pack(old.source)
    elif _gave_point(leader, one.id):
        name += pack(old.source.point)
    takes_text = is_as_typed and (old.takes_text or not old.pinned)
    return replace(old, source=one.address, parent="", takes_text=takes_text, time=0, kept=crc32(name) or 1)


def _keep(clusters: Clusters, one: Expiring, kept: Record, leader: Leader) -> None:
    tx = clusters.tx
    is_needed = one.id in leader.teachers or _gave_point(leader, one.id)
    if not (kept_id := _slot_for(tx, kept)) and (is_needed or not _would_join(clusters, one)):
        tx.records.fetch(_slots(kept, is_needed=True))
        kept_id = _slot_for(tx, kept, is_needed=True)
    if not kept_id:
        return
    if not tx.records[kept_id]:
        clusters.add(kept.leader, leader, kept_id, one.address_reading.place)
        clusters.store_record(kept_id, kept)
        clusters.index(kept_id, kept, one.address_reading)
    if is_needed:
        tx.leaders.put(kept.leader, _handed_over(tx.leaders[kept.leader] or leader, one, kept_id))


def _handed_over(leader: Leader, one: Expiring, kept_id: str) -> Leader:
    """Where the record taught more than its address holds, it stays a teacher, and its erasure rebuilds the leader."""
    place, kept_place = one.reading.place, one.address_reading.place
    is_shown_alike = place and kept_place and place.shown() == kept_place.shown()
    heirs = (kept_id,) if is_shown_alike and one.reading.key == one.address_reading.key else (kept_id, one.id)
    teachers = dict.fromkeys(heir for id in leader.teachers for heir in (heirs if id == one.id else (id,)))
    points = tuple((kept_id if id == one.id else id, lat, lon) for id, lat, lon in leader.points)
    return replace(leader, teachers=tuple(teachers), points=points)


def _gave_point(leader: Leader, record_id: str) -> bool:
    return any(id == record_id for id, _, _ in leader.points)


def _would_join(clusters: Clusters, one: Expiring) -> bool:
    place = one.address_reading.place
    chosen = clusters.method.choose(clusters.tx, place).chosen if place else None
    return chosen is not None and chosen.cluster == one.record.cluster


def _slot_for(tx: Transaction, kept: Record, is_needed: bool = False) -> str:
    """Empty where all are taken."""
    if _fits(tx, first := _first_slot(kept), kept):
        return first
    return next((id for id in _slots(kept, is_needed) if _fits(tx, id, kept)), "")


def _fits(tx: Transaction, slot: str, kept: Record) -> bool:
    """Whether the slot is free, or holds that address."""
    held = tx.records[slot]
    return held is None or (held.kept, held.leader, held.unit) == (kept.kept, kept.leader, kept.unit)


def _first_slot(kept: Record) -> str:
    return f"{_slots_start(kept)}{kept.kept % _slot_count(kept):x}"


def _slots(kept: Record, is_needed: bool = False) -> list[str]:
    start = _slots_start(kept)
    return [f"{start}{number:x}" for number in range(_MOST_NEEDED if is_needed else _slot_count(kept))]


def _slot_count(kept: Record) -> int:
    return _MOST_OF_A_FLAT if kept.unit else MOST_SPELLINGS


def _slots_start(kept: Record) -> str:
    return KEPT_PREFIX + xxh3_64_hexdigest(unit_key(kept.leader, kept.unit))
