"""Which server holds a key, and sending commands to all of them at once."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, TypeVar

import redis
from redis.cluster import ClusterNode, RedisCluster
from redis.exceptions import RedisClusterException

from sameplace.core.errors import StoreRefused, StoreUnavailable
from sameplace.stores.redis.node import IS_A_CLUSTER, Line, Node, SlotMoving, translated
from sameplace.stores.redis.scripts import Command

T = TypeVar("T")

MOVE_WAIT_SECONDS = 30
_MOVE_POLL_SECONDS = 0.02


class Servers:
    """A `prefix` is the start of a shard's keys, and so names their hash slot."""

    def node_of(self, prefix: str) -> Node:
        raise NotImplementedError

    def close(self) -> None:
        raise NotImplementedError

    def forget_slots(self) -> None:
        """After a failure, which may have led to a failover."""

    def on_line(self, prefix: str, work: Callable[[Line], T]) -> T:
        """`work` starts again where the slot has moved."""
        since = time.monotonic()
        while True:
            try:
                with self._watching(), self.node_of(prefix).line() as line:
                    return work(line)
            except SlotMoving as moving:
                self._follow(moving, since)

    def run_one(self, prefix: str, command: Command) -> Any:
        return self.on_line(prefix, lambda line: line.run(command)[0])

    def run(self, commands: Sequence[tuple[str, Command]]) -> list[Any]:
        """The reply to each prefix's command. The servers work side by side."""
        replies: dict[int, Any] = {}
        since, pending = time.monotonic(), list(range(len(commands)))
        while pending:
            by_node: defaultdict[Node, dict[int, Command]] = defaultdict(dict)
            with self._watching(), ExitStack() as stack:
                for i in pending:
                    by_node[self.node_of(commands[i][0])][i] = commands[i][1]
                lines = [(stack.enter_context(node.line()), some) for node, some in by_node.items()]
                for line, some in lines:
                    line.send(list(some.values()))
                for line, some in lines:
                    replies.update(zip(some, line.receive(list(some.values())), strict=True))
            if pending := [i for i in pending if isinstance(replies[i], SlotMoving)]:
                self._follow(replies[pending[0]], since)
        return [replies[i] for i in range(len(commands))]

    def _follow(self, moving: SlotMoving, since: float) -> None:
        raise NotImplementedError

    @contextmanager
    def _watching(self) -> Iterator[None]:
        try:
            yield
        except StoreUnavailable:
            self.forget_slots()
            raise


class OneServer(Servers):
    def __init__(self, address: str, client: redis.Redis) -> None:
        self._node = Node(address, client)

    def node_of(self, prefix: str) -> Node:
        return self._node

    def close(self) -> None:
        self._node.client.close()

    def _follow(self, moving: SlotMoving, since: float) -> None:
        raise StoreRefused(IS_A_CLUSTER)


class Cluster(Servers):
    """redis-py's cluster client knows the slots and holds the connections.

    Commands do not go through it, since it would send a commit again whose reply was lost.
    """

    def __init__(self, addresses: Sequence[tuple[str, int]], options: dict[str, Any]) -> None:
        self._addresses, self._options = addresses, options
        self._client: Any = None
        self._nodes: dict[str, Node] = {}  # by prefix; empty while the slots are in doubt

    def node_of(self, prefix: str) -> Node:
        if prefix not in self._nodes:
            self._find(prefix)
        return self._nodes[prefix]

    def forget_slots(self) -> None:
        self._nodes.clear()

    def close(self) -> None:
        client, self._client = self._client, None
        self.forget_slots()
        if client:
            client.close()

    def _find(self, prefix: str) -> None:
        try:
            if self._client is None:
                nodes = [ClusterNode(*address) for address in self._addresses]  # type: ignore[no-untyped-call]
                self._client = RedisCluster(startup_nodes=nodes, **self._options)
            elif not self._nodes:
                self._client.nodes_manager.initialize()
            found = self._client.get_node_from_key(prefix)
        except (RedisClusterException, redis.RedisError) as error:
            self.close()  # the next try starts from the URL's nodes, as the others may have new addresses
            raise _why_no_cluster(error) from error
        known = {node.address: node for node in self._nodes.values()}
        self._nodes[prefix] = known.get(found.name) or Node(found.name, self._client.get_redis_connection(found))

    def _follow(self, moving: SlotMoving, since: float) -> None:
        """A script can run only once all its keys have arrived."""
        self.forget_slots()
        if (waited := time.monotonic() - since) > MOVE_WAIT_SECONDS:
            raise moving
        time.sleep(_MOVE_POLL_SECONDS + waited / 20)


def _why_no_cluster(error: Exception) -> Exception:
    if "mode is not enabled" in str(error):
        return StoreRefused(
            "the server is no Redis Cluster, or CLUSTER SLOTS is forbidden: for one server use redis://"
        )
    cause = error if isinstance(error, redis.RedisError) else error.__cause__
    return translated(cause) if cause else StoreUnavailable("the Redis Cluster is down: a slot has no node")
