"""The store on a Redis Cluster: the rows are spread over shards, and the head's slot puts the commits in order.

1. The committer checks that no commit since its head has written a row that it read. The head lists their hashes.
2. One script in the head's slot appends the commit, with all its rows, unless yet another has come. Now it counts.
3. One script in each shard writes that shard's rows. Any process can do this step: see `levelling.py`.
4. The head drops its copy of the rows.
"""

import time
from array import array
from collections.abc import Iterable, Sequence
from functools import cache, partial
from itertools import compress, count, repeat
from zlib import crc32

from msgspec.structs import replace
from redis.crc import REDIS_CLUSTER_HASH_SLOTS, key_slot
from xxhash import xxh3_64_intdigest

from sameplace.core.errors import StoreUnavailable
from sameplace.core.storage.store import Change, StaleRows, TableName
from sameplace.stores.redis.commit_log import CommitLog, Entry
from sameplace.stores.redis.growth import make_room
from sameplace.stores.redis.head import HeadRow, StoreHead, ask_marker, set_marker
from sameplace.stores.redis.levelling import Leveller
from sameplace.stores.redis.node import Line
from sameplace.stores.redis.scripts import Script, pack
from sameplace.stores.redis.servers import Cluster
from sameplace.stores.redis.shard import Shard, fields_of
from sameplace.stores.redis.store import RedisStore
from sameplace.stores.redis.tables import Tables, writes_of

SLOTS = 24  # the head's and the shards'. Part of the stored format; it divides evenly among 3, 4, 6, 8 or 12
SYNC_SECONDS = 1.5  # for every node to have synced its append-only file

_WAITS_FOR_OWNER = 7  # of 2, 4 ... ms, before another process finishes its commit for it

_LOST = "a node of the Redis Cluster may have lost writes, and this change with them"
_TAKES_WRITES = Script("takes_writes", flags="")


