"""An address against a leader, as one level for each part."""

from sameplace.core.addresses.countries import rules_of
from sameplace.core.addresses.place import Place
from sameplace.core.matching.area_levels import MISSING_POSTCODES, SAME_POSTCODES, compare_areas, compare_postcodes
from sameplace.core.matching.levels import Level
from sameplace.core.matching.number_levels import compare_numbers, number_rarity, share_town_number
from sameplace.core.matching.street_levels import compare_streets, street_rarity
from sameplace.core.storage.rows import Leader

Levels = tuple[Level, ...]

_SILENT = Level.SILENT
_LONE_DIRECTIONS = tuple("nsew")  # they are the end of the house's name: Mill House West
_ONE_NAME = (Level.SAME_NAME, Level.SIMILAR_NAME, Level.NAME_MOVED)
_OTHER_STREETS = (Level.OTHER_STREET, Level.STREET_NUMBERED)


def compare(place: Place, leader: Leader, stop_at_veto: bool = False) -> Levels:
    """With `stop_at_veto`, a veto that no other part can lift may be all that is returned."""
    is_abroad = place.country != leader.country and place.sure_of_country and leader.sure_of_country
    if stop_at_veto and is_abroad:
        return (Level.OTHER_COUNTRY,)
    number, name = compare_numbers(place, leader)
    if stop_at_veto and (number.effect == "veto" or name.effect == "veto"):
        return number, name
    rules = rules_of(place.country)
    postcode = compare_postcodes(place, leader, rules)
    if stop_at_veto and postcode.effect == "veto":
        return (postcode,)
    town, district, province = compare_areas(place, leader, postcode, rules)
    if stop_at_veto and (town.effect == "veto" or district.effect == "veto"):
        return town, district
    street, words, kind, direction = compare_streets(place, leader)
    shorter_street = place.street
    if street is not Level.SAME_STREET or words is not _SILENT or direction is not _SILENT:
        if len(theirs := "".join(leader.streets[:1])) < len(shorter_street):
            shorter_street = theirs
        is_named = name in _ONE_NAME
        is_pinned = postcode is Level.SAME_POSTCODE and rules.postcode_covers == "street"
        # A house name, a postcode of one street, or a number that the town has once, can stand in for the street.
        if street is Level.STREET_MISSING and not (is_named or is_pinned):
            street = Level.STREET_UNCONFIRMED
        elif is_named and is_pinned and street is not Level.STREET_MISSING and direction is not Level.OTHER_DIRECTION:
            if street.effect == "veto" and place.street not in _LONE_DIRECTIONS:
                street, words, kind, direction = Level.STREET_OF_HOUSE, _SILENT, _SILENT, _SILENT
        elif street in _OTHER_STREETS and town is Level.SAME_TOWN and _is_one_building(place, leader, postcode):
            street, kind, shorter_street = Level.STREET_OF_NUMBER, _SILENT, ""
        if direction is Level.ADDED_DIRECTION and is_pinned:
            direction = Level.DIRECTION_MISSING
        elif direction is Level.DIRECTION_MISSING and (postcode in MISSING_POSTCODES or _may_be_on_both(place, leader)):
            direction = Level.ADDED_DIRECTION
    return (
        number,
        name,
        street,
        words,
        kind,
        direction,
        town,
        district,
        province,
        postcode,
        Level.OTHER_COUNTRY if is_abroad else _SILENT if rules.unique_streets else Level.STREETS_REPEAT,
        street_rarity[place.country][shorter_street],
        _SILENT if name is Level.SAME_NAME else number_rarity(place.stems),
    )


def _may_be_on_both(place: Place, leader: Leader) -> bool:
    """Low numbers lie near where a main street changes sides, and West Broadway is a street of its own."""
    is_likely_twice = (
        not (place.kind or leader.kind) or street_rarity(place.street, place.country) is Level.COMMON_STREET
    )
    return is_likely_twice and number_rarity(place.stems) is not _SILENT


def _is_one_building(place: Place, leader: Leader, postcode: Level) -> bool:
    """Another postcode is another part of the town, which numbers its buildings from 1 too."""
    if postcode is Level.NO_POSTCODE:  # the town may be the district of two villages
        return False
    return (postcode in SAME_POSTCODES or postcode in MISSING_POSTCODES) and share_town_number(place, leader)
