"""How alike two names of towns are."""

from enum import IntEnum
from functools import cache

from sameplace.core.addresses.countries import Rules
from sameplace.core.addresses.tables import table
from sameplace.core.addresses.text import word_set
from sameplace.core.matching.spelling import LIKELY_TYPO, SURE_TYPO, typo_similarity


class Likeness(IntEnum):
    SAME = 0
    TYPO = 1  # letters swapped or doubled
    VARIANT = 2  # most likely one town, with a letter dropped, or its district: Landsberg, Landsberg am Lech
    PART = 3  # one name holds the other: Miami, Miami Beach
    SIMILAR = 4  # one town only if the postcode says so: Marlow, Harlow
    DIFFERENT = 5


def likeness(town: str, others: tuple[str, ...], rules: Rules) -> Likeness:
    """To the nearest of the others."""
    return min(_likeness(town, other, rules) for other in others)


def _likeness(a: str, b: str, rules: Rules) -> Likeness:
    short, long = sorted((a, b), key=len)
    glued_short, glued_long = short.replace(" ", ""), long.replace(" ", "")
    if glued_short == glued_long:
        return Likeness.SAME
    if long.startswith(f"{short} "):
        connected = long.split()[len(short.split())] in _connectors()
        return Likeness.VARIANT if connected or not rules.languages.startswith("en") else Likeness.PART
    if rules.exact_names:
        return Likeness.VARIANT if glued_short in glued_long else Likeness.DIFFERENT
    typo = typo_similarity(glued_short, glued_long)
    if typo >= LIKELY_TYPO and glued_long[1:] != glued_short:  # Bradford is not Radford
        return Likeness.TYPO if typo == SURE_TYPO else Likeness.VARIANT
    if f" {short} " in f" {long} ":
        return Likeness.PART
    first_word = short.partition(" ")[0]
    same_start = len(first_word) > 6 and long.startswith(f"{first_word} ")
    return Likeness.SIMILAR if typo or same_start or glued_short in glued_long else Likeness.DIFFERENT


@cache
def _connectors() -> frozenset[str]:
    return word_set(table("words")["towns"]["connectors"])
