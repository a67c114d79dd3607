"""Matching labelled data under different settings, in a store in memory. The addresses are parsed only once."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, cast

from msgspec import Struct
from msgspec.structs import replace
from xxhash import xxh3_64_intdigest

from sameplace.core.addresses.place import Place
from sameplace.core.answers import Assigned, Unplaced
from sameplace.core.errors import SameplaceError
from sameplace.core.events import Event, Source
from sameplace.core.matching.leaders import new_leader
from sameplace.core.reading import Reading
from sameplace.core.settings import Settings
from sameplace.engine.engine import Engine
from sameplace.engine.reading.address_reader import AddressReader
from sameplace.evaluation.fitting import Comparisons
from sameplace.evaluation.labelled import Labelled
from sameplace.evaluation.measures import Agreement, Measures, pair_measures
from sameplace.stores import open_store

Halves = tuple[Measures, Measures]  # the one to tune on, and the one held out
_Prepared = list[tuple[Event, Source, Reading]]

_FEWEST_PLACES = 10
FEWEST_PAIRS = 4  # of each kind
_ANY_SCORE = 0.001


class PlaceTrials:
    def __init__(self, labelled: Labelled, settings: Settings, *, by_unit: bool = False) -> None:
        self.labelled, self.settings, self._by_unit = labelled, settings, by_unit
        with Engine(open_store(None), settings) as engine:
            self._read, self._tasks = engine.read, engine.prepare(labelled.events)
        self._held_out = _every_other(filter(None, labelled.labels))

    def answers(self, settings: Settings) -> list[Assigned | Unplaced]:
        with Engine(open_store(None), settings) as engine:
            engine.read = self._read
            return cast(list[Assigned | Unplaced], engine.assign_prepared(self._tasks))

    def agreement(self, answers: Sequence[Assigned | Unplaced]) -> Agreement:
        key = "unit_id" if self._by_unit else "cluster_id"
        return Agreement(self.labelled.labels, [getattr(answer, key, None) for answer in answers])

    def halves(self, settings: Settings, thresholds: Sequence[float]) -> Iterator[Halves]:
        """The whole file is clustered each time: halved first, it would hold half as many places to confuse."""
        if (count := len(set(self.labelled.labels) - {""})) < _FEWEST_PLACES:
            raise SameplaceError(f"tuning needs {_FEWEST_PLACES} labelled places or more, and the file has {count}")
        for threshold in thresholds:
            measures = self.agreement(self.answers(replace(settings, threshold=threshold))).measures
            yield measures(lambda place: place not in self._held_out), measures(self._held_out.__contains__)

    def comparisons(self) -> Comparisons:
        """Within the half to tune on."""
        found = Comparisons()
        found.add_places((one for one in self._places() if one[1] not in self._held_out), self._by_unit)
        return found

    def held_out_places(self) -> set[str]:
        return {place.identity() for place, label in self._places() if label in self._held_out}

    def _places(self) -> Iterator[tuple[Place, str]]:
        for (_, _, reading), label in zip(cast(_Prepared, self._tasks), self.labelled.labels, strict=True):
            if reading.place and label:
                yield reading.place, label


class Pair(Struct):
    sources: tuple[Source, Source]
    readings: tuple[Reading, Reading]
    is_same: bool
    row: int = 0

    @property
    def places(self) -> list[Place | None]:
        return [reading.place for reading in self.readings]

    @property
    def key(self) -> str:
        """The same for a pair that is listed twice, in either order."""
        return min(place.identity() if place else "" for place in self.places)

    def add_to(self, comparisons: Comparisons, by_unit: bool = False) -> None:
        first, second = self.places
        if first and second and not (by_unit and first.unit != second.unit):
            comparisons.add_pair(first, second, self.is_same)


class Outcome(NamedTuple):
    score: float  # the highest threshold at which the two are joined, or 0
    reason: str


class PairTrials:
    """Each pair is judged alone, as `explain` does it."""

    def __init__(self, pairs: Sequence[Pair], settings: Settings, *, by_unit: bool = False) -> None:
        self.pairs, self.settings, self._by_unit = pairs, settings, by_unit
        same = {pair.key for pair in pairs if pair.is_same}
        held_out = _every_other(same) | _every_other({pair.key for pair in pairs} - same)
        self._is_held_out = [pair.key in held_out for pair in pairs]

    def outcomes(self, settings: Settings, read: AddressReader | None = None) -> list[Outcome]:
        """`read` saves loading the parser again."""
        with Engine(open_store(None), replace(settings, threshold=_ANY_SCORE)) as engine:
            engine.read = read or engine.read
            return [self._outcome(engine, pair) for pair in self.pairs]

    def halves(self, settings: Settings, thresholds: Sequence[float]) -> Iterator[Halves]:
        same = sum(pair.is_same for pair in self.pairs)
        kinds = {(pair.is_same, held) for pair, held in zip(self.pairs, self._is_held_out, strict=True)}
        if min(same, len(self.pairs) - same) < FEWEST_PAIRS or len(kinds) < 4:
            raise SameplaceError(
                f"tuning needs {FEWEST_PAIRS} same and {FEWEST_PAIRS} different pairs or more, of several "
                f"addresses, and there are {same:,} and {len(self.pairs) - same:,}"
            )
        rows = list(zip(self.pairs, self.outcomes(settings), self._is_held_out, strict=True))
        for threshold in thresholds:
            tuning, held_out = (
                pair_measures([(pair.is_same, found.score >= threshold) for pair, found, held in rows if held == half])
                for half in (False, True)
            )
            yield tuning, held_out

    def comparisons(self) -> Comparisons:
        """Within the half to tune on."""
        found = Comparisons()
        for pair, is_held_out in zip(self.pairs, self._is_held_out, strict=True):
            if not is_held_out:
                pair.add_to(found, self._by_unit)
        return found

    def held_out_places(self) -> set[str]:
        held_out = (pair for pair, is_held_out in zip(self.pairs, self._is_held_out, strict=True) if is_held_out)
        return {place.identity() for pair in held_out for place in pair.places if place}

    def _outcome(self, engine: Engine, pair: Pair) -> Outcome:
        decider = engine.decider(engine.view())  # never committed, so the store stays empty
        first, second = map(decider.upsert, ("first", "second"), pair.sources, pair.readings)
        one, other = pair.places
        if not (one and other and isinstance(first, Assigned) and isinstance(second, Assigned)):
            return Outcome(0, "one of the two names no place")
        if first.cluster_id != second.cluster_id:
            verdict = engine.method.compare(other, new_leader(one, ""))
            return Outcome(0, verdict.reason + f"; but {second.reason}" * (verdict.score >= _ANY_SCORE))
        if self._by_unit and first.unit_id != second.unit_id:
            return Outcome(0, "different units")
        return Outcome(second.score, second.reason)


Trials = PlaceTrials | PairTrials


def trials_of(labelled: Labelled, settings: Settings, *, by_unit: bool = False) -> Trials:
    if not labelled.are_same:
        return PlaceTrials(labelled, settings, by_unit=by_unit)
    with Engine(open_store(None), settings) as engine:
        tasks = cast(_Prepared, engine.prepare(labelled.events))
    rows = zip(tasks[::2], tasks[1::2], labelled.are_same, labelled.numbers[::2], strict=True)
    pairs = [Pair((one[1], other[1]), (one[2], other[2]), is_same, row) for one, other, is_same, row in rows]
    return PairTrials(pairs, settings, by_unit=by_unit)


def _every_other(keys: Iterable[str]) -> set[str]:
    return set(sorted(set(keys), key=lambda key: xxh3_64_intdigest(key.encode()))[1::2])
