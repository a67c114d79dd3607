"""The store in one SQLite file, or in memory."""

import os
import time
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cache
from typing import Any

from sameplace.core.errors import Conflict
from sameplace.core.storage.store import (
    KEY_TYPES,
    SIDE_TABLES,
    Change,
    ErasedText,
    Head,
    NodeState,
    SideTable,
    TableName,
)
from sameplace.stores.purging import Purger, purge_rows, purge_state
from sameplace.stores.sqlite_file import APPLICATION_ID, SqliteFile

_ROWS_A_STATEMENT = (512, 64, 8)  # and what is left: few sizes, so that each statement is compiled once
_MANY_ANSWERS = 5000
_COLUMNS = {
    int: "(key INTEGER PRIMARY KEY, value BLOB NOT NULL)",
    str: "(key TEXT PRIMARY KEY, value BLOB NOT NULL) WITHOUT ROWID",
    bytes: "(key BLOB PRIMARY KEY, value BLOB NOT NULL) WITHOUT ROWID",
}
# `life` is the epoch's id, or empty.
_SCHEMA = f"""
BEGIN IMMEDIATE;
PRAGMA application_id = {APPLICATION_ID};
{"".join(f"CREATE TABLE IF NOT EXISTS {table} {_COLUMNS[key]};" for table, key in KEY_TYPES.items())}
{"".join(f"CREATE TABLE IF NOT EXISTS {table} {_COLUMNS[str]};" for table in SIDE_TABLES)}
CREATE TABLE IF NOT EXISTS counts (key TEXT PRIMARY KEY, value INTEGER NOT NULL) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS outbox (key TEXT PRIMARY KEY, version INTEGER NOT NULL, payload BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS head (setup BLOB, life TEXT, commits INTEGER, version INTEGER);
INSERT INTO head SELECT x'', '', 0, 0 WHERE NOT EXISTS (SELECT * FROM head);
COMMIT;
"""


