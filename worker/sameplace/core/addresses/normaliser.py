"""From components to a place, with the cases where one field changes how another is read."""

import re
from collections.abc import Collection, Mapping, Sequence

from sameplace.core.addresses.boxes import read_box, read_locker, read_station
from sameplace.core.addresses.countries import Rules, rules_of
from sameplace.core.addresses.fields import Fields
from sameplace.core.addresses.houses import House, hidden, is_no_person, read_house
from sameplace.core.addresses.numbers import Number, beside_unit, read_number, stems_of, with_flat_letter
from sameplace.core.addresses.place import CROSSING, PO_BOX, Place
from sameplace.core.addresses.provinces import UNLISTED
from sameplace.core.addresses.repairs import repaired
from sameplace.core.addresses.roles import Subpart, with_roles
from sameplace.core.addresses.strays import (
    box_as_unit,
    is_unit_word,
    with_district_as_unit,
    with_qualifier_in_street,
    with_route_as_area,
    with_strays,
    with_ward_as_town,
)
from sameplace.core.addresses.streets import Street, with_arabic_digits
from sameplace.core.addresses.text import characters, fold, to_ascii
from sameplace.core.addresses.villages import as_district, village_label
from sameplace.core.settings import Settings

_NO_NUMBER, _NO_STREET = Number(), Street()
# Where buildings have letters, a строение is the first of its kind or another word for the корпус.
_LONE_STRUCTURE = re.compile(r"(\d+)s(\d+)").fullmatch
_STAIR_AND_DOOR = re.compile(r"([a-z])\d+").fullmatch
_SHORT_UNIT = re.compile(r"([lu])(\d+)").fullmatch  # L4 is level 4, and U4 is unit 4
_BLOCK_DIGITS = re.compile(r"\d.*", re.DOTALL)


