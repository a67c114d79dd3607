"""One hash slot's share of the rows. Each table is spread over small hashes, its buckets, which Redis keeps compactly.

A row's bucket follows from the CRC-32 of its key and the table's number of buckets, which grows by linear hashing. The
shard's head has those numbers. A script is told which ones its keys were made with, and refuses if they have changed.
"""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any, Literal, NamedTuple
from zlib import crc32

from sameplace.core.errors import StoreRefused
from sameplace.core.storage.store import KEY_TYPES, TableName
from sameplace.stores.redis.scripts import Command, Script, as_dict, pack, unpack

LOST_KEYS = "Redis has evicted or lost keys of this store: empty it, and restore it"
FORMAT_1_BUCKETS: dict[str, int] = {
    **{"records": 2**17, "leaders": 2**15, "members": 2**15, "blocks": 2**16},
    **{"units": 2**13, "links": 2**13, "notes": 1},
}

Action = Literal["read", "scan", "check", "write", "append", "add", "truncate"]  # writing nothing deletes


class Section(NamedTuple):
    """Rows of one table, and what to do with them."""

    table: str
    action: Action
    checksums: Sequence[int]
    fields: Sequence[bytes]
    values: Sequence[Any]


class Outdated(Exception):
    """The script has not run, as its keys were made for other numbers of buckets. The shard now has the right ones."""


class Behind(Exception):
    """The script has not run, as the shard lacks an earlier commit."""


def fields_of(table: TableName, keys: Iterable[Any]) -> list[bytes]:
    return list(keys) if KEY_TYPES[table] is bytes else list(map(str.encode, map(str, keys)))


def section(table: str, action: Action, fields: Sequence[bytes], values: Iterable[Any] = ()) -> Section:
    return Section(table, action, list(map(crc32, fields)), fields, list(values))


def half_of(buckets: int) -> int:
    """The buckets from here on are the upper halves of those that have been split in this round."""
    return 1 << buckets.bit_length() - 1


class Shard:
    def __init__(self, prefix: str) -> None:
        self.prefix = prefix
        # Every script's first keys, in this order.
        self.keys = [prefix + name for name in ("head", "review-order", "chain", "undo")]
        self.head_key, _, self.chain_key, _ = self.keys
        self.buckets: dict[str, int] = {}  # as last seen, for the tables that have any. Replaced when it changes
        self.rows: dict[str, int] = {}
        self.is_format_1 = False

    def learn(self, head: dict[bytes, bytes]) -> None:
        self.rows, buckets = (
            {name[len(start) :].decode(): int(value) for name, value in head.items() if name.startswith(start)}
            for start in (b"rows:", b"buckets:")
        )
        was_format_1, self.is_format_1 = self.is_format_1, b"server" in head
        if buckets != self.buckets or was_format_1 != self.is_format_1:
            self.buckets = buckets

    def count(self, table: str) -> int:
        return (FORMAT_1_BUCKETS if self.is_format_1 else self.buckets).get(table, 1)

    def bucket_keys(self, table: str, checksums: Iterable[int]) -> list[str]:
        start, count = f"{self.prefix}{table}:", self.count(table)
        mask = 2 * (half := half_of(count)) - 1
        return [f"{start}{low if (low := checksum & mask) < count else low - half}" for checksum in checksums]

    def result(self, reply: bytes) -> Any:
        """Of a script that starts with rows.lua."""
        status, result = unpack(reply)
        if status == b"outdated":
            self.learn(as_dict(result))
            raise Outdated
        if status == b"behind":
            raise Behind
        if status == b"lost":
            raise StoreRefused(LOST_KEYS)
        return result


class Part:
    """The sections of a read or a change that fall to one shard."""

    def __init__(self, shard: Shard, sections: Sequence[Section]) -> None:
        self.shard, self.sections = shard, sections
        self.packed = pack(
            [(one.table, one.action, one.fields, () if one.action == "read" else one.values) for one in sections]
        )
        self._made_for: object = None

    @classmethod
    def unpacked(cls, shard: Shard, packed: bytes) -> "Part":
        return cls(shard, [section(table.decode(), action.decode(), *rest) for table, action, *rest in unpack(packed)])

    def locate(self) -> None:
        shard = self.shard
        if self._made_for is not shard.buckets:
            self._made_for = shard.buckets
            self._keys = [*chain.from_iterable(shard.bucket_keys(one.table, one.checksums) for one in self.sections)]
            self._counts = pack([0 if shard.is_format_1 else shard.count(one.table) for one in self.sections])

    def command(self, script: Script, *arguments: str | bytes | int, more_keys: Sequence[str] = ()) -> Command:
        self.locate()
        return script([*self.shard.keys, *more_keys, *self._keys], self.packed, self._counts, *arguments)
