"""A field that came from a guessed key or column may fill in what the address's text lacks, but never overrule it."""

from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from sameplace.core.addresses.components import Parse
from sameplace.core.addresses.country_names import country_code
from sameplace.core.addresses.provinces import is_province, read_province
from sameplace.core.events import DoubtfulEvent
from sameplace.core.field_names import meanings_of, name_key, names_postcode_in

_SURE_AFTER_COMMA, _SURE = 0.5, 0.95


def with_right_guesses(event: DoubtfulEvent, parse: Parse, found: dict[str, str], stated_country: str) -> DoubtfulEvent:
    """The other three are the reading of its text without any guess."""
    kept = without(event, _wrong_guesses(event, parse, found, stated_country))
    if event.city and not kept.city and not _has_clear_town(event):
        kept.address = _with_district(event.address or "", event.city, found.get("city", ""))
    return kept


def without(event: DoubtfulEvent, fields: Sequence[str]) -> DoubtfulEvent:
    changes: dict[str, Any] = dict.fromkeys(fields)
    return replace(event, guessed={}, **changes)


def _with_district(address: str, suburb: str, town: str) -> str:
    """A suburb that the text does not name lies in the text's town, and may be all that tells two places apart."""
    before, found, after = address.rpartition(town) if town else ("", "", address)
    return f"{before}{suburb}, {town}{after}" if found and name_key(suburb) not in name_key(address) else address


def _wrong_guesses(event: DoubtfulEvent, parse: Parse, found: dict[str, str], stated_country: str) -> list[str]:
    country = stated_country or parse.country or ""
    is_whole = any(label in ("province", "postcode") for _, _, label in parse.spans)
    if not is_whole and (_has_clear_town(event) or not _surely_names_town(event, found, parse.confidence)):
        found.pop("city", None)
    values = {field: str(getattr(event, field) or "") for field in event.guessed}
    stated = [field for field in values if field in found]
    wrong: list[str] = [field for field in stated if not _agree(field, values[field], found[field], country)]
    if is_whole and "city" in wrong:  # the other keys are then of another address too
        wrong += [field for field in values if field != "unit"]
    names_town = "city" in found and ("city" in values or not event.city)  # so the parser can tell the country
    if names_town and not names_postcode_in(event.guessed.get("postcode", ""), country):
        wrong.append("postcode")
    if "country" in values and is_province(province := found.get("province", ""), country):
        wrong += [] if is_province(province, country_code(values["country"])) else ["country"]
    # A row keeps a column that repeats its text, and an event leaves such a key out: stored records have them so.
    return wrong if event.is_row else wrong + stated


def _has_clear_town(event: DoubtfulEvent) -> bool:
    """Beside `town`, what ends a street line is a village or a district, as it is beside `city`."""
    return any(not meaning.is_guess for meaning in meanings_of([event.guessed.get("city", "")]).values())


def _surely_names_town(event: DoubtfulEvent, found: dict[str, str], confidence: float) -> bool:
    """The parser can take the last word of a street line for a town, above all where a postcode's field follows it."""
    town, address = found.get("city", ""), event.address or ""
    if "street" not in found or town.islower() != address.islower():
        return False
    if f", {town}" in address or f",{town}" in address:
        return confidence > _SURE_AFTER_COMMA
    return confidence > _SURE and (not event.postcode or "postcode" in event.guessed)


def _agree(field: str, guess: str, text: str, country: str) -> bool:
    one, other = name_key(guess), name_key(text)
    if field == "province":
        return (read_province(guess, country) or one) == (read_province(text, country) or other)
    return one == other or (field != "number" and (one.startswith(other) or other.startswith(one)))  # Praha, Praha 2