class Normaliser:
    def __init__(self, settings: Settings) -> None:
        self._fields = Fields(settings)

    def place(
        self,
        components: Mapping[str, str],
        country: str,
        sure: bool,
        number_leads: bool,
        subparts: Sequence[Subpart] = (),
        possible_people: Collection[str] = (),
        name_trails: bool = False,
    ) -> Place | None:
        """None where the components name no place. `number_leads`: the number stands right before the name.

        `possible_people` are the labels whose text may be a person's name, which no leader may keep or show.
        `name_trails`: the name stands between the street and the town.
        """
        fields, rules = self._fields, rules_of(country)
        if ("name" in components or "note" in components) and (
            label := village_label(components, subparts, country, fields, name_trails)
        ):
            components, subparts = as_district(components, label), [one for one in subparts if one.label != label]
            possible_people = (*possible_people, "district")
        if "district" in components and is_unit_word(components["district"]):
            components = with_district_as_unit(components, rules)
        if rules.block_numbers and "district" in components:
            components = with_ward_as_town(components, country)
        if rules.number_first and ("unit" in components or "po_box" in components):
            components = with_route_as_area(components)
        if rules.qualifiers_follow and "unit" in components:
            components = with_qualifier_in_street(components, fields.vocabulary(country))
        if "note" in components or ("unit" in components and not components.get("number", "").isdigit()):
            components = with_strays(components, fields.vocabulary(country))
        if subparts:
            components = with_roles(components, subparts, rules, number_leads)
        named = "name" in components
        street = fields.street[country][text.lower()] if (text := components.get("street")) else _NO_STREET
        if (
            "street" in possible_people
            and not (street.kind or named or "number" in components)
            and fields.vocabulary(country).short_names
        ):
            components, named, possible_people = {**components, "name": text or "", "street": ""}, True, ("name",)
        if named or street.needs_repair:
            components, number_leads = repaired(components, country, fields.vocabulary(country), number_leads)
            street, named = fields.street(components.get("street", "").lower(), country), True
        typed = components.get
        number = fields.number[country][text] if (text := typed("number")) else _NO_NUMBER
        unit = typed("unit", "")
        if number.unit and unit and (rules.unit_after_slash or rules.building_parts):
            number, unit = beside_unit(number, typed("number", ""), unit, rules)
        town, district = fields.town[country][text.lower()] if (text := typed("city")) else ("", "")
        if not (town or rules.provinces_required) and (text := typed("province")) and not typed("postcode"):
            town = fields.town(text.lower(), country)[0]  # Berlin and Barcelona are both
        if text := typed("district"):
            district = f"{district} {fields.district(text.lower(), country)}".strip()
        postcode = typed("postcode", "")
        if town and not district and len(postcode) < 3 and postcode.isdigit():  # Colombo 03 is a postal district
            district, postcode = postcode.lstrip("0"), ""
        elif postcode.isalpha() and not fields.postcode(postcode, country):  # it is some other part, such as NW
            district = f"{district} {fields.district(postcode.lower(), country)}".strip()
        place = Place(
            country,
            sure,
            number.form,
            number.stems,
            street.name,
            street.kind,
            street.direction,
            town,
            fields.postcode[country][postcode] if postcode else "",
            fields.province[country][text] if (text := typed("province")) else "",
            district if district != town else "",
            "",
            fields.unit(f"{number.unit} {unit}", rules.exact_names, rules.rooms_are_flats)
            if number.unit or "unit" in components
            else "",
            components,
        )
        if place.province[:1] == UNLISTED and place.province[1:] in fields.vocabulary(country).directions:
            place.town, place.province = f"{town} {place.province[1:]}", ""  # Tangerang Selatan
        if town in rules.boroughs:
            place.town = rules.boroughs[town].get(place.postcode[:3], town)
        if "district" in possible_people and (street.name or rules.compare_characters) and "district" in components:
            place.doubtful_district = True
        is_plain = not (named or subparts or place.unit or rules.block_numbers or "po_box" in components)
        if is_plain and street.name and number.form.isdigit():
            return place
        found = self._with_special_cases(place, rules, number_leads)
        if place.house and ("name" in possible_people or "person" in components) and not is_no_person(place.house):
            place.house = hidden(place.house)
        return found

    def _with_special_cases(self, place: Place, rules: Rules, number_leads: bool) -> Place | None:
        typed = place.components.get
        if rules.block_numbers:
            _move_block_number(place, rules)
            place.district = self._fields.district(typed("site", "").lower(), place.country)
        elif place.town in rules.lettered_towns and (number := _LONE_STRUCTURE(place.number)):
            _set_number(place, read_number(f"{number[1]} k {number[2]}", rules))
        elif place.number and _is_in(place, rules.hyphenated_numbers):
            _set_number(place, read_number(typed("number", ""), rules, hyphenated=True))
        elif rules.flat_letters and place.number.isdigit() and len(place.unit) == 1 and place.unit.isalpha():
            _set_number(place, with_flat_letter(place.number, place.unit))
        elif rules.stair_letters and place.number.isdigit() and (stair := _STAIR_AND_DOOR(place.unit)):
            _set_number(place, with_flat_letter(place.number, stair[1]))
            place.unit = f"stair{place.unit}"
        elif rules.unit_before_slash and (short := _SHORT_UNIT(place.unit)):
            place.unit = ("floor" if short[1] == "l" else "") + short[2]
        if "locker" in place.components and (code := read_locker(typed("po_box", ""))):
            return _as_po_box(place, code)
        if (box := typed("po_box")) and not (place.street and place.number):
            is_at_office = place.number.isdigit() and not typed("name")  # 01 BP 1340 is a box at post office 1
            if not (code := read_box(box)):
                return None
            place.district = f"{place.district} {read_station(box)}".strip()
            # A suite is a box of its own within a firm's: Postnet Suite 114, Private Bag X9.
            return _as_po_box(place, ".".join(filter(None, (place.number * is_at_office, code, place.unit))))
        if box and not place.unit:
            place.unit = self._fields.unit(box_as_unit(place.components))
        if text := typed("second_street"):
            place.second_street = self._fields.street(text.lower(), place.country).name
        if (text := typed("cross_street")) and not place.number:
            _set_crossing(place, self._fields.street(text.lower(), place.country))
        house = read_house(name, self._fields.vocabulary(place.country)) if (name := typed("name")) else House()
        self._add_house(place, house, rules, number_leads)
        if place.number and not place.street and not (place.house and rules.named_houses):
            self._name_by_village(place, rules)
        if (landmark := typed("landmark")) and not (place.number or place.house):
            # It is all that tells the house. A leader keeps no note, so it is compared by its hash.
            place.district = f"{place.district} {hidden(fold(landmark))}".strip()
        located = place.town or place.postcode
        if place.street:
            return place if place.number or place.house or place.kind or located else None
        # With only a town beside it, a firm may have several branches.
        return (
            place
            if (place.house and (place.postcode or (place.town and place.is_building)))
            or (place.number and _has_own_postcode(place, rules))
            else None
        )

    def _add_house(self, place: Place, house: House, rules: Rules, number_leads: bool) -> None:
        if not house.name:
            return
        is_building = house.sort != "firm" and ("building" in place.components or house.sort != "other")
        counts_within = place.number and rules.named_houses and number_leads and house.sort != "firm"
        if counts_within and house.sort != "blocks":
            # In "3 Rose Cottages, High Street" the number counts along the row, not along the street.
            place.district = place.district or place.street
            _set_street(place, self._fields.street(place.components["name"].lower(), place.country))
        # Beside a number a firm is only a tenant, but where houses have names the parser may have taken one for a firm.
        elif is_building or not place.number or (rules.named_houses and house.sort != "firm"):
            own_characters = characters(place.components["name"]) if rules.compare_characters else ""
            place.house, place.is_building = own_characters or house.name, is_building
            if counts_within and not place.unit:
                place.unit = self._fields.unit(place.components["number"])
                _set_number(place, _NO_NUMBER)

    def _name_by_village(self, place: Place, rules: Rules) -> None:
        """Where houses are numbered by village or estate, its name serves as the street."""
        typed = place.components.get
        if _has_own_postcode(place, rules):
            return
        village = typed("district") or (typed("city") if "lot" in place.components or not rules.number_first else "")
        if village := self._fields.vocabulary(place.country).without_area_words(village or ""):
            _set_street(place, self._fields.street(village, place.country))
        elif place.house:
            _set_street(place, Street(place.house))


