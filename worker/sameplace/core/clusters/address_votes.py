"""The members' vote on the address that answers show. It parses them, so it is taken only when a record gives cause."""

from collections import Counter
from collections.abc import Iterable
from itertools import islice

from sameplace.core.addresses.place import Place
from sameplace.core.clusters.members import members_of
from sameplace.core.clusters.membership import Clusters
from sameplace.core.display.leader_address import calls_for_vote, with_spelling_of
from sameplace.core.display.parts import Parts, best_parts, parts_of
from sameplace.core.storage.rows import Leader

_MOST_VOTERS = 32
_FEW = 2  # other members. One of them taught the leader each of its values, so a further record makes a majority


def expect_votes(clusters: Clusters, joins: Iterable[tuple[bytes, Place]]) -> None:
    """Parse at once the members of the leaders that these places are likely to join and call a vote in."""
    tx, leaders = clusters.tx, clusters.tx.leaders
    voting = {id: leader for id, place in joins if (leader := leaders[id]) and calls_for_vote(leader, place)}
    if voting:
        tx.members.fetch(voting)
        members = (list(islice(members_of(tx, id, leader), _MOST_VOTERS)) for id, leader in voting.items())
        clusters.readings_of(tx.records.existing([id for ids in members if len(ids) > _FEW for id in ids]).values())


def settle_address(clusters: Clusters, leader_id: bytes, record_id: str, place: Place) -> Leader | None:
    """For a record that has just joined and differs from the leader's address. Returns the leader if it changed."""
    tx = clusters.tx
    if not (leader := tx.leaders[leader_id]) or leader.merged_into:
        return None

    def vote() -> Parts:
        others = (id for id in members_of(tx, leader_id, leader) if id != record_id)
        if len(ids := list(islice(others, _MOST_VOTERS - 1))) <= _FEW:
            return parts_of(place)
        places = [reading.place for reading in clusters.readings_of(tx.records.existing(ids).values())]
        return best_parts(Counter(map(parts_of, filter(None, (*places, place)))))

    # A record that has just taught the leader its spelling is alone with it, and cannot have more votes.
    if settled := with_spelling_of(leader, place, None if record_id in leader.teachers else vote):
        tx.leaders.put(leader_id, settled)
    return settled
