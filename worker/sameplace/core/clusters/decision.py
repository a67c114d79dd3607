"""The decision: one event in, one answer out, against a transaction that shows all earlier events."""

from collections.abc import Sequence
from itertools import compress
from operator import not_

from msgspec.structs import replace

from sameplace.core.addresses.place import Place
from sameplace.core.answers import Assigned, Cause, Rejected, Removed, Unplaced
from sameplace.core.clusters import history, parts
from sameplace.core.clusters.address_index import SAME_ADDRESS, SAME_BUILDING, count_repeat, find_home
from sameplace.core.clusters.address_votes import expect_votes, settle_address
from sameplace.core.clusters.leader_points import forget_point
from sameplace.core.clusters.membership import Clusters
from sameplace.core.clusters.review import are_kept_apart, doubts_of, forget_leader, list_for_review
from sameplace.core.clusters.unit_ids import unit_id_of
from sameplace.core.clusters.units import unit_in
from sameplace.core.display.disclosure import as_shown_to
from sameplace.core.display.leader_address import address_of, agrees
from sameplace.core.events import Source
from sameplace.core.ids import public_id
from sameplace.core.matching.method import Candidate, Choice, Verdict
from sameplace.core.matching.point_keys import without_stand_ins
from sameplace.core.reading import Reading
from sameplace.core.storage.retention import is_kept
from sameplace.core.storage.rows import Home, Leader, Record
from sameplace.core.storage.transaction import Transaction

NO_SUCH_RECORD = "there was no such record"

_MOST_IDS_NAMED = 20


