"""Erased text leaves the real files of both stores, or the product says why not."""

import json
import sqlite3
import stat
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
import redis

from sameplace.core.storage.store import Change
from sameplace.engine.operators import operations
from sameplace.engine.questions import queries
from sameplace.monitoring.overview import overview
from sameplace.stores import open_store, purging
from sameplace.stores.sqlite_store import SqliteStore
from scripts.servers import HOST, RedisServer
from tests.support import redis_faults
from tests.support.engines import assign, engine_on, fields, put
from tests.support.waiting import wait_until
from tests.support.web import server_on

SECRET, OTHER = fields("9|Zyxwalder St|Dover"), fields("4|Quince Rd|Salem")
UNCOMPRESSED = ["--rdbcompression", "no"]


@pytest.fixture
def server(tmp_path):
    with RedisServer(tmp_path / "redis", arguments=UNCOMPRESSED) as server:
        yield server


@pytest.fixture(params=["sqlite", "redis"])
def state(request, tmp_path):
    return request.getfixturevalue("server").url if request.param == "redis" else str(tmp_path / "state.db")


@pytest.fixture
def soon(monkeypatch):
    """The default limit, with the least waits shortened."""
    for name in ("POLL_SECONDS", "LEAST_DELAY_SECONDS", "OUTBOX_WAIT_SECONDS"):
        monkeypatch.setattr(purging, name, 0.1)
    monkeypatch.setattr(purging, "_BYTES_A_SECOND_OF_DELAY", 1e9)


def on_disk(folder):
    """In another process, since closing a file drops this one's SQLite locks on it."""
    return subprocess.run(["grep", "-rqia", "zyxwalder", folder], stderr=subprocess.DEVNULL).returncode == 0


def stored(engine, folder):
    put(engine, "a", SECRET)
    assign(engine, OTHER)
    wait_until(lambda: on_disk(folder))  # Redis puts off a write while it syncs


def wait_for_purge(engine):
    wait_until(lambda: engine.store.erased_text() is None)


def problem(engine):
    return (erased := queries.stats(engine).erased_text) and erased.problem


def command(*arguments):
    return subprocess.run([sys.executable, "-m", "sameplace", *arguments], capture_output=True, text=True, timeout=50)


@pytest.mark.parametrize("change", [lambda e: operations.erase(e, ["a"]), lambda e: put(e, "a", OTHER)])
def test_an_idle_open_store_purges_what_is_erased_or_corrected(state, tmp_path, soon, change):
    with engine_on(open_store(state)) as engine:
        stored(engine, tmp_path)
        change(engine)
        wait_for_purge(engine)
        assert not on_disk(tmp_path)
        assert queries.stats(engine).records >= 1


def test_a_command_purges_as_it_ends(state, tmp_path):
    with engine_on(open_store(state)) as engine:
        stored(engine, tmp_path)
        done = command("erase", "a", "--state", state)
        assert (done.returncode, done.stderr, on_disk(tmp_path)) == (0, "", False)


@pytest.mark.parametrize(("ending", "is_left"), [("os.kill(os.getpid(), 9)", True), ("pass", False)])
def test_a_program_that_never_closes_its_store_or_the_next_one_purges(state, tmp_path, ending, is_left):
    program = f"import os, sameplace; p = sameplace.open_store({state!r}); p.assign({SECRET}, 'a'); p.erase('a');"
    subprocess.run([sys.executable, "-c", program + ending], timeout=100)
    assert on_disk(tmp_path) == is_left
    open_store(state).close()
    assert not on_disk(tmp_path)


def test_a_purge_that_was_killed_midway_is_finished_by_the_next_command(state, tmp_path):
    program = f"""
import os, sameplace
places = sameplace.open_store({state!r})
type(places._engine.store).purge = lambda *_: os.kill(os.getpid(), 9)
places.erase(places.assign({SECRET}).id)
"""
    assert subprocess.run([sys.executable, "-c", program], timeout=100).returncode == -9 and on_disk(tmp_path)
    assert json.loads(command("stats", "--state", state).stdout)["erased_text"] and not on_disk(tmp_path)


def test_a_reindex_purges_what_was_erased_without_a_note(state, tmp_path):
    with engine_on(open_store(state)) as engine:
        engine.store.commit(Change(engine.checks.for_writing(), writes={"records": {"a": b"Zyxwalder"}}))
        engine.store.commit(Change(engine.store.head(), deletes={"records": ["a"]}))
        wait_until(lambda: on_disk(tmp_path))
        assert command("reindex", "--state", state).returncode == 0 and not on_disk(tmp_path)


def test_an_erasure_during_a_purge_stays_pending(state, tmp_path, monkeypatch):
    with engine_on(open_store(state)) as engine, engine_on(open_store(state)) as first:
        stored(engine, tmp_path)
        put(first, "b", OTHER)
        operations.erase(first, ["b"])
        purge = type(engine.store).purge
        with monkeypatch.context() as patch:
            patch.setattr(type(engine.store), "purge", lambda *both: (purge(*both), operations.erase(engine, ["a"]))[0])
            first.close()
        assert engine.store.erased_text() and on_disk(tmp_path)
    assert not on_disk(tmp_path)


