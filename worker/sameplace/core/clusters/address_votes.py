"""The members' vote on the address that answers show. It is taken only when a record gives cause."""

from itertools import islice

from sameplace.core.addresses.place import Place
from sameplace.core.addresses.text import fold
from sameplace.core.clusters.members import members_of
from sameplace.core.display.leader_address import with_spelling_of
from sameplace.core.register.rows import line_of
from sameplace.core.storage.rows import Leader
from sameplace.core.storage.transaction import Transaction

_MOST_VOTERS = 32


def settle_address(tx: Transaction, leader_id: bytes, record_id: str, place: Place) -> Leader | None:
    """For a record that has just joined and differs from the leader's address. Returns the leader if it changed."""
    if not (leader := tx.leaders[leader_id]) or leader.merged_into:
        return None

    def lead(ours: str, shown: str) -> int:
        """By the members' letters alone: the parser would cost ten times as much."""
        ours, shown = ours.replace(" ", ""), shown.replace(" ", "")
        voters = tx.records.existing(list(islice(members_of(tx, leader_id, leader), _MOST_VOTERS)))
        texts = [fold(line_of(record.source)).replace(" ", "") for record in voters.values()]
        votes = [max((one for one in (ours, shown) if one in text), key=len, default="") for text in texts]
        return votes.count(ours) - votes.count(shown)

    # A record that has just taught the leader its spelling is alone with it, and cannot have more votes.
    if settled := with_spelling_of(leader, place, None if record_id in leader.teachers else lead):
        tx.leaders.put(leader_id, settled)
    return settled