class Decider:
    """Answers get version 0 here; they are numbered when they are committed."""

    def __init__(self, clusters: Clusters, model: str, least_score: float) -> None:
        self.clusters, self.tx, self.method = clusters, clusters.tx, clusters.method
        self._model, self._least_score = model, least_score

    def prefetch(self, record_ids: Sequence[str], readings: Sequence[Reading | None]) -> None:
        tx = self.tx
        tx.records.expect(record_ids)
        if not all(readings):
            expect_erasures(tx, [id for id, reading in zip(record_ids, readings, strict=True) if not reading])
        placed = [reading if reading and reading.place else None for reading in readings]
        tx.addresses.expect(reading.key for reading in compress(readings, map(not_, placed)) if reading)
        joins = self.clusters.prefetch(list(compress(record_ids, placed)), list(filter(None, placed)))
        expect_votes(self.clusters, joins)
        olds = list(map(tx.records.__getitem__, record_ids))
        known = list(zip(filter(None, olds), compress(readings, olds), strict=True))
        self.clusters.expect_leaving([old for old, reading in known if not (reading and _is_at(tx, reading, old))])
        tx.leaders.fetch([old.leader for old, _ in known if old.leader])

    def upsert(
        self, record_id: str, source: Source, reading: Reading, parent: str | None = None, may_replace: bool = True
    ) -> Assigned | Unplaced | Rejected:
        if is_kept(record_id):
            return Rejected(record_id, "`id` starts with the noncharacter U+FDD0, which is reserved", "wrong_type")
        tx = self.tx
        old = tx.records[record_id]
        if old is None:
            answer = self._insert(record_id, source, reading)
        elif old.source == source or (not may_replace and old.source.without_point() == source.without_point()):
            answer = self.restate(record_id, old, reading, "unchanged: the same id with the same text")
        elif may_replace:
            parts.list_part(tx, record_id, old, "")
            answer = self._correct(record_id, old, source, reading)
        else:
            return Rejected(record_id, _why_taken(old.source, source), "id_taken")
        if parent and (record := tx.records[record_id]) and record.parent != parent:
            parts.list_part(tx, record_id, record, parent)
            tx.records.put(record_id, replace(record, parent=parent))
        return answer

    def delete(self, record_id: str) -> list[Removed]:
        """Erase a record and its parts. Their answers follow its own."""
        erased = erase_with_parts(self.clusters, record_id)
        record = erased.pop(record_id, None)
        reason = "erased" if record else NO_SUCH_RECORD
        if erased:
            reason += f"; its further rows were erased: {_some(list(erased))}"
        if left := parts.numbered_like(self.tx, record_id):
            reason += f"; not known to be its further rows, and still stored: {_some(left)}"
        further = [
            replace(_removed(id, old, "erased with its parent"), part_of=record_id) for id, old in erased.items()
        ]
        return [_removed(record_id, record, reason), *further]

    def restate(
        self, record_id: str, record: Record, reading: Reading, reason: str, cause: Cause = "event", was: bytes = b""
    ) -> Assigned | Unplaced:
        """The answer for a record as it stands."""
        leader = self.tx.leaders[record.leader] if record.leader else None
        if leader is None:
            return self._unplaced(record_id, reading)
        place, shown = reading.place, as_shown_to(reading.place, self.clusters.shown_leader(leader))
        return Assigned(
            record_id,
            public_id(record.cluster),
            public_id(unit_id_of(self.tx, record)),
            False,
            self.method.compare(place, without_stand_ins(self.tx, place, leader)).score if place else 0.0,
            place.level if place else "building",
            shown.label,
            reason + reading.caveat,
            reading.components,
            reading.country,
            _public(was),
            cause,
            0,
            self._model,
            address_of(shown),
            register_id=record.register_id or None,
        )

    def _insert(self, record_id: str, source: Source, reading: Reading) -> Assigned | Unplaced:
        tx, place = self.tx, reading.place
        home = find_home(tx, reading, source)
        if not (home and (leader := tx.leaders[home.leader])):
            return self._place(record_id, source, reading, self.method.choose(tx, place) if place else None)
        if not count_repeat(tx, reading.key, home):
            return self._place(record_id, source, reading, home)
        self.clusters.add(home.leader, leader, record_id, place)
        record = Record(home.leader, source, home.unit or "", leader.merged_into)
        unit_id = self.clusters.store_record(record_id, record)
        return self._assigned(record_id, reading, home.leader, leader, unit_id, False, 1.0, SAME_ADDRESS)

    def _correct(self, record_id: str, old: Record, source: Source, reading: Reading) -> Assigned | Unplaced:
        place, clusters = reading.place, self.clusters
        if old.leader and old.source.point:  # it may be the very thing that is corrected
            forget_point(self.tx, old.leader, record_id)
        before = self.tx.leaders[old.leader] if old.leader else None
        verdict = self.method.compare(place, without_stand_ins(self.tx, place, before)) if place and before else None
        old_unit_id = unit_id_of(self.tx, old)
        home = find_home(self.tx, reading, source, old)
        leader = self.tx.leaders[home.leader] if home else None
        if home and leader and verdict and verdict.score >= self._least_score and home.leader != old.leader:
            leader = None if self._is_held_back(old, leader.merged_into or home.leader) else leader
        clusters.leave(record_id, old)
        choice = self.method.choose(self.tx, place) if place and not leader else None
        if verdict and choice:
            choice = self._stay_or_go(old, verdict, choice)
            if (own := self.tx.leaders[old.leader]) and not (own.label or own.absorbed):
                forget_leader(self.tx, old.leader)  # its doubts were about the old text alone
        clusters.remove_record(record_id, old)
        answer = self._place(record_id, source, reading, choice or (home if leader else None), old, old_unit_id)
        clusters.remove_if_empty(old.leader)
        answer.previous_cluster_id = _public(old.cluster)
        return answer

    def _stay_or_go(self, old: Record, verdict: Verdict, choice: Choice) -> Choice:
        """`verdict` compares the new text with the record's leader as it was, which `choice` no longer saw."""
        chosen, own = choice.chosen, self.tx.leaders[old.leader]
        if verdict.score < self._least_score:
            # What is left of its leader may fit anything, but the id belongs to the old place.
            is_back = chosen and chosen.id == old.leader and not verdict.score
            return Choice(None, f"the correction names another place: {verdict.reason}") if is_back else choice
        if chosen and chosen.id != old.leader and self._is_held_back(old, chosen.cluster):
            chosen = None
        if chosen or not own:
            return choice
        return replace(choice, chosen=Candidate(old.leader, own, verdict), reason=verdict.reason)

    def _is_held_back(self, record: Record, cluster: bytes) -> bool:
        """Whether an operator has decided against its move to that cluster."""
        return record.pinned or are_kept_apart(self.tx, record.cluster, cluster)

    def _place(
        self,
        record_id: str,
        source: Source,
        reading: Reading,
        choice: Choice | Home | None,
        old: Record | None = None,
        old_unit_id: bytes | None = None,
    ) -> Assigned | Unplaced:
        place, clusters = reading.place, self.clusters
        unit, created, score = None, False, 1.0
        if isinstance(choice, Home):
            leader_id, unit = choice.leader, choice.unit
            reason = SAME_BUILDING if unit is None else SAME_ADDRESS
            if old is None and (leader := self.tx.leaders[leader_id]):
                clusters.add(leader_id, leader, record_id, place)
            else:  # the leader may just have forgotten this very address
                leader = clusters.enter(leader_id, record_id, place)
        elif place and choice:
            reason = choice.reason
            if chosen := choice.chosen:
                leader_id, leader, score = chosen.id, self._join(chosen, record_id, place), chosen.verdict.score
            else:
                (leader_id, leader), created = clusters.create(record_id, place), True
            if choice.rivals or choice.near_misses:
                for pair in doubts_of(leader_id, record_id, choice):
                    list_for_review(self.tx, pair)
        else:
            clusters.store_record(record_id, Record(b"", source))
            return self._unplaced(record_id, reading)
        if unit is None:
            unit = unit_in(self.tx, place, leader_id, leader) if place else ""
        record = Record(leader_id, source, unit, leader.merged_into)
        if old and old.pinned and old.leader == leader_id:
            record = replace(record, pinned=True)
        same_unit = old and (old.cluster, old.unit) == (record.cluster, record.unit)
        unit_id = clusters.store_record(record_id, record, old_unit_id if same_unit else None)
        clusters.index(record_id, record, reading)
        return self._assigned(record_id, reading, leader_id, leader, unit_id, created, score, reason)

    def _assigned(
        self,
        record_id: str,
        reading: Reading,
        leader_id: bytes,
        leader: Leader,
        unit_id: bytes,
        created: bool,
        score: float,
        reason: str,
    ) -> Assigned:
        cluster = leader.merged_into or leader_id
        cluster_id, shown = public_id(cluster), self.clusters.shown_leader(leader) if leader.merged_into else leader
        if not created:
            if reading.place and not agrees(leader, reading.place):
                shown = settle_address(self.clusters, leader_id, record_id, reading.place) or shown
            shown = as_shown_to(reading.place, shown)
        return Assigned(
            record_id,
            cluster_id,
            cluster_id if unit_id == cluster else public_id(unit_id),
            created,
            score,
            reading.place.level if reading.place else "building",
            shown.label,
            reason + reading.caveat,
            reading.components,
            reading.country,
            None,
            "event",
            0,
            self._model,
            address_of(shown),
        )

    def _join(self, chosen: Candidate, record_id: str, place: Place) -> Leader:
        if chosen.leader.label:
            return self.clusters.join(chosen.id, chosen.leader, record_id, place)
        return self.clusters.enter(chosen.id, record_id, place)

    def _unplaced(self, record_id: str, reading: Reading) -> Unplaced:
        return Unplaced(
            id=record_id,
            reason="the text names no street, house or PO box" + reading.caveat,
            components=reading.components,
            country=reading.country,
            previous_cluster_id=None,
            version=0,
            model=self._model,
        )


