"""Reads the head of a Redis store, and refuses a store that has lost keys.

The head counts the store's rows. They are counted again only when the server's fingerprint has changed (see head.lua).
"""

from msgspec import Struct, msgpack

from sameplace.core.errors import StoreRefused
from sameplace.core.storage.store import SIDE_TABLES, Head
from sameplace.stores.redis_connection import RedisClient, lua

REVIEW_ORDER = "review-order"  # a sorted set of the keys of the table `review`


class _HeadReply(Struct):
    setup: str
    epoch_id: str
    commits: int
    version: int
    committed_fingerprint: str
    fingerprint: str
    role: str
    has_replica: bool
    rows: int | None = None  # release 0.1.0 kept no count, so only the loss of the head itself shows in its stores


_decode = msgpack.Decoder(_HeadReply, strict=False).decode


class HeadReader:
    def __init__(self, client: RedisClient, prefix: str) -> None:
        self._redis, self._prefix = client, prefix
        self._script = client.script("no-writes", lua("head") + "return cmsgpack.pack(read_head())")
        self.fingerprint = ""  # the server's, when no key was last found missing
        self.counted_rows = 0  # outside the outbox, at the last count
        self.has_replica = False

    def read(self) -> Head:
        if not self.fingerprint:
            self._check_server()
        while (head := self._reply()).fingerprint not in (head.committed_fingerprint, self.fingerprint):
            self._check_server()
            rows = self._count_rows()
            if self._reply() == head:  # nothing was committed during the count
                if head.rows not in (None, rows):
                    raise StoreRefused("Redis has evicted or lost keys of this store: empty it, and restore it")
                break
        self.fingerprint, self.has_replica = head.fingerprint, head.has_replica
        return Head(head.setup.encode(), head.epoch_id or None, head.commits, head.version)

    def _reply(self) -> _HeadReply:
        head = _decode(self._script([f"{self._prefix}head"]))
        if head.role != "master":
            raise self._redis.leave_replica()
        return head

    def _count_rows(self) -> int:
        outbox = versions, payloads = f"{self._prefix}outbox-versions", f"{self._prefix}outbox-payloads"
        others = [*outbox, *(self._prefix + name for name in ("head", REVIEW_ORDER, *SIDE_TABLES))]
        chunks = self._redis.key_chunks(f"{self._prefix}*", but=others)
        self.counted_rows = sum(sum(self._redis.for_each("HLEN", keys)) for keys in chunks)
        self.counted_rows += int(self._redis.zcard(self._prefix + REVIEW_ORDER))
        return self.counted_rows + int(self._redis.zcard(versions) + self._redis.hlen(payloads))

    def _check_server(self) -> None:
        info = self._redis.info()
        if int(str(info["redis_version"]).partition(".")[0]) < 7:
            raise StoreRefused(f"Redis 7 or later is needed; this server is {info['redis_version']}")
        if (policy := info["maxmemory_policy"]).startswith("allkeys"):  # the others evict only keys that expire
            raise StoreRefused(f"Redis may evict keys (maxmemory-policy is {policy}): set it to noeviction")
