"""A connection to a store's SQLite file: opening it, its errors and locks, and rewriting it.

APSW is a little faster, but brings a second copy of SQLite, whose locks a caller's own `sqlite3` would silently undo.
"""

import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sameplace.core.errors import StoreRefused, StoreUnavailable

APPLICATION_ID = int.from_bytes(b"smpl")
_LOCK_WAIT_SECONDS = 30
_STATEMENTS = 512  # kept compiled: each table has some twenty
_SLOWEST_VACUUM = 5e6  # bytes a second
_LONG_LOG_PAGES = 64_000  # 256 MB
_CHECKPOINT_TRIES, _CHECKPOINT_SECONDS = 5, 0.1
# A statement that writes several rows keeps a copy of each page that it changes, by default in a temporary file.
_NO_TEMPORARY_FILES = "temp_store = MEMORY"
_CACHE = "cache_size = -131072"  # 128 MiB
_PRAGMAS = ("journal_mode = WAL", "synchronous = FULL", "secure_delete = ON", _CACHE, _NO_TEMPORARY_FILES)


class SqliteFile(sqlite3.Connection):
    def __init__(self, path: str | None, create: bool) -> None:
        check_sqlite_version()
        self._name = path or "the state in memory"
        target = ":memory:" if path is None else _state_file(Path(path), create)
        with self.errors():
            super().__init__(
                target,
                timeout=_LOCK_WAIT_SECONDS,
                isolation_level=None,
                check_same_thread=False,
                cached_statements=_STATEMENTS,
            )
        self.tables = {name for (name,) in self.all("SELECT name FROM sqlite_schema")}
        if self.tables and self.all("PRAGMA application_id") != [(APPLICATION_ID,)]:
            self.close()
            raise StoreRefused(f"{self._name} is another program's database, not a sameplace store")
        for pragma in _PRAGMAS:
            self.all(f"PRAGMA {pragma}")
        self.wait_for_locks()

    def all(self, query: str, *values: object) -> list[Any]:
        with self.errors():
            return self.execute(query, values).fetchall()

    @contextmanager
    def writing(self) -> Iterator[None]:
        with self.errors(), self:
            self.execute("BEGIN IMMEDIATE")
            yield

    def expect_large_commits(self) -> None:
        """They write the same pages over and over, so those stay longer in the log, where they are as durable."""
        self.all(f"PRAGMA wal_autocheckpoint = {_LONG_LOG_PAGES}")

    def size(self) -> int:
        return int(self.all("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")[0][0])

    def wait_for_locks(self, seconds: float = 0) -> None:
        """By default, long enough to outlast a rewrite."""
        seconds = seconds or _LOCK_WAIT_SECONDS + self.size() / _SLOWEST_VACUUM
        self.all(f"PRAGMA busy_timeout = {seconds * 1000:.0f}")

    def rewrite(self) -> None:
        """`secure_delete` wipes a row, but not the stale copies that moving rows between pages left in unused space."""
        self._empty_log()  # or each try would add a copy of the store to a log that a reader holds on to
        self.all("PRAGMA temp_store = DEFAULT")  # the copy is as large as the store
        try:
            self.all("VACUUM")
        finally:
            self.all(f"PRAGMA {_NO_TEMPORARY_FILES}")
        self._empty_log()

    @contextmanager
    def errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.OperationalError as error:
            raise StoreUnavailable(f"cannot use {self._name}: {error}") from error
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorname not in ("SQLITE_NOTADB", "SQLITE_CORRUPT"):
                raise
            raise StoreRefused(f"{self._name} is damaged or not a sameplace store: {error}") from error

    def _empty_log(self) -> None:
        """Writers are locked out while a checkpoint waits for a reader, so it waits only briefly."""
        for _ in range(_CHECKPOINT_TRIES):
            with self.writing():
                pass  # a writer is worth the full wait
            self.wait_for_locks(_CHECKPOINT_SECONDS)
            try:
                if not self.all("PRAGMA wal_checkpoint(TRUNCATE)")[0][0]:
                    return
            finally:
                self.wait_for_locks()
            time.sleep(_CHECKPOINT_SECONDS)
        raise StoreUnavailable(f"another program keeps a transaction open on {self._name}")


def check_sqlite_version() -> None:
    if sqlite3.sqlite_version_info < (3, 35):  # for RETURNING
        raise StoreRefused(f"SQLite 3.35 or later is needed; this Python has {sqlite3.sqlite_version}")


def _state_file(path: Path, create: bool) -> str:
    """Addresses are personal data, so a new file is for its owner alone."""
    if not path.exists():
        if not create:
            raise StoreRefused(f"there is no store at {path}")
        try:
            os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))
        except OSError as error:
            raise StoreRefused(f"cannot create {path}: {error.strerror}") from error
    return str(path.absolute())
