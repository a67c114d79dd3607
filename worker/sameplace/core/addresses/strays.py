"""Text that tells places or flats apart, but has a label that is not compared. It moves to one that is."""

import re
from collections.abc import Mapping
from functools import cache, lru_cache

from sameplace.core.addresses.boxes import read_box
from sameplace.core.addresses.countries import Rules
from sameplace.core.addresses.provinces import UNLISTED, read_province
from sameplace.core.addresses.tables import table
from sameplace.core.addresses.text import fold, groups, word_set
from sameplace.core.addresses.vocabulary import Vocabulary

_LONGEST_CODE = 5  # a phone number comes in groups
_IS_CODE = re.compile(r"[a-z]|[a-z]?\d{1,3}(?:[a-z]|st|nd|rd|th)?").fullmatch  # a longer one opens a door
_DISTANCE = re.compile(r"\b\d+ ?(?:m|mts?|met[er]\w+|km|varas|cuadras?)\b", re.IGNORECASE).search
_ROUTE = re.compile(r"(?:(r\.? ?d)|r\.? ?r|(?:rural )?route)[. #]*(\d{1,3})", re.IGNORECASE).fullmatch
_WORD_AND_CODE = re.compile(r"\b([^\W\d_]{2,})[ .:]+(?:n[or]?[ .:º°]+)?([a-z]?\d+[a-z]?|[a-z])(?![\w/-])", re.I)


def with_strays(components: Mapping[str, str], vocabulary: Vocabulary) -> Mapping[str, str]:
    """Call it before a name or an estate stands in for a missing number."""
    parts = dict(components)
    if "note" in parts and "unit" not in parts and (unit := _unit_in(parts["note"])):
        parts["unit"] = unit
    elif "note" in parts and _is_whole_unit(fold(whole := f"{parts['note']} {parts.get('unit', '')}")):
        parts["unit"] = whole  # the parser cut it in two
    if "number" not in parts and _DISTANCE(parts.get("note", "")):  # 100 metros norte de la iglesia
        parts["landmark"] = parts["note"]
    if "unit" in parts and _is_an_area(parts["unit"], parts.get("number", ""), vocabulary):
        parts["district"] = f"{parts.pop('unit')} {parts.get('district', '')}".strip()
    if "unit" in parts and "name" not in parts and "po_box" not in parts:
        _take_number_from_unit(parts, vocabulary)
    return parts


@lru_cache(maxsize=20_000)
def is_unit_word(text: str) -> bool:
    """Whether it is a unit's word or position and no more: "Apartment", "boven", "Stable Flat"."""
    word = fold(text)
    return len(word) > 2 and (word in _unit_words()[1] or word in _uses() or is_position(word) or _is_whole_unit(word))


def _is_whole_unit(folded: str) -> bool:
    """Whether it is a floor, a side or a staircase in full: "tercero izquierda", "deuxième étage", "Scara A"."""
    words = folded.split()
    stairs, floors_and_sides = _parts_of_house()
    is_stair = len(words) == 2 and words[0] in stairs and bool(_IS_CODE(words[1]))
    return is_stair or (len(words) > 1 and floors_and_sides.issuperset(words))


def with_district_as_unit(components: Mapping[str, str], rules: Rules) -> Mapping[str, str]:
    """For a unit's word that was read as a district. Its number then went to the postcode or the house number."""
    parts = dict(components)
    word, postcode = parts.pop("district"), parts.get("postcode", "")
    number, _, last = parts.get("number", "").rpartition(" ")
    if "unit" in parts or is_position(fold(word)) or _is_whole_unit(fold(word)):
        code = parts.get("unit", "")
    elif postcode.isdigit() and len(postcode) < (rules.postcode_digits or 4):
        code = parts.pop("postcode")
    elif number[-1:].isdigit():
        parts["number"], code = number, last
    else:
        return components
    return parts | {"unit": f"{word} {code}".strip()}


def with_qualifier_in_street(components: Mapping[str, str], vocabulary: Vocabulary) -> Mapping[str, str]:
    """For the Lower of "Rathmines Road Lower", which was read as a unit, or as the end of one."""
    rest, _, word = components["unit"].rpartition(" ")
    if "street" not in components or vocabulary.synonyms.get(fold(word), fold(word)) not in ("upper", "lower"):
        return components
    return {**components, "street": f"{components['street']} {word}", "unit": rest}


