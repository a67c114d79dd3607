"""House numbers and flats that differ in writing, and may still be one entry."""

import re
from functools import lru_cache

from sameplace.core.register.clues import Clue

_RANGE = re.compile(r"(\d+)-(\d+)").fullmatch
_LIST = re.compile(r"\d+[a-z]?(?: ?; ?\d+[a-z]?)+").search
_LISTED = re.compile(r"\d+[a-z]?").findall
_LONGEST_LIST = 30
_DOOR_SIGNS = ("u", "n", "m")  # U3 is unit 3, and m3 is mieszkanie 3
_BUILDING = re.compile(r"(\d+)(?:~\.\d+)?(?P<parts>(?:~?[a-z]?[.kso]\d+)*)(?P<letter>~?[a-z]*)").fullmatch
_UNIT_PARTS = re.compile(r"building|stair|floor|room|basement|shop|\d+|[a-z]+").findall


def listed_numbers(form: str, line: str) -> list[str]:
    """All that a list or a range holds on its side of the street."""
    if listed := _LIST(line.lower()):
        return _LISTED(listed[0])[:_LONGEST_LIST]
    if (ends := _RANGE(form)) and (int(ends[2]) - int(ends[1])) % 2 == 0:
        return list(map(str, range(int(ends[1]), int(ends[2]) + 1, 2)[:_LONGEST_LIST]))
    return []


@lru_cache(maxsize=20_000)
def compare_building_parts(ours: str, theirs: str) -> Clue | None:
    """For two buildings of one number, where корпус and литера tell them apart. None where they conflict."""
    one, other = _BUILDING(ours), _BUILDING(theirs)
    if not (one and other and one[1] == other[1]):
        return None
    our_parts, their_parts = (re.sub(r"\D+", " ", found["parts"]).split() for found in (one, other))
    our_letter, their_letter = (found["letter"].removeprefix("~").removeprefix("a") for found in (one, other))
    if our_parts != their_parts and {*our_parts, *their_parts} != {"1"}:
        is_one_sided = not (our_parts and their_parts) and our_letter == their_letter
        return (Clue.PART_NOT_LISTED if our_parts else Clue.PART_MISSING) if is_one_sided else None
    if our_letter == their_letter:
        return Clue.PART_RENAMED
    if not one["letter"]:
        return Clue.LETTER_MISSING
    return Clue.LETTER_NOT_LISTED if not their_letter else None


@lru_cache(maxsize=20_000)
def compare_units(ours: str, theirs: str, our_letter: str, their_letter: str) -> Clue:
    """The letters are those of the house numbers, where 24B may be flat B at 24."""
    if ours == theirs:
        return Clue.SAME_UNIT if ours else Clue.SILENT
    if our_letter == their_letter:  # it is the building's
        our_letter = their_letter = ""
    one, other = _unit_parts(ours, our_letter), _unit_parts(theirs, their_letter)
    if one == other:
        return Clue.SAME_UNIT
    if not theirs and (not one or one[-1:] != other[-1:]):
        return Clue.UNIT_NOT_LISTED
    if not one:
        return Clue.UNIT_MISSING
    if other and one[: len(other) + 1] == [*other, "room"]:
        return Clue.ROOM_OF_UNIT
    short, long = sorted((one, other), key=len)
    if short[0] == "floor":
        return Clue.SAME_FLOOR if len(short) == 2 and long[0] == short[1] and len(long) == 2 else Clue.OTHER_UNIT
    if long[-len(short) :] == short and long[-len(short) - 1] != "floor":
        # G01 and LG1 are not flat 1.
        is_prefixed = len(long) == 2 and len(long[0]) <= 2 and long[0].isalpha() and long[0] not in _DOOR_SIGNS
        return Clue.OTHER_UNIT if is_prefixed else Clue.SAME_DOOR
    return Clue.UNIT_MISSING if not ours else Clue.OTHER_UNIT


def _unit_parts(unit: str, letter: str) -> list[str]:
    parts: list[str] = _UNIT_PARTS(unit)
    return parts if not letter or letter in parts else [*parts, letter]
