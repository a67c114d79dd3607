"""Comparing postcodes, towns, districts and provinces."""

import re
from functools import lru_cache
from itertools import product

from rapidfuzz.distance import OSA

from sameplace.core.addresses.areas import is_code, postcode_area, postcode_town
from sameplace.core.addresses.countries import Rules, rules_of
from sameplace.core.addresses.numbers import stems_of
from sameplace.core.addresses.place import PO_BOX, Place
from sameplace.core.addresses.provinces import UNLISTED, lies_within
from sameplace.core.addresses.vocabulary import standard_vocabulary
from sameplace.core.matching.left_overs import without_moved
from sameplace.core.matching.levels import Level
from sameplace.core.matching.number_levels import number_rarity
from sameplace.core.matching.rarity import (
    are_present,
    city_postcodes_keys,
    commonness,
    country_key,
    other_name_keys,
    town_key,
)
from sameplace.core.matching.spelling import Spelling, align, edit_between
from sameplace.core.matching.street_levels import street_rarity
from sameplace.core.storage.rows import Leader

SAME_POSTCODES = (Level.SAME_POSTCODE, Level.SHARED_POSTCODE)
MISSING_POSTCODES = (Level.NO_POSTCODE, Level.POSTCODE_MISSING, Level.POSTCODE_OF_TOWN)
_SILENT = Level.SILENT
_CLOSE_POSTCODES = (Level.NEXT_POSTCODE, Level.MISTYPED_POSTCODE, Level.NEAR_POSTCODE)


def compare_postcodes(place: Place, leader: Leader, rules: Rules) -> Level:
    if place.postcode in leader.postcodes:
        return Level.SHARED_POSTCODE if rules.postcode_covers == "villages" else Level.SAME_POSTCODE
    return _other_postcode(place, leader, rules)


def compare_areas(place: Place, leader: Leader, postcode: Level, rules: Rules) -> tuple[Level, Level, Level]:
    """The levels of the town, the district and the province."""
    is_sole_town = place.town in leader.towns and len(leader.towns) == 1
    town = Level.SAME_TOWN if is_sole_town else _compare_town(place, leader, postcode, rules)
    district = _compare_district(place, leader, postcode, rules) if place.district or leader.districts else _SILENT
    if postcode is Level.SAME_POSTCODE and _covers_one_street(place.postcode, rules):
        town = Level.TOWN_PINNED if town.rank > Level.TOWN_MISSING.rank else town
        return town, district if district is Level.OTHER_DISTRICT else _SILENT, _SILENT
    return (
        town,
        district,
        _compare_province(place, leader, postcode, rules) if place.province and leader.province else _SILENT,
    )


@lru_cache(maxsize=20_000)
def compare_towns(ours: str, theirs: str, country: str) -> Level:
    """By their names alone: Marlow and Harlow are both known towns, and Olzeň is none."""
    rules = rules_of(country)
    vocabulary = standard_vocabulary(rules.languages)
    short, long = sorted((ours.replace(" ", ""), theirs.replace(" ", "")), key=len)
    if short == long:
        return Level.SAME_TOWN
    is_short_known, is_long_known = (commonness(town_key(country, town)) > 0 for town in (short, long))
    if is_short_known and is_long_known:
        return Level.TOWN_EXTENDED if long.startswith(short) else Level.NEIGHBOUR_TOWN
    found = align(ours, theirs, vocabulary, rules.exact_names)
    words = found.ours + found.theirs
    if not words and found.spelling <= Spelling.ABBREVIATED:
        return Level.TOWN_TYPO
    if words and words[-1] in vocabulary.near and long.endswith(words[-1] + short):
        return Level.NEIGHBOUR_TOWN
    if words and found.paired and not (found.ours and found.theirs) and found.spelling <= Spelling.TYPO:
        is_qualified = any(
            word in vocabulary.directions or word in vocabulary.contrasts or len(word) == 1 for word in words
        )
        is_sure = (is_short_known or is_long_known) and not is_qualified
        return Level.TOWN_SHORTENED if is_sure else Level.TOWN_EXTENDED
    if are_present(other_name_keys(country, ours, theirs)) or are_present(other_name_keys(country, theirs, ours)):
        return Level.TOWN_TYPO
    if rules.exact_names:
        return Level.TOWN_SHORTENED if short in long else Level.NEIGHBOUR_TOWN
    if (edit := edit_between(short, long)) is not Spelling.DIFFERENT:
        is_sure = edit is Spelling.SLIP or (edit is Spelling.TYPO and (is_short_known or is_long_known))
        return Level.TOWN_TYPO if is_sure else Level.TOWN_LOOSE_TYPO
    return Level.OTHER_LOCALITY if is_short_known or is_long_known else Level.NEIGHBOUR_TOWN