class SqliteStore:
    def __init__(self, path: str | None, *, create: bool = True) -> None:
        self._db = SqliteFile(path, create)
        self.purger = Purger()
        # Format 1 has fewer tables. A read-only file can still be exported without the others.
        if not self._db.tables.issuperset((*KEY_TYPES, *SIDE_TABLES)) and (path is None or os.access(path, os.W_OK)):
            with self._db.errors():
                self._db.executescript(_SCHEMA)

    def head(self) -> Head:
        return Head(*self._db.all("SELECT setup, nullif(life, ''), commits, version FROM head")[0])

    def read(self, wanted: Mapping[TableName, list[Any]]) -> dict[TableName, dict[Any, bytes]]:
        return {table: self._select(table, keys) for table, keys in wanted.items()}

    def commit(self, change: Change) -> int:
        if change.answers >= _MANY_ANSWERS:
            self._db.expect_large_commits()
        with self._db.writing():
            head = self.head()
            self._check(change, head)
            self._write(change, head)
            if change.erases:
                self._note_erasure(head.version + change.erases_own_answers)
        return head.version

    def scan(self, table: TableName, after: Any = None) -> Iterator[Mapping[Any, bytes]]:
        query = f"SELECT key, value FROM {table} {{}} ORDER BY key LIMIT 2000"
        rows = self._db.all(query.format("")) if after is None else self._db.all(query.format("WHERE key > ?"), after)
        while rows:
            yield dict(rows)
            rows = self._db.all(query.format("WHERE key > ?"), rows[-1][0])

    def review_keys(self, after: bytes, most: int) -> list[bytes]:
        return [
            key for (key,) in self._db.all("SELECT key FROM review WHERE key > ? ORDER BY key LIMIT ?", after, most)
        ]

    def clear(self, table: TableName) -> None:
        self._db.all(f"DELETE FROM {table}")

    def read_side(self, table: SideTable, keys: Collection[str]) -> dict[str, bytes]:
        return dict.fromkeys(keys, b"") | self._select(table, keys)

    def write_side(self, table: SideTable, rows: Mapping[str, bytes], expected: Mapping[str, bytes] = {}) -> None:
        with self._db.writing():
            if self.read_side(table, expected) != expected:
                raise Conflict
            self._upsert(table, rows)

    def counts(self) -> dict[str, int]:
        return dict(self._db.all("SELECT key, value FROM counts"))

    def size(self) -> int:
        return self._db.size()

    def limit(self) -> int:
        return 0

    def nodes(self) -> list[NodeState]:
        return []

    def empty_if_broken(self) -> None:
        pass

    def outbox_keys(self) -> list[str]:
        return [key for (key,) in self._db.all("SELECT key FROM outbox ORDER BY version")]

    def read_outbox(self, key: str) -> tuple[int, bytes] | None:
        return next(iter(self._db.all("SELECT version, payload FROM outbox WHERE key = ?", key)), None)

    def delivered(self, keys: Collection[str]) -> None:
        with self._db.errors():
            self._db.executemany("DELETE FROM outbox WHERE key = ?", [(key,) for key in keys])

    def has_outbox_below(self, version: int) -> bool:
        return bool(self._db.all("SELECT 1 FROM outbox WHERE version < ? LIMIT 1", version))

    def erased_text(self) -> ErasedText | None:
        return self.purger.erased_text(self)

    def purge(self, job: str) -> int:
        self._db.rewrite()
        return 0

    def close(self) -> None:
        self.purger.finish()
        self._db.close()

    def _note_erasure(self, outbox_below: int) -> None:
        state = purge_state(self)
        since = time.time() if state.erasures == state.purged else state.since
        self._upsert("purge", purge_rows(erasures=state.erasures + 1, since=since, outbox_below=outbox_below))
        self.purger.has_erased = True
        self._db.wait_for_locks()  # the file may have grown since it was opened

    def _check(self, change: Change, head: Head) -> None:
        if head == change.head:
            return
        if change.new_head or (head.setup, head.epoch_id) != (change.head.setup, change.head.epoch_id):
            raise Conflict
        if self.read(change.asked) != change.found:
            raise Conflict

    def _write(self, change: Change, head: Head) -> None:
        for table, keys in change.deletes.items():
            if keys:
                self._db.executemany(f"DELETE FROM {table} WHERE key = ?", [(key,) for key in keys])
        for table, rows in change.writes.items():
            self._upsert(table, rows)
        for table, rows in change.appends.items():
            self._upsert(table, rows, "CAST(value || excluded.value AS BLOB)")
        for table, rows in change.increments.items():
            self._upsert(table, rows, "CAST(value + excluded.value AS BLOB)")
        self._upsert("counts", change.counts, "value + excluded.value")
        if change.outbox:
            key, payload = change.outbox
            self._db.execute("INSERT INTO outbox VALUES (?, ?, ?)", (key, head.version, payload))
        new = change.new_head or head
        values = (new.setup, new.epoch_id or "", head.commits + 1, new.version + change.answers)
        self._db.execute("UPDATE head SET setup = ?, life = ?, commits = ?, version = ?", values)

    def _select(self, table: str, keys: Iterable[Any]) -> dict[Any, bytes]:
        found: dict[Any, bytes] = {}
        with self._db.errors():
            for chunk in _chunks(keys):
                found.update(self._db.execute(_select_query(table, len(chunk)), _bindable(chunk)))
        return found

    def _upsert(self, table: str, rows: Mapping[Any, object], update: str = "excluded.value") -> None:
        for chunk in _chunks(rows) if rows else ():
            values = 2 * chunk
            values[::2], values[1::2] = _bindable(chunk), _bindable(list(map(rows.__getitem__, chunk)))
            self._db.execute(_upsert_query(table, len(chunk), update), values)


@cache
def _select_query(table: str, size: int) -> str:
    return f"SELECT key, value FROM (VALUES {','.join(['(?)'] * size)}) CROSS JOIN {table} ON key = column1"


@cache
def _upsert_query(table: str, size: int, update: str) -> str:
    return f"INSERT INTO {table} VALUES {','.join(['(?,?)'] * size)} ON CONFLICT (key) DO UPDATE SET value = {update}"


def _chunks(keys: Iterable[Any]) -> Iterator[list[Any]]:
    ordered, start = sorted(keys), 0  # neighbouring keys share pages
    for size in _ROWS_A_STATEMENT:
        while len(ordered) - start >= size:
            yield ordered[start : start + size]
            start += size
    if start < len(ordered):
        yield ordered[start:]


def _bindable(values: list[Any]) -> list[Any]:
    """`sqlite3` searches for an adapter for each `bytes`, which takes longer than a copy."""
    return list(map(bytearray, values)) if isinstance(values[0], bytes) else values
