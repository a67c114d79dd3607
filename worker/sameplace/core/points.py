"""Coordinates: reading them, the distance between two, and the centre of many."""

import re
from collections.abc import Sequence
from math import asin, cos, radians, sin, sqrt
from statistics import median

Point = tuple[float, float]  # latitude and longitude, in WGS 84 degrees

_EARTH_DIAMETER = 12_742_000.0
_DECIMALS = 6  # about 10 cm
_DEGREES = re.compile(r"([+-]?\d{1,3}(?:[.,]\d+)?(?:E-\d+)?) ?°? ?([NSEW]?)").fullmatch


def point_of(lat: object, lon: object) -> Point | None:
    """None unless both are degrees within range. A zero, or one number twice, stands for "unknown" in users' data."""
    y, x = _degrees(lat, "NS"), _degrees(lon, "EW")
    return (y, x) if y and x and y != x and abs(y) <= 90 and abs(x) <= 180 else None


def distance(one: Point, other: Point) -> float:
    """In metres, on a sphere."""
    north, east = sin(radians(one[0] - other[0]) / 2), sin(radians(one[1] - other[1]) / 2)
    haversine = north * north + cos(radians(one[0])) * cos(radians(other[0])) * east * east
    return _EARTH_DIAMETER * asin(sqrt(min(1.0, abs(haversine))))


def least_distance(one: Point, other: Point) -> float:
    """`distance`, allowing that one of them has latitude and longitude the wrong way round."""
    direct = distance(one, other)
    return direct if direct < 1000 else min(direct, distance(one, other[::-1]), distance(one[::-1], other))


def centre_of(points: Sequence[Point]) -> Point | None:
    """The given point that is nearest to their medians, so that a minority of wrong ones cannot move it."""
    if not points:
        return None
    middle = median(point[0] for point in points), median(point[1] for point in points)
    return points[0] if len(points) < 3 else min(points, key=lambda point: distance(point, middle))


def _degrees(value: object, hemispheres: str) -> float | None:
    if isinstance(value, str):
        match = _DEGREES(value.strip().upper().replace("\N{MINUS SIGN}", "-"))
        if not match or match[2] not in hemispheres:
            return None
        value = float(match[1].replace(",", "."))
        if match[2] == hemispheres[1]:
            value = -abs(value)
    return round(float(value), _DECIMALS) if isinstance(value, int | float) and abs(value) <= 180 else None
