"""Transactions: a private view of the store, whose writes are committed only if what it read still holds."""

import secrets
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from itertools import filterfalse
from typing import Any, Generic, TypeVar

import msgspec
from msgspec.structs import astuple

from sameplace.core.errors import Conflict
from sameplace.core.events import Source
from sameplace.core.storage.notices import Notice, encode_notices, number_after, shift_versions
from sameplace.core.storage.rows import Block, Decision, Doubt, Home, Leader, Record, Unit
from sameplace.core.storage.setup import setup_of
from sameplace.core.storage.store import CLUSTER_TABLES, Change, Head, StaleRows, Store, TableName

K = TypeVar("K")
V = TypeVar("V")
T = TypeVar("T")

pack = msgspec.msgpack.Encoder().encode
unpack_record = msgspec.msgpack.Decoder(Record).decode
_unpack_leader = msgspec.msgpack.Decoder(Leader).decode
_unpack_block = msgspec.msgpack.Decoder(Block).decode
_unpack_unit = msgspec.msgpack.Decoder(Unit).decode
_unpack_homes = msgspec.msgpack.Decoder(tuple[Home, ...]).decode
unpack_doubt = msgspec.msgpack.Decoder(Doubt).decode
unpack_decision = msgspec.msgpack.Decoder(Decision).decode
_decimal = b"%d".__mod__


def _pack_record(record: Record) -> bytes:
    """msgspec writes all of an array's fields. A record's defaults would be 15 bytes, and need not be there."""
    source = record.source
    text = source.address, source.country, source.default_country
    is_usual = record == Record(record.leader, Source(*text), record.unit)
    if is_usual:
        return pack((record.leader, text, record.unit))
    fields = astuple(record)
    while not fields[-1]:
        fields = fields[:-1]
    return pack(fields)


class RoundTrip:
    """The rows of all tables that the next round trip is to bring."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._expected: dict[TableName, tuple[Rows[Any, Any], list[Any]]] = {}

    def add(self, rows: "Rows[K, Any]", keys: list[K]) -> None:
        self._expected.setdefault(rows.table, (rows, []))[1].extend(keys)

    def make(self) -> None:
        expected, self._expected = self._expected, {}
        unread = [(rows, dict.fromkeys(filterfalse(rows.__contains__, keys))) for rows, keys in expected.values()]
        if wanted := {rows.table: list(keys) for rows, keys in unread if keys}:
            found = self._store.read(wanted)
            for rows, keys in unread:
                rows.receive(keys, found.get(rows.table, {}))


class Rows(dict[K, V | None], Generic[K, V]):
    """One table. Indexing gives None for no row, and reads from the store if `fetch` has not already."""

    ADDITIONS = ""  # the attribute that holds what is added to rows without reading them

    def __init__(
        self, trip: RoundTrip, table: TableName, decode: Callable[[bytes], V], encode: Callable[[V], bytes]
    ) -> None:
        self._trip, self.table, self._decode, self._encode = trip, table, decode, encode
        self._asked: list[K] = []
        self._found: dict[K, bytes] = {}
        self._changed: dict[K, V | None] = {}

    def __missing__(self, key: K) -> V | None:
        self.fetch([key])
        return self[key]

    def expect(self, keys: Iterable[K]) -> None:
        """Have these rows come with the next round trip, whichever table that is for."""
        self._trip.add(self, list(keys))

    def fetch(self, keys: Iterable[K]) -> None:
        """Read many rows in one round trip."""
        self.expect(keys)
        self._trip.make()

    def existing(self, keys: Sequence[K]) -> dict[K, V]:
        self.fetch(keys)
        return {key: row for key in keys if (row := self[key])}

    def was_stored(self, key: K) -> bool:
        """Of a row that has been read: whether it was there before this transaction."""
        return key in self._found

    def receive(self, asked: dict[K, None], found: dict[K, bytes]) -> None:
        self._asked += asked
        self._found.update(found)
        self.update(asked)
        self.update(zip(found, map(self._decode, found.values()), strict=True))

    def expect_again(self, earlier: "Rows[K, V]", stale: Collection[K] | None) -> None:
        """Where it is known which rows are stale, the others are taken over."""
        if stale is not None and earlier._asked:
            asked, found = dict.fromkeys(earlier._asked), earlier._found.copy()
            for key in stale:
                del asked[key]
                found.pop(key, None)
            self.receive(asked, found)
        self.expect(earlier._asked if stale is None else stale)

    def changed_since(self, earlier: "Rows[K, V]") -> list[K]:
        """The keys that the store gave other rows for."""
        self._trip.make()
        return [key for key, _ in self._found.items() ^ earlier._found.items()]

    def put(self, key: K, value: V | None) -> None:
        self[key] = self._changed[key] = value

    def add_to(self, change: Change) -> None:
        encode, table = self._encode, self.table
        if self._asked:
            change.asked[table], change.found[table] = self._asked, self._found
        if self._changed:
            writes = change.writes[table] = {key: encode(value) for key, value in self._changed.items() if value}
            if len(writes) < len(self._changed):
                change.deletes[table] = list(self._changed.keys() - writes)


class ByteRows(Rows[K, bytes]):
    """Rows that can also grow without being read, so that racing workers do not conflict over them."""

    ADDITIONS = "appends"

    def __init__(self, trip: RoundTrip, table: TableName) -> None:
        super().__init__(trip, table, bytes, bytes)
        self.appends: defaultdict[K, bytes] = defaultdict(bytes)

    def whole(self, key: K) -> bytes:
        """The row with this batch's appends."""
        return (self[key] or b"") + self.appends.get(key, b"")

    def put(self, key: K, value: bytes | None) -> None:
        """In place of the whole row."""
        self.appends.pop(key, None)
        self[key] = self._changed[key] = value

    def add_to(self, change: Change) -> None:
        super().add_to(change)
        if self.appends:
            change.appends[self.table] = self.appends


