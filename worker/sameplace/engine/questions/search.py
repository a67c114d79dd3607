"""Finding clusters by any id or by an address. The text seldom says its country, which the stored keys depend on."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache

from msgspec import Struct
from msgspec.structs import replace

from sameplace.core.addresses.countries import country_codes
from sameplace.core.addresses.country_names import country_code
from sameplace.core.addresses.houses import HIDDEN
from sameplace.core.addresses.numbers import stems_of
from sameplace.core.addresses.place import Place
from sameplace.core.addresses.provinces import read_province
from sameplace.core.clusters.address_index import keys_of
from sameplace.core.display.leader_address import address_of
from sameplace.core.errors import NotFound
from sameplace.core.events import Event, Source
from sameplace.core.ids import public_id, stored_id
from sameplace.core.matching.method import Candidate, Verdict
from sameplace.core.matching.street_towns import street_towns_key
from sameplace.core.reading import Reading
from sameplace.core.storage.transaction import Transaction
from sameplace.engine.engine import Engine
from sameplace.engine.questions import queries
from sameplace.engine.questions.results import ClusterSummary, Match, RecordInfo

_MOST_FOUND = 50
_MOST_NEIGHBOURS = 3
_STEPS = (0, -2, 2, -1, 1, -4, 4, -6, 6, -8, 8, -10, 10)  # 0 is for the 12 beside 12a
_LEADING_DIGITS = re.compile(r"[0-9]+").match
_LAST_FIELDS = ((), ("city",), ("postcode",), ("postcode", "city"))


class Found(Struct):
    """`cluster_id` is the first of `clusters`. `record` and `id` are set where the text was such an id."""

    cluster_id: str | None
    record: RecordInfo | None
    id: str | None  # a cluster's, a unit's or a merged one
    clusters: list[ClusterSummary]


def find(engine: Engine, text: str) -> Found:
    for record_id in (text, text.strip()):
        with suppress(NotFound):
            record = queries.record(engine, record_id)
            return _found(engine.view(), [stored_id(record.cluster_id)] if record.cluster_id else [], record=record)
    with suppress(NotFound):
        return _found(tx := engine.view(), queries.resolved(tx, text)[:1], id=public_id(stored_id(text)))
    tx = Transaction(engine.store, engine.checks.for_matching())
    leaders = tx.leaders.existing(_leaders_of(engine, tx, text))
    return _found(tx, list(dict.fromkeys(leader.merged_into or id for id, leader in leaders.items()))[:_MOST_FOUND])


def preload(engine: Engine) -> None:
    """Load the model and every country's words and names, which a search that finds nothing would wait for."""
    _read_in_all_countries(engine, "1 Main St, Dover")
    country_code("no such country")  # a name that no list holds is sought in all the translations
    for country in _all_countries():
        read_province("no such province", country)


def neighbours(engine: Engine, event: Event) -> list[Match]:
    """Other houses of the address's street, to which its own keys do not lead. The nearest numbers come first."""
    tx = Transaction(engine.store, engine.checks.for_matching())
    (reading,) = engine.read_events([event])[1]
    if not (place := reading.place):
        return []
    house = _LEADING_DIGITS(place.number)
    numbers = [str(number) for step in _STEPS if (number := int(house[0]) + step) > 0] if house else []
    next_door = [replace(place, number=number, stems=stems_of(number), probes=None) for number in numbers]
    leaders = tx.leaders.existing([*(one.id for one in _candidates(engine, tx, next_door)), *_on_street(tx, place)])
    compared = [Candidate(id, leader, engine.method.compare(place, leader)) for id, leader in leaders.items()]
    found = [one for one in compared if _differs_only_in_house(one.verdict)]
    return queries.matches(engine, tx, [reading], [found[:_MOST_NEIGHBOURS]])[0]


