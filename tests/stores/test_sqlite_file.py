from contextlib import closing

from sameplace.stores import sqlite_file
from sameplace.stores.sqlite_file import SqliteFile


def test_large_commits_reach_the_file_and_the_log_stays_bounded(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite_file, "_LONG_LOG_PAGES", 2000)
    path, sizes = tmp_path / "a #1?.db", []
    log = path.with_name(f"{path.name}-wal")
    with closing(SqliteFile(str(path), create=True)) as db:
        db.all("CREATE TABLE rows (value BLOB)")
        db.expect_large_commits()
        for _ in range(30):
            with db.writing():
                db.execute("INSERT INTO rows VALUES (zeroblob(1000000))")
            sizes.append(log.stat().st_size)
        assert path.stat().st_size > 20_000_000 and 8_000_000 < max(sizes) < 10_000_000
    assert path.stat().st_size > 30_000_000 and not log.exists()
