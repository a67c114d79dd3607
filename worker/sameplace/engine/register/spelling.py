"""The register's spelling, as the best evidence for an address that is shown."""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from sameplace.core.addresses.place import Place
from sameplace.core.display.parts import Parts, parts_of
from sameplace.core.reading import Read, Reading
from sameplace.core.register.matcher import Outcome
from sameplace.core.register.rows import Entry


def places_of(entries: Iterable[Entry], read: Read) -> dict[Entry, Place]:
    distinct = list(dict.fromkeys(entries))
    readings = read([entry.source for entry in distinct]) if distinct else []
    return {entry: reading.place for entry, reading in zip(distinct, readings, strict=True) if reading.place}


def addresses_of(outcomes: Sequence[Outcome], readings: Sequence[Reading], read: Read) -> list[str]:
    """Each match's line; empty where there is none."""
    entries = [outcome.candidates[0].entry if outcome.is_match else None for outcome in outcomes]
    places = places_of(filter(None, entries), read)
    return [
        registered_parts(places[entry], parts_of(reading.place)).address().one_line()
        if entry and entry in places and reading.place
        else ""
        for entry, reading in zip(entries, readings, strict=True)
    ]


def registered_parts(entry: Place, others: Parts | None) -> Parts:
    """`others` fills in the area that the entry leaves out."""
    own = parts_of(entry)
    if not others:
        return own
    knows_area = (bool(own.postcode), bool(own.town)) > (bool(others.postcode), bool(others.town))
    town, province = own if own.town else others, own if own.province else others
    return replace(
        own,
        town=town.town,
        town_key=town.town_key,
        province=province.province,
        province_key=province.province_key,
        postcode=own.postcode or others.postcode,
        country=own.country if entry.sure_of_country or knows_area else others.country,
    )


def is_other_address(entry: Place, parts: Parts) -> bool:
    """Whether records matched another spelling of the entry than this one, such as a corner building's other street."""
    own = parts_of(entry)
    pairs = (own.street_key, parts.street_key), (own.number, parts.number), (own.town_key, parts.town_key)
    street, number, town = (bool(one and other) and one != other for one, other in pairs)
    return street + number + town > 1
