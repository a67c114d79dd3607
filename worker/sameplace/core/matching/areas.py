"""Comparing towns and postcodes. Each is judged in the light of the other."""

from enum import Enum, auto
from functools import cache

from rapidfuzz.distance import OSA

from sameplace.core.matching.method import Finding
from sameplace.core.matching.spelling import LIKELY_TYPO, typo_similarity
from sameplace.core.normalising.areas import postcode_area
from sameplace.core.normalising.countries import Rules, rules_of
from sameplace.core.normalising.place import PO_BOX, Place
from sameplace.core.normalising.tables import table
from sameplace.core.normalising.text import word_set
from sameplace.core.normalising.vocabulary import standard_vocabulary
from sameplace.core.rows import Leader

SAME_TOWN = Finding(1, "same town")
NO_TOWN = Finding(1, "no town")
TOWN_MISSING = Finding(0.99, "town missing")
TOWN_VARIANT = Finding(0.97, "town written differently")
TOWN_VARIANT_ALONE = Finding(0.91, "town written differently")
OTHER_NAME = Finding(0.88, "another locality of the same postcode")
TOWN_GUESSED = Finding(0.87, "a guess: nothing shows that the town is the same", guess=True)
NOWHERE = Finding(0.89, "a guess: neither has a town or a postcode")
DIFFERENT_TOWN = Finding(0, "different towns")
DIFFERENT_DISTRICT = Finding(0, "different districts and postcodes")
DIFFERENT_PROVINCE = Finding(0, "different provinces")
BOX_ANYWHERE = Finding(0, "nothing shows that the PO boxes are in one town")

SAME_POSTCODE = Finding(1, "same postcode")
NO_POSTCODE = Finding(1, "no postcode")
POSTCODE_MISSING = Finding(0.97, "postcode missing")
NEAR_POSTCODE = Finding(0.92, "nearby or mistyped postcode")
WRONG_POSTCODE = Finding(0.85, "wrong postcode")
DIFFERENT_POSTCODE = Finding(0, "different postcodes")


class _Towns(Enum):
    SAME = auto()
    VARIANT = auto()  # surely one town, with a typo or a district
    SIMILAR = auto()  # one town if the postcode says so
    DIFFERENT = auto()


def compare_areas(place: Place, leader: Leader) -> tuple[Finding, Finding]:
    """The findings on the town and on the postcode."""
    if place.postcode in leader.postcodes:
        return _town_of_same_postcode(place, leader), SAME_POSTCODE
    rules = rules_of(place.country)
    postcode = _other_postcode(place, leader, rules)
    if place.province != leader.province and place.province and leader.province:
        return DIFFERENT_PROVINCE, postcode
    conflicting = postcode not in (NO_POSTCODE, POSTCODE_MISSING)
    if not place.town or not leader.towns:
        if place.street == PO_BOX:
            return BOX_ANYWHERE, postcode
        if conflicting and (postcode is not NEAR_POSTCODE or _is_common_street(place, rules)):
            return TOWN_MISSING, DIFFERENT_POSTCODE
        return NOWHERE if postcode is NO_POSTCODE and not (place.town or leader.towns) else TOWN_GUESSED, postcode
    if (
        conflicting
        and place.district
        and leader.districts
        and _relate(place.district, leader.districts, rules) is (_Towns.DIFFERENT)
    ):
        return DIFFERENT_DISTRICT, postcode
    # A town that the leader took up because of its postcode must not lead on to another postcode.
    if place.town in leader.towns and not (conflicting and len(leader.towns) > 1):
        return SAME_TOWN, postcode
    relations = {_relate(place.town, (town,), rules) for town in leader.towns}
    if _Towns.DIFFERENT not in relations:
        if _Towns.SAME in relations:
            return SAME_TOWN, postcode
        if _Towns.VARIANT in relations:
            return TOWN_VARIANT_ALONE, postcode
    if not conflicting and _is_district_of_other(place, leader):
        return TOWN_VARIANT_ALONE, postcode
    return DIFFERENT_TOWN, postcode