def expect_erasures(tx: Transaction, record_ids: list[str]) -> None:
    parts.expect_parts(tx, record_ids)
    history.expect_records(tx, record_ids)


def erase_with_parts(clusters: Clusters, record_id: str) -> dict[str, Record]:
    """Return what was erased."""
    if erased := parts.take_parts(clusters.tx, record_id):
        clusters.expect_leaving(list(erased.values()))
    if record := clusters.tx.records[record_id]:
        parts.list_part(clusters.tx, record_id, record, "")
        erased = {record_id: record} | erased
    history.forget_records(clusters.tx, [record_id, *erased])
    for one, old in reversed(erased.items()):  # the latest first, as they have taught their leaders least
        clusters.erase(one, old)
    return erased


def _is_at(tx: Transaction, reading: Reading, record: Record) -> bool:
    """Whether the record is likely to have this address already."""
    return any(home.leader == record.leader for home in tx.addresses[reading.key] or ())


def _removed(record_id: str, record: Record | None, reason: str) -> Removed:
    cluster = record.cluster if record else b""
    return Removed(id=record_id, previous_cluster_id=_public(cluster), reason=reason, version=0)


def _why_taken(stored: Source, given: Source) -> str:
    if replace(stored, default_country=given.default_country, lat=given.lat, lon=given.lon) != given:
        return "the store holds this id with other text"
    before, now = stored.default_country or "none", given.default_country or "none"
    return f"the store holds this id with the same text, but its default country was {before} and is now {now}"


def _some(ids: list[str]) -> str:
    more = len(ids) - _MOST_IDS_NAMED
    return ", ".join(ids[:_MOST_IDS_NAMED]) + (f" and {more:,} more" if more > 0 else "")


def _public(cluster: bytes) -> str | None:
    return public_id(cluster) if cluster else None
