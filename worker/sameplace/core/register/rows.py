"""A register's rows. They are all in one table, under hashes, and are written once."""

from collections.abc import Callable, Collection, Mapping

import msgspec
from msgspec import Struct

from sameplace.core.events import Source
from sameplace.core.storage.rows import Leader

Fetch = Callable[[Collection[int]], Mapping[int, bytes]]  # the rows that exist among these keys


class Entry(Struct, gc=False, frozen=True, array_like=True, omit_defaults=True):
    """One spelling of an entry, as the register has it."""

    id: str
    source: Source
    columns: tuple[str, ...] = ()  # the values of the columns that the user asked for


class Door(Struct, gc=False, frozen=True, array_like=True):
    """An entry at its site."""

    entry: Entry
    unit: str
    postcode: str  # as typed
    row: int  # in the user's file


class Site(Struct, gc=False, frozen=True, array_like=True):
    """One normalised address, with the entries of the building and of its flats."""

    leader: Leader
    doors: list[Door]


unpack_site = msgspec.msgpack.Decoder(Site).decode


def line_of(source: Source) -> str:
    fields = (source.unit, source.number, source.street, source.city, source.province, source.postcode)
    return ", ".join(filter(None, (source.address, *fields)))
