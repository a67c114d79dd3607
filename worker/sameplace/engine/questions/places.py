"""The table of a store's places. It is worked out from the records' text, so the store keeps nothing for it."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice

from msgspec import Struct

from sameplace.core.addresses.place import Place
from sameplace.core.answers import Level
from sameplace.core.centres import centre_of
from sameplace.core.clusters.history import made_by_moves
from sameplace.core.clusters.members import members_of
from sameplace.core.display.parts import Parts, best_parts, parts_of
from sameplace.core.events import Source
from sameplace.core.ids import public_id
from sameplace.core.matching.point_keys import own_points, point_key
from sameplace.core.points import Point
from sameplace.core.storage.transaction import Transaction
from sameplace.engine.engine import Engine
from sameplace.engine.register import questions
from sameplace.engine.register.spelling import is_other_address, places_of, registered_parts

_PLACES_A_STEP = 1000
_RECORDS_A_READ = 5000
_MOST_TEXTS = 100  # of one place, that vote
_MOST_POINTS = 1000


class PlaceRow(Struct, gc=False):
    """A place, with the best evidence for each part of its address."""

    cluster_id: str
    records: int
    address: str
    number: str | None
    street: str | None
    city: str | None
    province: str | None
    postcode: str | None
    country: str | None
    level: Level | None
    name: str | None
    units: int
    lat: float | None
    lon: float | None
    register_id: str | None  # the entry of the place itself, and not of a flat in it
    label: list[str]  # the lines of an envelope


@dataclass(slots=True)
class Members:
    """What the records of one place say of it."""

    count: int = 0
    units: set[str] = field(default_factory=set)
    votes: Counter[Parts] = field(default_factory=Counter)
    points: list[Point] = field(default_factory=list)
    entries: Counter[str] = field(default_factory=Counter)  # how many have each entry of the register

    def add(self, unit: str | None, point: Point | None, register_id: str | None) -> None:
        self.count += 1
        if unit:
            self.units.add(unit)
        if point and len(self.points) < _MOST_POINTS:
            self.points.append(point)
        if register_id:
            self.entries[register_id] += 1


def places(engine: Engine) -> Iterator[list[PlaceRow]]:
    """In chunks, in the store's own order. Workers may run meanwhile: each place is then as it was when it was read."""
    for rows in engine.store.scan("leaders"):
        ids = iter(rows)
        while some := list(islice(ids, _PLACES_A_STEP)):
            yield place_rows(engine, _stored_members(engine, some))


def place_rows(engine: Engine, found: Mapping[str, Members]) -> list[PlaceRow]:
    """The register's spelling where it has the place, and else the members'. `found` is by cluster id."""
    rows, registered = [], _registered(engine, found.values())
    for cluster_id, members in found.items():
        parts = best_parts(members.votes) if members.votes else None
        centre, register_id = centre_of(members.points, parts.country if parts else ""), None
        if ids := [id for id in members.entries if id in registered]:
            best = min(ids, key=lambda id: (bool(registered[id].unit), -members.entries[id], id))
            entry = registered[best]
            if not (parts and is_other_address(entry, parts)):
                parts, centre = registered_parts(entry, parts), centre or entry.point
            register_id = None if entry.unit else best
        rows.append(_row(cluster_id, members.count, len(members.units), parts, centre, register_id))
    return rows


def _stored_members(engine: Engine, leader_ids: Sequence[bytes]) -> dict[str, Members]:
    tx = engine.view()
    tx.members.expect(leader_ids)
    roots = {id: leader for id, leader in tx.leaders.existing(leader_ids).items() if not leader.merged_into}
    # The text of a record that an operator moved may name another place.
    moved = made_by_moves(tx, [id for root in roots.values() if root.label for id in root.absorbed])
    found = {cluster: (Members(), Counter[Source]()) for cluster in roots}
    pairs = (
        (record_id, found[cluster])
        for cluster, root in roots.items()
        for leader_id in (cluster, *root.absorbed)
        if (leader := tx.leaders[leader_id])
        for record_id in members_of(tx, leader_id, leader)
    )
    while some := dict(islice(pairs, _RECORDS_A_READ)):
        for record_id, record in Transaction(engine.store, tx.head).records.existing(list(some)).items():
            (members, texts), text = some[record_id], record.source.without_point()
            is_moved = record.leader in moved
            members.add(record.unit, record.source.point, None if is_moved else record.register_id)
            members.count -= bool(record.kept)
            if not is_moved and (len(texts) < _MOST_TEXTS or text in texts):
                texts[text] += 1
    tx.blocks.fetch({point_key(point) for members, _ in found.values() for point in members.points})
    unread = (text for _, texts in found.values() for text in texts)
    readings = (one for some in iter(lambda: list(islice(unread, _RECORDS_A_READ)), []) for one in engine.read(some))
    for cluster, (members, texts) in found.items():
        members.points = own_points(tx, members.points, roots[cluster], (cluster, *roots[cluster].absorbed))
        for times, reading in zip(texts.values(), readings, strict=False):
            if reading.place:
                members.votes[parts_of(reading.place)] += times
    return {public_id(cluster): members for cluster, (members, texts) in found.items() if texts}


def _registered(engine: Engine, found: Iterable[Members]) -> dict[str, Place]:
    """The members' entries."""
    ids = [id for members in found for id in members.entries]
    entries = questions.entries(engine, ids) if ids else {}
    read = places_of(entries.values(), engine.read)
    return {id: read[entry] for id, entry in entries.items() if entry in read}


def _row(
    cluster_id: str, records: int, units: int, parts: Parts | None, centre: Point | None, register_id: str | None
) -> PlaceRow:
    """There are no `parts` where only older rules found a place in the records."""
    lat, lon = centre or (None, None)
    if not parts:
        return PlaceRow(
            cluster_id, records, "", None, None, None, None, None, None, None, None, units, lat, lon, None, []
        )
    address = parts.address()
    return PlaceRow(
        cluster_id,
        records,
        address.one_line(),
        parts.number or None,
        parts.street or None,
        parts.town or None,
        address.province or parts.province or None,
        parts.postcode or None,
        parts.country or None,
        parts.level,
        parts.name or None,
        units,
        lat,
        lon,
        register_id,
        address.label_lines(),
    )
