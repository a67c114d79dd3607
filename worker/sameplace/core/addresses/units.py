"""Flats, suites and floors in canonical form, however they are written."""

import re
from functools import cache, partial

from sameplace.core.addresses.streets import with_arabic_digits
from sameplace.core.addresses.tables import table
from sameplace.core.addresses.text import Fold, fold, groups, replacer, to_ascii, word_set

_PARTS = ("building", "stair", "floor", "door", "room")
_ORDINAL = re.compile(r"(?<=\d)(?:st|nd|rd|th|ere?|i?eme|ste)\b")
# "2e étage" is the second floor, but "2E piso 3" is door 2E.
_FLOOR_ORDINAL = re.compile(
    r"(?<=\d)(?:d?e|[oa])(?= (?:et|etage|verdieping|piso|planta|andar|piano)\b(?! \d| baj| terr))"
)
# Spanish and Catalan ordinals typed without º and ª: 3o B, 1r 2a.
_PLAIN_ORDINALS = re.compile(r"^(\d\d?)(?:[rnteo] (\d)a$|(?:o|ro|do|to) (?=\w))")
_WING = re.compile(r"^(.*?)\b(?:([a-z]) wing|wing ([a-z]))\b")  # flat 402 of A Wing is A-402
_TO_THE_RIGHT = re.compile(r"^(\d+)th$")  # Danish, and no ordinal
_FLOOR_LETTER = re.compile(r"^(b?\d+)f\b")
_FLOOR_SLASH = re.compile(r"(\d+) ?/ ?[Ff]\b")
_COMPOUND = re.compile(r"(\d{1,3})-(?:(\d)-)?(\d{3,4})").fullmatch  # building, staircase and door: 3-2-501
_POLISH_FLAT = re.compile(r" ?m \d+").fullmatch  # with no full stop; a capital M is a name
_BEFORE_GLUED_WORD = re.compile(r"(?<=\d)(?=[a-z]{3})")  # 1esq
_TOKENS = re.compile(r"\d+|[a-z]+")


def read_unit(text: str, signs_follow: bool = False, rooms_are_flats: bool = False) -> str:
    """`signs_follow`: it is written as in East Asia, where 5F is the fifth floor.

    >>> [read_unit(text) for text in ("Apt. 4B", "#4-b", "2nd Floor", "Fl 2", "Apt 2", "Shop 2", "Rm 2")]
    ['4b', '4b', 'floor2', 'floor2', '2', 'shop2', 'room2']
    """
    unit = _joined(_runs(text, signs_follow), rooms_are_flats)
    return unit or ("flat" if "flat" in fold(text).split() else "")  # "The Flat" is not the shop below it


def names_a_door(text: str) -> bool:
    """By a number, and not only a floor or a staircase."""
    return any(part == "door" and any(map(str.isdigit, names)) for part, names in _runs(text, False))


def _runs(text: str, signs_follow: bool) -> list[tuple[str, list[str]]]:
    """Each part of the unit, such as the floor, with the words that name it."""
    part_of, canonical, with_signs_first = _tables()
    folded = fold(text)
    if signs_follow and (parts := _COMPOUND(text.strip())):
        folded = f"building {parts[1]} stair {parts[2] or ''} door {parts[3]}"
    elif signs_follow:
        text = with_arabic_digits(text).replace("之", " door ")  # 5樓之2
        folded = _FLOOR_LETTER.sub(r"floor \1", fold(with_signs_first(_FLOOR_SLASH.sub(r" floor \1 door ", text))))
    folded = _FLOOR_ORDINAL.sub("", _ORDINAL.sub("", _TO_THE_RIGHT.sub(r"\1 th", folded)))
    folded = _WING.sub(r"\2\3 \1", _PLAIN_ORDINALS.sub(r"\1 \2", folded))
    tokens = _TOKENS.findall(canonical(_BEFORE_GLUED_WORD.sub(" ", folded)))
    # A lone letter is a name (Apt M) unless a number follows it (m. 27).
    marks = [
        part_of.get(token)
        if len(token) > 1
        or (i + 1 < len(tokens) and tokens[i + 1].isdigit() and re.search(rf"\b{token}[.:]", to_ascii(text)))
        else None
        for i, token in enumerate(tokens)
    ]
    if len(tokens) == 2 and marks[0] == "door" and len(tokens[1]) == 2 and tokens[1] not in ("no", "nr"):  # Apt AS
        marks[1] = None
    if _POLISH_FLAT(text):
        marks[0] = "door"
    if "top" in tokens and not any(map(str.isdigit, tokens)):  # Top 4 is an Austrian door, but Top Flat is a name
        marks[tokens.index("top")] = None
    runs: list[tuple[str, list[str]]] = [("door", [])]
    for i, (token, mark) in enumerate(zip(tokens, marks, strict=True)):
        part, names = runs[-1]
        if mark == "floor" and part == "door" and names and (i == 1 or i == len(tokens) - 1 or marks[i + 1]):
            runs += [("floor", [names.pop()]), ("door", [])]  # "2nd floor", where "floor 2" would come next
        elif mark:
            runs.append((mark, []))
        else:
            names.append(token.lstrip("0") or "0")
    return runs


def _joined(runs: list[tuple[str, list[str]]], rooms_are_flats: bool) -> str:
    names: dict[str, list[str]] = {part: [] for part in _PARTS}
    for part, run in runs:
        if run != names["door" if part == "room" else part]:  # a form can repeat it: Ste 12 Suite 12
            names[part] += run
    if rooms_are_flats and not names["door"]:
        names["door"], names["room"] = names["room"], []
    # "Floor 2" is not "Flat 2", but "piso 4 B" is "4º B".
    unmarked = ("door", "floor") if len(names["floor"] + names["door"]) > 1 else ("door",)
    words = [word for part in _PARTS if names[part] for word in [part] * (part not in unmarked) + names[part]]
    return re.sub(r"(?<!\d) | (?!\d)", "", " ".join(words))


@cache
def _tables() -> tuple[dict[str, str], Fold, Fold]:
    words = table("words")["units"]
    part_of = {word: part for part in _PARTS for word in word_set(words[part])}
    sides = {old: new for old, new in groups(words["sides"]).items() if len(old) > 1}
    numerals = groups(table("languages")["en"]["numerals"])
    signs = {sign: part for part in _PARTS for sign in words.get(f"{part}_signs", "").split()}
    signed = re.compile(rf"([\dA-Za-z-]+) ?({'|'.join(sorted(signs, key=len, reverse=True))})")
    with_signs_first = partial(signed.sub, lambda found: f" {signs[found[2]]} {found[1]} ")
    return part_of, replacer(sides | numerals | groups(words["ordinals"]) | groups(words["uses"])), with_signs_first