def _other_postcode(place: Place, leader: Leader, rules: Rules) -> Level:
    ours = place.postcode
    if not ours or not leader.postcodes:
        if not (ours or leader.postcodes):
            return Level.NO_POSTCODE
        towns, postcodes = (leader.towns, (ours,)) if ours else ((place.town,), leader.postcodes)
        for code, town in product(postcodes, towns):
            if lies_in(code, town, place.country):
                return Level.POSTCODE_OF_TOWN
        return Level.POSTCODE_MISSING
    for theirs in leader.postcodes:
        if _is_part_of(ours, theirs, rules) or _is_part_of(theirs, ours, rules):
            return Level.POSTCODE_OF_TOWN
    # A town's post offices each number their boxes from 1, and a street's postcodes are different stretches of it.
    if place.street == PO_BOX or not (place.number or place.house):
        return Level.OTHER_POSTCODE
    if not (place.town or leader.towns or _is_unlikely_twice(place, leader, rules)):
        return Level.OTHER_POSTCODE  # nothing else says where they are
    first, last_characters = leader.postcodes[0], -2 if rules.postcode_covers == "street" else -1
    if len(ours) > 4 and ours[:last_characters] == first[:last_characters]:
        return Level.NEXT_POSTCODE
    is_mistyped, has_one_town = OSA.distance(ours, first, score_cutoff=1) == 1, place.town in leader.towns
    town = place.town or "".join(leader.towns[:1])
    in_town = lies_in(ours, town, place.country) + lies_in(first, town, place.country)
    if postcode_area(ours, rules) == postcode_area(first, rules):
        # Two real postcodes of a city can each have a School Street, however alike they look.
        is_twin = (in_town == 2 or not town) and _is_in_most_towns(place)
        if is_twin or (in_town and not is_mistyped and _may_be_named_twice(place)):
            return Level.OTHER_POSTCODE
        is_unconfirmed = not (is_mistyped or in_town == 2 or (place.town and leader.towns))
        if is_unconfirmed and not _is_unlikely_twice(place, leader, rules):
            return Level.OTHER_POSTCODE  # the one with no town may well be in another
        return Level.MISTYPED_POSTCODE if is_mistyped else Level.NEAR_POSTCODE
    if is_mistyped and in_town < 2 and place.town and leader.towns:
        return Level.WRONG_POSTCODE if in_town and has_one_town else Level.MISTYPED_POSTCODE
    # Towns of one name lie far apart, so it takes the province, or a postcode of no such town, to show that it is one.
    has_one_province = place.province and place.province == leader.province
    street = street_rarity(place.street, place.country)
    is_rare = street is _SILENT or (street is Level.USUAL_STREET and number_rarity(place.stems) is not Level.LOW_NUMBER)
    if has_one_town and in_town == 1 and (has_one_province or is_rare):
        return Level.WRONG_POSTCODE
    return Level.FAR_POSTCODE if has_one_town and has_one_province else Level.OTHER_POSTCODE


