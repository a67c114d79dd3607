"""The store in Redis 7 or later: on one server, or spread over a Redis Cluster."""

import re

from sameplace.core.errors import SameplaceError
from sameplace.stores.redis.cluster_store import ClusterStore
from sameplace.stores.redis.servers import Cluster
from sameplace.stores.redis.store import RedisStore, ServerStore
from sameplace.stores.redis.urls import connect


def open_redis(url: str, namespace: str) -> RedisStore:
    if not re.fullmatch(r"[\w.-]+", namespace):
        raise SameplaceError("a namespace may hold only letters, digits, '.', '-' and '_'")
    servers = connect(url)
    return ClusterStore(servers, namespace) if isinstance(servers, Cluster) else ServerStore(servers, namespace)
