"""Coordinates: reading them, and the distance between two."""

import re
from math import asin, cos, radians, sin, sqrt
from unicodedata import normalize

Point = tuple[float, float]  # latitude and longitude, in WGS 84 degrees

_EARTH_DIAMETER = 12_742_000.0
_DECIMALS = 6  # about 10 cm
_DEGREES = re.compile(r"([+-]?\d{1,3}(?:[.,]\d+)?(?:E[+-]\d{1,2})?) ?°? ?([NSEW]?)").fullmatch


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


def _degrees(value: object, hemispheres: str) -> float | None:
    if isinstance(value, str):
        match = _DEGREES(
            (value if value.isascii() else normalize("NFKC", value)).strip().upper().replace("\N{MINUS SIGN}", "-")
        )
        if not match or match[2] not in hemispheres:
            return None
        value = float(match[1].replace(",", "."))
        if match[2] == hemispheres[1]:
            value = -abs(value)
    return round(float(value), _DECIMALS) if isinstance(value, int | float) and abs(value) <= 180 else None
