"""What a matching method does, and how it states its evidence."""

from collections.abc import Sequence
from typing import Protocol

from msgspec import Struct

from sameplace.core.addresses.place import Place
from sameplace.core.matching.levels import Level
from sameplace.core.storage.rows import Leader
from sameplace.core.storage.transaction import Transaction


class Finding(Struct, frozen=True, eq=False, gc=False):
    """How one field compares. A similarity of 0 is a veto."""

    similarity: float
    note: str
    share: float = 0  # what it takes off the score's log-odds


class Verdict(Struct, frozen=True, gc=False):
    score: float
    reason: str
    findings: dict[str, Finding]
    guess: bool = False  # nothing confirms that the two are in one town
    log_odds: float = 0
    levels: tuple[Level, ...] = ()


class Candidate(Struct, frozen=True, gc=False):
    id: bytes
    leader: Leader
    verdict: Verdict

    @property
    def cluster(self) -> bytes:
        return self.leader.merged_into or self.id


class Choice(Struct, frozen=True, gc=False):
    """The leader to join, if any. `rivals` are other clusters that the address may belong to."""

    chosen: Candidate | None
    reason: str
    rivals: Sequence[Candidate] = ()
    near_misses: Sequence[Candidate] = ()  # under the threshold, and worth a person's look; the best first


class Method(Protocol):
    comparisons: int  # leaders compared so far
    learns: bool  # whether a leader takes up what its members know

    def prefetch(self, tx: Transaction, places: Sequence[Place], *, candidates: bool = False) -> list[Sequence[bytes]]:
        """Read in a few round trips what `choose` and `index` (or `candidates`) will need. It changes no result.

        For each place, return the leaders that it is likely to join.
        """

    def choose(self, tx: Transaction, place: Place) -> Choice: ...

    def candidates(self, tx: Transaction, place: Place) -> list[Candidate]:
        """The leaders that the place's keys lead to, the best first."""

    def compare(self, place: Place, leader: Leader) -> Verdict: ...

    def index(self, tx: Transaction, leader_id: bytes, place: Place) -> None:
        """Make a leader findable by the keys of a place that it has learned."""

    def unindex(self, tx: Transaction, leader_id: bytes, leader: Leader) -> None: ...
