"""The settings that change how addresses are read and matched."""

from pathlib import Path
from typing import Literal

from msgspec import Struct

from sameplace.core.errors import SameplaceError

MethodName = Literal["evidence", "jaro-winkler"]

DEFAULT_THRESHOLDS: dict[MethodName, float] = {"evidence": 0.75, "jaro-winkler": 0.98}
WEIGHTED_FIELDS = ("number", "street", "town", "postcode")


class Settings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """`docs/settings.md` describes each of these."""

    model: Path | None = None
    scorer: Path | None = None
    country: str | None = None
    method: MethodName = "evidence"
    threshold: float | None = None
    match_threshold: float = 0.8
    weights: dict[str, float] = {}
    town_letters: int = 2
    abbreviations: dict[str, str] = {}
    town_aliases: dict[str, str] = {}
    redact: bool = False

    def __post_init__(self) -> None:
        if self.method not in DEFAULT_THRESHOLDS:
            raise SameplaceError(f"unknown method {self.method!r}: use {' or '.join(DEFAULT_THRESHOLDS)}")
        if self.threshold is not None and not 0 < self.threshold <= 1:
            raise SameplaceError("the threshold must be above 0 and at most 1")
        if not 0.5 < self.match_threshold <= 1:  # at a half, one of two equal entries would win
            raise SameplaceError("the match threshold must be above 0.5 and at most 1")
        if unknown := sorted(self.weights.keys() - WEIGHTED_FIELDS):
            raise SameplaceError(f"no field {unknown[0]!r} to weigh: use {', '.join(WEIGHTED_FIELDS)}")
        if not all(0 <= weight <= 100 for weight in self.weights.values()):
            raise SameplaceError("a weight must be between 0 and 100")
        if self.town_letters < 0:
            raise SameplaceError("the number of town letters cannot be negative")

    @property
    def least_score(self) -> float:
        return self.threshold or DEFAULT_THRESHOLDS[self.method]
