"""A batch's private view of the store: it remembers what was read, and shows what the batch has written."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import filterfalse
from typing import Any, Generic, TypeVar

import msgspec

from sameplace.core.rows import Block, Leader, Record, Unit
from sameplace.core.store import Change, Head, Store, Table

K = TypeVar("K")
V = TypeVar("V")

pack = msgspec.msgpack.Encoder().encode
_unpack_record = msgspec.msgpack.Decoder(Record).decode
_unpack_leader = msgspec.msgpack.Decoder(Leader).decode
_unpack_block = msgspec.msgpack.Decoder(Block).decode
_unpack_unit = msgspec.msgpack.Decoder(Unit).decode


class Rows(dict[K, V | None], Generic[K, V]):
    """One table. Indexing gives None for no row, and reads from the store if `fetch` has not already."""

    def __init__(self, store: Store, table: Table, decode: Callable[[bytes], V], encode: Callable[[V], bytes]) -> None:
        self._store, self._table, self._decode, self._encode = store, table, decode, encode
        self._asked: list[K] = []
        self._found: dict[K, bytes] = {}
        self._changed: dict[K, V | None] = {}

    def __missing__(self, key: K) -> V | None:
        self.fetch([key])
        return self[key]

    def fetch(self, keys: Iterable[K]) -> None:
        """Read many rows in one round trip."""
        wanted: dict[K, V | None] = dict.fromkeys(filterfalse(self.__contains__, keys))
        if not wanted:
            return
        found = self._store.read(self._table, list(wanted))
        self._asked += wanted
        self._found.update(found)
        self.update(wanted)
        self.update(zip(found, map(self._decode, found.values()), strict=True))

    def put(self, key: K, value: V | None) -> None:
        self[key] = self._changed[key] = value

    def add_to(self, change: Change) -> None:
        encode, table = self._encode, self._table
        change.asked[table], change.found[table] = self._asked, self._found
        writes = change.writes[table] = {key: encode(value) for key, value in self._changed.items() if value}
        change.deletes[table] = list(self._changed.keys() - writes) if len(writes) < len(self._changed) else []


class ByteRows(Rows[K, bytes]):
    """Rows that can also grow without being read, so that racing workers do not conflict over them."""

    def __init__(self, store: Store, table: Table) -> None:
        super().__init__(store, table, bytes, bytes)
        self.appends: defaultdict[K, bytes] = defaultdict(bytes)

    def whole(self, key: K) -> bytes:
        """The row with this batch's appends."""
        if key in self.appends:
            self.put(key, (self[key] or b"") + self.appends.pop(key))
        return self[key] or b""

    def add_to(self, change: Change) -> None:
        super().add_to(change)
        change.appends[self._table] = self.appends


class Ledger:
    def __init__(self, store: Store, head: Head) -> None:
        self.head = head
        self.records: Rows[str, Record] = Rows(store, "records", _unpack_record, pack)
        self.leaders: Rows[bytes, Leader] = Rows(store, "leaders", _unpack_leader, pack)
        self.blocks: Rows[int, Block] = Rows(store, "blocks", _unpack_block, pack)
        self.units: Rows[bytes, Unit] = Rows(store, "units", _unpack_unit, pack)
        self.members: ByteRows[bytes] = ByteRows(store, "members")
        self.links: ByteRows[bytes] = ByteRows(store, "links")
        self.notes: ByteRows[str] = ByteRows(store, "notes")
        self.counts: defaultdict[str, int] = defaultdict(int)
        self.erases = False
        self.new_head: Head | None = None

    def note(self, key: str, default: V, shape: Any = None) -> V:
        """A small named value; `shape` is its type where the default does not show it."""
        stored = self.notes[key]
        value: V = msgspec.msgpack.decode(stored, type=shape or type(default)) if stored else default
        return value

    def put_note(self, key: str, value: object) -> None:
        self.notes.put(key, pack(value) if value else None)

    def change(self) -> Change:
        change = Change(self.head, counts=self.counts, erases=self.erases, new_head=self.new_head)
        for rows in (self.records, self.leaders, self.blocks, self.units, self.members, self.links, self.notes):
            rows.add_to(change)
        return change
