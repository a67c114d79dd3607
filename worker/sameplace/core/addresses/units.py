"""Flats, suites and floors in canonical form, however they are written."""

import re
from functools import cache

from sameplace.core.addresses.tables import table
from sameplace.core.addresses.text import Fold, fold, groups, replacer, word_set

_PARTS = ("building", "stair", "floor", "door")
_ORDINAL = re.compile(r"(?<=\d)(?:st|nd|rd|th|ere?|i?eme|ste)\b")
_TOKENS = re.compile(r"\d+|[a-z]+")


def read_unit(text: str) -> str:
    """
    >>> [read_unit(text) for text in ("Apt. 4B", "#4-b", "2nd Floor", "Fl 2", "Apt 2")]
    ['4b', '4b', 'floor2', 'floor2', '2']
    """
    part_of, canonical = _tables()
    tokens = _TOKENS.findall(canonical(_ORDINAL.sub("", fold(text))))
    # A lone letter is a name (Apt M) unless a number follows it (m. 27).
    marks = [
        part_of.get(token) if len(token) > 1 or (i == 0 and len(tokens) > 1 and "." in text) else None
        for i, token in enumerate(tokens)
    ]
    names: dict[str, list[str]] = {part: [] for part in _PARTS}
    part = "door"
    for i, (token, mark) in enumerate(zip(tokens, marks, strict=True)):
        if mark == "floor" and part == "door" and names["door"] and (i == 1 or i == len(tokens) - 1 or marks[i + 1]):
            names["floor"].append(names["door"].pop())  # "2nd floor", where "floor 2" would come next
        elif mark:
            part = mark
        else:
            names[part].append(token.lstrip("0") or "0")
    # "Floor 2" is not "Flat 2", but "piso 4 B" is "4º B".
    unmarked = ("door", "floor") if len(names["floor"] + names["door"]) > 1 else ("door",)
    words = [word for part in _PARTS if names[part] for word in [part] * (part not in unmarked) + names[part]]
    return re.sub(r"(?<!\d) | (?!\d)", "", " ".join(words))


@cache
def _tables() -> tuple[dict[str, str], Fold]:
    words = table("words")["units"]
    part_of = {word: part for part in _PARTS for word in word_set(words[part])}
    sides = {old: new for old, new in groups(words["sides"]).items() if len(old) > 1}
    numerals = groups(table("languages")["en"]["numerals"])
    return part_of, replacer(sides | numerals)
