"""Splits buckets as a table grows, so that each stays small and no store has many more than it needs."""

from collections import Counter
from collections.abc import Iterable
from zlib import crc32

from sameplace.stores.redis.scripts import Script, as_dict, pack, unpack
from sameplace.stores.redis.servers import Servers
from sameplace.stores.redis.shard import Part, Shard, half_of

ROWS_A_BUCKET = 40  # on average. Those that are next to be split have up to twice as many
_LEAST_STEP, _MOST_STEP = 64, 1024  # buckets. Each step outdates other processes' keys, and holds Redis up

_FIELDS = Script("fields", flags="no-writes")
_SPLIT = Script("split", flags="")


def make_room(servers: Servers, parts: Iterable[Part]) -> None:
    """For the rows that these may add. Where another process gets in the way, a later commit makes up for it."""
    wanted: dict[tuple[Shard, str], int] = {}
    for part in parts:
        shard, coming = part.shard, Counter[str]()
        for one in part.sections:
            coming[one.table] += len(one.values)
        for table, rows in coming.items():
            count, needed = shard.count(table), (shard.rows.get(table, 0) + rows) // ROWS_A_BUCKET
            if needed - count > min(count // 4, _LEAST_STEP) and not shard.is_format_1:
                wanted[shard, table] = count + max(min(count, _LEAST_STEP), min(needed - count, rows))
    while wanted:
        grown = _split(servers, wanted)
        wanted = {(shard, table): wanted[shard, table] for shard, table in grown}
        wanted = {(shard, table): count for (shard, table), count in wanted.items() if shard.count(table) < count}


def _split(servers: Servers, wanted: dict[tuple[Shard, str], int]) -> list[tuple[Shard, str]]:
    """One step for each table. Return those where nothing got in its way."""
    steps, reads = [], []
    for (shard, table), target in wanted.items():
        count = shard.count(table)
        half, start = half_of(count), f"{shard.prefix}{table}:"
        new = range(count, min(target, 2 * half, count + _MOST_STEP))
        sources = [f"{start}{number - half}" for number in new]
        steps.append((shard, table, new, half, [shard.head_key, *sources, *(f"{start}{number}" for number in new)]))
        reads.append((shard.prefix, _FIELDS(sources)))
    splits = []
    for (shard, table, new, half, keys), reply in zip(steps, servers.run(reads), strict=True):
        moves = [(digest, [field for field in fields if crc32(field) & half]) for digest, fields in unpack(reply)]
        splits.append((shard.prefix, _SPLIT(keys, table, new.start, pack(moves))))
    grown = []
    for (shard, table, new, _, _), head in zip(steps, servers.run(splits), strict=True):
        shard.learn(as_dict(head))
        if shard.count(table) == new.stop:
            grown.append((shard, table))
    return grown
