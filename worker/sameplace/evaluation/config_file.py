"""The config file that `tune` writes."""

import tomllib
from pathlib import Path

import msgspec

from sameplace.core.errors import SameplaceError
from sameplace.core.settings import Settings

_KEYS = {
    "threshold",
    "match_threshold",
    "method",
    "country",
    "model",
    "scorer",
    "town_letters",
    "weight",
    "abbreviation",
    "town_alias",
}


def config_text(settings: Settings, limit_percent: float) -> str:
    """The threshold, with every setting that it was tuned under."""
    values = {
        "threshold": settings.least_score,
        "match_threshold": settings.match_threshold if settings.match_threshold != Settings().match_threshold else None,
        "method": settings.method,
        "country": settings.country,
        "model": settings.model and str(settings.model.resolve()),
        "scorer": settings.scorer and str(settings.scorer.resolve()),
        "town_letters": settings.town_letters if settings.method == "jaro-winkler" else None,
    }
    tables = {"weight": settings.weights, "abbreviation": settings.abbreviations, "town_alias": settings.town_aliases}
    lines = [f"# From `sameplace tune`, for at most {limit_percent:g}% wrongly merged."]
    lines += [f"{key} = {_literal(value)}" for key, value in values.items() if value is not None]
    for name in filter(tables.__getitem__, tables):
        lines += ["", f"[{name}]"]
        lines += [f"{_literal(key)} = {_literal(value)}" for key, value in msgspec.to_builtins(tables[name]).items()]
    return "\n".join(lines) + "\n"


def check_replaceable(path: Path) -> None:
    """A file that holds other settings, or anything else, would lose them."""
    if not path.is_file():
        return
    try:
        is_ours = tomllib.loads(path.read_text(encoding="utf-8-sig")).keys() <= _KEYS
    except ValueError:
        is_ours = False
    if not is_ours:
        raise SameplaceError(f"{path} holds more than tuned settings, and would be overwritten: give -o another name")


def _literal(value: object) -> str:
    return msgspec.json.encode(value).decode()  # JSON's strings and numbers are TOML's too
