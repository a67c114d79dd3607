"""What stays of an expiring record's text: what `--redact` leaves, less all that a place compares and never shows.

Each cut is read again, and is made only if the rest still names the same place.
"""

from collections.abc import Mapping

from msgspec.structs import replace

from sameplace.core.addresses.houses import HIDDEN
from sameplace.core.addresses.place import Place
from sameplace.core.clusters.expiry import Expiring
from sameplace.core.clusters.membership import Clusters
from sameplace.core.events import Source
from sameplace.core.reading import Reading
from sameplace.core.storage.rows import Record
from sameplace.engine.reading.address_reader import AddressReader
from sameplace.engine.reading.redaction import redacted, without

_MAY_BE_PERSONAL = ("note", "name", "district", "province")
_LEAST_FIT = 0.5


def with_addresses(records: Mapping[str, Record], clusters: Clusters, read: AddressReader) -> list[Expiring]:
    sources = [record.source for record in records.values()]
    addresses, readings = redacted(sources, read)
    cut = [source for source, address in zip(sources, addresses, strict=True) if source != address]
    uncut = dict(zip(cut, read(cut), strict=True)) if cut else {}
    batch = [
        _mended(Expiring(id, record, uncut.get(record.source, reading), address, reading), read)
        for (id, record), address, reading in zip(records.items(), addresses, readings, strict=True)
    ]
    for label in _MAY_BE_PERSONAL:
        labelled = (one for one in batch if label in one.address_reading.components)
        if tries := [(one, less) for one in labelled if (less := _less(one, label))]:
            for (one, less), reading in zip(tries, read([less for _, less in tries]), strict=True):
                if reading.key == one.address_reading.key or _can_do_without(clusters, one, label, reading):
                    one.address, one.address_reading = less, reading
    return batch


def _mended(one: Expiring, read: AddressReader) -> Expiring:
    place, left, source = one.reading.place, one.address_reading.place, one.address
    if not place or one.reading.key == one.address_reading.key:
        return one
    if (landmark := place.components.get("landmark")) and not (place.number or place.house):  # all that tells the house
        field = "address" if source.address else "street"
        fuller = replace(source, **{field: f"{getattr(source, field)} ({landmark})"})
        if (reading := read([fuller])[0]).key == one.reading.key:
            return replace(one, address=fuller, address_reading=reading)
    if left and (left.number, left.street) == (place.number, place.street):
        return one
    # The cut has changed how the rest is read, and a leader must not learn another place from it.
    label = Source(place.label(), source.country, source.default_country, lat=source.lat, lon=source.lon)
    return replace(one, address=label, address_reading=read([label])[0])


def _less(one: Expiring, label: str) -> Source | None:
    """The address without that component. A name that tells the house leaves its hash, or neighbours would merge."""
    place, source, typed = one.address_reading.place, one.address, one.address_reading.components[label]
    if not place or place.shown().get(label):
        return None
    if label == "name" and place.house.startswith(HIDDEN):
        source = replace(source, house=place.house + "|" * place.is_building)
    for field in ("address", "street", "unit", "city"):
        if (start := (text := getattr(source, field)).rfind(typed)) >= 0:
            return replace(source, **{field: without(text, [(start, start + len(typed))])})
    return None


def _can_do_without(clusters: Clusters, one: Expiring, label: str, reading: Reading) -> bool:
    """Whether the cut took nothing but that district or province, and no further place fits what is left."""
    place, left = one.address_reading.place, reading.place
    if not (place and left and label in ("district", "province")):
        return False
    if Reading(replace(place, **{label: getattr(left, label)}), {}, None).key != reading.key:
        return False
    return _fitting(clusters, left) <= _fitting(clusters, place) | {one.record.cluster}


def _fitting(clusters: Clusters, place: Place) -> set[bytes]:
    return {one.cluster for one in clusters.method.candidates(clusters.tx, place) if one.verdict.score >= _LEAST_FIT}
