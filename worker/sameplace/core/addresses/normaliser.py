"""From components to a place, with the cases where one field changes how another is read."""

import re
from collections.abc import Mapping

from sameplace.core.addresses.countries import Rules, rules_of
from sameplace.core.addresses.fields import Fields
from sameplace.core.addresses.houses import House, read_house
from sameplace.core.addresses.numbers import Number, read_number, stems_of, with_flat_letter
from sameplace.core.addresses.place import PO_BOX, Place
from sameplace.core.addresses.repairs import repaired
from sameplace.core.addresses.streets import Street, with_arabic_digits
from sameplace.core.addresses.text import fold, to_ascii
from sameplace.core.settings import Settings

_NO_NUMBER, _NO_STREET = Number(), Street()
_BOX_NUMBERS = re.compile(r"\d[\d ]*(?:[a-z]\b)?").findall
_BLOCK_DIGITS = re.compile(r"\d.*", re.DOTALL)


class Normaliser:
    def __init__(self, settings: Settings) -> None:
        self._fields = Fields(settings)

    def place(self, components: Mapping[str, str], country: str, sure: bool, number_leads: bool) -> Place | None:
        """None where the components name no place. `number_leads`: the number stands right before the name."""
        fields, rules, named = self._fields, rules_of(country), "name" in components
        street = fields.street(text.lower(), country) if (text := components.get("street")) else _NO_STREET
        if named or street.needs_repair:
            components, number_leads = repaired(components, rules, fields.vocabulary(country), number_leads)
            street, named = fields.street(components.get("street", "").lower(), country), True
        typed = components.get
        number = fields.number(text, country) if (text := typed("number")) else _NO_NUMBER
        town, district = fields.town(text.lower(), country) if (text := typed("city")) else ("", "")
        if not (town or rules.telling_provinces) and (text := typed("province")) and not typed("postcode"):
            town = fields.town(text.lower(), country)[0]  # Berlin and Barcelona are both
        if text := typed("district"):
            district = fields.district(text.lower(), country)
        place = Place(
            country,
            sure,
            number.form,
            number.stems,
            street.name,
            street.kind,
            street.direction,
            town,
            fields.postcode(text, country) if (text := typed("postcode")) else "",
            fields.province(text, country) if rules.telling_provinces and (text := typed("province")) else "",
            district if district != town else "",
            "",
            fields.unit(f"{number.unit} {typed('unit', '')}") if number.unit or "unit" in components else "",
            components,
        )
        if town in rules.boroughs:
            place.town = rules.boroughs[town].get(place.postcode[:3], town)
        if street.name and number.form.isdigit() and not (named or place.unit or rules.block_numbers):
            return place
        return self._with_special_cases(place, rules, number_leads)

    def _with_special_cases(self, place: Place, rules: Rules, number_leads: bool) -> Place | None:
        typed = place.components.get
        if rules.block_numbers:
            _move_block_number(place, rules)
        elif place.number and _is_in(place, rules.hyphenated_numbers):
            _set_number(place, read_number(typed("number", ""), rules, hyphenated=True))
        elif rules.named_houses and place.number.isdigit() and len(place.unit) == 1 and place.unit.isalpha():
            _set_number(place, with_flat_letter(place.number, place.unit))
        if (box := typed("po_box")) and not (place.street and place.number):
            return _as_po_box(place, box)
        house = read_house(name, self._fields.vocabulary(place.country)) if (name := typed("name")) else House()
        self._add_house(place, house, rules, number_leads)
        if place.number and not place.street and not place.house:
            self._name_by_village(place, rules)
        located = place.town or place.postcode
        if place.street:
            return place if place.number or place.house or place.kind or located else None
        # With only a town beside it, a name that sounds like no house is more likely a person's.
        return (
            place
            if (place.house and (place.postcode or (place.town and house.sort != "other")))
            or (place.number and _has_own_postcode(place, rules))
            else None
        )

    def _add_house(self, place: Place, house: House, rules: Rules, number_leads: bool) -> None:
        if not place.number:
            place.house = house.name
        elif rules.named_houses and house.name and number_leads and house.sort != "blocks":
            # In "3 Rose Cottages, High Street" the number counts along the row, not along the street.
            place.district = place.district or place.street
            _set_street(place, self._fields.street(place.components["name"].lower(), place.country))
        elif rules.named_houses and house.sort != "other":
            place.house = house.name
            if number_leads and not place.unit:
                place.unit = self._fields.unit(place.components["number"])
                _set_number(place, _NO_NUMBER)

    def _name_by_village(self, place: Place, rules: Rules) -> None:
        """Where houses are numbered by village, its name serves as the street."""
        village = place.components.get("district") or place.components.get("city")
        by_town_alone = rules.number_first and "district" not in place.components
        if village and not by_town_alone and not _has_own_postcode(place, rules):
            _set_street(place, self._fields.street(village.lower(), place.country))


def _move_block_number(place: Place, rules: Rules) -> None:
    typed = place.components.get
    line = to_ascii(with_arabic_digits(f"{typed('district', '')}{typed('street', '')} {typed('number', '')}"))
    block = _BLOCK_DIGITS.search(line)
    _set_number(place, read_number(block[0], rules) if block else _NO_NUMBER)
    _set_street(place, Street(fold(line[: block.start()] if block else line).replace(" ", "")))
    place.district = ""


def _as_po_box(place: Place, text: str) -> Place | None:
    # Spaces only group a number's digits, but a word parts two numbers: RR 1 Box 23.
    plain = fold(text)
    form = ".".join(number.replace(" ", "").lstrip("0") for number in _BOX_NUMBERS(plain))
    if not form:
        return None
    if "locker" in place.components:  # a PO box may have the same number
        form = f"locker{_locker_code(plain)}"
    elif "bag" in plain.split():
        form = f"bag{form}"
    _set_number(place, Number(form, stems_of(form)))
    _set_street(place, Street(PO_BOX))
    place.unit = ""
    return place


def _locker_code(plain: str) -> str:
    """A code with letters is unique however it is spaced. A bare number is so only among its kind: Packstation 143."""
    words = [word for word in plain.split() if word not in ("no", "nr")]
    first = next((index for index, word in enumerate(words) if not word.isalpha()), 0)
    if first and (words[first].isdigit() or (words[first][0].isdigit() and len(words[first - 1]) <= 3)):
        first -= 1
    return "".join(words[first:])


def _has_own_postcode(place: Place, rules: Rules) -> bool:
    return rules.postcode_names_street and len(place.postcode) >= 6


def _is_in(place: Place, areas: tuple[str, ...]) -> bool:
    return place.postcode.startswith(areas) or place.town in areas or place.province in areas


def _set_number(place: Place, number: Number) -> None:
    place.number, place.stems = number.form, number.stems


def _set_street(place: Place, street: Street) -> None:
    place.street, place.kind, place.direction = street.name, street.kind, street.direction
