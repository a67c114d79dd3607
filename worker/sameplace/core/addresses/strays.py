"""Text that tells places or flats apart, but has a label that is not compared. It moves to one that is."""

import re
from collections.abc import Mapping
from functools import cache

from sameplace.core.addresses.boxes import read_box
from sameplace.core.addresses.tables import table
from sameplace.core.addresses.text import fold, groups, word_set
from sameplace.core.addresses.vocabulary import Vocabulary

_LONGEST_CODE = 5  # a phone number comes in groups
_IS_CODE = re.compile(r"[a-z]|[a-z]?\d{1,3}(?:[a-z]|st|nd|rd|th)?").fullmatch  # a longer one opens a door
_WORD_AND_CODE = re.compile(r"\b([^\W\d_]{2,})[ .:]+(?:n[or]?[ .:º°]+)?([a-z]?\d+[a-z]?|[a-z])(?![\w/-])", re.I)


def with_strays(components: Mapping[str, str], vocabulary: Vocabulary) -> Mapping[str, str]:
    """Call it before a name or an estate stands in for a missing number."""
    parts = dict(components)
    if "note" in parts and "unit" not in parts and (unit := _unit_in(parts["note"])):
        parts["unit"] = unit
    if "unit" in parts and "name" not in parts and "po_box" not in parts:
        _take_number_from_unit(parts, vocabulary)
    return parts


def box_as_unit(components: Mapping[str, str]) -> str:
    """Beside a house number, a box, or a locker with no code, is one of several at that house."""
    text = components["po_box"]
    return text if "locker" in components else f"box {code}" if (code := read_box(text)) else ""


def _unit_in(note: str) -> str:
    """A note that says nothing else names the unit: "upstairs", "buzzer 4B". "Leave at flat 4" names a neighbour's."""
    positions, markers = _unit_words()
    for part in note.split(","):
        words = fold(part).split()
        others = [word for word in words if word not in positions and word not in markers]
        has_code = others and words[0] in markers
        is_short = len("".join(others)) <= _LONGEST_CODE and all(map(_IS_CODE, others))
        if is_short and (has_code or not positions.isdisjoint(words)):
            return part
    return ""


def _take_number_from_unit(parts: dict[str, str], vocabulary: Vocabulary) -> None:
    """With no house number, it is the plot, or the block on a street, that tells the buildings apart."""
    number = parts.get("number", "")
    if any(map(str.isdigit, number)):
        return
    text = f"{number} {parts['unit']}"
    for found in _WORD_AND_CODE.finditer(text):
        word = vocabulary.fold(found[1])
        plot = "block" if word in _building_words() else vocabulary.plots.get(word)
        if plot and (plot != "block" or "street" in parts):  # an estate's blocks are its units
            parts["number"], parts["unit"] = f"{plot} {found[2]}", text[: found.start()] + text[found.end() :]
            return


@cache
def _building_words() -> frozenset[str]:
    return word_set(table("words")["units"]["building"])


@cache
def _unit_words() -> tuple[frozenset[str], frozenset[str]]:
    words = table("words")["units"]
    sides = frozenset(word for word in groups(words["sides"]) if len(word) > 3)
    markers = word_set(" ".join(words[part] for part in ("building", "stair", "floor", "door", "room")))
    return sides | word_set(words["positions"]), markers - word_set(words["not_in_notes"])
