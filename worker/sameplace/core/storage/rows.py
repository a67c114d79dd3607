"""The stored format. Fields are stored by position: add new ones last, with a default."""

from typing import Literal

from msgspec import Struct

from sameplace.core.answers import DecisionKind
from sameplace.core.events import Source

FORMAT = 2


class Record(Struct, gc=False, frozen=True, array_like=True, omit_defaults=True):
    leader: bytes  # empty when the record is unplaced
    source: Source
    unit: str = ""
    merged_into: bytes = b""  # the cluster last announced for it, where that is not its leader's own
    pinned: bool = False  # an operator split it off
    parent: str = ""  # the id that it shares with other records, and is erased with
    takes_text: bool = False  # it was split off with all copies of its text, so later ones follow it
    register_id: str = ""  # as last announced
    time: int = 0  # of its last event, if the store had a retention by then
    kept: int = 0  # a checksum of the address, where that is all which has stayed of expired records

    @property
    def cluster(self) -> bytes:
        return self.merged_into or self.leader


class LabelEdit(Struct, gc=False, frozen=True, array_like=True):
    """A leader's address: its label with `text` in place of `[start:end]`. That takes a third of the line's bytes."""

    start: int
    end: int
    text: str
    # Where the address has its street and its town.
    street_start: int
    street_end: int
    town_start: int
    town_end: int
    shown: tuple[int, int, int, int] | None = (
        None  # which of the leader's streets, towns and postcodes; and votes taken
    )


class Leader(Struct, gc=False, frozen=True, array_like=True, omit_defaults=True):
    """All that is known of a place, normalised. A cluster is one leader, plus those merged into it."""

    label: str = ""  # empty when only merged leaders keep the cluster alive
    country: str = ""
    sure_of_country: bool = False
    numbers: tuple[str, ...] = ()
    streets: tuple[str, ...] = ()
    kind: str = ""
    direction: str = ""
    towns: tuple[str, ...] = ()
    postcodes: tuple[str, ...] = ()
    province: str = ""
    teachers: tuple[str, ...] = ()  # the records that it learned from, the founder first
    districts: tuple[str, ...] = ()
    houses: tuple[str, ...] = ()
    pages: int = 1  # rows that its member list is spread over
    merged_into: bytes = b""
    absorbed: tuple[bytes, ...] = ()
    split_off: bool = False
    was_located: bool = False  # it had a town or postcode before it was last rebuilt
    building: str = ""  # the first of `houses` that names a building, and not a firm
    address: LabelEdit | None = None
    points: tuple[tuple[str, float, float], ...] = ()  # a few records' ids, with their latitude and longitude


class Unit(Struct, gc=False, frozen=True, array_like=True):
    id: bytes
    records: int  # those that its row in `unit_counts` does not count; 0 while an unmerge only reserves the id


class Home(Struct, gc=False, frozen=True, array_like=True, omit_defaults=True):
    """Where the records of one normalised address are."""

    leader: bytes
    unit: str | None = ""  # None where the records are of flats at the address
    rank: int = 0


DoubtKind = Literal["doubt", "bridge", "twin", "near"]


class Doubt(Struct, gc=False, frozen=True, array_like=True, omit_defaults=True):
    """Why a pair is on the review list."""

    kind: DoubtKind
    record_id: str = ""


class DecidedRecord(Struct, gc=False, frozen=True, array_like=True, omit_defaults=True):
    """A record that a decision names, and how it stood before it was moved."""

    id: str  # an erasure keeps only a hash of it
    leader: bytes = b""
    pinned: bool = False
    takes_text: bool = False
    unit_id: bytes = b""
    new_unit_id: bytes = b""


class Decision(Struct, gc=False, frozen=True, array_like=True, omit_defaults=True):
    """An operator's decision, with what it takes to undo it. It holds ids, and no part of an address."""

    id: bytes  # `first`, the time and the kind
    kind: DecisionKind
    actor: str
    reason: str
    first: bytes  # the cluster that records left; empty where unplaced ones were erased
    second: bytes = b""
    leader: bytes = b""  # the one that a split or a move made for its records
    undoes: bytes = b""
    undone_by: bytes = b""
    file_row: str = ""  # a hash that names the row of a file of decisions
    records: tuple[DecidedRecord, ...] = ()
    pairs: tuple[tuple[bytes, DoubtKind], ...] = ()  # that it took off the review list
    unit_ids: tuple[bytes, ...] = ()  # that an unmerge gives back, where `merged_units` does not list them
    count: int = 0  # of the records that it named. `records` loses those that are erased or expire


class RegisterStamp(Struct, gc=False, frozen=True, array_like=True):
    """Names the register that answers are given under. Of two, the later one holds."""

    time: int = 0  # of its load, in milliseconds; 0 where there never was one
    digest: str = ""  # of its entries; empty where it was removed


class Progress(Struct, frozen=True, array_like=True, omit_defaults=True):
    """Which events of a partition are decided: all before `next`, and those in the half-open ranges `ahead`."""

    next: int = 0
    ahead: tuple[tuple[int, int], ...] = ()
    # After a recovery: by a hash of a record's id, the offset of its last answer, while that is not before `next`.
    answered: dict[int, int] = {}


# The leaders under one blocking key, oldest first, each with a text that spares reading those that cannot fit.
Block = tuple[tuple[str, bytes], ...]
