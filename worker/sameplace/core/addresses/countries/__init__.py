"""One file for each country: how it writes its addresses. `docs/countries.md` says how to add one."""

from functools import cache
from importlib.resources import files
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

FOLDER = files(__package__)


class Examples(Struct, frozen=True, forbid_unknown_fields=True):
    """They run as tests, and change no result."""

    same: tuple[tuple[str, str], ...] = ()  # one place and unit
    other_unit: tuple[tuple[str, str], ...] = ()
    different: tuple[tuple[str, str], ...] = ()
    lines: tuple[str, ...] = ()  # each part is {name:value|other value}, and each other value makes another address


class Rules(Struct, frozen=True, forbid_unknown_fields=True):
    names: tuple[str, ...] = ()  # in everyday use, where the ISO lists and their translations lack them
    languages: str = "en"  # of `data/languages.toml`; the first wins where two read a word differently

    number_first: bool = False  # 12 High Street
    dual_numbers: bool = False  # 1200/46 is one building with two numbers, and either names it
    sub_numbers: bool = False  # 12-15 is a building of its own, not a range
    hyphenated_numbers: tuple[str, ...] = ()  # the towns, provinces and starts of postcodes where 40-46 is 4046
    latin_suffixes: bool = False  # 6 B is 6 bis, and 6 T is 6 ter
    building_parts: bool = False  # корпус, строение and литера tell the buildings at one number apart
    lettered_towns: tuple[str, ...] = ()  # where every building has a letter, and the main one's A is often left out
    block_numbers: bool = False  # the digits that end the street belong to the number: 2丁目6-31 is 2-6-31
    blocks_are_numbers: bool = False  # Block 88 is house 88

    unit_before_slash: bool = False  # 5/12 is flat 5 at number 12
    unit_before_hyphen: bool = False  # 3-305 is flat 3 at number 305
    unit_after_slash: bool = False  # 9/27 is flat 27 at number 9
    stair_after_slash: bool = False  # beside a door's number, the 3 of 12/3 is a staircase, and not part of the number
    unit_after_hyphen: bool = False  # 12-2 and 12-III are flats at number 12
    stair_letters: bool = False  # 5 A is staircase A at number 5, and 5a another house
    flat_letters: bool = False  # 24B may be flat B at 24
    rooms_are_flats: bool = False  # Room 501 is flat 501, and not a room in a flat or an office
    named_houses: bool = False  # houses, rows and blocks have names, and a number before one counts within it

    exact_names: bool = False  # each character is a word, so a name that differs at all is another name
    compare_characters: bool = False  # different names are romanised alike: 山西, 陕西
    optional_directions: bool = False  # the N of N Main St is often left out
    qualifiers_follow: bool = False  # Mount Street Lower is a street, and not its lower flat
    types_required: bool = False  # a street's type is seldom left out
    unique_streets: bool = False  # a town seldom has two streets of one name

    districts_vary: bool = False  # one house is said to be in several districts, with other names and numbers
    shows_district: bool = False  # the post wants the village or locality on a line after the street
    provinces_required: bool = False  # a province is never written in place of the town
    towns: tuple[str, ...] = ()  # each is a town's names, the compared one first; _ joins the words of a name
    provinces: tuple[str, ...] = ()  # each is an ISO 3166-2 code, and names for it that the ISO lists lack
    boroughs: dict[str, dict[str, str]] = {}  # by town, the starts of postcodes that make it another town

    # What one postcode covers: a street or less; an area in which no street repeats; a town and its villages, in
    # which streets can repeat; or many towns, each always named for itself.
    postcode_covers: Literal["street", "town", "villages", "towns"] = "villages"
    rural_postcodes: str = ""  # a pattern for the start of those that cover several villages all the same
    postcode_digits: Annotated[int, Meta(ge=0)] = 0  # its length, if it is digits alone; Excel drops a leading zero
    postcode_area: Annotated[int, Meta(ge=1)] = 2  # postcodes that share this many leading characters are in one area
    postcode_town: Annotated[int, Meta(ge=1)] | None = None  # the leading characters that tell the town, if not all
    inward_codes: bool = False  # the last three characters follow a space, and the rest tells the area and the town


@cache
def country_codes() -> frozenset[str]:
    """Of the countries that have a file."""
    return frozenset(file.name[:2].upper() for file in FOLDER.iterdir() if file.name.endswith(".toml"))


@cache
def rules_of(country: str) -> Rules:
    if country not in country_codes():
        return Rules()
    return msgspec.toml.decode(_sections(country)[0], type=Rules)


def examples_of(country: str) -> Examples:
    return msgspec.toml.decode(_sections(country)[2], type=Examples)


def _sections(country: str) -> tuple[bytes, bytes, bytes]:
    """The examples come last, so that a run need not parse them."""
    return (FOLDER / f"{country.lower()}.toml").read_bytes().partition(b"\n[examples]")
