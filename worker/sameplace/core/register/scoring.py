"""From evidence to the chance that an entry is the address's.

Each entry has log-odds against "the register lacks this address": `agreement`, less the weight of each doubt. Its
score is its share of all entries' odds and of that other case, so two entries that fit alike get under a half each.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from importlib.resources import files
from math import exp
from pathlib import Path

import msgspec

from sameplace.core.errors import SameplaceError
from sameplace.core.matching.area_levels import MISSING_POSTCODES, SAME_POSTCODES
from sameplace.core.matching.levels import Level
from sameplace.core.matching.scorer import Weights
from sameplace.core.register.clues import Clue, Evidence

FILE_NAME = "register.json"
VETOED = float("-inf")

_OF_STREET = ("street", "words", "type", "direction")
_OF_AREA = ("town", "district", "province", "postcode")
_SAME_TOWNS = (Level.SAME_TOWN, Level.TOWN_TYPO, Level.TOWN_SHORTENED, Level.TOWN_PINNED)


def load_weights(folder: Path | None) -> Weights:
    """A folder of the user's may hold only clustering's weights."""
    path = folder / FILE_NAME if folder and (folder / FILE_NAME).exists() else files(__package__) / "data" / FILE_NAME
    try:
        return msgspec.json.decode(path.read_bytes(), type=Weights)
    except (OSError, msgspec.DecodeError) as error:
        raise SameplaceError(f"cannot read the scorer {path}: {error}") from error


def terms_of(evidence: Evidence) -> Iterator[str]:
    """Each doubt, alone and in the circumstances that can make it weigh more."""
    rarity = [one.name for one in evidence if one.part in ("rarity", "size")]
    area = []
    if not any(one in SAME_POSTCODES for one in evidence):
        area.append("no_postcode" if any(one in MISSING_POSTCODES for one in evidence) else "other_postcode")
        area += [] if any(one in _SAME_TOWNS for one in evidence) else ["no_area"]
    known = ["STREET_KNOWN"] * (Clue.STREET_KNOWN in evidence)
    for doubt in evidence:
        if doubt.effect == "doubt":
            yield doubt.name
            if doubt.part in _OF_STREET:
                yield from (f"{doubt.name} {other}" for other in rarity + area + known)
            elif doubt.part in _OF_AREA:
                yield from (f"{doubt.name} {other}" for other in rarity + area)
    yield from known


def is_vetoed(evidence: Evidence) -> bool:
    return any(one.effect == "veto" for one in evidence)


def is_exact(evidence: Evidence) -> bool:
    return all(one.effect in ("agrees", "circumstance") for one in evidence)


@lru_cache(maxsize=20_000)
def reason_of(evidence: Evidence) -> str:
    vetoes = [one.text for one in evidence if one.effect == "veto"]
    return ", ".join(vetoes or (one.text for one in evidence if one.part not in ("rarity", "size")))


def shares(log_odds: Sequence[float]) -> list[float]:
    odds = [exp(min(one, 50)) for one in log_odds]
    total = 1 + sum(odds)
    return [one / total for one in odds]


class Scorer:
    def __init__(self, weights: Weights) -> None:
        self._weights = weights
        self.log_odds = lru_cache(maxsize=20_000)(self._log_odds)

    def _log_odds(self, evidence: Evidence) -> float:
        weights = self._weights
        return VETOED if is_vetoed(evidence) else weights.agreement - sum(map(weights.of, terms_of(evidence)))
