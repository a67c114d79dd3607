"""The store in Redis 7 or later. Rows are spread over many small hashes, which Redis keeps compactly."""

import re
import time
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import islice, repeat
from typing import Any
from zlib import crc32

import msgpack

from sameplace.core.errors import Conflict, SameplaceError, StoreUnavailable
from sameplace.core.storage.store import KEY_TYPES, Change, ErasedText, Head, SideTable, TableName
from sameplace.stores.purging import Purger
from sameplace.stores.redis_connection import connect, lua
from sameplace.stores.redis_files import rewrite_files
from sameplace.stores.redis_head import REVIEW_ORDER, HeadReader

# Part of the stored format: a row's bucket is the CRC-32 of its key modulo these.
_BUCKETS: dict[TableName, int] = {
    "records": 2**17,
    "leaders": 2**15,
    "members": 2**15,
    "blocks": 2**16,
    "units": 2**13,
    "links": 2**13,
    "notes": 1,
    "addresses": 2**16,
    "address_counts": 2**15,
    "unit_counts": 2**12,
    "review": 2**12,
    "doubts": 2**12,
    "decisions": 2**10,
    "histories": 2**10,
    "merged_units": 2**8,
    "register_a": 2**17,
    "register_b": 2**17,
}
_ROWS_A_CHUNK, _MOST_BUCKETS_A_CHUNK = 2000, 512
REPLICA_WAIT_MS = 10_000


def _pack(value: object) -> bytes:
    """One argument in place of thousands, in the older MessagePack that Redis's Lua reads: it has no binary type."""
    packed: bytes = msgpack.packb(value, use_bin_type=False)
    return packed


def _locate(table: TableName, keys: Iterable[Any]) -> tuple[list[str], list[bytes]]:
    """Each key's bucket, and its field there. The bucket is text, since Lua is slow to print a number."""
    fields = list(keys) if KEY_TYPES[table] is bytes else list(map(str.encode, map(str, keys)))
    buckets = _BUCKETS[table]
    return [f"{checksum % buckets}" for checksum in map(crc32, fields)], fields


