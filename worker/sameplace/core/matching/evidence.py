"""The default method: conflicts veto, a learned score weighs the doubts, and a tie joins nothing."""

from collections.abc import Iterable, Sequence
from itertools import chain

from sameplace.core.addresses.place import Place, Probe
from sameplace.core.matching import blocks
from sameplace.core.matching.comparison import compare
from sameplace.core.matching.distances import located_verdict
from sameplace.core.matching.leaders import has_keys_of, place_of, with_facts_of
from sameplace.core.matching.method import Candidate, Choice, Verdict
from sameplace.core.matching.point_keys import probes_around, without_stand_ins
from sameplace.core.matching.scorer import Scorer, load_weights
from sameplace.core.matching.street_towns import add_street_town, may_be_elsewhere, street_towns_key
from sameplace.core.settings import Settings
from sameplace.core.storage.rows import Leader
from sameplace.core.storage.transaction import Transaction

_NEW_PLACE = Choice(None, "no known place fits")
_LEAST_LEAD = 0.5  # in log-odds, over a leader of another place
_MOST_MERGED = 32
NEAR_MISS = 0.05  # the least score that is worth a person's look


class EvidenceMethod:
    learns = True

    def __init__(self, settings: Settings) -> None:
        self.comparisons = 0
        self._least_score = settings.least_score
        self.scorer = Scorer(load_weights(settings.scorer), settings.weights)

    def prefetch(self, tx: Transaction, places: Sequence[Place], *, candidates: bool = False) -> list[Sequence[bytes]]:
        leaders = tx.leaders
        likely = self._fetch(tx, [blocks.probes_of(place)[0] for place in places])
        unsettled = [
            (index, place)
            for index, (place, ids) in enumerate(zip(places, likely, strict=True))
            if candidates or not (ids and (leader := leaders[ids[0]]) and has_keys_of(leader, place))
        ]
        tx.blocks.expect(map(street_towns_key, {place.street for _, place in unsettled}))
        self._fetch(tx, [probe for _, place in unsettled for probe in blocks.probes_of(place)[1:]])
        if around := [probe for place in places if place.point for probe in probes_around(place)]:
            self._fetch(tx, around)
        for index, place in unsettled:
            if place.unit:
                likely[index] = list(self._near(tx, place))
        return likely

    def choose(self, tx: Transaction, place: Place) -> Choice:
        least_score = self._least_score
        first_ids = blocks.leaders_near(tx, blocks.probes_of(place)[0])
        nearest = self._compare_all(tx, place, first_ids) if first_ids else []
        if nearest:
            best = nearest[0]
            verdict, alone = best.verdict, len(nearest) == 1 or nearest[1].verdict.score < least_score
            if alone and verdict.score >= least_score and not verdict.guess and has_keys_of(best.leader, place):
                return Choice(best, verdict.reason)
        ids = self._near(tx, place)
        for leader_id in first_ids:
            ids.pop(leader_id, None)
        candidates = _best_first(nearest + self._compare_all(tx, place, ids)) if ids else nearest
        if not candidates:
            return _NEW_PLACE
        if fits := [found for found in candidates if found.verdict.score >= least_score]:
            return self._choose_among(tx, place, fits)
        near_misses = [found for found in candidates if found.verdict.score >= NEAR_MISS]
        return Choice(None, _NEW_PLACE.reason, near_misses=near_misses) if near_misses else _NEW_PLACE

    def candidates(self, tx: Transaction, place: Place) -> list[Candidate]:
        return self._compare_all(tx, place, self._near(tx, place), with_vetoed=True)

    def compare(self, place: Place, leader: Leader) -> Verdict:
        levels = compare(place, leader)
        return located_verdict(self.scorer, levels, place, leader) if place.point else self.scorer.verdict(levels)

    def index(self, tx: Transaction, leader_id: bytes, place: Place) -> None:
        blocks.file_under(tx, leader_id, blocks.probes_of(place))
        add_street_town(tx, leader_id, place)

    def unindex(self, tx: Transaction, leader_id: bytes, leader: Leader) -> None:
        keys = blocks.keys_under(tx, blocks.all_probes_of(leader))
        blocks.remove_from(tx, leader_id, keys | set(map(street_towns_key, leader.streets)))

    def _fetch(self, tx: Transaction, probes: Sequence[Probe]) -> list[Sequence[bytes]]:
        blocks.fetch_blocks(tx, probes)
        nearest = [blocks.leaders_near(tx, probe) if tx.blocks[probe.key] else () for probe in probes]
        tx.leaders.fetch(chain.from_iterable(nearest))
        return nearest

    def _near(self, tx: Transaction, place: Place) -> dict[bytes, None]:
        probes = blocks.probes_of(place) + probes_around(place) if place.point else blocks.probes_of(place)
        ids: dict[bytes, None] = {}
        for probe in probes:
            for leader_id in blocks.leaders_near(tx, probe):
                ids[leader_id] = None
        return ids

    def _compare_all(
        self, tx: Transaction, place: Place, ids: Iterable[bytes], with_vetoed: bool = False
    ) -> list[Candidate]:
        found = []
        for leader_id in ids:
            # A leader can be gone when another worker removed it between two reads; the commit then conflicts.
            if leader := tx.leaders[leader_id]:
                is_merged = leader.merged_into or leader.absorbed
                known = _with_merged(tx, leader_id, leader) if is_merged else leader
                if place.point:
                    verdict = self.compare(place, without_stand_ins(tx, place, known))
                else:
                    verdict = self.scorer.verdict(compare(place, known, not with_vetoed))
                if verdict.score or with_vetoed:
                    found.append(Candidate(leader_id, leader, verdict))
                self.comparisons += 1
        return _best_first(found) if len(found) > 1 else found

    def _choose_among(self, tx: Transaction, place: Place, fits: list[Candidate]) -> Choice:
        best, rivals = fits[0], []
        if len(fits) > 1:
            fits = [fit for fit in fits if not fit.verdict.guess] or fits
            best = fits[0]
            rivals = [fit for fit in fits if fit.cluster != best.cluster]
        if rivals and (other := next((rival for rival in rivals if self._are_apart(place, best, rival)), None)):
            if best.verdict.guess:
                return Choice(None, "no town is confirmed, and several places fit", [best, *rivals])
            if best.verdict.log_odds - other.verdict.log_odds < _LEAST_LEAD:
                return Choice(None, "two places fit equally well", [best, *rivals])
        if best.verdict.guess and may_be_elsewhere(tx, place, best.leader):
            return Choice(None, "no town is confirmed, and the street is known in another town", near_misses=fits)
        return Choice(best, best.verdict.reason, rivals)

    def _are_apart(self, place: Place, best: Candidate, rival: Candidate) -> bool:
        """Where the two may well be one place, founding another would only add a third. 900/46 is both 900 and 46."""
        other = place_of(rival.leader)
        if "/" in place.number or "~" in place.number:
            other.number, other.stems = place.number, place.stems
        return self.compare(other, best.leader).score < self._least_score


def _with_merged(tx: Transaction, leader_id: bytes, leader: Leader) -> Leader:
    root_id = leader.merged_into or leader_id
    ids = (root_id, *(root.absorbed[:_MOST_MERGED] if (root := tx.leaders[root_id]) else ()))
    return with_facts_of(leader, tx.leaders.existing(ids).values())


def _best_first(candidates: list[Candidate]) -> list[Candidate]:
    # The sort is stable, so a tie is otherwise left in the order of filing, and never depends on an id.
    if len(candidates) > 1:
        candidates.sort(key=lambda one: (not one.verdict.score, -one.verdict.log_odds, one.leader.split_off))
    return candidates
