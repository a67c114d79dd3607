"""What the two Redis stores share, and the one on a single server, where a commit is one script."""

import time
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from itertools import repeat
from typing import Any

from msgspec.structs import replace

from sameplace.core.errors import Conflict, StoreRefused, StoreUnavailable
from sameplace.core.storage.store import Change, ErasedText, Head, NodeState, SideTable, StaleRows, TableName
from sameplace.stores.purging import Purger
from sameplace.stores.redis.files import rewrite_files
from sameplace.stores.redis.growth import make_room
from sameplace.stores.redis.head import HeadRow, StoreHead
from sameplace.stores.redis.node import IS_A_CLUSTER, Line, Node
from sameplace.stores.redis.scripts import Script, as_dict, pack
from sameplace.stores.redis.servers import Servers
from sameplace.stores.redis.shard import FORMAT_1_BUCKETS, Behind, Outdated, Part, Shard, fields_of, section
from sameplace.stores.redis.tables import Tables, writes_of

SERVER_CHECK_SECONDS = 3.0
_BYTES_A_ROW = 70  # for a server that does not say what it uses
_BUCKETS_A_SCRIPT = 4096

_COMMIT = Script("rows", "head", "commit", flags="")
_DELIVERED = Script("head", "delivered", flags="allow-oom")
_WRITE_SIDE = Script("side", flags="allow-oom")
_ADOPT = Script("adopt", flags="")


class RedisStore:
    def __init__(self, servers: Servers, head: StoreHead, tables: Tables) -> None:
        self._servers, self._head, self._tables, self._prefix = servers, head, tables, head.shard.prefix
        self._check_due = 0.0
        self._evictions = 0
        self._doubted: str | None = None  # the epoch that a server was last found to be without
        self.purger = Purger()

    def head(self) -> Head:
        if time.monotonic() >= self._check_due:
            self._check_servers()
            self._check_due = time.monotonic() + SERVER_CHECK_SECONDS
        row = self._read_head()
        if row.life and not row.head.epoch_id and row.life != self._doubted:
            self._tables.check_buckets()
            self._doubted = row.life
        return row.head

    def read(self, wanted: Mapping[TableName, list[Any]]) -> dict[TableName, dict[Any, bytes]]:
        return self._tables.read(wanted)

    def commit(self, change: Change) -> int:
        self.purger.has_erased |= change.erases
        version = self._commit(change)
        self._head.note_commit(change, version)
        for node in self._nodes() if change.is_only_copy else ():
            node.wait_for_replica()
        return version

    def scan(self, table: TableName, after: Any = None) -> Iterator[Mapping[Any, bytes]]:
        return self._tables.scan(table, after)

    def review_keys(self, after: bytes, most: int) -> list[bytes]:
        return self._tables.review_keys(after, most)

    def clear(self, table: TableName) -> None:
        for rows in self.scan(table):
            self._commit_anyway(deletes={table: list(rows)})

    def read_side(self, table: SideTable, keys: Collection[str]) -> dict[str, bytes]:
        values = self._run("HMGET", self._prefix + table, *keys)
        return {key: value or b"" for key, value in zip(keys, values, strict=True)}

    def write_side(self, table: SideTable, rows: Mapping[str, bytes], expected: Mapping[str, bytes] = {}) -> None:
        if not self._run(*_WRITE_SIDE([self._prefix + table], pack(rows), pack(expected))):
            raise Conflict

    def counts(self) -> dict[str, int]:
        counts = as_dict(self._run("HGETALL", self._head.counts_key))
        return {name.decode(): int(count) for name, count in counts.items()}

    def size(self) -> int:
        return sum(node.bytes for node in self._answering_nodes())

    def limit(self) -> int:
        limits = [node.limit_bytes for node in self._answering_nodes()]
        return sum(limits) if all(limits) else 0

    def nodes(self) -> list[NodeState]:
        return [self._state_of(node, shards) for node, shards in self._nodes().items()]

    def empty_if_broken(self) -> None:
        pass

    def outbox_keys(self) -> list[str]:
        return [key.decode() for key in self._run("ZRANGE", self._head.versions_key, 0, -1)]

    def read_outbox(self, key: str) -> tuple[int, bytes] | None:
        commands = ("ZSCORE", self._head.versions_key, key), ("HGET", self._head.payloads_key, key)
        version, payload = self._servers.on_line(self._prefix, lambda line: line.run(*commands))
        return None if version is None or payload is None else (int(float(version)), payload)

    def delivered(self, keys: Collection[str]) -> None:
        if keys:
            self._run(*_DELIVERED([*self._head.shard.keys, *self._head.keys], *keys))

    def has_outbox_below(self, version: int) -> bool:
        return bool(self._run("ZCOUNT", self._head.versions_key, "-inf", f"({version}"))

    def erased_text(self) -> ErasedText | None:
        return self.purger.erased_text(self)

    def purge(self, job: str) -> int:
        return sum(rewrite_files(node, self, job) for node in self._nodes())

    def close(self) -> None:
        self.purger.finish()
        self._servers.close()

    def _commit(self, change: Change) -> int:
        raise NotImplementedError

    def _commit_anyway(self, **parts: Any) -> None:
        """A change that depends on nothing."""
        while True:
            with suppress(Conflict):
                self.commit(Change(self.head(), **parts))
                return

    def _read_head(self) -> HeadRow:
        return self._servers.on_line(self._prefix, self._head.read)

    def _run(self, *command: Any) -> Any:
        return self._servers.run_one(self._prefix, command)

    def _nodes(self) -> dict[Node, list[Shard]]:
        nodes: defaultdict[Node, list[Shard]] = defaultdict(list)
        for shard in dict.fromkeys([self._head.shard, *self._tables.shards]):
            nodes[self._servers.node_of(shard.prefix)].append(shard)
        return nodes

    def _answering_nodes(self) -> list[NodeState]:
        nodes = self.nodes()
        if all(node.problem for node in nodes):
            raise StoreUnavailable(nodes[0].problem)
        return [node for node in nodes if not node.problem]

    def _state_of(self, node: Node, shards: list[Shard]) -> NodeState:
        try:
            memory, replicas = node.info("memory"), node.online_replicas()
        except StoreUnavailable as outage:
            self._servers.forget_slots()
            return NodeState(node.address, len(shards), problem=str(outage))
        with suppress(StoreUnavailable):  # while a cluster is down, its nodes tell only of themselves
            heads = self._servers.run([(shard.prefix, ("HGETALL", shard.head_key)) for shard in shards])
            for shard, head in zip(shards, heads, strict=True):
                shard.learn(as_dict(head))
        rows = sum(sum(shard.rows.values()) for shard in shards)
        used, limit = memory.get("used_memory", rows * _BYTES_A_ROW), memory.get("maxmemory", 0)
        return NodeState(node.address, len(shards), rows, used, limit, replicas)

    def _check_servers(self) -> None:
        """Early warnings, where INFO is allowed. Without them, a lost bucket is found when it is next needed."""
        evictions = 0
        for node in self._nodes():
            info = {}
            with suppress(StoreUnavailable):  # what needs that node will say so
                info = node.info()
            if int(str(version := info.get("redis_version", 7)).partition(".")[0]) < 7:
                raise StoreRefused(f"Redis 7 or later is needed; this server is {version}")
            if (policy := info.get("maxmemory_policy", "")).startswith("allkeys"):
                raise StoreRefused(f"Redis may evict keys (maxmemory-policy is {policy}): set it to noeviction")
            # Under a volatile policy the evictions are of other programs' keys, which have an expiry.
            evictions += info.get("evicted_keys", 0) if policy == "noeviction" else 0
        if evictions != self._evictions:
            self._tables.check_buckets()
            self._evictions = evictions


