import sqlite3
from contextlib import closing

import pytest

from sameplace.stores.sqlite_file import SqliteFile


def test_large_commits_reach_the_file_and_the_log_does_not_grow(tmp_path):
    path, sizes = tmp_path / "a #1?.db", []
    with closing(SqliteFile(str(path), create=True)) as db:
        db.all("CREATE TABLE rows (value BLOB)")
        for _ in range(4):
            with db.writing_much():
                db.execute("INSERT INTO rows VALUES (zeroblob(1000000))")
            sizes.append(path.with_name(f"{path.name}-wal").stat().st_size)
        with pytest.raises(sqlite3.IntegrityError), db.writing_much():
            db.execute("INSERT INTO rows (rowid) VALUES (1)")
        assert path.stat().st_size > 4_000_000 and max(sizes) < 1_500_000
        assert db.all("PRAGMA wal_autocheckpoint") == [(1000,)]