@cache
def prefixes_of(namespace: str) -> list[str]:
    """Their slots lie evenly apart, so that any even split of the slots gives each node its share."""
    found: dict[int, str] = {}
    for number in count():
        prefix = f"{{{namespace}:{number}}}:"
        place, quarter = divmod(4 * SLOTS * key_slot(prefix.encode()) // REDIS_CLUSTER_HASH_SLOTS, 4)
        if quarter in (1, 2):
            found.setdefault(place, prefix)
        if len(found) == SLOTS:
            break
    return [found[place] for place in range(SLOTS)]


class ClusterStore(RedisStore):
    def __init__(self, servers: Cluster, namespace: str) -> None:
        first, *shards = map(Shard, prefixes_of(namespace))
        super().__init__(servers, StoreHead(first, self._has_witness), Tables(servers, shards, self._catch_up))
        self._tables.commit = "?"  # no shard has it, so a read before any head finds the latest
        self._log = CommitLog(servers, self._head)
        self._leveller = Leveller(servers, self._log, shards)

    def read_outbox(self, key: str) -> tuple[int, bytes] | None:
        """No answer is published before all shards have its commit, so the loss of one node cannot hide it."""
        if entry := super().read_outbox(key):
            self._leveller.level()
        return entry

    def empty_if_broken(self) -> None:
        self._leveller.empty()

    def purge(self, job: str) -> int:
        """What undoes an erasure holds its text. That can go once the erasure is too safe to need undoing."""
        self._commit_anyway(is_only_copy=True)
        commit = self._tables.commit
        time.sleep(SYNC_SECONDS)
        self._leveller.forget_before(commit)
        return super().purge(job)

    def _read_head(self) -> HeadRow:
        row = super()._read_head()
        if not row.head.epoch_id:  # the head may have lost commits that the shards still have
            self._leveller.level()
            row = super()._read_head()
        self._tables.commit = str(row.head.commits)
        return row

    def _commit(self, change: Change) -> int:
        writes = writes_of(change)
        parts = self._tables.split(writes, for_all=True)
        lacks_marker = self._ask_nodes(change.head.epoch_id or "")
        make_room(self._servers, parts)
        for part in parts:
            part.locate()  # now, since every later commit waits for step 3
        written = [one for section in writes for one in _hashes_in(section.table, section.fields)]
        version, entry = self._servers.on_line(
            self._prefix, partial(self._append, change, pack([part.packed for part in parts]), written)
        )
        for times_behind in count(1):
            if not (parts := self._leveller.apply(parts, entry)):
                break
            if times_behind > _WAITS_FOR_OWNER:
                if entry.commit not in self._leveller.level():
                    raise StoreUnavailable(_LOST)
                self._leveller.apply(parts, entry)  # a wait for replicas covers only this process's own writes
                break
            _wait(times_behind)
        if not self._log.settle(entry.commit):
            raise StoreUnavailable(_LOST)
        self._tables.commit = entry.commit
        if (epoch_id := (change.new_head or change.head).epoch_id) and (lacks_marker or change.new_head):
            self._set_markers(epoch_id)  # every node has just shown that it is level
        return version

    def _ask_nodes(self, epoch_id: str) -> bool:
        """Raises if one would refuse a commit, which is better not begun. Return whether one lacks the marker."""
        shards = self._one_shard_a_node()
        commands = [(shard.prefix, ask_marker(epoch_id, shard.head_key)) for shard in shards]
        return not all(self._servers.run(commands + [(one.prefix, _TAKES_WRITES([one.head_key])) for one in shards]))

    def _append(self, change: Change, rows: bytes, written: Iterable[int], line: Line) -> tuple[int, Entry]:
        checked, hashes = str(change.head.commits), array("Q", written).tobytes()
        read: dict[TableName, list[int]] = {}
        while True:
            row = self._head.read_for(change, line)
            packed = self._head.pack(change, row)
            if checked != str(row.head.commits):
                read = read or {
                    table: _hashes_in(table, fields_of(table, keys)) for table, keys in change.asked.items()
                }
                checked, theirs = self._log.written_since(checked, line)
                changed = set(array("Q", theirs)).__contains__
                stale = {table: list(compress(change.asked[table], map(changed, own))) for table, own in read.items()}
                if any(stale.values()):
                    self._tables.commit = checked
                    raise StaleRows(replace(row.head, commits=int(checked)), stale)
            if done := self._log.append(checked, packed, (change.outbox or ("", b""))[1], rows, hashes, line):
                return done

    def _catch_up(self, times_behind: int) -> None:
        if times_behind <= _WAITS_FOR_OWNER and self._tables.commit != "?":
            _wait(times_behind)
        else:
            began_at, self._tables.commit = self._tables.commit, self._leveller.level()[-1]
            if began_at != "?" and int(began_at) < int(self._log.state().origin):
                raise StoreUnavailable("the store was emptied while it was read, to be filled anew")

    def _has_witness(self, epoch_id: str) -> bool:
        """Each commit is in every shard, so none is lost if one node has run all along and the rest are level."""
        self._leveller.level()
        asked = [(shard.prefix, ask_marker(epoch_id, shard.head_key)) for shard in self._one_shard_a_node()]
        if has_witness := any(self._servers.run(asked)):
            self._set_markers(epoch_id)
        return has_witness

    def _set_markers(self, epoch_id: str) -> None:
        self._servers.run([(shard.prefix, set_marker(epoch_id)) for shard in self._one_shard_a_node()])

    def _one_shard_a_node(self) -> Sequence[Shard]:
        return [shards[-1] for shards in self._nodes().values() if shards != [self._head.shard]]


def _hashes_in(table: str, fields: Iterable[bytes]) -> list[int]:
    return list(map(xxh3_64_intdigest, fields, repeat(crc32(table.encode()))))


def _wait(times: int) -> None:
    time.sleep(2**times / 1000)
