"""Choose which parts an address has and in what order, and fill them in."""

import re
from collections.abc import Callable
from functools import lru_cache
from random import Random
from typing import NamedTuple

from sameplace_parser.training.typing_habits import BREAK, Part
from sameplace_parser.training.writers import Writer

AREA = ("district", "city", "province", "postcode", "country")

_SLOT = re.compile(r"(?P<before>[^<(]*)(?P<opening>\(?)<(?P<label>\w+)(?::(?P<rule>\w+))?>(?P<closing>\)?)")
_NAME_PLACES = [*["<name>, <road>"] * 8, "<road>, <name>", "<road>, <name>", "<name> - <road>", "<road> (<name>)"]
_NOTE_PLACES = [*["{} (<note>)"] * 4, "{}, <note>", "{}, <note>", "{} - <note>"]
# Forms that join a full address to its own postcode and town again. The second of each is a note.
_REPEATS = ["<note:postcode>", "<note:postcode> <note:city>", "<note:city>"]


class Layout(NamedTuple):
    pattern: str
    area: set[str]  # the labels of AREA that the address names


def choose_layout(writer: Writer, real: dict[str, str], random: Random) -> Layout:
    chance, draw = random.random, writer.grammar.draw
    pattern = draw("layout")
    road = draw("with_unit" if "unit" in real else "road")
    likelihoods = {
        "district": writer.district_chance,
        "city": 1.0,
        "province": 0.8 if "province" in real else writer.province_chance,
        "postcode": 0.85,
        "country": 0.2,
    }
    area = [label for label, likelihood in likelihoods.items() if chance() < likelihood]

    completeness = chance()
    if completeness < 0.09:
        area = []
    elif completeness < 0.15:
        area = ["postcode"]
    elif completeness < 0.28:
        area = [label for label in area if chance() < (0.8 if label == "city" else 0.5)]
        if area and chance() < 0.35:
            road = ""
    elif completeness < 0.29 and "postcode" in area:
        pattern += BREAK + random.choice(_REPEATS)
    if "city" not in area and "district" in area:
        area.remove("district")

    if road and chance() < 0.055 and "<name" not in road:
        if pattern.startswith("<road>") or chance() < 0.5:
            road = random.choice(_NAME_PLACES).replace("<road>", road)
        else:
            pattern = "<name>, " + pattern
    if road and chance() < 0.035:
        place = random.choice(_NOTE_PLACES)
        pattern, road = (place.format(pattern), road) if chance() < 0.65 else (pattern, place.format(road))
    return Layout(pattern.replace("<road>", road), set(area))


def fill(pattern: str, text_of: Callable[[str, str], str]) -> tuple[list[Part], str]:
    """Return the parts that have a text, and what closes the last. A missing part leaves its break behind."""
    parts: list[Part] = []
    unclosed, broken = "", False
    for separator, opening, label, rule, closing in _slots(pattern):
        broken = broken or "," in separator
        if text := text_of(label, rule):
            before = " (" if opening else BREAK if broken else separator or " "
            parts.append(Part(unclosed + before if parts else opening, label, text))
            unclosed, broken = closing, False
    return parts, unclosed


@lru_cache(maxsize=50_000)
def _slots(pattern: str) -> list[tuple[str, str, str, str, str]]:
    return _SLOT.findall(pattern)
