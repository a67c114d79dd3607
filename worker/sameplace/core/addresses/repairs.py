"""Rearranging components where the parser's labels are not the ones that tell places apart."""

import re
from collections.abc import Mapping
from functools import cache

from sameplace.core.addresses.countries import Rules, rules_of
from sameplace.core.addresses.tables import table
from sameplace.core.addresses.text import fold, word_set
from sameplace.core.addresses.vocabulary import Vocabulary
from sameplace.core.matching.rarity import WELL_KNOWN, commonness, town_key

Components = Mapping[str, str]

# One street in two languages: Rue Centrale / Zentralstrasse.
_TWO_NAMES = re.compile(r"(\D{6,}) [/-] (\D{6,})").fullmatch
# A line that was pasted twice: the street, the number again, and the street again.
_TWICE = re.compile(r"(\D.{4,60}),? (\d\w*),? \1", re.IGNORECASE).fullmatch
# "An der Autobahn 9" is a street with its house number.
_LEADS_TO_MOTORWAY = re.compile(r"\b(?:der|zur) (?:autobahn|bab|a ?\d*)\b", re.IGNORECASE).search


def street_needs_repair(text: str, rules: Rules, vocabulary: Vocabulary) -> bool:
    return bool(
        (("/" in text or "-" in text) and _TWO_NAMES(text))
        or _TWICE(text)
        or _plot_word(text, vocabulary)
        or (rules.named_houses and _house_then_street().fullmatch(text))
        or (vocabulary.motorways and _motorway(vocabulary).search(f"{text} 1"))
    )


def repaired(typed: Components, country: str, vocabulary: Vocabulary, number_leads: bool) -> tuple[Components, bool]:
    """The components to compare by, and whether the number now stands right before the name."""
    rules, street, name = rules_of(country), typed.get("street", ""), typed.get("name", "")
    if (twice := _TWICE(street)) and twice[2] == typed.get("number"):
        return {**typed, "street": twice[1]}, number_leads
    if name and vocabulary.fold(street) in vocabulary.kinds:  # a type alone is the start or end of a name
        return {**typed, "street": f"{name} {street}", "name": ""}, False
    if typed.get("number", "")[:1].isdigit() and (word := _plot_word(street, vocabulary)):
        return {**typed, "street": street.removesuffix(word), "number": f"{word} {typed['number']}"}, number_leads
    if name and rules.number_first and _is_street_then_number(typed, country, vocabulary, number_leads):
        rest = {label: text for label, text in typed.items() if label not in ("name", "building")}
        return {"city": street, **rest, "street": name}, False
    if rules.named_houses and not name and (parts := _house_then_street().fullmatch(street)):
        return {**typed, "name": parts[1], "street": parts[2]}, True
    if "number" in typed and (names := _TWO_NAMES(street)) and vocabulary.fold(names[1]) not in vocabulary.kinds:
        return {**typed, "street": names[1], "second_street": names[2]}, number_leads
    if vocabulary.motorways:
        typed = _without_motorway(typed, vocabulary)
    if typed.get("name") and typed.get("number", "").isdigit() and _route().fullmatch(fold(street)):
        return {**typed, "street": f"{street} {typed['number']}", "number": ""}, False
    return typed, number_leads


def _plot_word(street: str, vocabulary: Vocabulary) -> str:
    """The last word of "Ruta 5, Kilómetro" or "Calle E, parc." belongs to the number after it."""
    rest, _, word = street.rpartition(" ")
    plot = vocabulary.plots.get(fold(word)) if rest and not vocabulary.kind_comes_last else None
    is_set_apart = rest.endswith(",") or (word.endswith(".") and len(word) > 2)  # and no initial
    return word if plot == "km" or (plot and is_set_apart) else ""


def _is_street_then_number(typed: Components, country: str, vocabulary: Vocabulary, number_leads: bool) -> bool:
    """The parser reads "Albert Place, 13, Edinburgh" as a building and a number, and the town perhaps as the street."""
    words = vocabulary.fold(typed.get("building", "")).split()
    if number_leads or "number" not in typed or len(words) < 2 or words[-1] not in vocabulary.kinds:
        return False
    if not (street := typed.get("street")):
        return "district" not in typed
    return "city" not in typed and commonness(town_key(country, vocabulary.fold(street))) >= WELL_KNOWN


def _without_motorway(typed: Components, vocabulary: Vocabulary) -> Components:
    """In "BAB 5, Mahlberg West" the 5 is no house number, and the place is the service area with its side."""
    number, motorway = typed.get("number", ""), _motorway(vocabulary)
    for label, other in (("street", "name"), ("name", "street")):
        text = typed.get(label, "")
        if _LEADS_TO_MOTORWAY(text):
            continue
        takes_number = not motorway.search(text)
        rest, found = motorway.subn("", f"{text} {number}" if takes_number else text)
        area = " ".join(filter(None, (rest.strip(), typed.get(other), typed.get("district"))))
        if found and area:
            return {**typed, "street": area, "name": "", "district": "", "number": "" if takes_number else number}
    return typed


@cache
def _house_then_street() -> re.Pattern[str]:
    last_words = "|".join(table("words")["houses"]["last_words"].split())
    return re.compile(rf"(.+? (?:{last_words})),? (\w+ \w.*)", re.IGNORECASE)


@cache
def _route() -> re.Pattern[str]:
    return re.compile(rf"(?:{'|'.join(word_set(table('words')['routes']))}) [a-z]{{1,2}}")


@cache
def _motorway(vocabulary: Vocabulary) -> re.Pattern[str]:
    # A lone letter counts only when it is glued to its number: A7.
    signs = (sign if len(sign) == 1 else f"{sign} ?a? ?" for sign in sorted(vocabulary.motorways))
    return re.compile(rf"\b(?:{'|'.join(signs)})\d{{1,3}}\b", re.IGNORECASE)
