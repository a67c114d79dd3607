"""Comparing house numbers and house names."""

from functools import lru_cache

from sameplace.core.addresses.countries import rules_of
from sameplace.core.addresses.houses import HIDDEN, hidden
from sameplace.core.addresses.numbers import offered_numbers
from sameplace.core.addresses.place import Place
from sameplace.core.addresses.vocabulary import standard_vocabulary
from sameplace.core.matching.left_overs import without_moved
from sameplace.core.matching.levels import Level
from sameplace.core.matching.rarity import commonness, town_key
from sameplace.core.matching.spelling import Spelling, align
from sameplace.core.storage.rows import Leader


def compare_numbers(place: Place, leader: Leader) -> tuple[Level, Level]:
    """The levels of the number and of the name."""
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
    if ranges := sum("-" in other for other in forms):
        return Level.OVERLAPPING_RANGE if ranges > 1 and "-" in form else Level.END_OF_RANGE
    if form.replace("~", "") == known[0].replace("~", ""):
        return Level.SAME_NUMBER
    differing = set(form.split("~")) ^ set(known[0].split("~"))
    return Level.OPTIONAL_LETTER if all(len(part) == 1 for part in differing) else Level.OPTIONAL_PART


@lru_cache(maxsize=10_000)
def number_rarity(stems: tuple[str, ...]) -> Level:
    """Two streets of one name seldom both reach a high number, unless it is a round one."""
    size = max(len(stem) - stem.endswith("00") for stem in stems)
    return Level.LOW_NUMBER if size < 3 else Level.MIDDLE_NUMBER if size == 3 else Level.SILENT


def is_only_such_number(place: Place) -> bool:
    """Where buildings have two numbers, the high one counts them through a whole small town, whatever the street."""
    is_high = rules_of(place.country).dual_numbers and len(place.stems[0]) > 2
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
    ours, theirs = offered_numbers(a), offered_numbers(b)
    if "-" in a and "-" in b:  # 21-23 and 23-25 are neighbours
        return ours[0] == theirs[0] or ours[-1] == theirs[-1]
    if "~." in a and "~." in b:
        return a.replace("~a", "") == b.replace("~a", "")
    return not set(ours).isdisjoint(theirs)
