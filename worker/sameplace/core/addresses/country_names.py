"""Country names to ISO codes."""

import gettext
from functools import cache, lru_cache

from sameplace.core.addresses.countries import country_codes, rules_of
from sameplace.core.addresses.text import fold

# In order of rank, for the rare name that means different countries in two languages.
_NAME_LANGUAGES = (
    "de fr es it pt pt_BR nl cs sk pl hu ro ru uk be bg sr sr@latin hr sl da nb_NO sv fi is et lv lt el tr ca "
    "id ms vi th ja ko zh_CN zh_TW ar he fa hi"
)


@lru_cache(maxsize=4096)
def country_code(text: str) -> str:
    """The ISO code for a code or a name, or "" where it names no country.

    >>> country_code("Česká republika"), country_code("u.s.a."), country_code("Atlantis")
    ('CZ', 'US', '')
    """
    key, capitals = _key(text), text.strip().upper()
    if capitals in country_codes():
        return capitals
    if not key or fold(text) == "n a":  # "n/a" is not Namibia
        return ""
    as_typed = _everyday_names().get(capitals)  # ČR is not CR
    translated = (_translated_names(language).get(key) for language in _NAME_LANGUAGES.split())  # each is slow to load
    return as_typed or _english_names().get(key) or next(filter(None, translated), "")


def _key(name: str) -> str:
    return fold(name).removeprefix("the ").replace(" ", "")


@cache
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
    return {name.upper(): code for code in sorted(country_codes()) for name in rules_of(code).names}


@cache
def _english_names() -> dict[str, str]:
    return {_key(name): code for name, code in (*_everyday_names().items(), *_iso_names())}


@cache
def _translated_names(language: str) -> dict[str, str]:
    import pycountry

    translate = gettext.translation("iso3166-1", pycountry.LOCALES_DIR, [language], fallback=True).gettext
    return {_key(translate(name)): code for name, code in reversed(_iso_names()) if len(name) > 3}
