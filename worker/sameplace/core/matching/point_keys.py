"""The blocking keys that come from coordinates.

    number + cell of a grid    entries carry the street
    the exact point            lists the first leaders that have it, with their addresses

A point that several places share is a stand-in, such as a town's centre from a geocoder, and counts as absent. One that
any other address has may be one, and counts only at a distance that no town spans.
"""

from collections.abc import Collection, Iterable, Iterator
from itertools import product
from math import floor

from msgspec.structs import replace

from sameplace.core.addresses.numbers import stems_of
from sameplace.core.addresses.place import Place, Probe
from sameplace.core.matching import blocks
from sameplace.core.points import Point, least_distance
from sameplace.core.storage.rows import Block, Leader
from sameplace.core.storage.transaction import Transaction

PLACES_OF_STAND_IN = 4
TOO_FAR_IN_TOWN = 50_000  # metres: a geocoder that fails gives the town's centre, which can be this far from its edge
_CELLS_A_DEGREE = 100  # half a cell is over 150 m wide up to latitude 74


def point_key(point: Point) -> int:
    return blocks.key_of(f"^{point[0]},{point[1]}")


def is_stand_in(tx: Transaction, point: Point) -> bool:
    return len(tx.blocks[point_key(point)] or ()) >= PLACES_OF_STAND_IN


def is_of_an_area(places: int, numbers: int, streets: int) -> bool:
    """Whether a point that so many different ones have is no place's own. One building's numbers share a street."""
    return places >= PLACES_OF_STAND_IN or min(places, numbers, streets) > 1


def own_points(tx: Transaction, points: Iterable[Point], leader: Leader, ids: Collection[bytes]) -> list[Point]:
    """Those that can be the centre of the cluster whose leaders have these ids."""
    return [point for point in points if not _is_of_an_area(tx.blocks[point_key(point)] or (), leader, ids)]


def _is_of_an_area(block: Block, leader: Leader, ids: Collection[bytes]) -> bool:
    if not (others := [address for address, id in block if id not in ids]):
        return False
    numbers, streets = zip(*(address.split("|", 1) for address in (*others, _address_of(leader))), strict=True)
    return is_of_an_area(len(numbers), len(set(numbers)), len(set(streets)))


def points_of(leader: Leader) -> list[Point]:
    return [(lat, lon) for _, lat, lon in leader.points]


def without_stand_ins(tx: Transaction, place: Place, leader: Leader) -> Leader:
    """The leader with only the points that the place's may be compared with."""
    if not ((point := place.point) and leader.points):
        return leader
    own = () if is_stand_in(tx, point) else leader.points
    kept = (one for one in own if not (is_stand_in(tx, one[1:]) or _may_be_centre(tx, place, leader, point, one[1:])))
    return replace(leader, points=tuple(kept))


def _may_be_centre(tx: Transaction, place: Place, leader: Leader, *points: Point) -> bool:
    """Whether two points may be in one town, and some third address has one of them too."""
    ours = {_address(number, name) for number in (*leader.numbers, "") for name in (*leader.streets, *leader.houses)}
    ours |= {_address(place.number, place.street or place.house), _address_of(leader)}
    is_shared = any(address not in ours for point in points for address, _ in tx.blocks[point_key(point)] or ())
    return is_shared and least_distance(*points) <= TOO_FAR_IN_TOWN


def fetch_stand_ins(tx: Transaction) -> None:
    """What `without_stand_ins` will read for the leaders that are read so far."""
    tx.blocks.fetch([point_key(point) for leader in tx.leaders.values() if leader for point in points_of(leader)])


def probes_around(place: Place) -> list[Probe]:
    """For the four cells that are nearest to its point."""
    if not (place.point and place.number and place.street):
        return []
    rows, columns = ((cell := floor(degrees * _CELLS_A_DEGREE - 0.5), cell + 1) for degrees in place.point)
    return [_probe(*where, place.street) for where in product(place.stems, rows, columns)]


def keys_around(place: Place) -> list[int]:
    """All that placing a record with a point will read first."""
    return [point_key(place.point), *(probe.key for probe in probes_around(place))] if place.point else []


def file_points(tx: Transaction, leader_id: bytes, leader: Leader, points: Iterable[Point]) -> None:
    for point in points:
        block = tx.blocks[key := point_key(point)] or ()
        if len(block) < PLACES_OF_STAND_IN and all(id != leader_id for _, id in block):
            tx.blocks.put(key, (*block, (_address_of(leader), leader_id)))
        blocks.file_under(tx, leader_id, _probes_at(point, leader))


def unfile_points(tx: Transaction, leader_id: bytes, leader: Leader) -> None:
    points = points_of(leader)
    tx.blocks.expect(map(point_key, points))
    keys = blocks.keys_under(tx, [probe for point in points for probe in _probes_at(point, leader)])
    blocks.remove_from(tx, leader_id, keys.union(map(point_key, points)))


def _address_of(leader: Leader) -> str:
    return _address("".join(leader.numbers[:1]), "".join((leader.streets or leader.houses)[:1]))


def _address(number: str, street: str) -> str:
    return f"{number}|{street}"


def _probes_at(point: Point, leader: Leader) -> Iterator[Probe]:
    row, column = (floor(degrees * _CELLS_A_DEGREE) for degrees in point)
    for number, street in zip(leader.numbers[:1], leader.streets, strict=False):
        yield from (_probe(stem, row, column, street) for stem in stems_of(number))


def _probe(stem: str, row: int, column: int, street: str) -> Probe:
    return Probe(blocks.key_of(f"{stem}^{row},{column}"), street)
