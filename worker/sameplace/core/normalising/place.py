"""A whole address in canonical form."""

import re
from collections.abc import Mapping
from functools import lru_cache, partial

from msgspec import Struct
from msgspec.structs import replace

from sameplace.core.answers import Level
from sameplace.core.normalising.areas import (
    is_placeholder,
    read_postcode,
    read_province,
    read_town,
    split_town,
    town_aliases,
)
from sameplace.core.normalising.countries import Rules, rules_of
from sameplace.core.normalising.houses import House, read_house
from sameplace.core.normalising.numbers import Number, read_number, with_flat_letter
from sameplace.core.normalising.repairs import repaired, street_needs_repair
from sameplace.core.normalising.streets import Street, read_street, with_arabic_digits
from sameplace.core.normalising.text import fold, to_ascii
from sameplace.core.normalising.units import read_unit
from sameplace.core.normalising.vocabulary import Vocabulary, standard_vocabulary
from sameplace.core.settings import Settings

# Raise this whenever a change here or in matching gives a stored address other keys: stores then ask for a reindex.
RULES_VERSION = 1

PO_BOX = "#"  # stands where the street would be

_NO_NUMBER, _NO_STREET, _NO_HOUSE = Number(), Street(), House()
_BLOCK_DIGITS = re.compile(r"\d.*", re.DOTALL)


class Place(Struct, gc=False):
    country: str
    sure_of_country: bool
    number: str
    stems: tuple[str, ...]
    street: str
    kind: str
    direction: str
    town: str
    postcode: str
    province: str
    district: str
    house: str
    unit: str
    components: Mapping[str, str]

    @property
    def level(self) -> Level:
        return "po_box" if self.street == PO_BOX else "building" if self.number or self.house else "street"

    def label(self) -> str:
        """The place as typed, with no unit, firm, care-of or note."""
        typed = self.components.get
        if self.street == PO_BOX:
            line = typed("po_box", "")
        else:
            number = typed("number", "") if self.number else ""
            street = typed("street") or (typed("district", "") if self.number else "")
            line = f"{number} {street}" if rules_of(self.country).number_first else f"{street} {number}"
        parts = (self.house and typed("name"), line.strip(), typed("city") or typed("postcode"), self.country)
        return " ".join(", ".join(filter(None, parts)).split())


