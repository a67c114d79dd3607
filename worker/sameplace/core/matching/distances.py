"""What coordinates add to a comparison. They veto, and they lift doubts that the text left; they lift no veto."""

from functools import lru_cache

from msgspec.structs import replace

from sameplace.core.addresses.countries import rules_of
from sameplace.core.addresses.place import Place
from sameplace.core.addresses.vocabulary import standard_vocabulary
from sameplace.core.matching.comparison import Levels
from sameplace.core.matching.levels import Level
from sameplace.core.matching.method import Finding, Verdict
from sameplace.core.matching.point_keys import TOO_FAR_IN_TOWN, points_of
from sameplace.core.matching.scorer import Scorer
from sameplace.core.points import Point, least_distance
from sameplace.core.storage.rows import Leader

# In metres.
SAME_SPOT = 150  # two providers' points for one place are this close about 19 times in 20
_SAME_AREA = 500
_TOO_FAR = 2_000  # between two lines with no town, for which no geocoder can have given a town's centre
_METRES_A_DEGREE = 111_000

_AREA = ("town", "district", "province", "postcode")
_STREET = ("street", "words", "type", "direction")
_OPEN_AREA = (Level.NO_TOWN, Level.TOWN_MISSING, Level.NO_POSTCODE, Level.POSTCODE_MISSING, Level.POSTCODE_OF_TOWN)
_NO_STREET = (Level.NO_STREET, Level.STREET_MISSING)
# Neighbours differ in just these ways, so being near says nothing about them.
_OF_NEIGHBOURS = (*_NO_STREET, Level.STREET_LOOKALIKE, Level.STREET_OF_HOUSE, Level.STREET_OF_NUMBER, Level.USUAL_TYPE)
_NO_NUMBER = (Level.NO_NUMBER, Level.NUMBER_MISSING)


def lies_elsewhere(place: Place, leader: Leader) -> bool:
    """Whether the place's point is too far from a leader that holds its very address."""
    return _too_far(place, leader) is not None


def located_verdict(scorer: Scorer, levels: Levels, place: Place, leader: Leader) -> Verdict:
    """`levels` compare the texts."""
    verdict, point, points = scorer.verdict(levels), place.point, points_of(leader)
    if not (point and points):
        return verdict
    if far := _too_far(place, leader):
        note = f"{_shown(far)} apart"
        reason = note if verdict.score else f"{verdict.reason}, {note}"
        return Verdict(0.0, reason, verdict.findings | {"distance": Finding(0, note)})
    metres = min(least_distance(point, other) + _rounding(point) + _rounding(other) for other in points)
    # Two records with the very same point may both have it from a geocoder that found only their town. So it tells
    # which town a line is in, but not which of that town's places it is.
    if metres > _SAME_AREA or (not metres and all(_name_towns(place, leader))):
        return verdict
    is_same_spot = 0 < metres <= SAME_SPOT and not any(level in levels for level in _NO_NUMBER)
    if is_same_spot and not verdict.score and _continues_street(place, leader):
        levels = tuple(Level.SILENT if level.part in _STREET else level for level in levels)
        verdict = scorer.verdict(levels)
        verdict = replace(verdict, reason=f"same street with another after it, {verdict.reason}")
    if not verdict.score:
        return verdict
    lifted = scorer.verdict(tuple(Level.SILENT if _is_lifted(level, is_same_spot) else level for level in levels))
    note = f"{_shown(metres)} apart"
    finding = Finding(1, note, lifted.log_odds - verdict.log_odds)
    reason = f"{verdict.reason.partition(';')[0]}, {note}"
    lead = 2 if metres <= SAME_SPOT else 1  # enough to break a tie with a place that is further off
    return replace(
        lifted, reason=reason, findings=verdict.findings | {"distance": finding}, log_odds=lifted.log_odds + lead
    )


def _is_lifted(level: Level, is_same_spot: bool) -> bool:
    if is_same_spot and level.effect == "doubt":
        return level.part in _AREA or (level.part in _STREET and level not in _OF_NEIGHBOURS)
    return level in _OPEN_AREA


def _name_towns(place: Place, leader: Leader) -> tuple[bool, bool]:
    return bool(place.town or place.postcode), bool(leader.towns or leader.postcodes)


def _too_far(place: Place, leader: Leader) -> float | None:
    """The distance to the leader's nearest point, if it is past the limit."""
    if not ((point := place.point) and (points := points_of(leader))):
        return None
    limit = TOO_FAR_IN_TOWN if any(_name_towns(place, leader)) else _TOO_FAR
    distances = [least_distance(point, other) for other in points]
    if min(distances) <= limit:
        return None
    slack = _rounding(point) + max(map(_rounding, points))
    return min(distances) if min(distances) > limit + slack else None


@lru_cache(4096)
def _rounding(point: Point) -> float:
    """How far off a point may be that has fewer than three decimals."""
    for decimals in (0, 1, 2):
        if (round(point[0], decimals), round(point[1], decimals)) == point:
            return _METRES_A_DEGREE * 0.1**decimals
    return 0


def _continues_street(place: Place, leader: Leader) -> bool:
    """Whether one's street is the other's, type and all, and then a cross street: Queen St E, Waverley Ave."""
    vocabulary = standard_vocabulary(rules_of(place.country).languages)
    ours = (place.street, place.kind, place.direction)
    for street in leader.streets if vocabulary.kind_comes_last else ():
        (short, kind, direction), (long, _, other_direction) = sorted(
            (ours, (street, leader.kind, leader.direction)), key=lambda one: len(one[0])
        )
        if not (kind and long.startswith(f"{short} ")):
            continue
        word, *rest = long[len(short) :].split()
        # Inside a name, St was read as Saint and Dr as Doctor.
        spellings = {vocabulary.synonyms.get(one, kind) for one, its in vocabulary.kinds.items() if its == kind}
        own_direction = vocabulary.directions.get(rest[0]) if len(rest) > 1 else None
        has_direction = direction in ("", own_direction or other_direction)
        if word in spellings and has_direction and any(one not in vocabulary.directions for one in rest):
            return True
    return False


def _shown(metres: float) -> str:
    return f"{metres:.0f} m" if metres < 1000 else f"{metres / 1000:,.0f} km"
