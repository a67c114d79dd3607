"""Recognising one address that the parser has cut in two different ways."""

from collections import Counter

from sameplace.core.addresses.place import Place
from sameplace.core.storage.rows import Leader


def is_cut_differently(place: Place, leader: Leader) -> bool:
    """Whether both have the same words, and some lie in the street on one side and beside it on the other.

    The words must all move one way: London Road in Brighton is not Brighton Road in London.
    """
    same_sort = (place.kind or leader.kind, place.direction) == (leader.kind or place.kind, leader.direction)
    if place.postcode in leader.postcodes and leader.streets and same_sort:
        ours_beside, theirs_beside = (place.district, place.town), (*leader.districts[:1], *leader.towns[:1])
        if _runs_on(place.street, ours_beside, leader.streets[0]) or _runs_on(
            leader.streets[0], theirs_beside, place.street
        ):
            return True
    ours = _words(place.street, place.kind, " ".join(place.direction))
    theirs = _words(*leader.streets[:1], leader.kind, " ".join(leader.direction))
    if not (ours and theirs and (ours < theirs or theirs < ours)):
        return False
    return ours + _words(place.district, place.town) == theirs + _words(*leader.districts[:1], *leader.towns[:1])


def _runs_on(street: str, beside: tuple[str, ...], longer: str) -> bool:
    """Whether the longer street is this one with the first words of its district or town."""
    return longer.startswith(f"{street} ") and " ".join(filter(None, (street, *beside, " "))).startswith(f"{longer} ")


def _words(*texts: str) -> Counter[str]:
    return Counter(" ".join(texts).split())