class Normaliser:
    """Streets, towns and numbers recur, so each is read once and kept in a cache of bounded size."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._street = lru_cache(100_000)(self._read_street)
        self._town = lru_cache(50_000)(self._read_town)
        self._number = lru_cache(30_000)(lambda text, country: read_number(text, rules_of(country)))
        self._postcode = lru_cache(50_000)(lambda text, country: read_postcode(text, rules_of(country)))
        self._province = lru_cache(5_000)(lambda text, country: read_province(text, country, rules_of(country)))
        self._unit = lru_cache(5_000)(read_unit)
        own_vocabulary = partial(Vocabulary, abbreviations=settings.abbreviations)
        by_languages = lru_cache(None)(own_vocabulary) if settings.abbreviations else standard_vocabulary
        self._vocabulary = lru_cache(None)(lambda country: by_languages(rules_of(country).languages))
        self._aliases = lru_cache(None)(
            lambda country: town_aliases(country, self._vocabulary(country), settings.town_aliases)
        )

    def place(self, components: Mapping[str, str], country: str, sure: bool, number_leads: bool) -> Place | None:
        """None where the components name no place. `number_leads`: the number stands right before the name."""
        street = self._street(text, country) if (text := components.get("street")) else _NO_STREET
        if street.needs_repair or "name" in components:
            components, number_leads = repaired(components, rules_of(country), self._vocabulary(country), number_leads)
            street = self._street(text, country) if (text := components.get("street")) else _NO_STREET
        typed = components.get
        town, district = self._town(text, country) if (text := typed("city")) else ("", "")
        number = self._number(text, country) if (text := typed("number")) else _NO_NUMBER
        place = Place(
            country,
            sure,
            number.form,
            number.stems,
            street.name,
            street.kind,
            street.direction,
            town,
            self._postcode(text, country) if (text := typed("postcode")) else "",
            self._province(text, country) if (text := typed("province")) else "",
            self._town(text, country)[0] if (text := typed("district")) else district,
            "",
            self._unit(text) if (text := f"{number.unit} {typed('unit', '')}") != " " else "",
            components,
        )
        if place.district == town:
            place.district = ""
        if not (street.name and number.form.isdigit()) or place.unit or "name" in components or country == "JP":
            return self._with_special_cases(place, rules_of(country), number_leads)
        return place

    def _with_special_cases(self, place: Place, rules: Rules, number_leads: bool) -> Place | None:
        typed = place.components.get
        if rules.block_numbers:
            self._move_block_number(place, rules)
        elif place.number and rules.hyphenated_numbers and _is_in(place, rules.hyphenated_numbers):
            _set_number(place, read_number(typed("number", ""), rules, hyphenated=True))
        elif rules.named_houses and place.number.isdigit() and len(place.unit) == 1 and place.unit.isalpha():
            _set_number(place, with_flat_letter(place.number, place.unit))
        if (box := typed("po_box")) and not (place.street and place.number):
            return _as_po_box(place, box)
        if name := typed("name"):
            self._add_house(place, read_house(name, self._vocabulary(place.country)), rules, number_leads)
        if place.number and not place.street and not place.house:
            self._name_by_village(place, rules)
        located = place.town or place.postcode
        if place.street:
            return place if place.number or place.house or place.kind or located else None
        return place if (place.house and located) or (place.number and _has_own_postcode(place, rules)) else None

    def _add_house(self, place: Place, house: House, rules: Rules, number_leads: bool) -> None:
        if not place.number:
            place.house = house.name
        elif rules.named_houses and house.name and number_leads and house.sort != "blocks":
            # In "3 Rose Cottages, High Street" the number counts along the row, not along the street.
            place.district = place.district or place.street
            _set_street(place, self._street(place.components["name"], place.country))
        elif rules.named_houses and house.sort != "other":
            place.house = house.name
            if number_leads and not place.unit:
                place.unit = self._unit(place.components["number"])
                _set_number(place, _NO_NUMBER)

    def _name_by_village(self, place: Place, rules: Rules) -> None:
        """Where houses are numbered by village, its name serves as the street."""
        village = place.components.get("district") or place.components.get("city")
        by_town_alone = rules.number_first and "district" not in place.components
        if village and not by_town_alone and not _has_own_postcode(place, rules):
            _set_street(place, self._street(village, place.country))

    def _move_block_number(self, place: Place, rules: Rules) -> None:
        typed = place.components.get
        line = to_ascii(with_arabic_digits(f"{typed('district', '')}{typed('street', '')} {typed('number', '')}"))
        block = _BLOCK_DIGITS.search(line)
        _set_number(place, read_number(block[0], rules) if block else _NO_NUMBER)
        _set_street(place, Street(fold(line[: block.start()] if block else line).replace(" ", "")))
        place.district = ""

    def _read_street(self, text: str, country: str) -> Street:
        vocabulary = self._vocabulary(country)
        street = read_street(text, vocabulary)
        if street_needs_repair(text, rules_of(country), vocabulary):
            return replace(street, needs_repair=True)
        return _NO_STREET if not street.kind and is_placeholder(fold(text)) else street

    def _read_town(self, text: str, country: str) -> tuple[str, str]:
        vocabulary, aliases = self._vocabulary(country), self._aliases(country)
        town, district = (read_town(part, vocabulary) if part else "" for part in split_town(text))
        return aliases.get(town, town), aliases.get(district, district)


def _as_po_box(place: Place, text: str) -> Place | None:
    digits = "".join(re.findall(r"\d+", to_ascii(text))).lstrip("0")
    if not digits:
        return None
    _set_number(place, Number(digits, (digits,)))
    _set_street(place, Street(PO_BOX))
    place.unit = ""
    return place


def _has_own_postcode(place: Place, rules: Rules) -> bool:
    return rules.postcode_names_street and len(place.postcode) >= 6


def _is_in(place: Place, areas: tuple[str, ...]) -> bool:
    return place.postcode.startswith(areas) or place.town in areas or place.province in areas


def _set_number(place: Place, number: Number) -> None:
    place.number, place.stems = number.form, number.stems


def _set_street(place: Place, street: Street) -> None:
    place.street, place.kind, place.direction = street.name, street.kind, street.direction