class CountRows(Rows[bytes, int]):
    """Counts that grow without being read, so that racing workers do not conflict over them. 0 takes no row."""

    ADDITIONS = "increments"

    def __init__(self, trip: RoundTrip, table: TableName) -> None:
        super().__init__(trip, table, int, _decimal)
        self.increments: defaultdict[bytes, int] = defaultdict(int)

    def take_one(self, key: bytes) -> bool:
        """Return False where the count is 0 already."""
        if count := (self[key] or 0) + self.increments.get(key, 0):
            self.put(key, count - 1)
        return count > 0

    def put(self, key: bytes, value: int | None) -> None:
        self.increments.pop(key, None)
        super().put(key, value)

    def add_to(self, change: Change) -> None:
        super().add_to(change)
        if self.increments:
            change.increments[self.table] = {key: _decimal(count) for key, count in self.increments.items()}


class Transaction:
    """Reads see its own writes. Use `notes` through a `Note`."""

    def __init__(self, store: Store, head: Head) -> None:
        self._store, self.head, trip = store, head, RoundTrip(store)
        self.announces = (setup := setup_of(head)) is not None and setup.announces
        self.records: Rows[str, Record] = Rows(trip, "records", unpack_record, _pack_record)
        self.leaders: Rows[bytes, Leader] = Rows(trip, "leaders", _unpack_leader, pack)
        self.blocks: Rows[int, Block] = Rows(trip, "blocks", _unpack_block, pack)
        self.units: Rows[bytes, Unit] = Rows(trip, "units", _unpack_unit, pack)
        self.members: ByteRows[bytes] = ByteRows(trip, "members")
        self.links: ByteRows[bytes] = ByteRows(trip, "links")
        self.notes: ByteRows[str] = ByteRows(trip, "notes")
        self.addresses: Rows[bytes, tuple[Home, ...]] = Rows(trip, "addresses", _unpack_homes, pack)
        self.address_counts = CountRows(trip, "address_counts")
        self.unit_counts = CountRows(trip, "unit_counts")
        self.review: Rows[bytes, Doubt] = Rows(trip, "review", unpack_doubt, pack)
        self.doubts: ByteRows[bytes] = ByteRows(trip, "doubts")
        self.decisions: Rows[bytes, Decision] = Rows(trip, "decisions", unpack_decision, pack)
        self.histories: ByteRows[bytes] = ByteRows(trip, "histories")
        self.merged_units: ByteRows[bytes] = ByteRows(trip, "merged_units")
        self.counts: defaultdict[str, int] = defaultdict(int)
        self.erases = False
        self.new_head: Head | None = None
        self.notices: list[Notice] = []  # its answers, which get their versions as it commits
        self.outbox_key: str | None = None

    def announce(self, notices: list[Notice]) -> list[Notice]:
        """A kept address is nobody's record, and gets no answer."""
        notices = [notice for notice in notices if not (notice.record and notice.record.kept)]
        self.notices += notices
        return notices

    def read_again(self, earlier: "Transaction", stale: StaleRows | None) -> set[tuple[str, Any]]:
        """Read all that an earlier transaction did, and return the table and key of each row that has changed."""
        tables = [(getattr(self, table), getattr(earlier, table)) for table in CLUSTER_TABLES]
        for rows, old in tables:
            rows.expect_again(old, stale.keys.get(rows.table, ()) if stale else None)
        return {(rows.table, key) for rows, old in tables for key in rows.changed_since(old)}

    def commit(self) -> None:
        """All or nothing: raises `Conflict` if the store has changed what was read."""
        change = Change(self.head, counts=self.counts, erases=self.erases, new_head=self.new_head)
        for table in CLUSTER_TABLES:
            getattr(self, table).add_to(change)
        # The outbox counts from one. Otherwise the head's version is right, unless another commit comes between.
        change.answers = number_after(self.notices, assumed := 0 if self.announces else self.head.version)
        change.is_only_copy = bool(self.notices) and self.notices[0].position is None
        if self.notices and self.announces:
            if (setup := setup_of(self.head)) and setup.stamp.time:
                for notice in self.notices:
                    notice.register = setup.stamp
            self.outbox_key = secrets.token_hex(12)
            change.outbox = self.outbox_key, encode_notices(self.notices)
        changed = (change.writes, change.deletes, change.appends, change.increments)
        if self.notices or self.new_head or any(any(tables.values()) for tables in changed):
            shift_versions(self.notices, self._store.commit(change) - assumed)


def transact(store: Store, work: Callable[[Transaction], T], head: Callable[[], Head] | None = None) -> T:
    """Run `work` on a new transaction until that commits. `head` may check the store before each try."""
    while True:
        result = work(tx := Transaction(store, (head or store.head)()))
        with suppress(Conflict):
            tx.commit()
            return result