class ServerStore(RedisStore):
    """One shard, which also holds the head."""

    def __init__(self, servers: Servers, namespace: str) -> None:
        self._shard = shard = Shard(f"{{{namespace}}}:")  # the braces put all keys in one hash slot
        super().__init__(servers, StoreHead(shard), Tables(servers, [shard]))

    def _read_head(self) -> HeadRow:
        row = super()._read_head()
        if not row.fields and self._is_cluster_node():  # a store that is there already still opens
            raise StoreRefused(IS_A_CLUSTER)
        return row

    def _is_cluster_node(self) -> bool:
        with suppress(StoreRefused):
            return as_dict(self._run("HELLO")).get(b"mode") == b"cluster"
        return False

    def _commit(self, change: Change) -> int:
        writes = writes_of(change)
        unchecked = Part(self._shard, writes)
        make_room(self._servers, [unchecked])
        layout = self._adopt_buckets(change) if self._shard.is_format_1 else None

        def commit(line: Line) -> int:
            while True:
                row, part, commits = self._head.read_for(change, line), unchecked, None
                if row.head.commits == change.head.commits:
                    commits = str(row.head.commits)
                else:  # only then need the reads be sent and compared
                    checks = [
                        section(table, "check", fields_of(table, keys), map(change.found[table].get, keys, repeat(b"")))
                        for table, keys in change.asked.items()
                        if keys
                    ]
                    part = Part(self._shard, checks + writes)
                arguments = (
                    self._head.pack(change, row, commits=commits, layout=layout),
                    (change.outbox or ("", b""))[1],
                )
                with suppress(Outdated, Behind):
                    [reply] = line.run(part.command(_COMMIT, *arguments, more_keys=self._head.keys))
                    stale, number = self._shard.result(reply)
                    if stale:
                        raise StaleRows(replace(row.head, commits=int(number)), _keys_at(stale, change))
                    return int(number)

        return self._servers.on_line(self._prefix, commit)

    def _adopt_buckets(self, change: Change) -> list[str | int]:
        """The head's fields that make the fixed buckets of format 1 the start of the growing ones."""
        if not change.new_head:
            raise StoreRefused("the store is of an older release: stop its workers, and run `sameplace reindex`")
        fields: list[str | int] = []
        for table, count in FORMAT_1_BUCKETS.items():
            chunks = (
                range(start, min(count, start + _BUCKETS_A_SCRIPT)) for start in range(0, count, _BUCKETS_A_SCRIPT)
            )
            rows = sum(self._run(*_ADOPT(self._shard.bucket_keys(table, numbers))) for numbers in chunks)
            fields += f"buckets:{table}", count, f"rows:{table}", rows
        return fields


def _keys_at(positions: list[tuple[int, int]], change: Change) -> dict[TableName, list[Any]]:
    """Each is the number of a table that has asked keys, and of a key among them."""
    tables = [table for table, keys in change.asked.items() if keys]
    keys = defaultdict[TableName, list[Any]](list)
    for table, position in positions:
        keys[tables[table]].append(change.asked[tables[table]][position])
    return keys
