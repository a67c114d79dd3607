"""Words that the parser gave different labels in two spellings are not left over."""

from collections import Counter
from collections.abc import Iterable

from sameplace.core.addresses.place import Place
from sameplace.core.matching.spelling import Alignment
from sameplace.core.storage.rows import Leader


def without_moved(alignment: Alignment, place: Place, leader: Leader) -> Alignment:
    """Keep the left-over words that their address has more often than the other one has, in all its parts."""
    ours = _words((place.house, place.street, place.kind, place.district, place.town), place.direction, place.province)
    known = (*leader.houses[:1], *leader.streets[:1], leader.kind, *leader.districts[:1], *leader.towns[:1])
    theirs = _words(known, leader.direction, leader.province)
    return Alignment(
        alignment.spelling,
        tuple(word for word in alignment.ours if max(ours[word], 1) > theirs[word]),
        tuple(word for word in alignment.theirs if max(theirs[word], 1) > ours[word]),
        alignment.paired,
    )


def _words(texts: Iterable[str], direction: str, province: str) -> Counter[str]:
    return Counter((*" ".join(texts).split(), *direction, *province.lstrip("?").split()))
