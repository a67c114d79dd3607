"""Finding the entries that a batch of addresses may be, in a few round trips, and choosing among them."""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from itertools import chain
from typing import Generic, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from sameplace.core.addresses.countries import rules_of
from sameplace.core.addresses.place import Probe as BlockProbe
from sameplace.core.matching.blocks import entries_near
from sameplace.core.matching.levels import Level
from sameplace.core.points import Point
from sameplace.core.register import keys
from sameplace.core.register.by_words import compare_words, words_held
from sameplace.core.register.clues import Clue, Evidence
from sameplace.core.register.comparison import Address, compare_site
from sameplace.core.register.distances import with_distances
from sameplace.core.register.keys import Item, Probe
from sameplace.core.register.phrases import read_phrase
from sameplace.core.register.rows import Entry, Fetch, line_of, unpack_site
from sameplace.core.register.scoring import VETOED, Scorer, is_exact, reason_of, shares

T = TypeVar("T")

_FEW = 2  # in a block of up to this many, every item is a candidate whatever its text
_MOST_SITES = 100  # that an address is compared with
_UNITS = (Clue.SAME_UNIT, Clue.SAME_DOOR, Clue.ROOM_OF_UNIT, Clue.UNIT_MOVED)
_IN_RANGE: frozenset[Level | Clue] = frozenset(
    (Level.START_OF_RANGE, Level.END_OF_RANGE, Level.OVERLAPPING_RANGE, Level.ONE_OF_LIST, Clue.NUMBER_LISTED)
)
_UNIT_LEAD = 3  # the log-odds by which a building must outdo its own unit
_PLAUSIBLE = 2  # the log-odds from which an entry can outrank another by its words
_OMISSIONS = (
    Level.OPTIONAL_LETTER,
    Level.DISTRICT_MISSING,
    Level.NO_TOWN,
    Level.TOWN_MISSING,
    Level.NO_POSTCODE,
    Level.POSTCODE_MISSING,
    Level.POSTCODE_OF_TOWN,
)


class Candidate(Struct, gc=False):
    entry: Entry
    evidence: Evidence
    log_odds: float
    country: str
    postcode: str  # as the entry has it typed
    score: float = 0.0
    is_rival: bool = False  # it has a share in the score


class Outcome(Struct, gc=False):
    """`candidates` has each entry once, the best first. That one is the nearest miss where there is no match."""

    is_match: bool
    reason: str
    candidates: list[Candidate]

    @property
    def register_id(self) -> str | None:
        return self.candidates[0].entry.id if self.is_match else None


class _Rows(dict[int, T | None], Generic[T]):
    def __init__(self, fetch: Fetch, decode: Callable[[bytes], T]) -> None:
        self._fetch, self._decode = fetch, decode

    def fetch(self, wanted: Iterable[int]) -> None:
        if unread := {key: None for key in wanted if key not in self}:
            self.update(unread)
            self.update((key, self._decode(row)) for key, row in self._fetch(unread).items())


