"""The order of a cluster store's commits, which the head's slot keeps. `lua/log.lua` has the other half."""

import secrets
from typing import Any, NamedTuple

from sameplace.core.errors import Conflict
from sameplace.stores.redis.head import StoreHead
from sameplace.stores.redis.node import Line
from sameplace.stores.redis.scripts import Command, Script, unpack
from sameplace.stores.redis.servers import Servers

_LOG = Script("head", "chain", "log", flags="allow-oom")
_APPEND = Script("head", "chain", "log", flags="")


class Entry(NamedTuple):
    commit: str
    previous: str
    settled: str  # an earlier commit that all shards have


class LogState(NamedTuple):
    chain: list[str]  # the latest commits, oldest first
    unsettled: int  # how many of the last still have their rows here
    cut: str  # the commit that followed the latest step back
    origin: str  # the commit at which the store was empty


class CommitLog:
    def __init__(self, servers: Servers, head: StoreHead) -> None:
        self._servers, self.shard = servers, head.shard
        self._keys = [*head.shard.keys, *head.keys, *(head.shard.prefix + name for name in ("redo", "written"))]

    def append(
        self, previous: str, change: bytes, payload: bytes, rows: bytes, hashes: bytes, line: Line
    ) -> tuple[int, Entry] | None:
        """The version before the commit, and its entry. None if `previous` is no longer the latest."""
        [reply] = line.run(_APPEND(self._keys, "append", previous, change, payload, rows, hashes, _random()))
        return (int(reply[0]), Entry(reply[1].decode(), previous, reply[2].decode())) if reply else None

    def written_since(self, commit: str, line: Line) -> tuple[str, bytes]:
        """The latest commit, and the hashes of the rows written since the given one."""
        [reply] = line.run(self._command("written_since", commit))
        if not reply:  # they are not all known any more
            raise Conflict
        return reply[0].decode(), b"".join(reply[1])

    def settle(self, commit: str) -> bool:
        """All shards have it. Return whether the head still does."""
        return bool(self._run("settle", commit))

    def state(self) -> LogState:
        chain, unsettled, cut, origin = self._run("state")
        return LogState([commit.decode() for commit in chain], unsettled, cut.decode(), origin.decode())

    def rows_of(self, commit: str) -> list[bytes] | None:
        """Each shard's packed part, unless the commit is settled."""
        packed = self._run("rows_of", commit)
        return unpack(packed) if packed else None

    def cut(self, latest: str, back_to: str) -> None:
        """Undo the head's commits after `back_to`, and end the epoch."""
        self._run("cut", latest, back_to, _random())

    def empty(self, origin: str) -> None:
        """Unless the store has been emptied since it had this origin."""
        self._run("empty", origin, _random())

    def forget_written(self) -> None:
        self._run("forget_written")

    def _command(self, *arguments: str) -> Command:
        return _LOG(self._keys, *arguments)

    def _run(self, *arguments: str) -> Any:
        return self._servers.run_one(self.shard.prefix, self._command(*arguments))


def _random() -> str:
    """The end of a commit's id, which tells it from a lost commit of the same millisecond."""
    return f"{secrets.randbelow(10**6):06}"
