"""Talking to one Redis server. Errors that may pass become `StoreUnavailable`, and the rest `StoreRefused`."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import hiredis
import redis
from redis import exceptions

from sameplace.core.errors import Conflict, SameplaceError, StoreRefused, StoreUnavailable
from sameplace.stores.redis.scripts import SOURCES, Command

REPLICA_WAIT_MS = 10_000
IS_A_CLUSTER = "the server is a node of a Redis Cluster: write the state URL as redis+cluster://HOST:PORT"

_UNKNOWN_REPLICA_WAIT_MS = 100
_PASSING_ERRORS = (
    "OOM",
    "MISCONF",
    "BUSY",
    "LOADING",
    "READONLY",
    "MASTERDOWN",
    "NOREPLICAS",
    "UNBLOCKED",
    "WAIT cannot be used with replica",
)


class SlotMoving(StoreUnavailable):
    """The keys are on another node, or on their way there. The command has not run."""


class Line:
    """One connection, and so one run of one server: it is never made anew between two commands."""

    def __init__(self, connection: Any) -> None:
        self._connection = connection

    def run(self, *commands: Command) -> list[Any]:
        self.send(commands)
        replies = self.receive(commands)
        for reply in replies:
            if isinstance(reply, SlotMoving):
                raise reply
        return replies

    def send(self, commands: Sequence[Command]) -> None:
        # The client's own packing costs more for each key than Redis takes to read it.
        self._connection.send_packed_command([b"".join(map(hiredis.pack_command, commands))])

    def receive(self, commands: Sequence[Command]) -> list[Any]:
        """A reply is a `SlotMoving` where that was the answer, and None for an unknown script that is none of ours."""
        replies = [self._reply() for _ in commands]
        if unknown := [i for i, reply in enumerate(replies) if reply is exceptions.NoScriptError]:
            ours = {i: commands[i] for i in unknown if commands[i][1] in SOURCES}
            again = [*{("SCRIPT", "LOAD", SOURCES[command[1]]) for command in ours.values()}, *ours.values()]
            if again:
                self.send(again)
            retried = dict(zip(reversed(ours), reversed(self.receive(again)), strict=False))
            for i in unknown:
                replies[i] = retried.get(i)
        return replies

    def _reply(self) -> Any:
        try:
            return self._connection.read_response()
        except exceptions.NoScriptError:
            return exceptions.NoScriptError
        except (exceptions.AskError, exceptions.TryAgainError):  # MOVED is a kind of ASK
            return SlotMoving("a slot of the Redis Cluster is being moved")


class Node:
    def __init__(self, address: str, client: redis.Redis) -> None:
        self.address = address
        self.client: Any = client  # its annotations allow for the asynchronous client in every result

    @contextmanager
    def line(self) -> Iterator[Line]:
        pool = self.client.connection_pool
        with self.errors():
            connection = pool.get_connection()
            try:
                yield Line(connection)
            except Conflict:
                raise
            except BaseException:
                connection.disconnect()  # replies may still be due
                raise
            finally:
                pool.release(connection)

    def info(self, *sections: str) -> dict[str, Any]:
        """Empty where INFO is forbidden, as nothing depends on it."""
        with self.errors():
            try:
                info: dict[str, Any] = self.client.info(*sections)
            except exceptions.ResponseError:
                return {}
        return info

    def wait_for_replica(self) -> None:
        """Until a replica has all that this process has written, if one is online."""
        if (info := self.info("replication")).get("role") == "slave":  # it has no replicas, and may have lost it all
            raise self.leave_replica()
        if (replicas := _online_replicas(info)) != 0:
            with self.errors():
                confirmed = self.client.wait(1, REPLICA_WAIT_MS if replicas else _UNKNOWN_REPLICA_WAIT_MS)
            if replicas and not confirmed:
                raise StoreUnavailable("no replica of Redis has confirmed the change, so a failover could lose it")

    def online_replicas(self) -> int | None:
        """None where the server does not say."""
        return _online_replicas(self.info("replication"))

    def leave_replica(self) -> StoreUnavailable:
        self.client.connection_pool.disconnect()  # after a failover, the same address leads to the new primary
        return StoreUnavailable("Redis is a replica, or has lost its primary")

    @contextmanager
    def errors(self) -> Iterator[None]:
        try:
            yield
        except (exceptions.ReadOnlyError, exceptions.MasterDownError) as error:
            raise self.leave_replica() from error
        except redis.RedisError as error:
            raise translated(error) from error


def _online_replicas(info: dict[str, Any]) -> int | None:
    return sum(isinstance(one, dict) and one.get("state") == "online" for one in info.values()) if info else None


def translated(error: BaseException) -> SameplaceError:
    match error:
        case redis.AuthenticationError() | exceptions.NoPermissionError():
            return StoreRefused(f"Redis refused access: {error}")
        case redis.ConnectionError() | redis.TimeoutError():
            return StoreUnavailable(f"cannot reach Redis: {error}")
        case redis.OutOfMemoryError():
            return StoreUnavailable("Redis is full: raise maxmemory")
        case exceptions.ClusterDownError():
            return StoreUnavailable("the Redis Cluster is down: a primary has failed, or a slot has no node")
        case redis.InvalidResponse():
            return StoreRefused("the server at the state URL does not speak the Redis protocol")
    return (StoreUnavailable if str(error).startswith(_PASSING_ERRORS) else StoreRefused)(f"Redis answered: {error}")
