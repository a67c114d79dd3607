"""The tables, over all of a store's shards. The high bits of a key's CRC-32 name its shard, the low ones its bucket."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from heapq import merge
from itertools import islice
from typing import Any
from zlib import crc32

from sameplace.core.errors import StoreRefused
from sameplace.core.storage.store import KEY_TYPES, Change, TableName
from sameplace.stores.redis.scripts import Script, as_dict
from sameplace.stores.redis.servers import Servers
from sameplace.stores.redis.shard import (
    LOST_KEYS,
    Behind,
    Outdated,
    Part,
    Section,
    Shard,
    fields_of,
    half_of,
    section,
)

_ROWS_A_CHUNK, _MOST_BUCKETS_A_CHUNK = 2000, 2048
_KEYS_A_COMMAND = 2000
_END = 2**32

_READ = Script("rows", "chain", "read", flags="no-writes")
_REVIEW = Script("rows", "chain", "review", flags="no-writes")


def writes_of(change: Change) -> list[Section]:
    sections = [section(table, "write", fields_of(table, keys)) for table, keys in change.deletes.items() if keys]
    for action, tables in (("write", change.writes), ("append", change.appends), ("add", change.increments)):
        sections += (
            section(table, action, fields_of(table, rows), rows.values())  # type: ignore[arg-type]
            for table, rows in tables.items()
            if rows
        )
    return sections


class Tables:
    """`commit` is the one that a shard must have, to be read. `catch_up` is called with how often one did not."""

    def __init__(self, servers: Servers, shards: Sequence[Shard], catch_up: Callable[[int], None] = lambda _: None):
        self._servers, self.shards, self._catch_up = servers, shards, catch_up
        self.commit = ""

    def split(self, sections: Iterable[Section], *, for_all: bool = False) -> list[Part]:
        """A part for each shard that has rows among these, or for all."""
        count = len(self.shards)
        if count == 1:
            return [Part(self.shards[0], list(sections))]
        parts = defaultdict[int, list[Section]](list, {number: [] for number in range(count if for_all else 0)})
        for table, action, *columns in sections:
            order = sorted(range(len(columns[0])), key=columns[0].__getitem__)
            checksums, fields, values = (list(map(column.__getitem__, order)) if column else [] for column in columns)
            end = 0
            while (start := end) < len(order):
                number = checksums[start] * count >> 32
                end = bisect_left(checksums, -(-(number + 1 << 32) // count), start)
                parts[number].append(Section(table, action, checksums[start:end], fields[start:end], values[start:end]))
        return [Part(self.shards[number], some) for number, some in parts.items()]

    def read(self, wanted: Mapping[TableName, list[Any]]) -> dict[TableName, dict[Any, bytes]]:
        sections = (section(table, "read", fields_of(table, keys), keys) for table, keys in wanted.items() if keys)
        found: dict[Any, dict[Any, bytes]] = {table: {} for table in wanted}
        for part, result in self._run(_READ, self.split(sections)):
            for one, values in zip(part.sections, result, strict=True):
                found[one.table].update([row for row in zip(one.values, values, strict=True) if row[1]])
        return found

    def review_keys(self, after: bytes, most: int) -> list[bytes]:
        results = self._run(_REVIEW, self.split((), for_all=True), after, most)
        return list(islice(merge(*(keys for _, keys in results)), most))

    def scan(self, table: TableName, after: Any = None) -> Iterator[Mapping[Any, bytes]]:
        """Shard by shard, in the order of the checksums read backwards. There a bucket is a range, split or not."""
        to_key: Any = bytes.decode if KEY_TYPES[table] is str else KEY_TYPES[table]
        first, position, buckets = 0, 0, 4
        if after is not None:
            checksum = crc32(fields_of(table, [after])[0])
            first, position = checksum * len(self.shards) >> 32, _backwards(checksum) + 1
        chunk: dict[bytes, bytes] = {}
        if self.commit:  # finds a loss in a later shard before an earlier one is read
            self._run(_READ, self.split((), for_all=True))
        for shard in self.shards[first:]:
            while position < _END:
                rows, position = self._scan_some(shard, table, position, buckets)
                buckets = min(_MOST_BUCKETS_A_CHUNK, 4 * buckets, 1 + _ROWS_A_CHUNK * buckets // (len(rows) + 1))
                chunk |= rows
                if len(chunk) > _ROWS_A_CHUNK // 2:
                    yield dict(zip(map(to_key, chunk), chunk.values(), strict=True))
                    chunk = {}
            position = 0
        if chunk:
            yield dict(zip(map(to_key, chunk), chunk.values(), strict=True))

    def check_buckets(self) -> None:
        """Scripts check only those that they touch."""
        for shard in self.shards:
            shard.learn(as_dict(self._servers.run_one(shard.prefix, ("HGETALL", shard.head_key))))
            for table, count in shard.buckets.items():
                for start in range(0, count, _KEYS_A_COMMAND):
                    keys = shard.bucket_keys(table, range(start, min(count, start + _KEYS_A_COMMAND)))
                    if self._servers.run_one(shard.prefix, ("EXISTS", *keys)) < len(keys):
                        raise StoreRefused(LOST_KEYS)

    def _scan_some(self, shard: Shard, table: str, start: int, most: int) -> tuple[dict[bytes, bytes], int]:
        """The rows from one position on, the latest last, and the position after them."""
        while True:
            made_for, count, checksums, end = shard.buckets, shard.count(table), list[int](), start
            half = half_of(count)
            while end < _END and len(checksums) < most:
                checksums.append(checksum := _backwards(end))
                is_split = checksum % half < count - half
                end = (end | (_END // half >> is_split) - 1) + 1
            part = Part(shard, [Section(table, "scan", checksums, [b""] * len(checksums), ())])
            [(_, [buckets])] = self._run(_READ, [part])
            if shard.buckets is made_for:
                break
        found = [{field: value for field, value in as_dict(bucket).items() if value} for bucket in buckets]
        found[0] = {field: value for field, value in found[0].items() if _backwards(crc32(field)) >= start}
        rows = {field: value for bucket in found for field, value in bucket.items()}
        if rows:
            last = max(next(filter(None, reversed(found))), key=lambda field: _backwards(crc32(field)))
            rows[last] = rows.pop(last)
        return rows, end

    def _run(self, script: Script, parts: Sequence[Part], *arguments: bytes | int) -> list[tuple[Part, Any]]:
        results, times_behind = [], 0
        while parts:
            commands = [(part.shard.prefix, part.command(script, self.commit, *arguments)) for part in parts]
            again, is_behind = [], False
            for part, reply in zip(parts, self._servers.run(commands), strict=True):
                with suppress(Outdated):
                    try:
                        results.append((part, part.shard.result(reply)))
                        continue
                    except Behind:
                        is_behind = True
                again.append(part)
            if is_behind:
                self._catch_up(times_behind := times_behind + 1)
            parts = again
        return results


def _backwards(checksum: int) -> int:
    return int(f"{checksum:032b}"[::-1], 2)
