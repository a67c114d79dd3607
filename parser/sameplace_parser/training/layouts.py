"""Choose which parts an address has and in what order."""

from random import Random
from typing import NamedTuple

from sameplace_parser.training.typing_habits import BREAK
from sameplace_parser.training.writers import Writer

AREA = ("district", "city", "county", "province", "postcode", "country")

_NAME_PLACES = [*["<name>, <road>"] * 12, "<road>, <name>", "<road>, <name>", "<name> - <road>", "<road> (<name>)"]
_NOTE_PLACES = [*["{} (<note>)"] * 4, *["{}, <note>"] * 4, "{} - <note>"]
# Forms that join a full address to its own postcode and town again. The second of each is a note.
_REPEATS = ["<repeat:postcode>", "<repeat:postcode> <repeat:city>", "<repeat:city>"]
_BLANKS = [
    *[("<road>", "<road>, <placeholder:blank>")] * 4,
    ("<road>", "<road>, <placeholder:blank>, <placeholder:blank>"),
    ("<road>", "<placeholder:blank>, <road>"),
    *[(f"<{label}>", "<placeholder:blank>") for label in ("city", "province", "postcode")],
]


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
        "county": writer.county_chance,
        "province": 0.8 if "province" in real else writer.province_chance,
        "postcode": 0.85,
        "country": writer.country_chance,
    }
    area = [label for label, likelihood in likelihoods.items() if chance() < likelihood or f"<{label}:" in pattern]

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
    if "city" not in area:
        # Beside a street, one name alone is nearly always the town's.
        lost = ("district", "county", "province") if road and chance() < 0.9 else ("district", "county")
        area = [label for label in area if label not in lost]
    if "county" in area and "<county" not in pattern:
        small_first = pattern.find("<road>") < pattern.find("<city>")
        pattern = pattern.replace("<city>", "<city>, <county>" if small_first else "<county>, <city>")
    if chance() < 0.02:
        road = draw("no_road")
    elif road:
        pattern, road = _with_extras(pattern, road, random)
    return Layout(pattern.replace("<road>", road), set(area))


def _with_extras(pattern: str, road: str, random: Random) -> tuple[str, str]:
    """Now and then add a name, a note, or a placeholder for a field that was left empty."""
    chance = random.random
    # Without a house number, only the words tell an addressee from a house.
    has_name, has_number = "<name" in road, "<number" in road
    if chance() < (0.04 if has_name else 0.11) + (0 if has_number else 0.1):
        name = "<name>" if has_number and not has_name else "<name:addressee>"
        if pattern.startswith("<road>") or chance() < 0.4:
            road = random.choice(_NAME_PLACES).replace("<name>", name).replace("<road>", road)
        else:
            pattern = f"{name}, {pattern}" if chance() < 0.7 else f"{pattern}, {name}"
    if chance() < 0.045:
        place = random.choice(_NOTE_PLACES)
        pattern, road = (place.format(pattern), road) if chance() < 0.6 else (pattern, place.format(road))
    if chance() < 0.012:
        slot, blank = random.choice(_BLANKS)
        pattern = pattern.replace(slot, blank)
    return pattern, road
