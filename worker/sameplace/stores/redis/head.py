"""The store's head, and whether its epoch still holds.

An epoch's marker is a script that does nothing. Redis keeps its scripts in memory alone and does not replicate them, so
a server that has the marker has run since the epoch began. A backup leaves it there; a restart or a failover does not.
"""

import time
from collections.abc import Callable
from typing import Any, NamedTuple

from sameplace.core.errors import Conflict, StoreRefused, StoreUnavailable
from sameplace.core.storage.store import KEY_TYPES, Change, Head
from sameplace.stores.redis.node import Line
from sameplace.stores.redis.scripts import Command, Script, as_dict, pack, sha_of
from sameplace.stores.redis.shard import LOST_KEYS, Shard

_READ = Script("head", "read_head", flags=None)  # with flags, it could not try a write and go on without it
_END_EPOCH = Script("end_epoch", flags="allow-oom")


class HeadRow(NamedTuple):
    head: Head
    life: str  # the epoch's id as stored, whether or not it holds
    fields: dict[bytes, bytes]


def _marker(epoch_id: str) -> str:
    return f"#!lua flags=no-writes\nreturn 1 -- {epoch_id}"


def ask_marker(epoch_id: str, key: str) -> Command:
    """The reply is None where it is missing. The key is there for the sake of proxies, which route by it."""
    return "EVALSHA", sha_of(_marker(epoch_id)), 1, key


def set_marker(epoch_id: str) -> Command:
    return "SCRIPT", "LOAD", _marker(epoch_id)


class StoreHead:
    """`has_witness` says whether an epoch holds although its marker is missing here."""

    def __init__(self, shard: Shard, has_witness: Callable[[str], bool] = lambda _: False) -> None:
        self.shard, self._has_witness = shard, has_witness
        self.keys = self.counts_key, self.versions_key, self.payloads_key, _ = [
            shard.prefix + name for name in ("counts", "outbox-versions", "outbox-payloads", "purge")
        ]
        self._read = _READ([*shard.keys, *self.keys, *(f"{shard.prefix}{table}:0" for table in KEY_TYPES)])
        self._life = ""
        self.version_seen = 0

    def read(self, line: Line) -> HeadRow:
        while True:
            asked, key = self._life, self.shard.head_key
            (flat, has_lost_keys, is_replica), *marker = line.run(self._read, *[ask_marker(asked, key)][: bool(asked)])
            if is_replica:
                raise StoreUnavailable("Redis is a replica, or has lost its primary")
            if has_lost_keys:
                raise StoreRefused(LOST_KEYS)
            fields = as_dict(flat)
            self.shard.learn(fields)
            self._life = life = fields.get(b"life", b"").decode()
            version, seen = int(fields.get(b"version", 0)), self.version_seen
            if life and version < seen:  # a rollback, under a server that has kept its scripts
                line.run(_END_EPOCH([key], life))
                self.version_seen = version
            elif life and life == asked and not marker[0] and self._has_witness(life):
                line.run(set_marker(life))
            elif life in ("", asked):
                self.version_seen = version
                epoch_id = life if life and marker[0] else None
                head = Head(fields.get(b"setup", b""), epoch_id, int(fields.get(b"commits", 0)), version)
                return HeadRow(head, life, fields)

    def read_for(self, change: Change, line: Line) -> HeadRow:
        """The head, if the change can still be committed under it on this line."""
        row, was, new = self.read(line), change.head, change.new_head
        if (row.head.setup, row.head.epoch_id) != (was.setup, was.epoch_id) or row.head.version < was.version:
            raise Conflict
        if new and row.head.commits != was.commits:
            raise Conflict
        if new and new.epoch_id and new.epoch_id != was.epoch_id:
            line.run(set_marker(new.epoch_id))
        return row

    def note_commit(self, change: Change, version: int) -> None:
        self.version_seen = (change.new_head.version if change.new_head else version) + change.answers

    @staticmethod
    def pack(change: Change, row: HeadRow, **more: Any) -> bytes:
        """For the scripts that commit."""
        new = change.new_head
        return pack(
            {
                "setup": row.head.setup,
                "life": row.life,
                "counts": dict(change.counts),
                "answers": change.answers,
                "outbox_key": change.outbox and change.outbox[0],
                "erases": change.erases,
                "erases_own_answers": change.erases_own_answers,
                "follows_doubt": bool(new and not row.head.epoch_id),
                "time": str(time.time()),
                "new_head": new and ["setup", new.setup, "life", new.epoch_id or "", "version", str(new.version)],
                **more,
            }
        )
