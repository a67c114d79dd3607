"""The two stores, and how a `--state` value names one."""

import os
import re
import weakref

from sameplace.core.errors import SameplaceError
from sameplace.core.storage.store import Store
from sameplace.stores.purging import Purgeable
from sameplace.stores.sqlite_store import SqliteStore

DEFAULT_NAMESPACE = "sameplace"
DEFAULT_PURGE_SECONDS = 3600

_REDIS_URL = re.compile(r"rediss?(\+sentinel|\+cluster)?://", re.IGNORECASE)
_MEANT_AS_SERVER = re.compile(r"://|^redis\w*:|^[^/]*:\d+(/\d*)?$", re.IGNORECASE)


def open_store(
    state: str | os.PathLike[str] | None,
    namespace: str = DEFAULT_NAMESPACE,
    *,
    create: bool = True,
    purge_within: float = DEFAULT_PURGE_SECONDS,
) -> Store:
    """Open a Redis URL or a SQLite file; with no `state`, a store in memory."""
    if not purge_within >= 1:
        raise SameplaceError("purge-within must be at least 1 second")
    if state is None:
        return SqliteStore(None)
    name = os.fspath(state)
    is_url = _REDIS_URL.match(name)
    if not is_url and isinstance(state, str) and _MEANT_AS_SERVER.search(name):
        # The value is left out, as it may hold a password.
        raise SameplaceError("the state must be a file path, or a redis://, rediss:// or redis+cluster:// URL")
    store: Purgeable
    second: Purgeable
    if is_url:
        # Imported here so that a file needs no time to load the Redis client.
        from sameplace.stores.redis import open_redis

        store, second = open_redis(name, namespace), open_redis(name, namespace)
    else:
        store, second = SqliteStore(name, create=create), SqliteStore(name)
    store.purger.start(second, purge_within)
    weakref.finalize(store, store.purger.finish)  # a store that is never closed is purged as Python ends
    return store
