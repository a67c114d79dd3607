"""The two stores, and how a `--state` value names one."""

import os
import re

from sameplace.core.errors import SameplaceError
from sameplace.core.store import Store

DEFAULT_NAMESPACE = "sameplace"

_MEANT_AS_SERVER = re.compile(r"://|^redis\w*:|^[^/]*:\d+(/\d*)?$", re.IGNORECASE)


def open_store(
    state: str | os.PathLike[str] | None, namespace: str = DEFAULT_NAMESPACE, *, create: bool = True
) -> Store:
    """Open a Redis URL or a SQLite file; with no `state`, a store in memory."""
    name = None if state is None else os.fspath(state)
    is_url = name and name.lower().startswith(("redis://", "rediss://", "redis+sentinel://", "rediss+sentinel://"))
    if name and not is_url and isinstance(state, str) and _MEANT_AS_SERVER.search(name):
        # The value is left out, as it may hold a password.
        raise SameplaceError("the state must be a file path, or a redis:// or rediss:// URL")
    # Imported here so that a file needs no time to load the Redis client.
    if name and is_url:
        from sameplace.stores.redis_connection import connect
        from sameplace.stores.redis_store import RedisStore

        return RedisStore(connect(name), namespace)
    from sameplace.stores.sqlite_store import SqliteStore

    return SqliteStore(name, create=create)
