"""The centre of a place, from its records' points."""

import re
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from statistics import median

from sameplace.core.points import Point, distance

_ZONE = re.compile(r"^([A-Z]{2})\t([+-]\d\d)\d*([+-]\d{3})", re.MULTILINE)


def centre_of(points: Sequence[Point], country: str = "") -> Point | None:
    """The given point that is nearest to their medians, so that a minority of wrong ones cannot move it."""
    if len(points) > 1:
        points = _unswapped(points, country)
    if len(points) < 3:
        return next(iter(points), None)
    middle = median(point[0] for point in points), median(point[1] for point in points)
    return min(points, key=lambda point: distance(point, middle))


def _unswapped(points: Sequence[Point], country: str) -> Sequence[Point]:
    """Where they come both ways round, those that are clearly nearer to the country, or else the majority."""
    sides = [[point for point in points if (point[0] > point[1]) == is_above] for is_above in (True, False)]
    if not all(sides):
        return points
    sides.sort(key=len, reverse=True)
    (many, few), cities = sides, _cities().get(country, ())
    if cities and 2 * _gap(few, cities) < _gap(many, cities):
        return few
    return many


def _gap(points: Sequence[Point], cities: Sequence[Point]) -> float:
    return min(distance(points[0], city) for city in cities)


@cache
def _cities() -> dict[str, list[Point]]:
    """By country, to whole degrees: the time zone database names a city for each zone."""
    cities: dict[str, list[Point]] = {}
    for country, lat, lon in _ZONE.findall((files("tzdata.zoneinfo") / "zone.tab").read_text("utf-8")):
        cities.setdefault(country, []).append((float(lat), float(lon)))
    return cities