class Search:
    """For one batch, since it keeps the rows that it has read."""

    def __init__(self, fetch: Fetch, scorer: Scorer, least_score: float) -> None:
        self._scorer, self._least_score = scorer, least_score
        self._sites = _Rows(fetch, unpack_site)
        self._blocks = _Rows(fetch, lambda row: [] if row == keys.CROWDED else keys.unpack_block(row))

    def match(self, addresses: Sequence[Address], *, wants_misses: bool = True) -> list[Outcome]:
        probes = [keys.probes_of(one.place, one.text) for one in addresses]
        found = self._candidates(addresses, [own[:1] for own in probes])
        doubtful = [index for index, own in enumerate(found) if not self._is_settled(own)]
        again = [addresses[index] for index in doubtful]
        streets = self._streets(again)
        wider = [probes[i] + keys.wider_probes(one.place, one.line) for i, one in zip(doubtful, again, strict=True)]
        more = self._candidates(again, wider, by_words=True)
        if wants_misses:
            self._add_neighbours(again, streets, more)
        for index, own in zip(doubtful, more, strict=True):
            found[index] = own
        return list(map(self._outcome, addresses, found))

    def entries(self, ids: Sequence[str]) -> dict[str, Entry]:
        """Of those that the register has, each one's first spelling, with its point only if that is its own."""
        id_keys = {id: keys.key_of(id, keys.ID) for id in ids}
        self._blocks.fetch(id_keys.values())
        sites = {id: block[0][1] for id, key in id_keys.items() if (block := self._blocks[key])}
        self._sites.fetch(sites.values())
        found = {
            id: door.entry
            for id, key in sites.items()
            if (site := self._sites[key])
            for door in reversed(site.doors)
            if door.entry.id == id
        }
        points = {id: point for id, entry in found.items() if (point := entry.source.point)}
        self._blocks.fetch(map(keys.stand_in_key, points.values()))
        for id, point in points.items():
            if self._is_stand_in(point):
                found[id] = replace(found[id], source=found[id].source.without_point())
        return found

    def _candidates(
        self, addresses: Sequence[Address], probes: Sequence[list[Probe]], *, by_words: bool = False
    ) -> list[list[Candidate]]:
        site_keys = self._near(probes)
        self._fetch_sites(addresses, site_keys)
        return [self._compare(one, own, by_words=by_words) for one, own in zip(addresses, site_keys, strict=True)]

    def _fetch_sites(self, addresses: Sequence[Address], site_keys: Sequence[list[int]]) -> None:
        self._sites.fetch(chain.from_iterable(site_keys))
        points: set[Point | None] = set()
        for address, own in zip(addresses, site_keys, strict=True):
            if point := address.place.point:
                sites = filter(None, map(self._sites.__getitem__, own))
                points.update((point,), (door.entry.source.point for site in sites for door in site.doors))
        self._blocks.fetch(map(keys.stand_in_key, filter(None, points)))

    def _is_stand_in(self, point: Point) -> bool:
        return self._blocks[keys.stand_in_key(point)] is not None

    def _near(self, probes: Sequence[list[Probe]]) -> list[list[int]]:
        """For each address, the sites under its probes whose text could be the same, mistyped or shortened."""
        found: list[dict[int, None]] = [{} for _ in probes]
        asked = [(own, *probe) for own, some in zip(found, probes, strict=True) for probe in dict.fromkeys(some)]
        for depth in range(keys.DEPTH + 1):
            self._blocks.fetch(key for _, key, _ in asked)
            crowded = []
            for own, key, text in asked:
                if block := self._blocks[key]:
                    probe = BlockProbe(key, text, 0 if depth else _FEW)
                    own.update(dict.fromkeys(entries_near(probe, block)))  # type: ignore[arg-type]
                elif block is not None:
                    crowded += [(own, narrow, text) for narrow in keys.narrower(key, text, depth)]
            asked = crowded
        return [list(own)[:_MOST_SITES] for own in found]

    def _compare(self, address: Address, site_keys: Iterable[int], *, by_words: bool = False) -> list[Candidate]:
        compared, areas = [], []
        by_words &= rules_of(address.place.country).number_first
        for site in filter(None, map(self._sites.__getitem__, site_keys)):
            doors = compare_site(address, site)
            for door, evidence in doors + compare_words(address, site, doors) if by_words else doors:
                compared.append((door.entry, evidence))
                areas.append((site.leader.country, door.postcode))
        if address.place.point:
            compared = with_distances(address.place.point, compared, self._is_stand_in)
        found = [
            Candidate(entry, evidence, self._scorer.log_odds(evidence), *area)
            for (entry, evidence), area in zip(compared, areas, strict=True)
        ]
        if len(found) > 1:
            self._level_ranges(found)
            found.sort(key=_rank)
            best = {one.entry.id: one for one in reversed(found)}
            found = [one for one in found if best[one.entry.id] is one]
        rivals = _rivals([one for one in found if one.log_odds != VETOED])
        if len(rivals) > 1 and by_words:
            rivals = _with_most_words(address, rivals)
        for one, score in zip(rivals, shares([one.log_odds for one in rivals]), strict=True):
            one.score, one.is_rival = round(score, 3), True
        return sorted(found, key=lambda one: not one.is_rival)

    def _level_ranges(self, found: list[Candidate]) -> None:
        """21-23 is 23 as much as it is 21: where the register has both, only other evidence may choose."""
        in_range = [(one, level) for one in found for level in _IN_RANGE.intersection(one.evidence)]
        if len(in_range) > 1:
            _, best = max(in_range, key=lambda pair: pair[0].log_odds)
            for one, level in in_range:
                if level is not best and one.log_odds != VETOED:
                    one.log_odds = self._scorer.log_odds(tuple(best if e is level else e for e in one.evidence))

    def _is_settled(self, found: list[Candidate]) -> bool:
        """Whether other keys could only bring entries that fit worse."""
        if not found or found[0].score < self._least_score:
            return False
        return all(one.effect != "doubt" or one in _OMISSIONS or one.part == "line" for one in found[0].evidence)

    def _streets(self, addresses: Sequence[Address]) -> list[list[int]]:
        """The register's streets that each address can be on. Notes whether there are any."""
        street_keys = [keys.street_keys(one.place) if one.place.street else [] for one in addresses]
        street_keys = [own[:-1] or own for own in street_keys]
        self._blocks.fetch(chain.from_iterable(street_keys))
        found = []
        for address, own in zip(addresses, street_keys, strict=True):
            form = keys.street_form(address.place)
            by_area = [[key for text, key in self._blocks[one] or () if _fits(form, text)] for one in own]
            found.append(list(chain.from_iterable(by_area)))
            address.has_known_street = bool(found[-1])
            address.has_known_postcode = bool(address.place.postcode and by_area and by_area[0])
        return found

    def _add_neighbours(
        self, addresses: Sequence[Address], streets: Sequence[list[int]], found: list[list[Candidate]]
    ) -> None:
        """Where the street lacks the number, the nearest miss is the closest number that it has."""
        lacking = [index for index, own in enumerate(found) if streets[index] and not any(map(_is_on_street, own[:1]))]
        self._blocks.fetch(streets[index][0] for index in lacking)
        nearest = {i: _closest(addresses[i].place.stems[0], self._blocks[streets[i][0]] or []) for i in lacking}
        self._fetch_sites([addresses[index] for index in nearest], list(nearest.values()))
        for index, site_keys in nearest.items():
            misses = [one for one in self._compare(addresses[index], site_keys)[:1] if not one.is_rival]
            found[index] = misses + [one for one in found[index] if all(one.entry.id != m.entry.id for m in misses)]

    def _outcome(self, address: Address, found: list[Candidate]) -> Outcome:
        if not found:
            return Outcome(False, "no entry is like this address", found)
        best = found[0]
        reason = reason_of(best.evidence)
        if best.score >= self._least_score:
            return Outcome(True, reason, found)
        if sum(one.score for one in found) >= self._least_score:
            return Outcome(False, "several entries fit, and none by a clear lead", found)
        if Level.OTHER_NUMBER in best.evidence and address.has_known_street:
            return Outcome(False, "the register has the street, but not this number", found)
        return Outcome(False, f"the nearest entry {'is in doubt' if best.is_rival else 'differs'}: {reason}", found)