def _move_block_number(place: Place, rules: Rules) -> None:
    typed = place.components.get
    written = with_arabic_digits(f"{typed('district', '')}{typed('street', '')} {typed('number', '')}")
    line = to_ascii(written)
    block = _BLOCK_DIGITS.search(line)
    _set_number(place, read_number(block[0], rules) if block else _NO_NUMBER)
    name = fold(line[: block.start()] if block else line).replace(" ", "")
    _set_street(place, Street(name, characters(_BLOCK_DIGITS.sub("", written))))


def _as_po_box(place: Place, code: str) -> Place:
    _set_number(place, Number(code, stems_of(code)))
    _set_street(place, Street(PO_BOX))
    place.unit = ""
    return place


def _set_crossing(place: Place, other: Street) -> None:
    streets = (Street(place.street, place.kind, place.direction), other)
    names = sorted(" ".join(filter(None, (street.direction, street.name, street.kind))) for street in streets)
    _set_street(place, Street(" ".join(names), CROSSING))


def _has_own_postcode(place: Place, rules: Rules) -> bool:
    return rules.postcode_covers == "street" and len(place.postcode) >= 6


def _is_in(place: Place, areas: tuple[str, ...]) -> bool:
    return place.postcode.startswith(areas) or place.town in areas or place.province in areas


def _set_number(place: Place, number: Number) -> None:
    place.number, place.stems = number.form, number.stems


def _set_street(place: Place, street: Street) -> None:
    place.street, place.kind, place.direction = street.name, street.kind, street.direction
