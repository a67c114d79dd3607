"""Provinces in canonical form: a path of ISO codes such as `eng/shr`, or `?` and a name that no list holds."""

import gettext
import re
from functools import cache
from pathlib import Path

import msgspec

from sameplace.core.addresses.countries import rules_of
from sameplace.core.addresses.text import PLACEHOLDERS, characters, fold
from sameplace.core.addresses.vocabulary import standard_vocabulary

UNLISTED = "?"

_OTHER_NAMES = re.compile(r" ?[\[\](),/;] ?")
_LOCALES = {"zh": "zh_CN", "no": "nb_NO", "sh": "hr"}


class _Area(msgspec.Struct, gc=False):
    code: str
    name: str
    parent: str = ""


def read_province(text: str, country: str) -> str:
    whole, bare = fold(text), _bare(text, country)
    if not whole or (whole in PLACEHOLDERS and len(whole) > 2):
        return ""
    keys = (_key(text, country), bare.replace(" ", ""))
    for paths in (_iso_paths, _translated_paths):
        if path := next(filter(None, map(paths(country).get, keys)), None):
            return path
    return UNLISTED + bare


def is_province(name: str, country: str) -> bool:
    return _key(name, country) in _iso_paths(country)


def lies_within(one: str, other: str) -> bool:
    """Whether either is, or holds, the other."""
    return f"{one}/".startswith(f"{other}/") or f"{other}/".startswith(f"{one}/")


def _key(name: str, country: str) -> str:
    return (rules_of(country).compare_characters and characters(name)) or fold(name).replace(" ", "")


def _bare(name: str, country: str) -> str:
    rules = rules_of(country)
    own = characters(name).rstrip("省市県府都") if rules.compare_characters else ""
    return own or standard_vocabulary(rules.languages).without_area_words(name)


@cache
def _subdivisions(country: str) -> list[tuple[str, str]]:
    """Each name with its path, the smaller areas first, so that a region wins over a province of the same name."""
    own = {area.code.partition("-")[2]: area for area in _areas() if area.code[:2] == country}

    def path(code: str) -> str:
        parent = own[code].parent.rpartition("-")[2]
        return (f"{path(parent)}/" if parent in own else "") + code.lower()

    return sorted(((area.name, path(code)) for code, area in own.items()), key=lambda area: -area[1].count("/"))


@cache
def _areas() -> list[_Area]:
    """From pycountry's file, as making its own objects would be a tenth of a short run."""
    import pycountry  # slow to load, and many runs name no province

    file = Path(pycountry.DATABASE_DIR, "iso3166-2.json")
    return msgspec.json.decode(file.read_bytes(), type=dict[str, list[_Area]])["3166-2"]


@cache
def _iso_paths(country: str) -> dict[str, str]:
    by_code = {path.rpartition("/")[2]: path for _, path in _subdivisions(country)}
    added = [
        (name, by_code[code.lower()]) for code, *names in map(str.split, rules_of(country).provinces) for name in names
    ]
    return _by_key([*_subdivisions(country), *added], country) | {c: path for c, path in by_code.items() if c.isalpha()}


@cache
def _translated_paths(country: str) -> dict[str, str]:
    import pycountry

    named = []
    for language in rules_of(country).languages.split():
        locale = [_LOCALES.get(language, language)]
        translate = gettext.translation("iso3166-2", pycountry.LOCALES_DIR, locale, fallback=True).gettext
        named += [(translate(name), path) for name, path in _subdivisions(country)]
    return _by_key(named, country)


def _by_key(named: list[tuple[str, str]], country: str) -> dict[str, str]:
    """By the whole name, and by its first part without words such as Province where only one has that."""
    shortened: dict[str, str] = {}
    for name, path in named:
        key = _bare(_OTHER_NAMES.split(name)[0], country).replace(" ", "")
        shortened[key] = path if lies_within(shortened.get(key, path), path) else ""
    return shortened | {_key(name, country): path for name, path in named}
