"""Type out labelled parts as people do: in any case, with or without commas and accents, and with slips."""

from collections.abc import Callable
from random import Random
from typing import NamedTuple

from anyascii import anyascii

from sameplace_parser.training.examples import Example

BREAK = ", "
_FIRST_UNSPACED = "\u2e80"
_SPELLED_OUT = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ß": "ss", "å": "aa", "ø": "oe", "Ü": "Ue", "Ö": "Oe"})
_CASES: list[Callable[[str], str]] = [*[str] * 9, *[str.lower] * 7, *[str.upper] * 3, str.title]
_BREAKS = [
    *[[BREAK]] * 18,
    *[[" "]] * 14,
    *[[BREAK, " "]] * 5,
    ["\n"],
    [",", BREAK],
    [" - ", BREAK, " / ", " , ", ". ", BREAK, " "],
]
_WORDY = frozenset(("street", "city", "district", "name", "province"))


class Part(NamedTuple):
    before: str  # what separates it from the part before
    label: str
    text: str


def type_out(parts: list[Part], ending: str, country: str | None, random: Random, unspaced: bool = False) -> Example:
    chance = random.random
    case, breaks = random.choice(_CASES), random.choice(_BREAKS)
    # Many systems upper-case the town alone, or the street alone.
    shouted = random.choice(parts).label if chance() < 0.06 else ""
    slipped = random.choice(parts).label if chance() < 0.1 else ""
    plain, glued = chance() < 0.1, chance() < 0.04
    has_commas = breaks != [" "]

    text, spans = "", []
    for before, label, value in parts:
        if label == slipped and label in _WORDY:
            value = _slip(value, random)
        if plain and not value.isascii():
            value = _without_accents(value, random)
        value = value.upper() if label == shouted and case is not str.lower else case(value)
        if not has_commas:
            value = value.replace(", ", " ").replace(",", " ")
        if not value:
            continue
        if before == BREAK:
            before = breaks[int(chance() * len(breaks))]
        if text and before in (" ", BREAK):
            if (unspaced and max(text[-1], value[0]) >= _FIRST_UNSPACED) or (glued and before == " " and text[-1].isdigit() != value[0].isdigit() and chance() < 0.6):
                before = ""
        text += before
        spans.append((len(text), len(text) + len(value), label))
        text += value
    return Example(text + (ending or ("" if chance() < 0.97 else random.choice(".,"))), spans, country)


def _without_accents(text: str, random: Random) -> str:
    if max(text) >= _FIRST_UNSPACED:
        return anyascii(text)
    return anyascii(text.translate(_SPELLED_OUT) if random.random() < 0.3 else text)


def _slip(text: str, random: Random) -> str:
    if len(text) < 5:
        return text
    at = random.randrange(1, len(text) - 1)
    head, here, after, tail = text[:at], text[at], text[at + 1], text[at + 2 :]
    if not (here + after).isalpha():
        return text.replace(" ", "", 1) if random.random() < 0.5 else text.replace("-", " ")
    other = random.choice([letter for letter in text[1:] if letter.isalpha()])
    return head + random.choice([after, after + here, here + here + after, other + after, here + other + after]) + tail
