"""Comparing house numbers and house names."""

from sameplace.core.addresses.countries import rules_of
from sameplace.core.addresses.numbers import offered_numbers
from sameplace.core.addresses.place import Place
from sameplace.core.addresses.vocabulary import standard_vocabulary
from sameplace.core.matching.method import Finding
from sameplace.core.matching.spelling import POSSIBLE_TYPO, name_similarity
from sameplace.core.storage.rows import Leader

SAME = Finding(1, "same number")
SAME_AS_LEARNED = Finding(0.99, "same number")
PART_OF_DUAL = Finding(0.96, "one of the building's two numbers")
SECOND_OF_DUAL = Finding(0.97, "the building's street number")
PART_OF_RANGE = Finding(0.92, "one end of a range of numbers")
LETTER_LEFT_OUT = Finding(0.97, "same number, with an optional letter")
PART_LEFT_OUT = Finding(0.95, "same number, with an optional part")
PARTS_WRITTEN_APART = Finding(0.98, "same number and letter")
NEITHER = Finding(0.91, "no number")
SAME_HOUSE = Finding(1, "same house name")
HOUSE_ONLY = Finding(0.95, "same house name, number missing")
SIMILAR_HOUSE = Finding(0.88, "similar house name")
DIFFERENT = Finding(0, "different numbers")
DIFFERENT_HOUSE = Finding(0, "different house names")
ONE_MISSING = Finding(0, "only one has a number or a house name")

HOUSE_FINDINGS = (SAME_HOUSE, HOUSE_ONLY, SIMILAR_HOUSE)


def compare_numbers(place: Place, leader: Leader) -> Finding:
    house = _compare_houses(place, leader) if place.house and leader.houses else None
    if house is DIFFERENT_HOUSE:
        return house
    if place.number in leader.numbers:
        return SAME if place.number == leader.numbers[0] else SAME_AS_LEARNED
    if place.number and leader.numbers:
        return _compare_forms(place.number, leader.numbers)
    if house:
        return HOUSE_ONLY if house is SAME_HOUSE and (place.number or leader.numbers) else house
    return ONE_MISSING if place.number or place.house or leader.numbers or leader.houses else NEITHER


def _compare_forms(form: str, known: tuple[str, ...]) -> Finding:
    """A form must agree with all that the leader holds, so that 21-23 never links 21 with 23."""
    duals = [set(offered_numbers(other)) for other in (form, *known) if "/" in other]
    if duals:
        numbers = {number for other in (form, *known) for number in offered_numbers(other)}
        if not all(numbers <= dual for dual in duals):
            return DIFFERENT
        return SECOND_OF_DUAL if any(other.endswith(f"/{form}") for other in known) else PART_OF_DUAL
    if not all(_overlap(form, other) for other in known):
        return DIFFERENT
    if "-" in "".join((form, *known)):
        return PART_OF_RANGE
    if form.replace("~", "") == known[0].replace("~", ""):
        return PARTS_WRITTEN_APART
    differing = set(form.split("~")) ^ set(known[0].split("~"))
    return LETTER_LEFT_OUT if all(len(part) == 1 for part in differing) else PART_LEFT_OUT


def _overlap(a: str, b: str) -> bool:
    if "-" in a and "-" in b:
        return False
    if "~." in a and "~." in b:
        return a.replace("~a", "") == b.replace("~a", "")
    return not set(offered_numbers(a)).isdisjoint(offered_numbers(b))


def _compare_houses(place: Place, leader: Leader) -> Finding:
    if place.house in leader.houses:
        return SAME_HOUSE
    # Words left out of a name make another house: Mill Cottage, Old Mill Cottage, Mill Farm Cottage.
    same_length = len(place.house.split()) == len(leader.houses[0].split())
    vocabulary = standard_vocabulary(rules_of(place.country).languages)
    similarity, _ = name_similarity(place.house, leader.houses[0], vocabulary, place.postcode in leader.postcodes)
    return SIMILAR_HOUSE if similarity >= (POSSIBLE_TYPO if same_length else 0.99) else DIFFERENT_HOUSE
