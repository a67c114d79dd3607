"""People and placeholders in a `street` field."""

from collections.abc import Sequence

from sameplace.core.addresses.roles import PEOPLE
from sameplace_parser import Subpart


def is_no_street(text: str, subparts: Sequence[Subpart]) -> bool:
    """Whether a `street` field holds nothing but a placeholder or a care-of line."""
    inside = [subpart for subpart in subparts if subpart.sublabel in ("placeholder", "care_of")]
    return bool(inside) and not any(map(str.isalnum, text[: inside[0].start] + text[inside[0].end :]))


def person_before_street(text: str, subparts: Sequence[Subpart], has_other_line: bool) -> int:
    """The end of a person's name that opens a `street` field, or 0. Streets bear such names, so one must be left."""
    if not subparts or subparts[0].sublabel not in PEOPLE or text[: subparts[0].start].strip():
        return 0
    first, words_left = subparts[0], len(text[subparts[0].end :].split())
    is_full_name = " " in first.text and (words_left > 1 or (has_other_line and not words_left))
    return first.end if is_full_name or first.sublabel == "care_of" else 0


def names_only_people(subparts: Sequence[Subpart]) -> bool:
    return {subpart.sublabel for subpart in subparts if subpart.label == "name"} <= set(PEOPLE)
