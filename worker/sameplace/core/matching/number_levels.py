"""Comparing house numbers and house names."""

import re
from functools import lru_cache

from sameplace.core.addresses.countries import rules_of
from sameplace.core.addresses.houses import HIDDEN, hidden
from sameplace.core.addresses.numbers import offered_numbers, stems_of
from sameplace.core.addresses.place import Place
from sameplace.core.addresses.vocabulary import standard_vocabulary
from sameplace.core.matching.left_overs import without_moved
from sameplace.core.matching.levels import Level
from sameplace.core.matching.rarity import commonness, town_key
from sameplace.core.matching.spelling import Spelling, align
from sameplace.core.storage.rows import Leader

_SAME_NUMBER = Level.SAME_NUMBER, Level.SILENT
_SILENT, _RARITY_OF_SIZE = Level.SILENT, (*[Level.LOW_NUMBER] * 3, Level.MIDDLE_NUMBER)
_FIRST_DIGITS = re.compile(r"\d+|$").findall
_CORNER = re.compile(r"~\.\d+").findall


def compare_numbers(place: Place, leader: Leader) -> tuple[Level, Level]:
    """The levels of the number and of the name."""
    if not place.house and place.number and place.number in leader.numbers:
        return _SAME_NUMBER
    name = compare_names(place, leader.houses) if place.house and leader.houses else Level.SILENT
    if place.number and leader.numbers:
        number = Level.SAME_NUMBER if place.number in leader.numbers else compare_forms(place.number, leader.numbers)
        if number is Level.OTHER_NUMBER and _lacks_only_letter_a(place, leader):
            number = Level.OPTIONAL_LETTER
        return number, name if name is Level.SAME_NAME or name is Level.SILENT else Level.OTHER_BUILDING
    if (
        name is not Level.SAME_NAME
        and not (place.number or leader.numbers)
        and (place.house or leader.houses)
        and _is_named_elsewhere(place, leader)
    ):
        name = Level.NAME_MOVED
    if name is not Level.SILENT:
        return Level.NUMBER_MISSING if place.number or leader.numbers else Level.SILENT, name
    has_either = place.number or place.house or leader.numbers or leader.houses
    return Level.NUMBER_UNCONFIRMED if has_either else Level.NO_NUMBER, name


def compare_names(place: Place, known: tuple[str, ...]) -> Level:
    """Words left out of a name make another house: Mill Cottage, Old Mill Cottage, Mill Farm Cottage."""
    if place.house in known or hidden(place.house) in map(hidden, known):
        return Level.SAME_NAME
    if place.house.startswith(HIDDEN) or known[0].startswith(HIDDEN):
        return Level.OTHER_NAME
    rules = rules_of(place.country)
    found = align(place.house, known[0], standard_vocabulary(rules.languages), rules.exact_names)
    return Level.OTHER_NAME if found.ours or found.theirs or found.spelling > Spelling.VARIANT else Level.SIMILAR_NAME


@lru_cache(maxsize=10_000)
def compare_forms(form: str, known: tuple[str, ...]) -> Level:
    """A form must agree with all that the leader holds, so that 21-23 never links 21 with 23."""
    forms = (form, *known)
    if duals := [set(offered_numbers(other)) for other in forms if "/" in other]:
        numbers = {number for other in forms for number in offered_numbers(other)}
        if not all(numbers <= dual for dual in duals):
            return Level.OTHER_NUMBER
        is_second = any(one.endswith(f"/{other}") for one in forms for other in forms)
        return Level.STREET_NUMBER if is_second else Level.REGISTER_NUMBER
    if not all(_overlap(form, other) for other in known):
        return Level.OTHER_NUMBER
    ours, theirs = stems_of(form), stems_of(known[0])
    if len(ours) > 1 and len(theirs) > 1 and ours != theirs:
        return Level.OVERLAPPING_RANGE
    if len(ours) + len(theirs) > 3 and ours != theirs:
        return Level.ONE_OF_LIST
    if ours != theirs:
        return Level.START_OF_RANGE if ours[0] == theirs[0] else Level.END_OF_RANGE
    if form.replace("~", "") == known[0].replace("~", ""):
        return Level.SAME_NUMBER
    differing = set(form.split("~")) ^ set(known[0].split("~"))
    return Level.OPTIONAL_LETTER if all(len(part) == 1 for part in differing) else Level.OPTIONAL_PART


def number_rarity(stems: tuple[str, ...]) -> Level:
    """Two streets of one name seldom both reach a high number, unless it is a round one."""
    size = 0
    for stem in stems:
        digits = stem if stem.isdigit() else _FIRST_DIGITS(stem)[0]
        if (length := len(digits) - (digits[-2:] == "00")) > size:
            size = length
    return _RARITY_OF_SIZE[size] if size < 4 else _SILENT


def is_only_such_number(place: Place) -> bool:
    """Where buildings have two numbers, the high one counts them through a whole small town, whatever the street."""
    is_high = rules_of(place.country).dual_numbers and len(place.stems[0]) > 2 and place.stems[0].isdigit()
    return is_high and commonness(town_key(place.country, place.town)) == 1


def share_town_number(place: Place, leader: Leader) -> bool:
    return is_only_such_number(place) and any(form.partition("/")[0] == place.stems[0] for form in leader.numbers)


def _is_named_elsewhere(place: Place, leader: Leader) -> bool:
    """Whether the parser took one's house name, or some of it, for part of its street or district."""
    rules, house = rules_of(place.country), "".join(leader.houses[:1])
    found = align(place.house, house, standard_vocabulary(rules.languages), exact=True)
    left = without_moved(found, place, leader)
    return not (left.ours or left.theirs)


def _lacks_only_letter_a(place: Place, leader: Leader) -> bool:
    towns = rules_of(place.country).lettered_towns
    if not towns or not (
        "~a" in "".join((place.number, *leader.numbers)) or {place.town, *leader.towns}.intersection(towns)
    ):
        return False
    ours, *theirs = (form.replace("~a", "").removesuffix("a") for form in (place.number, *leader.numbers))
    return "a~a" not in "".join((place.number, *leader.numbers)) and compare_forms(ours, tuple(theirs)).effect != "veto"


def _overlap(a: str, b: str) -> bool:
    if "~." in a and "~." in b and _CORNER(a) != _CORNER(b):
        return False
    if "-" in a and "-" in b:  # 21-23 and 23-25 are neighbours
        ours, theirs = (form.partition("~")[0].split("-") for form in (a, b))
        if stems_of(a) != stems_of(b):
            return ours[0] == theirs[0] or ours[-1] == theirs[-1]
    return not set(offered_numbers(a)).isdisjoint(offered_numbers(b))
