"""Country names to ISO codes, and each country's rules."""

import gettext
from functools import cache, lru_cache

from msgspec import Struct

from sameplace.core.addresses.tables import table
from sameplace.core.addresses.text import fold

# In order of rank, for the rare name that means different countries in two languages.
_NAME_LANGUAGES = (
    "de fr es it pt pt_BR nl cs sk pl hu ro ru uk be bg sr sr@latin hr sl da nb_NO sv fi is et lv lt el tr ca "
    "id ms vi th ja ko zh_CN zh_TW ar he fa hi"
)


class Rules(Struct, frozen=True):
    """`data/countries.toml` explains each rule."""

    languages: str
    area_length: int
    postcode_digits: int
    hyphenated_numbers: tuple[str, ...]
    boroughs: dict[str, dict[str, str]]
    number_first: bool
    dual_numbers: bool
    unit_before_slash: bool
    unit_before_hyphen: bool
    unit_after_slash: bool
    unit_after_hyphen: bool
    sub_numbers: bool
    latin_suffixes: bool
    building_parts: bool
    block_numbers: bool
    named_houses: bool
    exact_names: bool
    postcode_decides: bool
    postcode_spans_towns: bool
    postcode_names_street: bool
    inward_codes: bool
    telling_provinces: bool


@cache
def rules_of(country: str) -> Rules:
    data = table("countries")

    def listed(section: str, default: str) -> str:
        return next((key for key, countries in data[section].items() if country in countries.split()), default)

    return Rules(
        listed("languages", "en"),
        int(listed("area_length", "2")),
        int(listed("postcode_digits", "0")),
        tuple(data["hyphenated_numbers"].get(country, "").split()),
        {city[3:]: boroughs for city, boroughs in data["boroughs"].items() if city[:2] == country},
        **{rule: country in countries.split() for rule, countries in data["rules"].items()},
    )


@lru_cache(maxsize=4096)
def country_code(text: str) -> str:
    """The ISO code for a code or a name, or "" where it names no country.

    >>> country_code("Česká republika"), country_code("u.s.a."), country_code("Atlantis")
    ('CZ', 'US', '')
    """
    key = _key(text)
    if not key or fold(text) == "n a":  # "n/a" is not Namibia
        return ""
    as_typed = _everyday_names().get(text.strip().upper())  # ČR is not CR
    return as_typed or _english_names().get(key) or _translated_names().get(key, "")


@cache
def province_codes(country: str) -> dict[str, str]:
    """Each province's ISO code, by its name and by itself."""
    import pycountry

    provinces = [
        (p.name, p.code.partition("-")[2].lower()) for p in pycountry.subdivisions if p.country_code == country
    ]
    # Italy's regions have numbers, and would conflict with the provinces in them.
    return {key: code for name, code in provinces if code.isalpha() for key in (_key(name), code)}


def is_province(name: str, country: str) -> bool:
    return _key(name) in province_codes(country)


def _key(name: str) -> str:
    return fold(name).removeprefix("the ").replace(" ", "")


def _iso_names() -> list[tuple[str, str]]:
    import pycountry  # slow to load, and many runs name no country

    return [
        (country[field], country["alpha_2"])
        for country in map(dict, pycountry.countries)
        for field in ("name", "official_name", "common_name", "alpha_3", "alpha_2")
        if field in country
    ]


@cache
def _everyday_names() -> dict[str, str]:
    return {name.upper(): code for code, names in table("countries")["names"].items() for name in names.split(", ")}


@cache
def _english_names() -> dict[str, str]:
    return {_key(name): code for name, code in (*_everyday_names().items(), *_iso_names())}


@cache
def _translated_names() -> dict[str, str]:
    import pycountry

    names: dict[str, str] = {}
    english = [(name, code) for name, code in _iso_names() if len(name) > 3]
    for language in _NAME_LANGUAGES.split():
        translate = gettext.translation("iso3166-1", pycountry.LOCALES_DIR, [language], fallback=True).gettext
        for name, code in english:
            names.setdefault(_key(translate(name)), code)
    return names
