"""Plain leader clustering: block on country and the town's first letters, and join the first leader close enough."""

from collections.abc import Iterator, Sequence

from rapidfuzz import process
from rapidfuzz.distance import JaroWinkler

from sameplace.core.addresses.place import Place
from sameplace.core.matching.blocks import key_of, remove_from
from sameplace.core.matching.leaders import new_leader
from sameplace.core.matching.method import Candidate, Choice, Finding, Verdict
from sameplace.core.settings import Settings
from sameplace.core.storage.rows import Leader
from sameplace.core.storage.transaction import Transaction

# The street is the whole street line here, with its number.
_WEIGHTS = {"street": 3.0, "number": 1.0, "town": 1.0, "postcode": 1.0}


class JaroWinklerMethod:
    learns = False

    def __init__(self, settings: Settings) -> None:
        self.comparisons = 0
        self._town_letters = settings.town_letters
        self._least_score = settings.least_score
        self._weights = _WEIGHTS | settings.weights
        # A street line below this cannot reach the threshold, even with every other field equal.
        street_share = self._weights["street"] / (sum(self._weights.values()) or 1)
        self._least_for_line = max(0, 0.999 - (1 - self._least_score) / street_share) if street_share else 0

    def prefetch(self, tx: Transaction, places: Sequence[Place], *, candidates: bool = False) -> list[Sequence[bytes]]:
        tx.blocks.fetch([self._key(place.country, place.town) for place in places])
        return [()] * len(places)

    def choose(self, tx: Transaction, place: Place) -> Choice:
        for candidate in self._in_order_of_age(tx, place):
            if candidate.verdict.score >= self._least_score:
                return Choice(candidate, candidate.verdict.reason)
        return Choice(None, "no leader is within epsilon")

    def candidates(self, tx: Transaction, place: Place) -> list[Candidate]:
        return sorted(self._in_order_of_age(tx, place), key=lambda candidate: -candidate.verdict.score)

    def compare(self, place: Place, leader: Leader) -> Verdict:
        if self._key(place.country, place.town) != self._key(leader.country, "".join(leader.towns[:1])):
            return Verdict(0.0, "different blocks", {"town": Finding(0, "another country, or other first letters")})
        ours, theirs = _fields(new_leader(place, "")), _fields(leader)
        findings = {
            field: Finding(JaroWinkler.similarity(ours[field], theirs[field]), "Jaro-Winkler similarity")
            for field, weight in self._weights.items()
            if weight and ours[field] and theirs[field]
        }
        weighed = sum(finding.similarity * self._weights[field] for field, finding in findings.items())
        score = round(weighed / (sum(self._weights[field] for field in findings) or 1), 3)
        return Verdict(score, f"Jaro-Winkler distance {1 - score:.3f}", findings)

    def index(self, tx: Transaction, leader_id: bytes, place: Place) -> None:
        key, line = self._key(place.country, place.town), _fields(new_leader(place, ""))["street"]
        tx.blocks.put(key, (*(tx.blocks[key] or ()), (line, leader_id)))

    def unindex(self, tx: Transaction, leader_id: bytes, leader: Leader) -> None:
        remove_from(tx, leader_id, [self._key(leader.country, "".join(leader.towns[:1]))])

    def _key(self, country: str, town: str) -> int:
        return key_of(f"{country}|{town[: self._town_letters]}")

    def _in_order_of_age(self, tx: Transaction, place: Place) -> Iterator[Candidate]:
        block = tx.blocks[self._key(place.country, place.town)] or ()
        self.comparisons += len(block)
        line, lines = _fields(new_leader(place, ""))["street"], [text for text, _ in block]
        close = process.extract_iter(line, lines, scorer=JaroWinkler.similarity, score_cutoff=self._least_for_line)
        ids = [block[position][1] for _, _, position in close]
        tx.leaders.fetch(ids)
        for leader_id in ids:
            if leader := tx.leaders[leader_id]:
                yield Candidate(leader_id, leader, self.compare(place, leader))


def _fields(leader: Leader) -> dict[str, str]:
    line = (*leader.houses, leader.direction, *leader.streets, leader.kind, *leader.numbers)
    return {
        "street": " ".join(filter(None, line)),
        "number": "".join(leader.numbers),
        "town": "".join(leader.towns),
        "postcode": "".join(leader.postcodes),
    }
