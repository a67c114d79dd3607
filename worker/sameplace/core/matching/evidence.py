"""The default method: conflicts veto, similarities multiply, and doubt does not merge."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain, repeat
from math import prod

from sameplace.core.addresses.countries import rules_of
from sameplace.core.addresses.place import Place, Probe
from sameplace.core.matching import blocks, numbers, streets
from sameplace.core.matching.areas import DIFFERENT_PROVINCE, OTHER_POSTCODES, SAME_POSTCODE, compare_areas
from sameplace.core.matching.leaders import has_keys_of, new_leader
from sameplace.core.matching.method import Candidate, Choice, Finding, Verdict
from sameplace.core.matching.slips import is_cut_differently
from sameplace.core.matching.witnesses import add_witness, may_be_elsewhere, witness_key
from sameplace.core.settings import Settings
from sameplace.core.storage.rows import Leader
from sameplace.core.storage.transaction import Transaction

_FIELDS = ("number", "street", "town", "postcode", "country")
_NO_CONFLICT = Finding(1, "")
_DIFFERENT_COUNTRY = Finding(0, "different countries")
_STREET_UNCONFIRMED = Finding(0, "only one has a street, and nothing else names the place")
_STREET_OF_HOUSE = Finding(0.85, "another street for the same house and postcode")
_CUT_DIFFERENTLY = Finding(0.88, "the same words, parted differently into street and town")
_TWO_DOUBTS = Finding(0, "the street and the postcode both differ")
_WEAK = 0.85
_SURE = 0.95
_NEW_PLACE = Choice(None, "no known place fits")


class EvidenceMethod:
    learns = True

    def __init__(self, settings: Settings) -> None:
        self.comparisons = 0
        self._least_score = settings.least_score
        self._weights = [settings.weights.get(field, 1) for field in _FIELDS]
        self._verdict = lru_cache(maxsize=20_000)(self._weigh)

    def prefetch(self, tx: Transaction, places: Sequence[Place], *, candidates: bool = False) -> list[Sequence[bytes]]:
        leaders = tx.leaders
        likely = self._fetch(tx, [blocks.probes_of(place)[0] for place in places])
        unsettled = [
            (index, place)
            for index, (place, ids) in enumerate(zip(places, likely, strict=True))
            if candidates or not (ids and (leader := leaders[ids[0]]) and has_keys_of(leader, place))
        ]
        tx.blocks.expect(map(witness_key, {place.street for _, place in unsettled}))
        self._fetch(tx, [probe for _, place in unsettled for probe in blocks.probes_of(place)])
        for index, place in unsettled:
            if place.unit:
                likely[index] = list(self._near(tx, place))
        return likely

    def choose(self, tx: Transaction, place: Place) -> Choice:
        least_score = self._least_score
        nearest = self._compare_all(tx, place, blocks.leaders_near(tx, blocks.probes_of(place)[0]))
        if nearest:
            best = nearest[0]
            verdict, alone = best.verdict, len(nearest) == 1 or nearest[1].verdict.score < least_score
            if alone and verdict.score >= least_score and not verdict.guess and has_keys_of(best.leader, place):
                return Choice(best, verdict.reason)
        candidates = self._candidates(tx, place, nearest)
        if fits := [found for found in candidates if found.verdict.score >= least_score]:
            return self._choose_among(tx, place, fits)
        near_misses = [found for found in candidates if found.verdict.score]
        return Choice(None, _NEW_PLACE.reason, near_misses=near_misses) if near_misses else _NEW_PLACE

    def candidates(self, tx: Transaction, place: Place) -> list[Candidate]:
        return self._candidates(tx, place, [])

    def compare(self, place: Place, leader: Leader) -> Verdict:
        number, street = numbers.compare_numbers(place, leader), streets.compare_streets(place, leader)
        town, postcode = compare_areas(place, leader)
        if street is streets.ONE_MISSING or (not street.similarity and number in numbers.HOUSE_FINDINGS):
            street = _without_street(place, number, street, postcode)
        if street.similarity < _WEAK and number.similarity and is_cut_differently(place, leader):
            street, town = _CUT_DIFFERENTLY, town if town is DIFFERENT_PROVINCE else _NO_CONFLICT
        if postcode in OTHER_POSTCODES and 0 < street.similarity < _SURE:
            street = _TWO_DOUBTS
        abroad = place.country != leader.country and place.sure_of_country and leader.sure_of_country
        return self._verdict(number, street, town, postcode, _DIFFERENT_COUNTRY if abroad else _NO_CONFLICT)

    def index(self, tx: Transaction, leader_id: bytes, place: Place) -> None:
        blocks.file_under(tx, leader_id, blocks.probes_of(place))
        add_witness(tx, leader_id, place)

    def unindex(self, tx: Transaction, leader_id: bytes, leader: Leader) -> None:
        keys = blocks.keys_under(tx, blocks.all_probes_of(leader))
        blocks.remove_from(tx, leader_id, keys | set(map(witness_key, leader.streets)))

    def _fetch(self, tx: Transaction, probes: Sequence[Probe]) -> list[Sequence[bytes]]:
        blocks.fetch_blocks(tx, probes)
        nearest = list(map(blocks.leaders_near, repeat(tx), probes))
        tx.leaders.fetch(chain.from_iterable(nearest))
        return nearest

    def _near(self, tx: Transaction, place: Place) -> dict[bytes, None]:
        return {leader_id: None for probe in blocks.probes_of(place) for leader_id in blocks.leaders_near(tx, probe)}

    def _candidates(self, tx: Transaction, place: Place, compared: list[Candidate]) -> list[Candidate]:
        ids = self._near(tx, place)
        for candidate in compared:
            ids.pop(candidate.id, None)
        return _best_first(compared + self._compare_all(tx, place, ids)) if ids else compared

    def _compare_all(self, tx: Transaction, place: Place, ids: Iterable[bytes]) -> list[Candidate]:
        found = []
        for leader_id in ids:
            # A leader can be gone when another worker removed it between two reads; the commit then conflicts.
            if leader := tx.leaders[leader_id]:
                found.append(Candidate(leader_id, leader, self.compare(place, leader)))
                self.comparisons += 1
        return _best_first(found) if len(found) > 1 else found

    def _choose_among(self, tx: Transaction, place: Place, fits: list[Candidate]) -> Choice:
        fits = [fit for fit in fits if not fit.verdict.guess] or fits
        best = fits[0]
        rivals = [fit for fit in fits if fit.cluster != best.cluster]
        if best.verdict.guess:
            if rivals:
                return Choice(None, "no town is confirmed, and several places fit", [best, *rivals])
            if may_be_elsewhere(tx, place, best.leader):
                return Choice(None, "no town is confirmed, and the street is known in another town")
        # Where the two say just what the address says, founding another would only add a third.
        elif (
            rivals and rivals[0].verdict.score == best.verdict.score < self.compare(place, new_leader(place, "")).score
        ):
            return Choice(None, "two places fit equally well", [best, *rivals])
        return Choice(best, best.verdict.reason, rivals)

    def _weigh(self, *findings: Finding) -> Verdict:
        vetoes = [finding.note for finding in findings if not finding.similarity]
        weighed = (finding.similarity**weight for finding, weight in zip(findings, self._weights, strict=True))
        return Verdict(
            0.0 if vetoes else round(prod(weighed, start=1.0), 3),
            ", ".join(vetoes or [finding.note for finding in findings if finding.note]),
            {field: finding for field, finding in zip(_FIELDS, findings, strict=True) if finding.note},
            any(finding.guess for finding in findings),
        )


def _without_street(place: Place, number: Finding, street: Finding, postcode: Finding) -> Finding:
    """A house name, or a postcode of one street, can stand in for the street."""
    pinned_down = postcode is SAME_POSTCODE and rules_of(place.country).postcode_names_street
    if street is streets.ONE_MISSING:
        return street if pinned_down or number in numbers.HOUSE_FINDINGS else _STREET_UNCONFIRMED
    return _STREET_OF_HOUSE if pinned_down else street


def _best_first(candidates: list[Candidate]) -> list[Candidate]:
    # The sort is stable, so a tie is otherwise left in the order of filing, and never depends on an id.
    return sorted(candidates, key=lambda candidate: (-candidate.verdict.score, candidate.leader.split_off))
