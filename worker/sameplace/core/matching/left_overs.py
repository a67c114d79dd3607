"""Words that the parser gave different labels in two spellings are not left over."""

from collections.abc import Iterable

from sameplace.core.addresses.place import Place
from sameplace.core.matching.spelling import Alignment
from sameplace.core.storage.rows import Leader


def without_moved(alignment: Alignment, place: Place, leader: Leader) -> Alignment:
    """Keep the left-over words that their address has more often than the other one has, in all its parts."""
    if not (alignment.ours or alignment.theirs):
        return alignment
    ours = _words((place.house, place.street, place.kind, place.district, place.town), place.direction, place.province)
    known = (*leader.houses[:1], *leader.streets[:1], leader.kind, *leader.districts[:1], *leader.towns[:1])
    theirs = _words(known, leader.direction, leader.province)
    return Alignment(
        alignment.spelling,
        _in_excess(alignment.ours, ours, theirs),
        _in_excess(alignment.theirs, theirs, ours),
        alignment.paired,
    )


def _in_excess(words: tuple[str, ...], own: list[str], other: list[str]) -> tuple[str, ...]:
    return words and tuple([word for word in words if word not in other or own.count(word) > other.count(word)])


def _words(texts: Iterable[str], direction: str, province: str) -> list[str]:
    return [*" ".join(texts).split(), *direction, *province.lstrip("?").split()]
