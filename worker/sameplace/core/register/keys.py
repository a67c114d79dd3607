"""The keys under which a register's sites are found, and the blocks under them.

    number + postcode        items carry the street     finds a wrong or missing street
    number + town            items carry the street     and a wrong or missing postcode
    number + a street word   items carry the town       and a wrong or missing town
    street + area            items are streets          tells whether the register has the street
    one street               items are its numbers      gives the nearest miss

A house's name, or no number at all, counts as a number. A crowded block is only a mark that its items are under
narrower keys, so the work for an address does not grow with the register.
"""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Literal

from xxhash import xxh3_64_intdigest

from sameplace.core.addresses.countries import rules_of
from sameplace.core.addresses.houses import HIDDEN
from sameplace.core.addresses.place import Place
from sameplace.core.points import Point
from sameplace.core.register.numbers import listed_numbers
from sameplace.core.register.words import Line

Item = tuple[str, int]  # a text, and the key of a site or of a street
Probe = tuple[int, str]  # a key, and the text that its items are compared with

# The two lowest bits of a key tell what its row is. A sample is a block of which any part will do.
Kind = Literal[0, 1, 2, 3]
BLOCK: Kind = 0
SAMPLE: Kind = 1
SITE: Kind = 2
ID: Kind = 3

MOST_ITEMS = 32
CROWDED = b"+"
DEPTH = 2  # how often a block can be narrowed

_MOST_WORDS = 12
_DIGITS = re.compile(r"\d+").match


def key_of(name: str, kind: Kind = BLOCK) -> int:
    return xxh3_64_intdigest(name.encode(errors="replace")) >> 3 << 2 | kind


def site_key(place: Place) -> int:
    return key_of(place.identity(), SITE)


def stand_in_key(point: Point) -> int:
    """It has a row if the point is an area's centre, which the register gives to several addresses."""
    return key_of(f"^{point[0]},{point[1]}")


def street_keys(place: Place) -> list[int]:
    """The narrowest area first, and all of the register last."""
    return [key_of(f"{place.street}|{area}", SAMPLE) for area in (*filter(None, (place.postcode, place.town)), "")]


def street_form(place: Place) -> str:
    return f"{place.kind}|{place.direction}"


def numbers_key(place: Place) -> int:
    return key_of(f"{place.street}|{street_form(place)}|{place.town}|{place.postcode}", SAMPLE)


def probes_of(place: Place, line: str) -> list[Probe]:
    """An entry is filed under these. The first most often finds it."""
    stems = list(place.stems) if place.number or not place.house else []
    if "-" in place.number or ";" in line:
        stems += [found[0] for number in listed_numbers(place.number, line) if (found := _DIGITS(number))]
    names = [(stem, place.street) for stem in dict.fromkeys(stems)]
    if place.second_street:
        names.append((place.stems[0], place.second_street))
    if place.house:
        names.append(("", place.house))
    probes = []
    for stem, name in names:
        text = "" if name.startswith(HIDDEN) else name
        probes += [(key_of(f"{stem}|{area}"), text) for area in (place.postcode, place.town) if area]
        probes += [(key_of(f"{stem}/{letters}"), place.town) for letters in _keywords(name)]
    return probes


def wider_probes(place: Place, line: Line) -> list[Probe]:
    """For an address that the parser may have cut wrongly: any of its numbers with any of its words."""
    may_be_named = place.house or not place.number or rules_of(place.country).number_first
    stems = [*line.numbers[:3], ""] if may_be_named else line.numbers[:3]
    words = [_letters(word) for word in line.words[:_MOST_WORDS] if len(word) > 2]
    probes = [(key_of(f"{stem}/{word}"), place.town) for stem in stems for word in words]
    return probes + [(key_of(f"{stem}|{place.postcode}"), place.street) for stem in stems if place.postcode]


def narrower(key: int, text: str, depth: int) -> list[int]:
    """By either end of the text, as a typo spoils only one; and then by all of it."""
    parts = (f"<{text[:2]}", f">{text[-2:]}") if depth == 0 else (f"={text}",)
    return [key_of(f"{key}{part}") for part in parts]


def pack_item(text: str, key: int) -> str:
    return f"{text}\t{key:x}"


def pack_block(items: Iterable[str]) -> bytes:
    return "\n".join(items).encode()


def unpack_block(row: bytes) -> list[Item]:
    items = (item.split("\t") for item in row.decode().split("\n"))
    return [(text, int(key, 16)) for text, key in items]


@lru_cache(maxsize=50_000)
def _keywords(name: str) -> tuple[str, ...]:
    """Its two longest words."""
    return tuple(dict.fromkeys(map(_letters, sorted(name.split(), key=len, reverse=True)[:2])))


@lru_cache(maxsize=50_000)
def _letters(word: str) -> str:
    """The same for a word with swapped or doubled letters."""
    return "".join(sorted(set(word))) if len(word) > 4 and word.isalpha() else word
