"""The changes that a cluster can undergo: created, joined, left, rebuilt."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice

from msgspec.structs import replace

from sameplace.core.addresses.place import Place
from sameplace.core.clusters import review
from sameplace.core.clusters.address_index import add_address, expect_removal, remove_address
from sameplace.core.clusters.leader_points import add_point, forget_point, gather_points, take_points
from sameplace.core.clusters.members import (
    add_member,
    expect_pages,
    members_of,
    remove_member,
    sampled,
    search_pages,
    start_members,
    write_hashes,
)
from sameplace.core.clusters.unit_ids import drop_unit, link_path, take_unit, unit_id_of, unit_key
from sameplace.core.display.leader_address import with_address
from sameplace.core.events import Source
from sameplace.core.ids import new_id
from sameplace.core.matching.distances import lies_elsewhere
from sameplace.core.matching.leaders import emptied, has_keys_of, new_leader, refounded, taught, value_hashes
from sameplace.core.matching.method import Method
from sameplace.core.matching.point_keys import fetch_stand_ins, keys_around
from sameplace.core.reading import Read, Reading
from sameplace.core.storage.rows import Leader, Record
from sameplace.core.storage.transaction import Transaction

_MEMBERS_TO_RELEARN_FROM = 16


class Clusters:
    def __init__(self, tx: Transaction, method: Method, read: Read) -> None:
        self.tx, self.method, self.read = tx, method, read
        self._created: set[bytes] = set()  # the store cannot hold their units, and need not be asked
        self._readings: dict[Source, Reading] = {}  # of stored records

    def prefetch(self, record_ids: Sequence[str], readings: Sequence[Reading]) -> list[tuple[bytes, Place]]:
        """Read in a few round trips what placing these records will need. Each of them names a place.

        Return the leaders that they are likely to join, each with the address that would.
        """
        tx, addresses = self.tx, self.tx.addresses
        places: dict[bytes, Place] = {}
        buildings: dict[bytes, bytes] = {}
        located = []
        for reading in readings:  # one pass, as a batch does not fit the processor's cache
            if place := reading.place:
                places[reading.key] = place
                if place.unit:
                    buildings[reading.key] = reading.building_key
                if place.point:
                    located.append(place)
        tx.blocks.expect(chain.from_iterable(map(keys_around, located)))
        addresses.fetch((*places, *buildings.values()))
        likely: dict[bytes, Sequence[bytes]] = {
            key: (homes[0].leader,)
            for key in places
            if (homes := addresses[key] or (key in buildings and addresses[buildings[key]]))
        }
        tx.leaders.expect(chain.from_iterable(likely.values()))
        if unknown := {key: place for key, place in places.items() if key not in likely}:
            likely.update(zip(unknown, self.method.prefetch(tx, list(unknown.values())), strict=True))
        expect_pages(tx, [(record_ids[i], id) for i in sampled(record_ids) for id in likely[readings[i].key]])
        in_units = [(id, places[key].unit) for key in buildings for id in likely[key]]
        tx.units.fetch(unit_key(leader.merged_into or id, unit) for id, unit in in_units if (leader := tx.leaders[id]))
        if located:
            fetch_stand_ins(tx)
        return [(ids[0], places[key]) for key, ids in likely.items() if ids]

    def readings_of(self, records: Iterable[Record]) -> list[Reading]:
        """A text is parsed once in a transaction."""
        sources = [record.source for record in records]
        if unread := [source for source in sources if source not in self._readings]:
            self._readings.update(zip(unread, self.read(unread), strict=True))
        return [self._readings[source] for source in sources]

    def expect_leaving(self, records: Sequence[Record]) -> None:
        """Parse at once the records that are likely to be erased or corrected, and ask for their rows."""
        tx, records = self.tx, [record for record in records if record.leader]
        for record, reading in zip(records, self.readings_of(records), strict=True):
            expect_removal(tx, reading, record)
        units = [unit_key(record.cluster, record.unit) for record in records if record.unit]
        tx.units.expect(units)
        tx.unit_counts.expect(units)
        tx.doubts.expect(record.leader for record in records)

    def know(self, readings: Mapping[Source, Reading]) -> None:
        """Spare `expect_leaving` the parser."""
        self._readings.update(readings)

    def create(self, record_id: str, place: Place) -> tuple[bytes, Leader]:
        tx, leader_id, leader = self.tx, new_id(), with_address(new_leader(place, record_id), place)
        self._created.add(leader_id)
        tx.leaders.put(leader_id, leader)
        start_members(tx, leader_id, record_id)
        tx.counts["places"] += 1
        self.method.index(tx, leader_id, place)
        return leader_id, add_point(tx, leader_id, leader, record_id, place.point) if place.point else leader

    def join(self, leader_id: bytes, leader: Leader, record_id: str, place: Place) -> Leader:
        if self.method.learns and (updated := taught(leader, place, record_id)):
            if not has_keys_of(leader, place):
                self.method.index(self.tx, leader_id, place)
            leader = with_address(updated, place, leader)
            self.tx.leaders.put(leader_id, leader)
        self.add(leader_id, leader, record_id, place)
        return leader

    def add(self, leader_id: bytes, leader: Leader, record_id: str, place: Place | None) -> None:
        """A member that has nothing to teach, but for its point."""
        if place and place.point:
            leader = add_point(self.tx, leader_id, leader, record_id, place.point)
        add_member(self.tx, leader_id, leader, record_id, _hashes_of(place) if leader.pages > 1 else "")

    def index(self, record_id: str, record: Record, reading: Reading) -> None:
        """Have later copies of the record's address follow it."""
        for other in add_address(self.tx, reading, record):
            if reading.place and (leader := self.tx.leaders[other]) and lies_elsewhere(reading.place, leader):
                continue
            review.list_for_review(self.tx, review.Pair("twin", 1.0, record.leader, other, record_id))

    def enter(self, leader_id: bytes, record_id: str, place: Place | None) -> Leader:
        """Put a record under a leader whether or not it fits, and whether or not the leader exists yet."""
        leader = self.tx.leaders[leader_id]
        if leader is None:
            self.tx.counts["places"] += 1
            leader = Leader()
            self.tx.leaders.put(leader_id, leader)
        if place:
            leader = self._learn(leader_id, leader, [(record_id, place)])
        self.add(leader_id, leader, record_id, place)
        return leader

    def put(self, record_id: str, record: Record, reading: Reading, unit_id: bytes | None = None) -> None:
        """Store a record just as given, in place of any older one: for operators' decisions and restores."""
        old = self.tx.records[record_id]
        stays = old is not None and (old.leader, old.source) == (record.leader, record.source)
        old_unit_id = self._unit_id_to_carry(old, record) if old and old.unit else None
        is_indexed = old is not None and (
            replace(
                old,
                merged_into=record.merged_into,
                parent=record.parent,
                time=record.time,
                register_id=record.register_id,
            )
            == record
        )
        if old:
            if old.source == record.source:
                self._readings[old.source] = reading
            if not stays:
                self.leave(record_id, old)
            elif old.leader and not is_indexed:
                self._unindex(old)
            self.remove_record(record_id, old)
        if record.leader and not stays:
            self.enter(record.leader, record_id, reading.place)
        if record.pinned and (leader := self.tx.leaders[record.leader]) and not leader.split_off:
            self.tx.leaders.put(record.leader, replace(leader, split_off=True))
        unit_id = self.store_record(record_id, record, unit_id or old_unit_id)
        if record.leader and not is_indexed:
            self.index(record_id, record, reading)
        if old_unit_id and old_unit_id != unit_id:  # a merge found the same unit on both sides
            self.tx.links.put(old_unit_id, unit_id)
        if old:
            self.remove_if_empty(old.leader)

    def erase(self, record_id: str, record: Record) -> None:
        self.leave(record_id, record)
        self.remove_record(record_id, record)
        self.remove_if_empty(record.leader)

    def store_record(self, record_id: str, record: Record, unit_id: bytes | None = None) -> bytes:
        """Store a record, and return its unit's id. `unit_id` is the id to use if the unit is new."""
        self.tx.records.put(record_id, record)
        self.tx.counts["kept" if record.kept else "records" if record.leader else "unplaced"] += 1
        if record.unit:
            return take_unit(self.tx, record, unit_id, record.cluster in self._created)
        return record.merged_into or record.leader

    def remove_record(self, record_id: str, record: Record) -> None:
        """Undo `store_record`."""
        self.tx.records.put(record_id, None)
        self.tx.counts["kept" if record.kept else "records" if record.leader else "unplaced"] -= 1
        if record.unit:
            drop_unit(self.tx, record)

    def leave(self, record_id: str, record: Record) -> None:
        """Take a record out of its cluster, with all that the leader learned from it alone. The leader stays."""
        self.tx.erases = True
        if leader := self.tx.leaders[record.leader] if record.leader else None:
            self._unindex(record)
            review.forget_record(self.tx, record.leader, record_id)
            page = remove_member(self.tx, record.leader, leader, record_id)
            if record_id in leader.teachers:
                self._unlearn(record.leader, take_points(self.tx, record.leader, leader), record_id, page)
                gather_points(self.tx, record.leader, leader, record_id)
            elif leader.points:
                forget_point(self.tx, record.leader, record_id)

    def relearn(self, leaders: Mapping[bytes, Leader]) -> None:
        """Build unindexed leaders again from their members' text."""
        teachers = {}
        for leader_id, leader in leaders.items():
            members = islice(members_of(self.tx, leader_id, leader), _MEMBERS_TO_RELEARN_FROM)
            teachers[leader_id] = dict.fromkeys((*leader.teachers, *members))
        places = self._places_of([record_id for some in teachers.values() for record_id in some])
        for leader_id, leader in leaders.items():
            self._learn(leader_id, emptied(leader), [(id, places[id]) for id in teachers[leader_id] if id in places])
            gather_points(self.tx, leader_id, leader)

    def remove_if_empty(self, leader_id: bytes) -> None:
        leaders = self.tx.leaders
        leader = leaders[leader_id] if leader_id else None
        if not leader or leader.label or leader.absorbed or any(members_of(self.tx, leader_id, leader)):
            return
        leaders.put(leader_id, None)
        review.forget_leader(self.tx, leader_id)
        if not leader.merged_into:
            self.tx.counts["places"] -= 1
        elif root := leaders[leader.merged_into]:
            absorbed = tuple(part for part in root.absorbed if part != leader_id)
            leaders.put(leader.merged_into, replace(root, absorbed=absorbed))
            self.remove_if_empty(leader.merged_into)

    def shown_leader(self, leader: Leader) -> Leader:
        """A merged cluster goes by the label and address of the leader that the others were merged into."""
        root = self.tx.leaders[leader.merged_into] if leader.merged_into else None
        return root if root and root.label else leader

    def _unit_id_to_carry(self, old: Record, record: Record) -> bytes | None:
        """A unit's id follows its records into a merge, and is listed under the merged id for an unmerge."""
        tx = self.tx
        if (old.source, old.unit) != (record.source, record.unit):
            return None
        unit_id = unit_id_of(tx, old)
        if old.cluster == record.cluster:
            return unit_id if old.leader == record.leader else None
        if record.cluster not in link_path(tx, old.cluster):
            return None
        if unit_id not in (listed := tx.merged_units.whole(old.cluster)):
            tx.merged_units.put(old.cluster, listed + unit_id)
        return unit_id

    def _unindex(self, record: Record) -> None:
        """The record's key is not stored with it: its text gives the same one until the next `reindex`."""
        if record.source not in self._readings:
            self.expect_leaving([record])
        remove_address(self.tx, self._readings[record.source], record)

    def _unlearn(self, leader_id: bytes, leader: Leader, record_id: str, page: int) -> None:
        """Searches go on from the teacher's own page, so that a run of erasures passes each page once."""
        self.method.unindex(self.tx, leader_id, leader)
        teachers = [id for id in leader.teachers if id != record_id]
        rebuilt = self._learn(leader_id, emptied(leader), self._places_of(teachers).items())
        others = list(islice(members_of(self.tx, leader_id, leader, page), _MEMBERS_TO_RELEARN_FROM))
        if self.method.learns and len(others) == _MEMBERS_TO_RELEARN_FROM:
            lost = set(value_hashes(leader)).difference(value_hashes(rebuilt))
            others[:0] = self._members_with_values(lost, leader_id, leader.pages, page)
        self._learn(leader_id, rebuilt, self._places_of([id for id in others if id not in teachers]).items())

    def _members_with_values(self, lost: set[str], leader_id: bytes, pages: int, first_page: int) -> Iterator[str]:
        """One member for each of the hashes, if there is one. No member is parsed for this more than once."""
        for page, members in search_pages(self.tx, leader_id, pages, first_page, lost):
            if places := self._places_of([id for id, hashes in members.items() if not hashes]):
                members |= {id: _hashes_of(place) for id, place in places.items()}
                write_hashes(self.tx, leader_id, page, members)
            for record_id, hashes in members.items():
                if not lost.isdisjoint(hashes):
                    lost.difference_update(hashes)
                    yield record_id

    def _places_of(self, record_ids: Sequence[str]) -> dict[str, Place]:
        if not record_ids:
            return {}
        records = self.tx.records.existing(record_ids)
        readings = zip(records, self.read([record.source for record in records.values()]), strict=True)
        places = {record_id: reading.place for record_id, reading in readings if reading.place}
        self.method.prefetch(self.tx, list(places.values()))
        return places

    def _learn(self, leader_id: bytes, leader: Leader, members: Iterable[tuple[str, Place]]) -> Leader:
        for record_id, place in members:
            if leader.label:
                updated = taught(leader, place, record_id) if self.method.learns else None
            else:
                updated = refounded(leader, place, record_id)
            if updated:
                leader = with_address(updated, place, leader if leader.label else None)
                self.method.index(self.tx, leader_id, place)
        self.tx.leaders.put(leader_id, leader)
        return leader


def _hashes_of(place: Place | None) -> str:
    return value_hashes(new_leader(place, "")) if place else ""
