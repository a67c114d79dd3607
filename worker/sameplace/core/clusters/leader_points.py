"""The few points that a leader keeps of its members. Each names its record, so that an erasure takes it out."""

from itertools import islice

from msgspec.structs import replace

from sameplace.core.clusters.members import members_of
from sameplace.core.matching.point_keys import file_points, is_stand_in, points_of, unfile_points
from sameplace.core.points import Point
from sameplace.core.storage.rows import Leader
from sameplace.core.storage.transaction import Transaction

_MOST_POINTS = 3
_MEMBERS_TO_ASK = 64


def add_point(tx: Transaction, leader_id: bytes, leader: Leader, record_id: str, point: Point) -> Leader:
    """Once a leader has its few, its members' points rewrite no shared row."""
    if len(leader.points) >= _MOST_POINTS or point in points_of(leader) or is_stand_in(tx, point):
        return leader
    leader = replace(leader, points=(*leader.points, (record_id, *point)))
    tx.leaders.put(leader_id, leader)
    file_points(tx, leader_id, leader, [point])
    return leader


def forget_point(tx: Transaction, leader_id: bytes, record_id: str) -> None:
    if (leader := tx.leaders[leader_id]) and any(id == record_id for id, _, _ in leader.points):
        take_points(tx, leader_id, leader)
        gather_points(tx, leader_id, leader, record_id)


def take_points(tx: Transaction, leader_id: bytes, leader: Leader) -> Leader:
    """The first half of a change that may take away a point, or the text that it is filed under."""
    if leader.points:
        unfile_points(tx, leader_id, leader)
        tx.leaders.put(leader_id, leader := replace(leader, points=()))
    return leader


def gather_points(tx: Transaction, leader_id: bytes, former: Leader, without: str = "") -> None:
    """The second half: the `former` points but for one record's, and then those of other members."""
    if not (former.points and (leader := tx.leaders[leader_id])):
        return
    points = {id: (lat, lon) for id, lat, lon in former.points if id != without}
    if len(points) < len(former.points):
        records = tx.records.existing(list(islice(members_of(tx, leader_id, leader), _MEMBERS_TO_ASK)))
        points |= {id: point for id, record in records.items() if id != without and (point := record.source.point)}
    for record_id, point in points.items():
        leader = add_point(tx, leader_id, leader, record_id, point)
