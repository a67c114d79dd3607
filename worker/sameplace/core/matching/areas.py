"""Comparing towns and postcodes. Each is judged in the light of the other."""

from rapidfuzz.distance import OSA

from sameplace.core.addresses.areas import postcode_area
from sameplace.core.addresses.countries import Rules, rules_of
from sameplace.core.addresses.place import PO_BOX, Place
from sameplace.core.addresses.vocabulary import standard_vocabulary
from sameplace.core.matching.method import Finding
from sameplace.core.matching.towns import Likeness, likeness
from sameplace.core.storage.rows import Leader

SAME_TOWN = Finding(1, "same town")
NO_TOWN = Finding(1, "no town")
TOWN_MISSING = Finding(0.99, "town missing")
TOWN_VARIANT = Finding(0.97, "town written differently")
TOWN_VARIANT_ALONE = Finding(0.91, "town written differently")
OTHER_NAME = Finding(0.88, "another locality of the postcode")
TOWN_IMPLIED = Finding(0.9, "town missing")
TOWN_GUESSED = Finding(0.89, "a guess: nothing shows that the town is the same", guess=True)
NOWHERE = Finding(0.9, "a guess: neither has a town or a postcode")
DIFFERENT_TOWN = Finding(0, "different towns")
DIFFERENT_DISTRICT = Finding(0, "different districts")
DIFFERENT_PROVINCE = Finding(0, "different provinces")
TOWN_ERASED = Finding(0, "the records that showed the place's town are gone")
BOX_ANYWHERE = Finding(0, "nothing shows that the PO boxes are in one town")

SAME_POSTCODE = Finding(1, "same postcode")
NO_POSTCODE = Finding(1, "no postcode")
POSTCODE_MISSING = Finding(0.98, "postcode missing")
NEXT_POSTCODE = Finding(0.94, "neighbouring postcode")
NEAR_POSTCODE = Finding(0.92, "nearby or mistyped postcode")
WRONG_POSTCODE = Finding(0.85, "wrong postcode")
DIFFERENT_POSTCODE = Finding(0, "different postcodes")

OTHER_POSTCODES = (NEXT_POSTCODE, NEAR_POSTCODE, WRONG_POSTCODE)
_UNCONFLICTING = (NO_POSTCODE, POSTCODE_MISSING)


def compare_areas(place: Place, leader: Leader) -> tuple[Finding, Finding]:
    """The findings on the town and on the postcode."""
    if place.postcode in leader.postcodes:
        if place.district and leader.districts and _is_in_another_village(place, leader):
            return DIFFERENT_DISTRICT, SAME_POSTCODE
        return _town_of_same_postcode(place, leader), SAME_POSTCODE
    rules = rules_of(place.country)
    postcode = _other_postcode(place, leader, rules)
    if place.province != leader.province and place.province and leader.province:
        return DIFFERENT_PROVINCE, postcode
    if (place.district or leader.districts) and _districts_conflict(place, leader, postcode, rules):
        return DIFFERENT_DISTRICT, postcode
    if place.town and leader.towns:
        return _town_of_other_postcode(place, leader, postcode, rules), postcode
    if place.street == PO_BOX:
        return BOX_ANYWHERE, postcode
    if leader.was_located and not (leader.towns or leader.postcodes) and (place.town or place.postcode):
        return TOWN_ERASED, postcode
    if postcode in _UNCONFLICTING:
        return NOWHERE if postcode is NO_POSTCODE and not (place.town or leader.towns) else TOWN_GUESSED, postcode
    if postcode not in (NEXT_POSTCODE, NEAR_POSTCODE) or _is_common_street(place, rules):
        return TOWN_MISSING, DIFFERENT_POSTCODE
    return TOWN_IMPLIED if postcode is NEXT_POSTCODE or _is_rare_number(place) else TOWN_GUESSED, postcode


def _town_of_same_postcode(place: Place, leader: Leader) -> Finding:
    if place.town in leader.towns:
        return SAME_TOWN
    if not place.town or not leader.towns:
        return TOWN_MISSING if place.town or leader.towns else NO_TOWN
    rules = rules_of(place.country)
    alike = likeness(place.town, leader.towns, rules)
    if alike <= Likeness.PART or _is_district_of_other(place, leader):
        return TOWN_VARIANT
    if len(leader.postcodes) > 1:  # one of them is wrong, so neither can vouch for another town
        return DIFFERENT_TOWN
    if alike is Likeness.SIMILAR:
        return TOWN_VARIANT
    # One postcode can cover several villages, each with its own Hauptstraße.
    is_one_village = not (rules.postcode_spans_towns or _is_common_street(place, rules))
    return OTHER_NAME if rules.postcode_decides or is_one_village else DIFFERENT_TOWN


def _is_in_another_village(place: Place, leader: Leader) -> bool:
    rules = rules_of(place.country)
    return not rules.postcode_decides and _is_common_street(place, rules) and _districts_differ(place, leader, rules)