def _may_be_named_twice(place: Place) -> bool:
    """A street with a number or a direction is one of a grid, and a rare house number is hardly on two streets."""
    is_unique = place.street.isdigit() or place.direction or number_rarity(place.stems) is _SILENT
    return not is_unique and street_rarity(place.street, place.country) is Level.COMMON_STREET


def _is_in_most_towns(place: Place) -> bool:
    is_low = number_rarity(place.stems) is Level.LOW_NUMBER
    return is_low and street_rarity(place.street, place.country) is Level.COMMON_STREET


def _covers_one_street(postcode: str, rules: Rules) -> bool:
    return rules.postcode_covers == "street" and len(postcode) > 5 and not _is_rural(postcode, rules)


def _is_rural(postcode: str, rules: Rules) -> bool:
    return bool(rules.rural_postcodes and re.match(rules.rural_postcodes, postcode))


def _is_unlikely_twice(place: Place, leader: Leader, rules: Rules) -> bool:
    """Under two postcodes: they are one street's or one city's, or the number is one that few streets reach."""
    if rules.postcode_covers == "street":
        return True
    ours, theirs = place.postcode, leader.postcodes[0]
    starts = (ours[:length] for length in range(1, len(ours)) if theirs.startswith(ours[:length]))
    if any(are_present(city_postcodes_keys(place.country, start)) for start in starts):
        return True
    return number_rarity(place.stems) is not Level.LOW_NUMBER and commonness(country_key(place.country)) > 0


def _compare_town(place: Place, leader: Leader, postcode: Level, rules: Rules) -> Level:
    has_same_postcode = postcode in SAME_POSTCODES
    if not (place.town and leader.towns):
        if not has_same_postcode and place.street == PO_BOX:
            return Level.BOX_ANYWHERE
        if leader.was_located and not (leader.towns or leader.postcodes) and (place.town or place.postcode):
            return Level.TOWN_ERASED
        return Level.TOWN_MISSING if place.town or leader.towns else Level.NO_TOWN
    found = [compare_towns(place.town, leader.towns[0], place.country)]
    if len(leader.towns) > 1:
        found += [compare_towns(place.town, town, place.country) for town in leader.towns[1:]]
        found.sort(key=lambda one: one.rank)
    # A town that the leader took up because of its postcode must not lead on to another postcode or town.
    trusts_all = has_same_postcode or (postcode in MISSING_POSTCODES and found[0].rank <= Level.TOWN_TYPO.rank)
    level = found[0] if trusts_all else found[-1]
    if level.rank <= Level.TOWN_SHORTENED.rank and not (
        level is Level.TOWN_LOOSE_TYPO and (postcode is Level.NO_POSTCODE or postcode in _CLOSE_POSTCODES)
    ):
        return level
    if (trusts_all or len(leader.towns) == 1) and _has_moved(place, leader, rules):
        is_open = postcode in (Level.NO_POSTCODE, Level.POSTCODE_MISSING) and _lie_in_other_areas(place, leader)
        return Level.OTHER_TOWN if is_open else Level.TOWN_IS_DISTRICT
    if (
        level is Level.TOWN_EXTENDED
        and postcode is Level.POSTCODE_MISSING
        and _adds_landmark(place.town, leader.towns[0])
    ):
        return level
    if len(leader.postcodes) > 1 or not (has_same_postcode or len(leader.towns) == 1):
        return Level.OTHER_TOWN  # one of the leader's two is wrong, so neither can vouch for another town
    # A post town that fits both of two villages must not link them.
    for town in leader.towns if len(leader.towns) > 1 else ():
        if _other_town(place, town, compare_towns(place.town, town, place.country), postcode, rules).effect == "veto":
            return Level.OTHER_TOWN
    if postcode is Level.NEAR_POSTCODE and level is not Level.TOWN_EXTENDED and _lie_apart(place, leader):
        return Level.OTHER_TOWN
    return _other_town(place, leader.towns[0], level, postcode, rules)