def _found(
    tx: Transaction, clusters: Sequence[bytes], record: RecordInfo | None = None, id: str | None = None
) -> Found:
    return Found(public_id(clusters[0]) if clusters else None, record, id, queries.summaries(tx, clusters))


def _differs_only_in_house(verdict: Verdict) -> bool:
    vetoed = {field for field, finding in verdict.findings.items() if not finding.similarity}
    return bool(vetoed) and vetoed <= {"number", "name"}


def _leaders_of(engine: Engine, tx: Transaction, text: str) -> list[bytes]:
    """Those that hold the very address or bear the text as their title. Failing that, those that it fits."""
    (as_typed,) = engine.read_events([Event(address=text)])[1]
    likely = [as_typed, *engine.read(list(_other_sources(text, as_typed.country)))]
    places = [reading.place for reading in likely if reading.place]
    if exact := _titled(engine, tx, text, places) + _holders(tx, likely):
        return exact
    abroad = _read_in_all_countries(engine, text)
    fitting = [one for one in _candidates(engine, tx, places) if one.verdict.score >= engine.settings.least_score]
    return _holders(tx, abroad) or [one.id for one in sorted(fitting, key=lambda one: -one.verdict.log_odds)]


def _read_in_all_countries(engine: Engine, text: str) -> list[Reading]:
    return engine.read_events([Event(address=text, country=code) for code in _all_countries()])[1]


def _other_sources(text: str, likely_country: str | None) -> Iterator[Source]:
    """With a country stated, and as the fields that a title or a record's row joins with commas."""
    if likely_country:
        yield Source(text, likely_country)
    parts, country = text.strip().split(", "), likely_country or ""
    if len(parts) > 1 and parts[-1].upper() in _all_countries():
        country = parts.pop().upper()
        yield Source(", ".join(parts), country)
        street, _, number = parts[0].rpartition(" ")
        yield Source(country=country, street=street, number=number, city="".join(parts[1:2]))
    for names in _LAST_FIELDS:
        if (cut := len(parts) - len(names)) > 0:
            fields = dict(zip(names, parts[cut:], strict=True))
            yield replace(Source(country=country, street=", ".join(parts[:cut])), **fields)


def _titled(engine: Engine, tx: Transaction, text: str, places: Sequence[Place]) -> list[bytes]:
    """A title leaves out a house's or street's name that may be a person's, so any name is tried in its place."""
    houses = [replace(place, house=HIDDEN, probes=None) for place in places]
    streets = [replace(place, street="", probes=None) for place in places]
    ids = [one.id for one in _candidates(engine, tx, [*places, *houses, *streets])]
    leaders = tx.leaders.existing([*ids, *(id for place in places for id in _on_street(tx, place))])
    title = _folded(text)
    return [id for id, leader in leaders.items() if title in (_folded(leader.label), _folded(address_of(leader)))]


def _on_street(tx: Transaction, place: Place) -> list[bytes]:
    """A few leaders for each town that has the street."""
    return [id for _, id in tx.blocks[street_towns_key(place.street)] or () if id]


def _holders(tx: Transaction, readings: Sequence[Reading]) -> list[bytes]:
    """The leaders with a record of the address or, failing that, of its building."""
    tx.addresses.fetch(key for reading in readings for key in keys_of(reading))
    own, buildings = [one.key for one in readings], [one.building_key for one in readings if one.place]
    homes = tx.addresses.existing(own) or tx.addresses.existing(buildings)
    return [home.leader for some in homes.values() for home in some]


def _candidates(engine: Engine, tx: Transaction, places: Sequence[Place]) -> list[Candidate]:
    engine.method.prefetch(tx, places, candidates=True)
    return [candidate for place in places for candidate in engine.method.candidates(tx, place)]


def _folded(text: str) -> list[str]:
    return text.casefold().split()


@cache
def _all_countries() -> list[str]:
    import pycountry  # slow to load

    return sorted({*country_codes(), *(country.alpha_2 for country in pycountry.countries)})