def _town_of_other_postcode(place: Place, leader: Leader, postcode: Finding, rules: Rules) -> Finding:
    unconflicting = postcode in _UNCONFLICTING
    # A town that the leader took up because of its postcode must not lead on to another postcode.
    if place.town in leader.towns and (unconflicting or len(leader.towns) == 1):
        return SAME_TOWN
    likenesses = [likeness(place.town, (town,), rules) for town in leader.towns]
    best, worst = min(likenesses), max(likenesses)
    enough = Likeness.TYPO if _is_common_street(place, rules) else Likeness.VARIANT
    if worst <= enough or (unconflicting and _nearest_of_like_length(place, leader, rules) <= enough):
        return SAME_TOWN if best is Likeness.SAME else TOWN_VARIANT_ALONE
    if len(leader.towns) > 1 and not unconflicting:
        return DIFFERENT_TOWN
    if _is_district_of_other(place, leader) and postcode is not WRONG_POSTCODE:
        return TOWN_VARIANT_ALONE
    # Where a postcode is one street, its neighbours are in the same village.
    if rules.postcode_names_street and (
        postcode is NEXT_POSTCODE or (postcode is NEAR_POSTCODE and best is Likeness.PART)
    ):
        return OTHER_NAME if len(leader.postcodes) == 1 else DIFFERENT_TOWN
    return DIFFERENT_TOWN


def _nearest_of_like_length(place: Place, leader: Leader, rules: Rules) -> Likeness:
    """A typo of one of the leader's towns stands, whatever other names it has learned."""
    of_like_length = tuple(town for town in leader.towns if abs(len(town) - len(place.town)) <= 1)
    return likeness(place.town, of_like_length, rules) if of_like_length else Likeness.DIFFERENT


def _other_postcode(place: Place, leader: Leader, rules: Rules) -> Finding:
    ours = place.postcode
    if not ours or not leader.postcodes:
        return POSTCODE_MISSING if ours or leader.postcodes else NO_POSTCODE
    if any(_is_part_of(ours, theirs, rules) or _is_part_of(theirs, ours, rules) for theirs in leader.postcodes):
        return POSTCODE_MISSING
    if place.street == PO_BOX:  # a town's post offices each number their boxes from 1
        return DIFFERENT_POSTCODE
    first, last_characters = leader.postcodes[0], -2 if rules.postcode_names_street else -1
    if len(ours) > 4 and ours[:last_characters] == first[:last_characters]:
        return NEXT_POSTCODE
    if OSA.distance(ours, first, score_cutoff=1) == 1:
        return NEAR_POSTCODE
    is_common = _is_common_street(place, rules)  # a city can have several Hauptstraßen
    if postcode_area(ours, rules) == postcode_area(first, rules):
        return (
            DIFFERENT_POSTCODE
            if is_common and not (_is_rare_number(place) or place.street.isdigit())
            else NEAR_POSTCODE
        )
    return (
        WRONG_POSTCODE if place.province and place.province == leader.province and not is_common else DIFFERENT_POSTCODE
    )


def _districts_conflict(place: Place, leader: Leader, postcode: Finding, rules: Rules) -> bool:
    if _is_district_of_other(place, leader) or (postcode is NEXT_POSTCODE and rules.postcode_names_street):
        return False
    if place.district and leader.districts:
        # People often disagree on a district, and a building's number in the town's register settles it.
        is_settled = postcode in _UNCONFLICTING and rules.dual_numbers and _is_rare_number(place)
        return not is_settled and _districts_differ(place, leader, rules)
    # A locality is written where a post town has the street twice, and then the postcode's sector differs too.
    return rules.inward_codes and postcode not in _UNCONFLICTING


def _districts_differ(place: Place, leader: Leader, rules: Rules) -> bool:
    """A name and a number may well be one district: Paris 18, Montmartre."""
    name, number = _name_and_number(place.district)
    known = [_name_and_number(district) for district in leader.districts]
    names, numbers = (tuple(filter(None, parts)) for parts in zip(*known, strict=True))
    if number and numbers:
        return number not in numbers
    return bool(name and names) and likeness(name, names, rules) is Likeness.DIFFERENT


def _name_and_number(district: str) -> tuple[str, str]:
    name = district.rstrip("0123456789")
    return name.strip(), district[len(name) :]


def _is_part_of(short: str, full: str, rules: Rules) -> bool:
    return full.startswith(f"{short} " if rules.inward_codes else short)


def _is_common_street(place: Place, rules: Rules) -> bool:
    return place.street in standard_vocabulary(rules.languages).common_streets


def _is_rare_number(place: Place) -> bool:
    """Two streets of one name seldom both reach a high number, unless it is a round one."""
    return any(len(stem) > 2 and not stem.endswith("00") for stem in place.stems)


def _is_district_of_other(place: Place, leader: Leader) -> bool:
    return place.town in leader.districts or place.district in leader.towns
