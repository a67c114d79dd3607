"""How a leader comes from a place, and what it learns from those that join it."""

from collections.abc import Iterable
from functools import lru_cache
from zlib import crc32

from msgspec.structs import replace

from sameplace.core.addresses.numbers import stems_of
from sameplace.core.addresses.place import Place
from sameplace.core.matching.number_levels import compare_forms
from sameplace.core.storage.rows import Leader

# Past this many teachers a leader takes up no more spellings, only what a later veto could rest on.
_MOST_SPELLING_TEACHERS = 8
_MOST_TEACHERS = 24


def new_leader(place: Place, record_id: str) -> Leader:
    return Leader(
        place.label(),
        place.country,
        place.sure_of_country,
        (place.number,) if place.number else (),
        _with((place.street,), place.second_street) if place.street else (),
        place.kind,
        place.direction,
        (place.town,) if place.town else (),
        (place.postcode,) if place.postcode else (),
        place.province,
        (record_id,),
        (place.district,) if place.district else (),
        (place.house,) if place.house else (),
        building=place.house if place.is_building else "",
    )


def place_of(leader: Leader) -> Place:
    """The leader as one address, with its first value of each field, to compare it with another leader."""
    number, street, town, postcode, district, house = (
        values[0] if values else ""
        for values in (leader.numbers, leader.streets, leader.towns, leader.postcodes, leader.districts, leader.houses)
    )
    return Place(
        leader.country,
        leader.sure_of_country,
        number,
        stems_of(number),
        street,
        leader.kind,
        leader.direction,
        town,
        postcode,
        leader.province,
        district,
        house,
        "",
        {},
        point=leader.points[0][1:] if leader.points else None,
    )


def with_facts_of(leader: Leader, others: Iterable[Leader]) -> Leader:
    """The leader, with what the other leaders of its merged cluster know and it does not."""
    for other in others:
        street = other if other.streets[:1] == leader.streets[:1] else leader
        numbers = (form for form in street.numbers if leader.numbers and form not in leader.numbers)
        leader = replace(
            leader,
            country=other.country if other.sure_of_country and not leader.sure_of_country else leader.country,
            sure_of_country=leader.sure_of_country or other.sure_of_country,
            numbers=(*leader.numbers, *(n for n in numbers if compare_forms(n, leader.numbers).effect != "veto")),
            kind=leader.kind or street.kind,
            direction=leader.direction or street.direction,
            towns=leader.towns or other.towns,
            postcodes=leader.postcodes or other.postcodes,
            province=leader.province or other.province,
            districts=leader.districts or other.districts,
        )
    return leader


def emptied(leader: Leader) -> Leader:
    """The leader without anything that it learned from its members' text."""
    return _with_role(Leader(), leader)


def refounded(leader: Leader, place: Place, record_id: str) -> Leader:
    return _with_role(new_leader(place, record_id), leader)


@lru_cache(maxsize=1024)
def value_hashes(leader: Leader) -> str:
    """A short hash, as one character, of each value that the leader holds."""
    country = leader.country if leader.sure_of_country else ""
    single = [(value,) for value in (leader.kind, leader.direction, leader.province, country, leader.building)]
    fields = (leader.numbers, leader.streets, leader.towns, leader.postcodes, leader.districts, leader.houses, *single)
    checksums = (crc32(value.encode(), field) for field, values in enumerate(fields) for value in values if value)
    return "".join(chr(checksum % 0xD800) for checksum in checksums)  # surrogates start there


def has_keys_of(leader: Leader, place: Place) -> bool:
    """Whether the leader already holds all that the place's blocking keys are made of."""
    return (
        (place.street in leader.streets or not place.street)
        and (place.town in leader.towns or not place.town)
        and (place.postcode in leader.postcodes or not place.postcode)
        and (place.number in leader.numbers or not place.number)
        and (not place.house or place.house in leader.houses)
    )


def _has_details_of(leader: Leader, place: Place) -> bool:
    return (
        (leader.kind != "" or not place.kind)
        and (leader.direction != "" or not place.direction)
        and (leader.province != "" or not place.province)
        and (leader.building != "" or not place.is_building)
        and (leader.sure_of_country or not place.sure_of_country)
        and (not place.district or place.district in leader.districts)
    )


def taught(leader: Leader, place: Place, record_id: str) -> Leader | None:
    """The leader with all that the place knows, or None where it learns nothing."""
    if (has_keys_of(leader, place) and _has_details_of(leader, place)) or len(leader.teachers) >= _MOST_TEACHERS:
        return None
    confirms_country = place.sure_of_country and not leader.sure_of_country
    first_location = (place.town and not leader.towns) or (place.postcode and not leader.postcodes)
    wiser = replace(
        leader,
        label=place.label() if place.town and not leader.towns else leader.label,
        country=place.country if confirms_country else leader.country,
        sure_of_country=leader.sure_of_country or confirms_country,
        numbers=_with(leader.numbers, place.number),
        streets=_with(_with(leader.streets, place.street), place.second_street),
        kind=leader.kind or place.kind,
        direction=leader.direction or place.direction,
        towns=_with(leader.towns, place.town),
        postcodes=_with(leader.postcodes, place.postcode),
        province=leader.province or place.province,
        teachers=(*leader.teachers, record_id),
        districts=_with(leader.districts, place.district),
        houses=_with(leader.houses, place.house),
        building=leader.building or (place.house if place.is_building else ""),
    )
    if len(leader.teachers) < _MOST_SPELLING_TEACHERS or first_location or _facts(wiser) != _facts(leader):
        return wiser
    return None


def _with_role(knowledge: Leader, old: Leader) -> Leader:
    return replace(
        knowledge,
        pages=old.pages,
        merged_into=old.merged_into,
        absorbed=old.absorbed,
        split_off=old.split_off,
        was_located=old.was_located or bool(old.towns or old.postcodes),
    )


def _facts(leader: Leader) -> tuple[object, ...]:
    return (
        set(leader.numbers),
        leader.kind,
        leader.direction,
        leader.province,
        leader.sure_of_country,
        bool(leader.houses),
        bool(leader.districts),
    )


def _with(known: tuple[str, ...], value: str) -> tuple[str, ...]:
    return known if not value or value in known else (*known, value)
