"""How common a word, street or town is: a frozen table of hashed counts, which `scripts/matcher/build_rarity.py` makes.

Live counts would make workers conflict. About one unknown key in 300 is taken for a known one.
"""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from importlib.resources import files

from xxhash import xxh32_intdigest

FILE = files(__package__) / "data" / "rarity.npz"
WELL_KNOWN = 4  # the least `commonness` of a large town

# A key's hash has 29 bits. The first 16 choose its bucket, where the rest are stored, followed by 3 bits of its count.
_BUCKETS, _COUNT_BITS = 1 << 16, 3
_COUNT_MASK = (1 << _COUNT_BITS) - 1


def word_key(word: str) -> str:
    return word


def street_key(name: str) -> str:
    return f"/{name}"


def country_key(country: str) -> str:
    """Present for the countries whose streets were counted."""
    return f"{country}/"


def town_key(country: str, town: str, postcode: str = "") -> str:
    return f"{country}|{town.replace(' ', '')}|{postcode}"


def city_postcodes_keys(country: str, start: str) -> tuple[str, str]:
    """Present where all the postcodes that start so are one city's."""
    return _twice(f"{country}#{start}")


def other_name_keys(country: str, town: str, other_name: str) -> tuple[str, str]:
    """Present for a town's name in another language."""
    return _twice(f"{town_key(country, town)}={other_name.replace(' ', '')}")


def are_present(keys: tuple[str, str]) -> bool:
    return all(map(commonness, keys))


def _twice(key: str) -> tuple[str, str]:
    """A fact that lifts a veto has two keys, so that chance gives it only once in 100,000 times."""
    return key, f"{key}!"


@lru_cache(maxsize=50_000)
def commonness(key: str) -> int:
    """0 for a key that was never seen; otherwise the bit length of its count, up to 7."""
    starts, entries = _table()
    bucket, least = divmod(_hash(key), _BUCKETS)
    position = bisect_left(entries, least, starts[bucket], end := starts[bucket + 1])
    return entries[position] - least if position < end and entries[position] - least <= _COUNT_MASK else 0


def packed(counts: Mapping[str, int]) -> tuple[list[int], list[int]]:
    """Where each bucket starts, and the entries."""
    hashed = sorted({_hash(key) | min(count.bit_length(), _COUNT_MASK) for key, count in counts.items()})
    return [bisect_left(hashed, bucket * _BUCKETS) for bucket in range(_BUCKETS + 1)], [h % _BUCKETS for h in hashed]


def _hash(key: str) -> int:
    return xxh32_intdigest(key.encode()) & ~_COUNT_MASK


@cache
def _table() -> tuple[Sequence[int], Sequence[int]]:
    import numpy as np  # slow to load, and `--help` needs none of it

    with FILE.open("rb") as file, np.load(file) as arrays:
        return arrays["starts"].data, arrays["entries"].data
