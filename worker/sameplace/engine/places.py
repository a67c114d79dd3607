"""The table of a store's places. It is worked out from the records' text, so the store keeps nothing for it."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice

from msgspec import Struct

from sameplace.core.addresses.place import Place
from sameplace.core.answers import Level
from sameplace.core.clusters.members import members_of
from sameplace.core.display.parts import Parts, best_parts, parts_of
from sameplace.core.events import Source
from sameplace.core.ids import public_id
from sameplace.core.matching.point_keys import is_stand_in, point_key
from sameplace.core.points import Point, centre_of
from sameplace.core.storage.transaction import Transaction
from sameplace.engine.engine import Engine
from sameplace.engine.register import questions
from sameplace.engine.register.spelling import is_other_address, places_of, registered_parts

_PLACES_A_STEP = 1000
_RECORDS_A_READ = 5000
_MOST_TEXTS = 100  # of one place, that vote
MOST_POINTS = 1000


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


def place_row(
    cluster_id: str, records: int, units: int, parts: Parts | None, centre: Point | None, register_id: str | None = None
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


@dataclass(slots=True)
class _Members:
    count: int = 0
    units: set[str] = field(default_factory=set)
    texts: Counter[Source] = field(default_factory=Counter)
    points: list[Point] = field(default_factory=list)
    entries: dict[str, int] = field(default_factory=dict)  # how many have each entry of the register


def places(engine: Engine) -> Iterator[list[PlaceRow]]:
    """In chunks, in the store's own order. Workers may run meanwhile: each place is then as it was when it was read."""
    for rows in engine.store.scan("leaders"):
        ids = iter(rows)
        while some := list(islice(ids, _PLACES_A_STEP)):
            yield _rows(engine, _members(engine, some))


def _members(engine: Engine, leader_ids: Sequence[bytes]) -> dict[bytes, _Members]:
    tx = engine.view()
    tx.members.expect(leader_ids)
    roots = {id: leader for id, leader in tx.leaders.existing(leader_ids).items() if not leader.merged_into}
    found = {cluster: _Members() for cluster in roots}
    pairs = (
        (record_id, found[cluster])
        for cluster, root in roots.items()
        for leader_id in (cluster, *root.absorbed)
        if (leader := tx.leaders[leader_id])
        for record_id in members_of(tx, leader_id, leader)
    )
    while some := dict(islice(pairs, _RECORDS_A_READ)):
        for record_id, record in Transaction(engine.store, tx.head).records.existing(list(some)).items():
            members, text = some[record_id], record.source.without_point()
            members.count += 1
            if id := record.register_id:
                members.entries[id] = members.entries.get(id, 0) + 1
            if record.unit:
                members.units.add(record.unit)
            if len(members.texts) < _MOST_TEXTS or text in members.texts:
                members.texts[text] += 1
            if (point := record.source.point) and len(members.points) < MOST_POINTS:
                members.points.append(point)
    return {cluster: members for cluster, members in found.items() if members.count}


def _rows(engine: Engine, found: Mapping[bytes, _Members]) -> list[PlaceRow]:
    tx = engine.view()
    tx.blocks.fetch({point_key(point) for members in found.values() for point in members.points})
    texts = (text for members in found.values() for text in members.texts)
    readings = (one for some in iter(lambda: list(islice(texts, _RECORDS_A_READ)), []) for one in engine.read(some))
    rows, registered = [], _registered(engine, found)
    for cluster, members in found.items():
        votes: Counter[Parts] = Counter()
        for times, reading in zip(members.texts.values(), readings, strict=False):
            if reading.place:
                votes[parts_of(reading.place)] += times
        centre = centre_of([point for point in members.points if not is_stand_in(tx, point)])
        parts = best_parts(votes) if votes else None
        register_id = None
        if ids := [id for id in members.entries if id in registered]:
            best = min(ids, key=lambda id: (bool(registered[id].unit), -members.entries[id], id))
            entry = registered[best]
            if not (parts and is_other_address(entry, parts)):
                parts, centre = registered_parts(entry, parts), centre or entry.point
            register_id = None if entry.unit else best
        rows.append(place_row(public_id(cluster), members.count, len(members.units), parts, centre, register_id))
    return rows


def _registered(engine: Engine, found: Mapping[bytes, _Members]) -> dict[str, Place]:
    """The members' entries."""
    ids = [id for members in found.values() for id in members.entries]
    entries = questions.entries(engine, ids) if ids else {}
    read = places_of(entries.values(), engine.read)
    return {id: read[entry] for id, entry in entries.items() if entry in read}