def are_apart(a: Place | Leader, b: Leader, rules: Rules) -> bool:
    """Whether two addresses are known to be in different towns."""
    towns, postcodes = (a.towns, a.postcodes) if isinstance(a, Leader) else ((a.town,), (a.postcode,))
    if any(postcode in b.postcodes for postcode in postcodes):
        return False
    if a.province and b.province and a.province != b.province:
        return True
    if any(towns) and b.towns:
        return all(_relate(town, b.towns, rules) in (_Towns.SIMILAR, _Towns.DIFFERENT) for town in towns)
    areas = {postcode_area(postcode, rules) for postcode in b.postcodes}
    return bool(areas) and any(postcodes) and areas.isdisjoint(postcode_area(code, rules) for code in postcodes)


def _town_of_same_postcode(place: Place, leader: Leader) -> Finding:
    if place.town in leader.towns:
        return SAME_TOWN
    if not place.town or not leader.towns:
        return TOWN_MISSING if place.town or leader.towns else NO_TOWN
    rules = rules_of(place.country)
    if _relate(place.town, leader.towns, rules) is not _Towns.DIFFERENT or _is_district_of_other(place, leader):
        return TOWN_VARIANT
    # One postcode can cover several villages, each with its own Hauptstraße.
    if len(leader.postcodes) == 1 and (rules.postcode_decides or not _is_common_street(place, rules)):
        return OTHER_NAME
    return DIFFERENT_TOWN


def _other_postcode(place: Place, leader: Leader, rules: Rules) -> Finding:
    ours = place.postcode
    if not ours or not leader.postcodes:
        return POSTCODE_MISSING if ours or leader.postcodes else NO_POSTCODE
    if any(_is_part_of(ours, theirs, rules) or _is_part_of(theirs, ours, rules) for theirs in leader.postcodes):
        return POSTCODE_MISSING
    if place.street == PO_BOX:  # a town's post offices each number their boxes from 1
        return DIFFERENT_POSTCODE
    first = leader.postcodes[0]
    if postcode_area(ours, rules) == postcode_area(first, rules) or OSA.distance(ours, first, score_cutoff=1) == 1:
        return NEAR_POSTCODE
    return WRONG_POSTCODE if place.province and place.province == leader.province else DIFFERENT_POSTCODE


def _is_part_of(short: str, full: str, rules: Rules) -> bool:
    return full.startswith(f"{short} " if rules.inward_codes else short)


def _is_common_street(place: Place, rules: Rules) -> bool:
    return place.street in standard_vocabulary(rules.languages).common_streets


def _is_district_of_other(place: Place, leader: Leader) -> bool:
    return place.town in leader.districts or place.district in leader.towns


def _relate(town: str, others: tuple[str, ...], rules: Rules) -> _Towns:
    return min((_relate_two(town, other, rules) for other in others), key=lambda relation: relation.value)


def _relate_two(a: str, b: str, rules: Rules) -> _Towns:
    short, long = sorted((a, b), key=len)
    glued_short, glued_long = short.replace(" ", ""), long.replace(" ", "")
    if glued_short == glued_long:
        return _Towns.SAME
    if long.startswith(f"{short} "):
        connected = long.split()[len(short.split())] in _connectors()
        return _Towns.VARIANT if connected or not rules.languages.startswith("en") else _Towns.SIMILAR
    if rules.exact_names:
        return _Towns.VARIANT if glued_short in glued_long else _Towns.DIFFERENT
    typo = typo_similarity(glued_short, glued_long)
    if typo >= LIKELY_TYPO and glued_long[1:] != glued_short:  # Bradford is not Radford
        return _Towns.VARIANT
    return _Towns.SIMILAR if typo or glued_short in glued_long else _Towns.DIFFERENT


@cache
def _connectors() -> frozenset[str]:
    return word_set(table("words")["towns"]["connectors"])
