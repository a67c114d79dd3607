"""The parts of an address that may be shown, and the best of each among a place's records."""

import re
from collections import Counter
from collections.abc import Callable, Mapping
from operator import attrgetter
from typing import Any

from msgspec import Struct

from sameplace.core.addresses.countries import Rules, rules_of
from sameplace.core.addresses.numbers import read_number
from sameplace.core.addresses.place import PO_BOX, Place
from sameplace.core.addresses.text import fold
from sameplace.core.answers import Level
from sameplace.core.display.layout import Address, shown_postcode, shown_province, shown_street
from sameplace.core.display.spelling import is_latin, local_town, proper_case
from sameplace.core.matching.rarity import commonness, street_key, town_key

_HAS_LONG_NUMBER = re.compile(r"(?:\d[ ()./-]*){6}").search


class Parts(Struct, frozen=True, gc=False, array_like=True):
    """One record's, ready to print. None holds a unit, a note, a person or a tenant."""

    name: str
    number: str
    street: str
    district: str
    town: str
    province: str  # as typed
    postcode: str
    country: str
    level: Level
    # Normalised, so that the spellings of one value vote together.
    street_key: str = ""
    street_details: int = 0  # how many of the type and the direction it has
    town_key: str = ""
    province_key: str = ""
    postcode_key: str = ""

    def address(self) -> Address:
        line = shown_street(self.name, self.number, self.street, self.country)
        province = shown_province(self.province_key, self.country, is_latin(line))
        return Address(line, self.district, self.town, province, self.postcode, self.country)


def parts_of(place: Place) -> Parts:
    shown, country = place.shown(), place.country
    name, number, street, district = street_parts(place)
    return Parts(
        name,
        number,
        street,
        district and proper_case(district, country),
        local_town(shown["town"], place.town, country, is_latin(street or name or number)),
        shown["province"] and proper_case(shown["province"], country),
        shown_postcode(place.postcode, country),
        country,
        place.level,
        place.street,
        bool(place.kind) + bool(place.direction),
        place.town,
        place.province,
        place.postcode,
    )


def street_parts(place: Place) -> tuple[str, str, str, str]:
    """The name, number and street, and the district unless it stands in for the street."""
    country, rules = place.country, rules_of(place.country)
    name, number, street, district = place.shown_line()
    if district and _HAS_LONG_NUMBER(district):  # a phone number, which a street field held
        district = ""
    if place.street == PO_BOX:
        return "", proper_case(number or place.components.get("locker", ""), country), "", ""
    if not number.isdigit():
        number = number and _without_unit(number, place, rules)
    if number and not rules.named_houses:
        name = ""
    elif number and not place.house and (row := place.components.get("building")) and rules.named_houses:
        name, number = f"{number} {row}", ""  # 3 Rose Cottages, High Street
    if rules.block_numbers and street and district:
        street, district = f"{street}, {district}" if is_latin(street) else district + street, ""
    elif not street:
        is_in_village = number and not (name or rules.number_first)
        street, district = district or (place.components.get("city", "") if is_in_village else ""), ""
    return name and proper_case(name, country), number, proper_case(street, country), district


def best_parts(votes: Mapping[Parts, int]) -> Parts:
    """Each part as most records have it. The number is one that was given with the street, and so on for the rest."""
    if len(votes) == 1:
        return next(iter(votes))
    country = _commonest(votes, attrgetter("country"))
    on_street = _agreeing(votes, "street_key", lambda key: commonness(street_key(key)))
    street = _best_spelt(_most(on_street, attrgetter("street_details")), "street")
    in_town = _agreeing(votes, "town_key", lambda key: commonness(town_key(country, key)))
    in_town = _most(in_town, lambda one: is_latin(one.town) == is_latin(street))
    in_province = _agreeing(votes, "province_key", lambda key: not key.startswith("?"))
    postcode = _best_spelt(_most(votes, lambda one: len(one.postcode)), "postcode")
    number = _best_spelt(on_street, "number")
    # Beside a number, the name of a record that has none may be a tenant's.
    named = {one: times for one, times in on_street.items() if one.number or not number}
    return Parts(
        _best_spelt(named, "name"),
        number,
        street,
        _best_spelt(on_street, "district"),
        _best_spelt(in_town, "town"),
        _best_spelt(in_province, "province"),
        postcode,
        country,
        "building" if any(one.level == "building" for one in on_street) else next(iter(on_street)).level,
        street_key=next(iter(on_street)).street_key,
        town_key=next(iter(in_town)).town_key,
        province_key=next(iter(in_province)).province_key,
        postcode_key=next((one.postcode_key for one in votes if one.postcode == postcode), ""),
    )


def _without_unit(number: str, place: Place, rules: Rules) -> str:
    if place.unit and read_number(number, rules).unit:  # the 5 of 5/12
        return place.number.partition("~")[0].upper()
    number = " ".join(number.split()).strip(" ,;")
    return number.lower() if rules.latin_suffixes and number[-2:].isalpha() else number


def _agreeing(votes: Mapping[Parts, int], key: str, known: Callable[[str], int]) -> Mapping[Parts, int]:
    """Those with the commonest value. Of equals, a known name wins over what may be its typo."""
    value = _commonest(votes, attrgetter(key), known)
    return {one: times for one, times in votes.items() if getattr(one, key) == value}


def _most(votes: Mapping[Parts, int], measure: Callable[[Parts], int]) -> Mapping[Parts, int]:
    most = max(map(measure, votes))
    return {one: times for one, times in votes.items() if measure(one) == most}


def _best_spelt(votes: Mapping[Parts, int], part: str) -> str:
    """The commonest, and of equals the longest. Accents count for it, however many records left them out."""
    texts = {getattr(one, part) for one in votes} - {""}
    if len(texts) < 2:
        return next(iter(texts), "")
    accented = {fold(text): text for text in sorted(texts, key=lambda text: (len(text.encode()), text))}
    accented = {key: text for key, text in accented.items() if not text.isascii()}
    spelt = {text: accented.get(fold(text), text) for text in texts}
    return _commonest(votes, lambda one: spelt.get(getattr(one, part), ""), len)


def _commonest(votes: Mapping[Parts, int], value: Callable[[Parts], str], then: Callable[[str], Any] = bool) -> str:
    counts: Counter[str] = Counter()
    for one, times in votes.items():
        counts[value(one)] += times
    del counts[""]
    return next(iter(counts), "") if len(counts) < 2 else max(counts, key=lambda text: (counts[text], then(text)))
