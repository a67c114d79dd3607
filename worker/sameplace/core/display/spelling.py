"""Proper case, and a town's local name."""

import re
import tomllib
from collections.abc import Callable
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any

from sameplace.core.addresses.areas import read_town
from sameplace.core.addresses.countries import rules_of
from sameplace.core.addresses.vocabulary import standard_vocabulary

_WORD = re.compile(r"[^\W_]+")
_HAS_LONG_CAPITALS = re.compile(r"\b[A-ZÀ-ÞĀ-ſА-Я]{4,}\b").search
_INITIALS = "[ns][ew]|g?po|bp|us|jfk|mlk|rr|hc|fm|zi|zac|sq[ns]"
_CAPITALS = re.compile(rf"x{{0,3}}(ix|iv|v?i{{0,3}})|{_INITIALS}|\d+[^\W\d]|[^\W\d]\d+").fullmatch
_NAME_OF_TOWN = re.compile(r"[^\d,]*[^\d,\s-]").match
_IS_LATIN = re.compile(r"[^\u0370-\u1dff\u2e80-\uffff]*").fullmatch
_TOWN_LISTS = ("local_towns", "spelt_towns")
_DOTTED_I = str.maketrans("Iİ", "ıi")


def is_latin(text: str) -> bool:
    return text.isascii() or bool(_IS_LATIN(text))


def proper_case(text: str, country: str) -> str:
    """Text in one case gets its capitals. In mixed case it was typed with care, so only words in capitals change.

    >>> proper_case("RUE DE L'ÉGLISE", "FR"), proper_case("nw 5th st", "US"), proper_case("rue Victor HUGO", "FR")
    ("Rue de l'Église", 'NW 5th St', 'rue Victor Hugo')
    """
    text = " ".join(text.split()).strip(" ,;")
    if text.istitle():
        return text
    if text.isupper() or text.islower():
        return text.title() if _is_plain(country)(text) else _recased(text, country)
    return _recased(text, country) if _HAS_LONG_CAPITALS(text) else text  # short ones may be initials


def local_town(text: str, normalised: str, country: str, latin: bool) -> str:
    """The name in its own country, if that is in the address's script: `latin`, or another.

    >>> local_town("PRAGUE 2", "praha", "CZ", True), local_town("Moscow", "moskva", "RU", True)
    ('Praha 2', 'Moscow')
    """
    if normalised in _local_names(country):
        return _local_town(text, country, latin)
    return normalised and proper_case(text, country)


@lru_cache(5_000)
def _local_town(text: str, country: str, latin: bool) -> str:
    text = proper_case(text, country)
    name = found[0] if (found := _NAME_OF_TOWN(text)) else text
    local = None if "cedex" in name.lower() else _local_names(country).get(_town_key(name, country))
    return local + text[len(name) :] if local and is_latin(local) == latin else text


@cache
def _local_names(country: str) -> dict[str, str]:
    fold = standard_vocabulary(rules_of(country).languages).fold
    own, spelt = ({fold(name): name.replace("_", " ") for name in _table()[key].split()} for key in _TOWN_LISTS)
    names: dict[str, str] = {}
    for group in map(str.split, rules_of(country).towns):
        local = next(
            (spelt[key] for key in map(fold, group) if key in spelt), _recased(group[0].replace("_", " "), country)
        )
        names |= {_town_key(name, country): own.get(fold(name), local) for name in reversed(group)}
    return names


def _town_key(name: str, country: str) -> str:
    return read_town(name, standard_vocabulary(rules_of(country).languages))


def _recased(text: str, country: str) -> str:
    particles, types = _lower_words(country)

    def recased(match: re.Match[str]) -> str:
        word = (match[0].translate(_DOTTED_I) if country in ("TR", "AZ") else match[0]).lower()
        before, after = text[max(match.start() - 2, 0) : match.start()], text[match.end() : match.end() + 1]
        is_inner = match.start() and after and (after in "'’" or word not in ("d", "l"))
        if word in types or (word in particles and is_inner) or (before[-1:] in ("'", "’") and word == "s"):
            return word
        if word[0].isdigit() and (len(word.lstrip("0123456789")) > 1 or (after and not match.start())):
            return word  # 5th, 1er, 2e
        if _CAPITALS(word):
            return word.upper()
        if word.startswith("mc") and len(word) > 3:
            return "Mc" + word[2:].capitalize()
        if country == "NL" and word.startswith("ij"):
            return "IJ" + word[2:]
        return "İ" + word[1:] if country in ("TR", "AZ") and word[0] == "i" else word.capitalize()

    if text.isupper() or text.islower():
        return _WORD.sub(recased, text)
    return _WORD.sub(lambda match: recased(match) if match[0].isupper() else match[0], text)


@cache
def _is_plain(country: str) -> Callable[[str], object]:
    """Whether `str.title` does as well as `_recased`, which takes ten times as long."""
    odd = "|".join(sorted(set.union(*_lower_words(country), {_INITIALS, r"[ivx]+|(?:mc|ij)\w*"})))
    letters = "[a-hj-z]" if country in ("TR", "AZ") else r"[^\W\d_]"
    return re.compile(rf"(?i)(?:(?!(?:{odd})\b){letters}++[ .-]*+)*+").fullmatch


@cache
def _lower_words(country: str) -> list[set[str]]:
    languages = rules_of(country).languages.split()
    lists = (" ".join(_table()[kind].get(language, "") for language in languages) for kind in ("particles", "types"))
    return [set(_WORD.findall(words)) for words in lists]


@cache
def _table() -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath("names.toml").read_text(encoding="utf-8"))
