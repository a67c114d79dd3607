"""PO boxes and parcel lockers in canonical form."""

import re
from functools import cache

from sameplace.core.addresses.tables import table
from sameplace.core.addresses.text import Fold, fold, groups, replacer, word_set

# Spaces only group a number's digits, but a word parts two numbers: RR 1 Box 23.
_WORDS_AND_NUMBERS = re.compile(r"([a-z ]*)(\d[\d ]*(?:[a-z]\b)?)").findall
_LETTERED = re.compile(r"[a-z ]*\b(?:box|drawer) ([a-z]{1,2})").fullmatch


def read_box(text: str) -> str:
    """
    >>> [read_box(text) for text in ("P.O. Box 12", "Postfach 10 14 52", "Rural Route 2, Box 310")]
    ['12', '101452', 'rr2.310']
    """
    usual, canonical = _tables()
    if lettered := _LETTERED(fold(text)):
        return lettered[1]
    return ".".join(
        "".join(word for word in words.split() if word not in usual) + number.replace(" ", "").lstrip("0")
        for words, number in _WORDS_AND_NUMBERS(canonical(fold(text)))
    )


def read_station(text: str) -> str:
    """The post office after a box's number, written as a numbered district is.

    >>> read_station("PO Box 55 Stn Main")
    'station.main'
    """
    name = _tables()[1](fold(text)).partition(" station ")[2]
    return f"station.{name.replace(' ', '')}" if name else ""


def read_locker(text: str) -> str:
    """A code with letters is unique however it is spaced. A bare number is so only among its kind: Packstation 143."""
    words = [word for word in fold(text).split() if word not in ("no", "nr")]
    first = next((index for index, word in enumerate(words) if not word.isalpha()), None)
    if first is None:
        return ""
    if first and (words[first].isdigit() or (words[first][0].isdigit() and len(words[first - 1]) <= 3)):
        first -= 1
    return "locker" + "".join(words[first:])


@cache
def _tables() -> tuple[frozenset[str], Fold]:
    words = table("words")
    return word_set(words["box_words"]), replacer(groups(words["box_kinds"]))
