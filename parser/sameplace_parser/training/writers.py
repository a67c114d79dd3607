"""Gather the phrases, word lists and abbreviations with which one country's addresses are written."""

import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from random import Random
from typing import Any

from sameplace_parser.training import world
from sameplace_parser.training.abbreviations import Abbreviations
from sameplace_parser.training.patterns import Grammar
from sameplace_parser.training.word_lists import CountryData, WordLists

_PHRASES = Path(__file__).parent / "phrases"


@dataclass(frozen=True)
class Writer:
    """One country in one of its languages."""

    grammar: Grammar
    abbreviations: Abbreviations
    is_latin: bool
    district_chance: float
    province_chance: float
    unspaced_chance: float
    village_chance: float


@cache
def _table(name: str) -> dict[str, Any]:
    return tomllib.loads((_PHRASES / f"{name}.toml").read_text(encoding="utf-8"))


@cache
def _languages() -> dict[str, dict[str, str]]:
    families = sorted({path.stem for path in _PHRASES.glob("*.toml")} - {"common", "countries"})
    return {language: rules for family in families for language, rules in _table(family).items()}


def share(data: CountryData) -> float:
    """How often training meets the country: more where real rows give more to learn."""
    population = world.countries()[data.code]["population"]
    by_size = 0.15 + min(population, 60_000_000) ** 0.4 / 650
    by_rows = 24 if len(data.rows) > 3900 else 2 + len(data.rows) ** 0.5 / 12 if data.rows else 0
    return float(_table("countries").get(data.code, {}).get("share", by_size + by_rows))


def writers(data: CountryData, random: Random) -> list[Writer]:
    """Return the country's writers, repeated by how common their languages are."""
    own = _table("countries").get(data.code, {})
    languages = own["languages"].split() if "languages" in own else _spoken(data.code)
    built = {language: _writer(data, language, language == languages[0], random) for language in languages}
    return [built[language] for language in languages]


def _spoken(country: str) -> list[str]:
    listed = [tag.split("-")[0] for tag in world.countries()[country]["languages"].split(",")]
    known = [language for language in listed[:2] if language in _languages()] or ["en"]
    if len(known) == 1 and "script" in _languages()[known[0]]:
        known.append("en")
    return [known[0]] * 4 + known[1:]


def _writer(data: CountryData, language: str, is_first: bool, random: Random) -> Writer:
    spoken = _languages()[language]
    rules = {**_table("common"), **spoken, **_table("countries").get(data.code, {})}
    script = spoken.get("script", "LATIN")
    lists = WordLists(data, language, script, (rules if is_first else spoken)["faker"].split())
    return Writer(
        grammar=Grammar(rules, lists, random),
        abbreviations=Abbreviations(data.folder, language),
        is_latin=script == "LATIN",
        district_chance=rules.get("districts", 0.08),
        province_chance=rules.get("provinces", 0.03 if data.rows else 0.15),
        village_chance=rules.get("villages", 0.003),
        unspaced_chance=rules.get("unspaced", 0.0),
    )
