"""A second opinion on a country that the parser only inferred: it takes Seattle WA for Western Australia."""

from functools import lru_cache

from sameplace.core.addresses.countries import rules_of
from sameplace.core.addresses.provinces import is_province
from sameplace.core.addresses.text import fold
from sameplace.core.matching.rarity import WELL_KNOWN, commonness, town_key

# Their addresses look alike, and share the names of towns and the codes of provinces.
ALIKE = ("US", "CA", "AU", "GB")


@lru_cache(20_000)
def likelier_country(inferred: str, town: str, province: str, digits: int) -> str:
    """The one that has the province, and the town or a postcode of so many `digits`; empty if `inferred` will do."""
    is_own_province = is_province(province, inferred)
    if is_own_province and digits == rules_of(inferred).postcode_digits > 0:
        return ""
    is_own = is_own_province and commonness(town_key(inferred, fold(town))) > 1
    for country in ALIKE:
        if country != inferred and is_province(province, country):
            is_known = not (digits or is_own) and commonness(town_key(country, fold(town))) >= WELL_KNOWN
            if is_known or digits == rules_of(country).postcode_digits > 0:
                return country
    return ""