def test_an_unsent_answer_keeps_the_purge_pending_until_it_is_sent(state, tmp_path, soon):
    with engine_on(open_store(state)) as engine:
        stored(engine, tmp_path)
        engine.store.commit(Change(engine.store.head(), answers=1, outbox=("key", b"9 Zyxwalder St")))
        operations.erase(engine, ["a"])
        assert "outbox" in wait_until(lambda: problem(engine))
        engine.store.delivered(["key"])
        wait_for_purge(engine)
        assert not on_disk(tmp_path)


@pytest.mark.parametrize(("limit", "purges"), [(3600, 0), (1, 1)])
def test_a_large_store_is_purged_seldom_but_within_the_limit(tmp_path, soon, monkeypatch, limit, purges):
    polls, ran = [], []
    monkeypatch.setattr(SqliteStore, "size", lambda _: polls.append(1) or 10**12)
    monkeypatch.setattr(SqliteStore, "purge", lambda _, job: ran.append(job) or 0)
    with closing(open_store(tmp_path / "state.db", purge_within=limit)) as store:
        store.commit(Change(store.head(), erases=True))
        wait_until(lambda: ran or len(polls) > 20)
        assert len(ran) == purges


def test_a_reader_holds_up_no_delete_and_is_reported_until_it_lets_go(tmp_path, soon):
    state = str(tmp_path / "state.db")
    with engine_on(open_store(state)) as engine, closing(sqlite3.connect(state)) as reader:
        stored(engine, tmp_path)
        reader.execute("BEGIN").execute("SELECT * FROM records").fetchall()
        done = command("erase", "a", "--state", state)
        assert json.loads(done.stdout)["reason"] == "erased" and "keeps a transaction open" in done.stderr
        assert on_disk(tmp_path)
        with server_on(engine_on(open_store(state))) as api:
            health, metrics = api.get("/v1/overview")["health"], api.metrics()
        assert health["level"] == "warning" and "Erased text may remain" in health["findings"][0]
        assert metrics["sameplace_store_purge_failing"] == 1 and "sameplace_store_erased_text_seconds" in metrics
        assert {stat.S_IMODE(Path(state + ending).stat().st_mode) for ending in ("", "-wal", "-shm")} == {0o600}
        reader.rollback()
        wait_for_purge(engine)
        assert not on_disk(tmp_path)


def test_a_snapshot_is_written_anew_but_none_is_made(server, tmp_path, soon):
    with engine_on(open_store(server.url)) as engine:
        for has_snapshot in (False, True):
            stored(engine, tmp_path)
            if has_snapshot:
                redis_faults.snapshot(server)
            operations.erase(engine, ["a"])
            wait_for_purge(engine)
            assert (on_disk(tmp_path), (server.folder / "dump.rdb").exists()) == (False, has_snapshot)


@pytest.mark.parametrize(
    "forbidding",
    [["--user", "app", "on", ">pw", "~*", "+@all", "-@admin"], ["--rename-command", "BGREWRITEAOF", "OWN"]],
)
def test_a_forbidden_rewrite_is_reported_until_the_operator_runs_one(tmp_path, soon, forbidding):
    is_renamed = "OWN" in forbidding
    with RedisServer(tmp_path, arguments=UNCOMPRESSED + forbidding) as server, redis.Redis(HOST, server.port) as admin:
        state = server.url if is_renamed else server.url.replace("//", "//app:pw@")
        with engine_on(open_store(state)) as engine:
            stored(engine, tmp_path)
            done = command("erase", "a", "--state", state)
            assert done.returncode == 0 and "Redis refused BGREWRITEAOF" in done.stderr
            assert "BGREWRITEAOF" in problem(engine) and on_disk(tmp_path)
            admin.execute_command("OWN" if is_renamed else "BGREWRITEAOF")
            wait_for_purge(engine)
            assert not on_disk(tmp_path)


def test_a_rewrite_that_fails_is_not_taken_for_a_purge(server, tmp_path, soon):
    with engine_on(open_store(server.url)) as engine:
        stored(engine, tmp_path)
        redis_faults.snapshot(server)
        snapshot = server.folder / "dump.rdb"
        snapshot.unlink()
        (snapshot / "in the way").mkdir(parents=True)
        operations.erase(engine, ["a"])
        assert "BGSAVE failed" in wait_until(lambda: problem(engine))


def test_a_replica_is_named_and_is_purged_once_promoted(server, tmp_path, soon):
    with (
        RedisServer(tmp_path / "b", arguments=[*UNCOMPRESSED, "--replicaof", HOST, str(server.port)]) as replica,
        redis.Redis.from_url(server.url) as old,
        redis.Redis.from_url(replica.url) as new,
    ):
        old.config_set("repl-diskless-sync-delay", 0)
        wait_until(lambda: new.info()["master_link_status"] == "up" and not new.info()["aof_rewrite_in_progress"])
        with engine_on(open_store(server.url)) as engine:
            stored(engine, tmp_path)
            assert overview(engine, "5m", None).health.notes == []
        assert "replicas" in command("erase", "a", "--state", server.url).stderr
        assert on_disk(replica.folder) and not on_disk(server.folder)
        with engine_on(open_store(server.url)) as engine:
            health = overview(engine, "5m", None).health
        assert (health.level, health.notes) == ("idle", [purging.REPLICAS_WARNING])
        new.execute_command("REPLICAOF", "NO", "ONE")
        with engine_on(open_store(replica.url)) as engine:
            assign(engine, OTHER)
            wait_for_purge(engine)
            assert not on_disk(replica.folder) and not overview(engine, "5m", None).health.notes