def with_route_as_area(components: Mapping[str, str]) -> Mapping[str, str]:
    """With no box, RR 2 or RD 2 is a postman's whole round: a district beside a street, and otherwise the street."""
    label, street = "po_box" if "po_box" in components else "unit", components.get("street", "")
    word = "RD " if street.endswith(", RD") else ""
    if not (route := _ROUTE(word + components[label])):
        return components
    parts = {own: text for own, text in components.items() if own != label}
    name = f"{'RD' if route[1] else 'RR'} {route[2]}"
    if not street:
        return parts | {"street": route[0] if fold(route[0]).startswith("route") else name}
    return parts | {"district": f"{parts.get('district', '')} {name}".strip()}


def with_ward_as_town(components: Mapping[str, str], country: str) -> Mapping[str, str]:
    """In "Minato-ku, Tokyo" the parser may take either for the town."""
    if not components["district"].lower().endswith(("-ku", " ku")):
        return components
    parts = dict(components)
    if town := parts.get("city"):
        if "province" in parts or read_province(town, country).startswith(UNLISTED):
            return components
        parts["province"] = town
    parts["city"] = parts.pop("district")
    return parts


def box_as_unit(components: Mapping[str, str]) -> str:
    """Beside a house number, a box, or a locker with no code, is one of several at that house."""
    text = components["po_box"]
    return text if "locker" in components else f"box {code}" if (code := read_box(text)) else ""


def _unit_in(note: str) -> str:
    """A note that says nothing else names the unit: "upstairs", "buzzer 4B". "Leave at flat 4" names a neighbour's."""
    positions, markers = _unit_words()
    for part in note.split(","):
        words = fold(part).split()
        others = [word for word in words if word not in positions and word not in markers]
        has_code = others and words[0] in markers
        is_short = len("".join(others)) <= _LONGEST_CODE and all(map(_IS_CODE, others))
        if (is_short and (has_code or not positions.isdisjoint(words))) or " ".join(words) in positions:
            return part
        if _is_whole_unit(" ".join(word for word in words if word not in ("flat", "apartment"))):
            return part
    return ""


def _is_an_area(unit: str, number: str, vocabulary: Vocabulary) -> bool:
    """Beside "House 14", a block or a ward is where the house is, and no part of it."""
    words = vocabulary.fold(unit).split()
    is_sector = len(codes := [word for word in words if word not in vocabulary.number_signs]) == 2 and len(codes[0]) > 2
    return is_sector and codes[0] in vocabulary.sectors and fold(number).startswith(("house ", "villa "))


def _take_number_from_unit(parts: dict[str, str], vocabulary: Vocabulary) -> None:
    """With no house number, it is the plot, or the block on a street, that tells the buildings apart."""
    number = parts.get("number", "")
    if any(map(str.isdigit, number)):
        return
    text = f"{number} {parts['unit']}"
    for found in _WORD_AND_CODE.finditer(text):
        word = vocabulary.fold(found[1])
        plot = "block" if word in _building_words() else vocabulary.plots.get(word)
        if plot and (plot != "block" or "street" in parts):  # an estate's blocks are its units
            parts["number"], parts["unit"] = f"{plot} {found[2]}", text[: found.start()] + text[found.end() :]
            return


def is_position(folded: str) -> bool:
    return folded in _positions() or folded.endswith(" flat")


@cache
def _positions() -> frozenset[str]:
    return word_set(table("words")["units"]["positions"])


@cache
def _parts_of_house() -> tuple[frozenset[str], frozenset[str]]:
    words = table("words")["units"]
    return word_set(words["stair"]), word_set(words["floor"]).union(groups(words["sides"]), groups(words["ordinals"]))


@cache
def _uses() -> frozenset[str]:
    return frozenset(groups(table("words")["units"]["uses"]))


@cache
def _building_words() -> frozenset[str]:
    return word_set(table("words")["units"]["building"])


@cache
def _unit_words() -> tuple[frozenset[str], frozenset[str]]:
    words = table("words")["units"]
    sides = frozenset(word for word in groups(words["sides"]) if len(word) > 3)
    markers = word_set(" ".join(words[part] for part in ("building", "stair", "floor", "door", "room")))
    return sides | _positions(), markers - word_set(words["not_in_notes"])
