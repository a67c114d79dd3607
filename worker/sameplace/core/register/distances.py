"""What coordinates say of the entries that an address may be."""

from collections.abc import Callable, Sequence

from sameplace.core.points import Point, least_distance
from sameplace.core.register.clues import Clue, Evidence
from sameplace.core.register.rows import Entry
from sameplace.core.register.scoring import is_vetoed

# In metres. Two providers' points for one place are seldom further apart than the first. The second is wide, because
# an address often comes with the centre of its town.
_NEAR, _FAR = 300, 50_000
_AREA = ("town", "district", "province", "postcode")


def with_distances(
    point: Point, compared: Sequence[tuple[Entry, Evidence]], is_stand_in: Callable[[Point], bool]
) -> list[tuple[Entry, Evidence]]:
    """A near point confirms the area and breaks a tie, and a far one vetoes. It never stands in for a number."""
    gaps = [_gap(point, entry.source.point, is_stand_in) for entry, _ in compared]
    fitting = [gap for gap, (_, evidence) in zip(gaps, compared, strict=True) if not is_vetoed(evidence)]
    least = min((gap for gap in fitting if gap is not None), default=_FAR)
    return [(entry, _with(evidence, gap, least)) for (entry, evidence), gap in zip(compared, gaps, strict=True)]


def _gap(point: Point, other: Point | None, is_stand_in: Callable[[Point], bool]) -> float | None:
    """An area's centre shows only that an address is far from that area."""
    if not other:
        return None
    gap = least_distance(point, other)
    return None if gap <= _FAR and (is_stand_in(point) or is_stand_in(other)) else gap


def _with(evidence: Evidence, gap: float | None, least: float) -> Evidence:
    if gap is None:
        return evidence
    if gap > _FAR:
        return *evidence, Clue.FAR
    if gap <= _NEAR:
        return *(one for one in evidence if one.effect != "doubt" or one.part not in _AREA), Clue.NEAR
    return (*evidence, Clue.NOT_NEAREST) if least <= _NEAR and gap > least + _NEAR else evidence