def _other_town(place: Place, theirs: str, level: Level, postcode: Level, rules: Rules) -> Level:
    """Two names can be one place's only if the postcodes say so, and the street is unlikely to be in both."""
    street, number = street_rarity(place.street, place.country), number_rarity(place.stems)
    is_rare, is_known = street is Level.SILENT, level is Level.NEIGHBOUR_TOWN
    if postcode in SAME_POSTCODES or postcode is Level.POSTCODE_OF_TOWN:
        if rules.postcode_covers == "towns":
            fits = level is Level.TOWN_EXTENDED or not (is_known or (number is Level.LOW_NUMBER and not is_rare))
        else:  # each village of a postcode has its own Hauptstraße
            is_common = number is Level.LOW_NUMBER and (
                street is Level.COMMON_STREET or (not is_rare and _are_both_of_postcode(place, theirs, rules))
            )
            fits = not (
                is_known and is_common and (rules.postcode_covers == "villages" or _is_rural(place.postcode, rules))
            )
    elif postcode in _CLOSE_POSTCODES:
        is_next_door = postcode is Level.NEXT_POSTCODE and rules.postcode_covers == "street"
        fits = is_rare or is_next_door or (number is Level.SILENT if is_known else number is not Level.LOW_NUMBER)
    else:
        fits = False
    return level if fits else Level.OTHER_TOWN


def _lie_apart(place: Place, leader: Leader) -> bool:
    """Town and postcode both say elsewhere, unless the table has either postcode in the other's town."""
    crossed = (place.postcode, leader.towns[0]), (leader.postcodes[0], place.town)
    is_shared = any(lies_in(postcode, town, place.country) for postcode, town in crossed)
    return not is_shared and number_rarity(place.stems) is not _SILENT


def _are_both_of_postcode(place: Place, theirs: str, rules: Rules) -> bool:
    """Where districts vary, the table lists a town's parts as towns too."""
    towns = (place.town, theirs)
    return not rules.districts_vary and all(lies_in(place.postcode, town, place.country) for town in towns)


def _lie_in_other_areas(place: Place, leader: Leader) -> bool:
    """Of two that share a name as town and as district: Richmond in Christchurch is not Richmond in Tasman."""
    is_swapped = place.town in leader.districts and place.district in leader.towns
    return bool(place.province) != bool(leader.province) or bool(place.district and leader.districts and not is_swapped)


def _adds_landmark(ours: str, theirs: str) -> bool:
    """As Neustadt am Main does, where Miami Beach does not."""
    short, long = sorted((ours, theirs), key=len)
    added = long.removeprefix(short).split()
    return len(added) > 1 and len(added[0]) <= 4


def _has_moved(place: Place, leader: Leader, rules: Rules) -> bool:
    """Whether one's town is in the other's district, or its extra words in the other's street."""
    if place.town in leader.districts or place.district in leader.towns:
        return True
    found = align(place.town, leader.towns[0], standard_vocabulary(rules.languages), rules.exact_names)
    left = without_moved(found, place, leader)
    return bool(found.ours and not left.ours) or bool(found.theirs and not left.theirs)


