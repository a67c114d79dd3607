"""From levels to the chance that two addresses are one place.

The log-odds start at `agreement`. Each doubt takes its weight off, and some pairs of levels take off more, such as a
missing town together with a missing postcode. No weight adds, so a further doubt can only lower the score.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import lru_cache
from importlib.resources import files
from math import exp
from pathlib import Path

import msgspec
from msgspec import Struct

from sameplace.core.errors import SameplaceError
from sameplace.core.matching.comparison import Levels
from sameplace.core.matching.levels import Level
from sameplace.core.matching.method import Finding, Verdict

FILE_NAME = "scorer.json"

# For a doubt about the first part, the other parts whose levels can make it weigh more.
_WEIGHED_WITH = {
    "street": ("postcode", "town"),
    "words": ("postcode", "rarity", "size", "type", "street"),
    "type": ("postcode", "direction"),
    "direction": ("postcode", "size"),
    "town": ("postcode", "rarity", "size"),
    "district": ("postcode",),
    "province": ("postcode",),
    "postcode": ("rarity", "size", "country"),
}
_FIELD_OF = {"words": "street", "type": "street", "direction": "street"}  # as evidence is shown
_SETTING_OF = _FIELD_OF | {"name": "number", "district": "town", "province": "town"}  # as the setting `weight` names it
_UNSEEN_WEIGHT = 4.0
_MOST_WEIGHT = 100
_WORTH_TELLING = 1.0


class Weights(Struct, frozen=True, forbid_unknown_fields=True):
    """Terms are named by their levels: `TOWN_MISSING`, or `TOWN_MISSING NO_POSTCODE`."""

    agreement: float
    terms: dict[str, float]

    def of(self, term: str) -> float:
        return self.terms.get(term, 0.0 if " " in term else _UNSEEN_WEIGHT)


def load_weights(folder: Path | None) -> Weights:
    path = (Path(folder) if folder else files(__package__) / "data") / FILE_NAME
    try:
        weights = msgspec.json.decode(path.read_bytes(), type=Weights)
    except (OSError, ValueError, msgspec.DecodeError) as error:
        raise SameplaceError(f"cannot read the scorer {path}: {error}") from error
    if folder and (fault := _fault_in(weights)):
        raise SameplaceError(f"the scorer {path} {fault}: write it anew with `sameplace tune --refit`")
    return weights


def _fault_in(weights: Weights) -> str:
    for term, weight in {"agreement": weights.agreement, **weights.terms}.items():
        if not 0 <= weight <= _MOST_WEIGHT:
            return f"gives {term[:80]!r} the weight {weight:g}, which is not between 0 and {_MOST_WEIGHT}"
    for term in weights.terms:
        levels = [Level.__members__.get(name) for name in term.split(" ")]
        if len(levels) > 2 or not all(levels):
            return f"has the term {term[:80]!r}, which this version does not know"
    return "" if weights.terms else "has no terms"


def terms_of(levels: Levels) -> Iterator[tuple[str, Level, Level]]:
    """Each term's name, its doubt, and the level that adds to it or `SILENT`."""
    for doubt in levels:
        if doubt.effect == "doubt":
            yield doubt.name, doubt, Level.SILENT
            for other in levels:
                if (
                    other.effect != "agrees"
                    and other.part in _WEIGHED_WITH.get(doubt.part, ())
                    and (other is not Level.SHARED_POSTCODE or doubt.part == "town")
                ):
                    yield f"{doubt.name} {other.name}", doubt, other


def is_vetoed(levels: Levels) -> bool:
    return any(level.effect == "veto" for level in levels)


def is_guess(levels: Levels) -> bool:
    """Nothing confirms that the two are in one town, though one of them names it."""
    has_no_town = Level.TOWN_MISSING in levels or Level.NO_TOWN in levels
    is_unconfirmed = Level.POSTCODE_MISSING in levels or (Level.TOWN_MISSING in levels and Level.NO_POSTCODE in levels)
    return has_no_town and is_unconfirmed


def chance(log_odds: float) -> float:
    return 1 / (1 + exp(min(-log_odds, 700)))


class Scorer:
    def __init__(self, weights: Weights, emphasis: Mapping[str, float]) -> None:
        self._weights, self._emphasis = weights, emphasis
        self.verdict = lru_cache(maxsize=20_000)(self._verdict)

    def _verdict(self, levels: Levels) -> Verdict:
        shares: defaultdict[str, float] = defaultdict(float)
        notes: defaultdict[str, list[str]] = defaultdict(list)
        for level in levels:
            if level.part and (level.effect != "circumstance" or level.part == "postcode"):
                notes[_FIELD_OF.get(level.part, level.part)].append(level.text)
        reason = ", ".join(text for texts in notes.values() for text in texts)
        for term, doubt, other in terms_of(levels):
            field, weight = _FIELD_OF.get(doubt.part, doubt.part), self._weights.of(term)
            shares[field] -= weight * self._emphasis.get(_SETTING_OF.get(doubt.part, doubt.part), 1)
            if other.part in ("rarity", "size") and weight >= _WORTH_TELLING and other.text not in notes[field]:
                notes[field].append(other.text)
        vetoes = {_FIELD_OF.get(level.part, level.part): level.text for level in levels if level.effect == "veto"}
        start, guess = self._weights.agreement, is_guess(levels)
        findings = {
            field: Finding(0, vetoes[field], 0)
            if field in vetoes
            else Finding(chance(start + shares[field]) / chance(start), ", ".join(texts), shares[field])
            for field, texts in notes.items()
        }
        if vetoes:
            return Verdict(0.0, ", ".join(vetoes.values()), findings)
        log_odds = start + sum(shares.values())
        reason += "; a guess, as nothing shows that the town is the same" * guess
        return Verdict(round(chance(log_odds), 3), reason, findings, guess, log_odds, levels)