class RedisStore:
    def __init__(self, url: str, namespace: str) -> None:
        if not re.fullmatch(r"[\w.-]+", namespace):
            raise SameplaceError("a namespace may hold only letters, digits, '.', '-' and '_'")
        self._redis = client = connect(url)
        self._prefix = f"{{{namespace}}}:"  # the braces put all keys in one hash slot
        self._head, self._counts, self._versions, self._payloads, _, self._review_order = self._commit_keys = [
            self._prefix + name
            for name in ("head", "counts", "outbox-versions", "outbox-payloads", "purge", REVIEW_ORDER)
        ]
        self._heads = HeadReader(client, self._prefix)
        self._read = client.script("no-writes", lua("read"))
        self._commit = client.script("", lua("head") + lua("commit"))
        self._remove = client.script("allow-oom", lua("remove"))
        self._write_side = client.script("allow-oom", lua("side"))
        self.purger = Purger()

    def head(self) -> Head:
        return self._heads.read()

    def read(self, wanted: Mapping[TableName, list[Any]]) -> dict[TableName, dict[Any, bytes]]:
        sections = self._sections((table, keys, ()) for table, keys in wanted.items())
        values = iter(msgpack.unpackb(self._read([self._head], [_pack(sections)]), raw=True))
        return {
            table: {key: value for key, value in zip(keys, values, strict=False) if value}
            for table, keys in wanted.items()
        }

    def commit(self, change: Change) -> int:
        head, new = change.head, change.new_head
        outbox_key, payload = change.outbox or (None, b"")
        reads = [(table, keys, map(change.found[table].get, keys, repeat(b""))) for table, keys in change.asked.items()]
        for_lua = {
            "setup": head.setup,
            "epoch_id": head.epoch_id or "",
            "commits": str(head.commits),
            "fingerprint": self._heads.fingerprint,
            "counted_rows": self._heads.counted_rows,
            "reads": _pack(self._sections(reads)),
            "deletes": self._sections((table, keys, ()) for table, keys in change.deletes.items()),
            "writes": self._sections((table, rows, rows.values()) for table, rows in change.writes.items()),
            "appends": self._sections((table, rows, rows.values()) for table, rows in change.appends.items()),
            "increments": self._sections((table, rows, rows.values()) for table, rows in change.increments.items()),
            "unlisted": change.deletes.get("review", []),
            "listed": list(change.writes.get("review", ())),
            "counts": dict(change.counts),
            "answers": change.answers,
            "outbox_key": outbox_key,
            "erases": change.erases,
            "erases_own_answers": change.erases_own_answers,
            "time": str(time.time()),
            "new_head": new and ["setup", new.setup, "life", new.epoch_id or "", "version", str(new.version)],
        }
        if change.erases:
            self.purger.has_erased = True
        version: int = self._commit(self._commit_keys, [_pack(for_lua), payload])
        if version < 0:
            raise Conflict
        if change.is_only_copy and self._heads.has_replica and not self._redis.wait(1, REPLICA_WAIT_MS):
            raise StoreUnavailable("no replica of Redis has confirmed the change, so a failover could lose it")
        return version

    def scan(self, table: TableName, after: Any = None) -> Iterator[Mapping[Any, bytes]]:
        to_key: Any = bytes.decode if KEY_TYPES[table] is str else KEY_TYPES[table]
        done = b"" if after is None else f"{self._prefix}{table}:{_locate(table, [after])[0][0]}".encode()
        names, count = (name for chunk in self._bucket_names(table) for name in chunk if name > done), 4
        while some := list(islice(names, count)):
            buckets = self._redis.for_each("HGETALL", some)
            if rows := {to_key(field): value for bucket in buckets for field, value in bucket.items()}:
                yield rows
                count = min(_MOST_BUCKETS_A_CHUNK, 1 + _ROWS_A_CHUNK * len(some) // len(rows))

    def review_keys(self, after: bytes, most: int) -> list[bytes]:
        keys: list[bytes] = self._redis.zrange(self._review_order, b"(" + after, b"+", bylex=True, offset=0, num=most)
        return keys

    def clear(self, table: TableName) -> None:
        for names in self._bucket_names(table):
            self._remove([self._head, *names])
        if table == "review":
            self._remove([self._head, self._review_order])

    def read_side(self, table: SideTable, keys: Collection[str]) -> dict[str, bytes]:
        values = self._redis.hmget(self._prefix + table, list(keys))
        return {key: value or b"" for key, value in zip(keys, values, strict=True)}

    def write_side(self, table: SideTable, rows: Mapping[str, bytes], expected: Mapping[str, bytes] = {}) -> None:
        if not self._write_side([self._prefix + table], [_pack(rows), _pack(expected)]):
            raise Conflict

    def counts(self) -> dict[str, int]:
        return {name.decode(): int(count) for name, count in self._redis.hgetall(self._counts).items()}

    def size(self) -> int:
        return int(self._redis.info("memory")["used_memory"])

    def limit(self) -> int:
        return int(self._redis.info("memory")["maxmemory"])

    def outbox_keys(self) -> list[str]:
        return [key.decode() for key in self._redis.zrange(self._versions, 0, -1)]

    def read_outbox(self, key: str) -> tuple[int, bytes] | None:
        version, payload = self._redis.zscore(self._versions, key), self._redis.hget(self._payloads, key)
        return None if version is None or payload is None else (int(version), payload)

    def delivered(self, keys: Collection[str]) -> None:
        if keys:
            self._remove([self._head, self._versions, self._payloads], list(keys))

    def has_outbox_below(self, version: int) -> bool:
        return bool(self._redis.zcount(self._versions, "-inf", f"({version}"))

    def erased_text(self) -> ErasedText | None:
        return self.purger.erased_text(self)

    def purge(self, job: str) -> int:
        return rewrite_files(self._redis, self, job)

    def close(self) -> None:
        self.purger.finish()
        self._redis.close()

    def _bucket_names(self, table: TableName) -> list[list[bytes]]:
        if _BUCKETS[table] == 1:
            return [[f"{self._prefix}{table}:0".encode()]]
        return self._redis.key_chunks(f"{self._prefix}{table}:*")

    def _sections(self, parts: Iterable[tuple[TableName, Collection[Any], Iterable[bytes]]]) -> list[list[Any]]:
        return [
            [f"{self._prefix}{table}:", *_locate(table, keys), list(values)] for table, keys, values in parts if keys
        ]