def _compare_district(place: Place, leader: Leader, postcode: Level, rules: Rules) -> Level:
    if not (place.district and leader.districts):
        if rules.unique_streets:
            return Level.SILENT
        # Under another postcode of the town, the district is most likely named to tell two such streets apart.
        is_twin = postcode is Level.NEAR_POSTCODE and number_rarity(place.stems) is Level.LOW_NUMBER
        return Level.OTHER_DISTRICT if is_twin and place.town in leader.towns else Level.DISTRICT_MISSING
    if place.district in leader.districts:
        return Level.SAME_DISTRICT
    vocabulary = standard_vocabulary(rules.languages)
    for district in leader.districts:
        found = align(place.district, district, vocabulary, rules.exact_names)
        left = without_moved(found, place, leader)
        # A name and a number may well be one district: Paris 18, Montmartre.
        ours, theirs = (_sorts_of(words) for words in (left.ours, left.theirs))
        if ours & theirs or found.spelling > Spelling.VARIANT:
            is_close = postcode is Level.NEXT_POSTCODE or postcode is Level.SAME_POSTCODE
            is_next_door = is_close and _covers_one_street(place.postcode, rules) and True not in ours & theirs
            is_rare = (
                postcode in MISSING_POSTCODES
                and number_rarity((*place.stems, *stems_of("".join(leader.numbers[:1])))) is not Level.LOW_NUMBER
            )
            are_opposed = not (
                vocabulary.contrasts.isdisjoint(left.ours) or vocabulary.contrasts.isdisjoint(left.theirs)
            )
            is_settled = rules.districts_vary and (is_rare or postcode in SAME_POSTCODES) and not are_opposed
            return Level.DISTRICT_RENAMED if is_next_door or is_settled else Level.OTHER_DISTRICT
        if found.paired and _only_qualify(left.ours + left.theirs, district, place, postcode, rules):
            return Level.OTHER_DISTRICT
    return Level.SAME_DISTRICT if found.paired else Level.DISTRICT_MISSING


def _only_qualify(words: tuple[str, ...], theirs: str, place: Place, postcode: Level, rules: Rules) -> bool:
    """Parktown North is not Parktown, nor Ash Vale Ash. Under one postcode, such a word may have been left out."""
    if (
        not words
        or rules.districts_vary
        or (postcode is Level.SAME_POSTCODE and _covers_one_street(place.postcode, rules))
    ):
        return False
    vocabulary = standard_vocabulary(rules.languages)
    others = set(words) - vocabulary.contrasts
    short, long = sorted((place.district, theirs), key=len)
    # Vila Nova Esperança and Vila Nova II are not Vila Nova. After Sector 21, a word says where the sector is.
    continues = long == f"{short} {words[0]}" and words[0] != place.town and not is_code(short.rpartition(" ")[2])
    if postcode in SAME_POSTCODES:
        return not others or (continues and words[0].isdigit())
    if continues and not (rules.unique_streets or rules.compare_characters):  # there a division may be left out
        return True
    return all(word in vocabulary.directions or word in vocabulary.offshoots for word in others)


def _sorts_of(words: tuple[str, ...]) -> set[bool]:
    """True for a code and False for a name. A direction's letter is both: East Marton is not Long Marton."""
    return {*map(is_code, words), *(False for word in words if word in ("n", "s", "e", "w"))}


def _compare_province(place: Place, leader: Leader, postcode: Level, rules: Rules) -> Level:
    ours, theirs = place.province, leader.province
    if lies_within(ours, theirs):
        return Level.SAME_PROVINCE
    unlisted = ours.startswith(UNLISTED) + theirs.startswith(UNLISTED)
    if unlisted == 2:
        found = align(ours[1:], theirs[1:], standard_vocabulary(rules.languages), rules.exact_names)
        if not (found.ours and found.theirs) and found.spelling <= Spelling.VARIANT:
            return Level.SAME_PROVINCE
    is_next_door = rules.postcode_covers == "street" and postcode is Level.NEXT_POSTCODE
    is_anywhere = postcode is Level.NO_POSTCODE and street_rarity(place.street, place.country) is Level.COMMON_STREET
    is_renamed = is_next_door or (unlisted == 1 and not is_anywhere) or (unlisted and postcode in SAME_POSTCODES)
    return Level.PROVINCE_RENAMED if is_renamed else Level.OTHER_PROVINCE


@lru_cache(maxsize=20_000)
def lies_in(postcode: str, town: str, country: str) -> bool:
    return bool(town) and commonness(town_key(country, town, postcode_town(postcode, rules_of(country)))) > 0


def _is_part_of(short: str, full: str, rules: Rules) -> bool:
    return full.startswith(f"{short} " if rules.inward_codes else short)