def _rank(candidate: Candidate) -> tuple[float, int, str]:
    return -candidate.log_odds, _faults(candidate.evidence), candidate.entry.id


@lru_cache(maxsize=20_000)
def _faults(evidence: Evidence) -> int:
    return sum({"veto": 10, "doubt": 1}.get(one.effect, 0) for one in evidence if one.part != "unit")


def _rivals(fits: list[Candidate]) -> list[Candidate]:
    """An entry that is the very address outranks all others, and a unit outranks its building."""
    if len(fits) < 2:
        return fits
    if exact := [one for one in fits if is_exact(one.evidence)]:
        return exact
    units = [one.log_odds for one in fits if any(unit in one.evidence for unit in _UNITS)]
    least = max(units) + _UNIT_LEAD if units else VETOED
    return [one for one in fits if Clue.UNIT_NOT_LISTED not in one.evidence or one.log_odds > least]


def _with_most_words(address: Address, rivals: list[Candidate]) -> list[Candidate]:
    """An entry that has all of the address's words that another has, and more, outranks it."""
    phrases = [read_phrase(line_of(one.entry.source), one.postcode, one.country) for one in rivals]
    held = [words_held(address, phrase, one.evidence) for one, phrase in zip(rivals, phrases, strict=True)]
    strong = {
        (words, phrase.marks)
        for one, words, phrase in zip(rivals, held, phrases, strict=True)
        if one.log_odds > _PLAUSIBLE and Clue.NOT_NEAREST not in one.evidence
    }
    return [
        one
        for one, words, phrase in zip(rivals, held, phrases, strict=True)
        if not any(words < more and marks in (address.phrase.marks, phrase.marks) for more, marks in strong)
    ]


def _fits(ours: str, theirs: str) -> bool:
    (our_kind, our_direction), (kind, direction) = ours.split("|"), theirs.split("|")
    return our_direction == direction and (our_kind == kind or not (our_kind and kind))


def _is_on_street(candidate: Candidate) -> bool:
    is_elsewhere = any(one.effect == "veto" and one.part not in ("number", "unit") for one in candidate.evidence)
    return candidate.is_rival or not is_elsewhere


def _closest(stem: str, numbers: list[Item]) -> list[int]:
    def gap(item: Item) -> float:
        return abs(int(item[0]) - int(stem)) if item[0].isdigit() and stem.isdigit() else float("inf")

    return [min(numbers, key=gap)[1]] if numbers else []
