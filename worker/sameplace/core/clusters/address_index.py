"""The index from a normalised address to where its records are, which is asked before any matching.

An address has one home, unless coordinates, an operator, new rules or a recovery left its records in several. Its first
home then takes new spellings, and the records of the others are also listed under their exact text. A flat is listed
under its building too, so that the building's other flats follow it.

A home's first record writes the entry. Each further one only adds to a count, which nothing but a removal reads.
"""

from operator import attrgetter

from sameplace.core.addresses.place import Place
from sameplace.core.events import Source
from sameplace.core.matching.distances import lies_elsewhere
from sameplace.core.matching.point_keys import without_stand_ins
from sameplace.core.reading import Reading, index_key
from sameplace.core.storage.rows import Home, Record
from sameplace.core.storage.transaction import Transaction, pack

SAME_ADDRESS = "the same address as a stored record"
SAME_BUILDING = "the same building as a stored record"

# A home's rank. The lowest takes the spellings that no record has.
_FIRST, _FURTHER, _SPLIT_OFF_WITH_TEXT, _SPLIT_OFF = range(4)
_BY_TEXT = (_FURTHER, _SPLIT_OFF_WITH_TEXT)
_RANK = attrgetter("rank")


def keys_of(reading: Reading) -> tuple[bytes, ...]:
    """The entries that `find_home` may read, but for the rare one of the text."""
    place = reading.place
    return (reading.key, reading.building_key) if place and place.unit else (reading.key,)


def find_home(tx: Transaction, reading: Reading, source: Source, old: Record | None = None) -> Home | None:
    """Its `unit` is None where only the building is known. A corrected record, `old`, prefers where it is."""
    place, homes = reading.place, tx.addresses[reading.key]
    if homes and source.lat and place:
        homes = _within_reach(tx, place, homes)
    if homes:
        if len(homes) == 1:
            return homes[0]
        homes = _homes_of_text(tx, source, homes) or tuple(home for home in homes if home.unit is not None) or homes
    elif place and place.unit and (homes := _within_reach(tx, place, tx.addresses[reading.building_key] or ())):
        homes = tuple(Home(home.leader, None) for home in homes)
    else:
        return None
    return min(homes, key=lambda home: (home.leader != old.leader, home.unit != old.unit)) if old else homes[0]


def count_repeat(tx: Transaction, key: bytes, home: Home) -> bool:
    """`add_address` for the usual record, which goes to its address's first home. Return False for any other."""
    if home.rank or home.unit is None:
        return False
    tx.address_counts.increments[key] += 1
    return True


def add_address(tx: Transaction, reading: Reading, record: Record) -> list[bytes]:
    """Return the other leaders that hold the address or its building, if that is news and no operator's doing."""
    key, place = reading.key, reading.place
    homes = tx.addresses[key] or ()
    if not (homes or (place and place.unit) or record.pinned):
        tx.addresses.put(key, (Home(record.leader, record.unit),))
        return []
    home = _home_of(record, homes)
    if _is_by_text(record, home):
        _add(tx, _record_key(record), home)
    if not _add(tx, key, home):
        return []
    if place and place.unit:
        building = reading.building_key
        homes += tx.addresses[building] or ()
        _add(tx, building, _building_home(record))
    if record.pinned or not homes:
        return []
    return list({other.leader: None for other in homes if other.leader != record.leader and other.rank <= _FURTHER})


def remove_address(tx: Transaction, reading: Reading, record: Record) -> None:
    key, place = reading.key, reading.place
    home = _home_of(record, tx.addresses[key] or ())
    if _is_by_text(record, home):
        _remove(tx, _record_key(record), home)
    if _remove(tx, key, home) and place and place.unit:
        _remove(tx, reading.building_key, _building_home(record))


def expect_removal(tx: Transaction, reading: Reading, record: Record) -> None:
    keys = keys_of(reading)
    tx.addresses.expect(keys)
    tx.address_counts.expect(map(_count_key, keys, (_home_of(record, ()), _building_home(record))))


def is_listed_by_text(tx: Transaction, reading: Reading, record: Record) -> bool:
    return _is_by_text(record, _home_of(record, tx.addresses[reading.key] or ()))


def _is_by_text(record: Record, home: Home) -> bool:
    """A kept address that was cut out of a longer text must not draw the records that were typed so."""
    return home.rank in _BY_TEXT and (record.takes_text or not record.kept)


def _homes_of_text(tx: Transaction, source: Source, homes: tuple[Home, ...]) -> tuple[Home, ...]:
    if not any(home.rank in _BY_TEXT for home in homes):  # as with a house and its flats; that spares a round trip
        return ()
    listed = tx.addresses[_text_key(source)] or tx.addresses[_text_key(source.without_point())] or ()
    return tuple(home for home in listed if home in homes)


def _within_reach(tx: Transaction, place: Place, homes: tuple[Home, ...]) -> tuple[Home, ...]:
    """Those that the place's coordinates do not contradict."""
    if not place.point:
        return homes
    leaders = tx.leaders.existing([home.leader for home in homes])
    far = {id for id, leader in leaders.items() if lies_elsewhere(place, without_stand_ins(tx, place, leader))}
    return tuple(home for home in homes if home.leader not in far)


def _home_of(record: Record, homes: tuple[Home, ...]) -> Home:
    if record.pinned:
        return Home(record.leader, record.unit, _SPLIT_OFF_WITH_TEXT if record.takes_text else _SPLIT_OFF)
    rank = _FIRST
    for home in homes:
        if home.unit is not None and home.rank <= _FURTHER:
            if home.leader == record.leader and home.unit == record.unit:
                return home
            rank = _FURTHER
    return Home(record.leader, record.unit, rank)


def _building_home(record: Record) -> Home:
    return Home(record.leader, None, _SPLIT_OFF if record.pinned else _FIRST)


def _add(tx: Transaction, key: bytes, home: Home) -> bool:
    """Return whether the home is new."""
    homes = tx.addresses[key]
    if homes and home in homes:
        tx.address_counts.increments[_count_key(key, home)] += 1
        return False
    tx.addresses.put(key, tuple(sorted((*homes, home), key=_RANK)) if homes else (home,))
    return True


def _remove(tx: Transaction, key: bytes, home: Home) -> bool:
    """Return whether the home is gone."""
    if tx.address_counts.take_one(_count_key(key, home)):
        return False
    tx.addresses.put(key, tuple(other for other in tx.addresses[key] or () if other != home))
    return True


def _count_key(key: bytes, home: Home) -> bytes:
    return index_key(key + pack(home)) if home.rank or home.unit is None else key


def _record_key(record: Record) -> bytes:
    """An operator's split holds for the text. Otherwise the point may be what set the record apart."""
    return _text_key(record.source.without_point() if record.pinned else record.source)


def _text_key(source: Source) -> bytes:
    return index_key(pack(source))
