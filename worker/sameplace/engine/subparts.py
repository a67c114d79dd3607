"""What the parser's sublabels change in the components that a place is made from."""

from collections.abc import Sequence
from itertools import pairwise

from sameplace_parser import Subpart

_PEOPLE = ("person", "care_of")
_WIDEST_GAP = len(" - ")  # between two subparts of one name


def place_components(components: dict[str, str], subparts: Sequence[Subpart]) -> dict[str, str]:
    """Without people's names, which would show in other records' answers, and with a `locker` marked as one."""
    kept, has_street_or_district = dict(components), "street" in components or "district" in components
    if names := [subpart for subpart in subparts if subpart.label == "name"]:
        kept.pop("name", None)
        if name := _name_of_place(names):
            kept["name"] = name
    for subpart in subparts:
        if subpart.sublabel == "locker":
            kept["locker"] = subpart.text
        elif subpart.sublabel == "placeholder" and len(subpart.text) > len("N/A") and not has_street_or_district:
            kept.pop("number", None)  # "Unknown 1" is not house 1 of its town, but N/A only marks one field as empty
    return kept


def is_no_street(text: str, subparts: Sequence[Subpart]) -> bool:
    """Whether a `street` field holds nothing but a placeholder or a care-of line."""
    inside = [subpart for subpart in subparts if subpart.sublabel in ("placeholder", "care_of")]
    return bool(inside) and not any(map(str.isalnum, text[: inside[0].start] + text[inside[0].end :]))


def person_before_street(text: str, subparts: Sequence[Subpart], has_other_line: bool) -> int:
    """The end of a person's name that opens a `street` field, or 0. Streets bear such names, so one must be left."""
    if not subparts or subparts[0].sublabel not in _PEOPLE or text[: subparts[0].start].strip():
        return 0
    first, words_left = subparts[0], len(text[subparts[0].end :].split())
    is_full_name = " " in first.text and (words_left > 1 or (has_other_line and not words_left))
    return first.end if is_full_name or first.sublabel == "care_of" else 0


def names_only_people(subparts: Sequence[Subpart]) -> bool:
    return {subpart.sublabel for subpart in subparts if subpart.label == "name"} <= set(_PEOPLE)


def _name_of_place(names: Sequence[Subpart]) -> str:
    """One stretch of the text, never scattered words: a building's if there is one, else the longest."""
    runs: list[list[Subpart]] = []
    for name in names:
        if name.sublabel in _PEOPLE:
            continue
        if runs and 0 <= name.start - runs[-1][-1].end <= _WIDEST_GAP:
            runs[-1].append(name)
        else:
            runs.append([name])
    texts = [(any(name.sublabel == "building" for name in run), _joined(run)) for run in runs]
    return max(texts, key=lambda entry: (entry[0], len(entry[1])), default=(False, ""))[1]


def _joined(run: Sequence[Subpart]) -> str:
    return run[0].text + "".join((" " if b.start - a.end <= 1 else ", ") + b.text for a, b in pairwise(run))
