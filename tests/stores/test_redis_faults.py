"""A Redis that evicts keys, or that has become a replica, under an open store."""

import select
import signal
import socket
import socketserver
import subprocess
import threading
from contextlib import contextmanager, suppress

import pytest
import redis

from sameplace.core.errors import StoreRefused, StoreUnavailable
from sameplace.core.storage.store import Change
from sameplace.engine.operators import operations
from sameplace.engine.questions import queries
from sameplace.recovery import backup
from sameplace.stores import open_store
from sameplace.stores.redis import node
from sameplace.stores.redis import store as redis_store
from scripts.servers import HOST, RedisServer
from tests.support.checker import Evidence, check
from tests.support.engines import assign, dump, engine_on, fields
from tests.support.pipeline import Pipeline
from tests.support.waiting import wait_until
from tests.support.workload import workload

KNOWN = [fields(f"{number}|Alder St|Dover") for number in range(1, 501)]


@pytest.fixture
def client(private_redis):
    with redis.Redis.from_url(private_redis.url) as client:
        yield client


@pytest.fixture
def engine(private_redis, monkeypatch):
    monkeypatch.setattr(redis_store, "SERVER_CHECK_SECONDS", 0)
    engine = engine_on(open_store(private_redis.url))
    assign(engine, *KNOWN)
    yield engine
    engine.store.close()


def evict(client, policy, then):
    before, room = client.dbsize(), client.info("memory")["used_memory"]
    client.config_set("maxmemory-policy", policy)
    while client.dbsize() == before:
        client.config_set("maxmemory", room := room - 5000)
    client.config_set("maxmemory", 0, "maxmemory-policy", then)


def test_a_policy_that_may_evict_stops_an_open_store_and_does_no_harm_unless_it_did(engine, client):
    client.config_set("maxmemory-policy", "allkeys-lru")
    with pytest.raises(StoreRefused, match="noeviction"):
        assign(engine, KNOWN[0])
    client.config_set("maxmemory-policy", "noeviction")
    assert not any(answer.created for answer in assign(engine, *KNOWN))


@pytest.mark.parametrize("then", ["noeviction", "volatile-lru"])
def test_a_store_that_lost_keys_is_refused_until_it_is_emptied_and_restored(engine, client, private_redis, then):
    client.config_set("maxmemory-policy", then)
    export = b"".join(backup.export(engine)).splitlines()
    evict(client, "allkeys-random", then)
    client.config_resetstat()
    with pytest.raises(StoreRefused, match="evicted"):
        dump(engine.store), engine.store.head()
    private_redis.restart()
    with pytest.raises(StoreRefused, match="evicted"):
        open_store(private_redis.url).head()

    redis.Redis.from_url(private_redis.url).flushall()
    with engine_on(open_store(private_redis.url)) as restored:
        backup.restore(restored, export)
        assert not any(answer.created for answer in assign(restored, *KNOWN))


@pytest.mark.parametrize("key", ["head", "counts", "outbox-versions", "outbox-payloads"])
def test_the_loss_of_any_one_key_is_noticed(engine, client, key):
    engine.store.commit(Change(engine.store.head(), outbox=("key", b"payload")))
    assert client.delete(f"{{sameplace}}:{key}")
    with pytest.raises(StoreRefused, match="evicted"):
        engine.store.head()


@pytest.mark.parametrize("table", ["records", "addresses", "leaders"])
def test_a_lost_bucket_is_not_read_as_an_empty_one(engine, client, table):
    assert client.delete(f"{{sameplace}}:{table}:1")
    with pytest.raises(StoreRefused, match="evicted"):
        assign(engine, *KNOWN)


def test_a_backup_is_not_taken_for_a_loss(engine, private_redis, tmp_path):
    head = engine.store.head()
    redis.Redis.from_url(private_redis.url).config_set("repl-diskless-sync-delay", 0)
    subprocess.run(["redis-cli", "-p", str(private_redis.port), "--rdb", tmp_path / "backup.rdb"], check=True)
    assert head.epoch_id and engine.store.head() == head


def test_a_rollback_under_a_running_server_is_noticed_by_whoever_saw_more(engine, client, private_redis):
    saved = {key: client.dump(key) for key in client.scan_iter()}
    assign(engine, fields("1|Quince Rd|Salem"))
    client.flushall()
    for key, value in saved.items():
        client.restore(key, 0, value)
    assert engine.store.head().epoch_id is None
    assert open_store(private_redis.url).head().epoch_id is None


def test_a_user_with_neither_info_nor_config_has_a_restart_noticed(tmp_path):
    rules = ["--user", "app", "on", ">pw", "~{sameplace}:*", "+@read", "+@write", "+@scripting", "+@connection"]
    with RedisServer(tmp_path, arguments=rules) as server:
        engine = engine_on(open_store(server.url.replace("//", "//app:pw@")))
        assign(engine, *KNOWN)
        assert queries.stats(engine).bytes > 0 and engine.store.head().epoch_id
        server.restart()
        assert engine.store.head().epoch_id is None
        assert not any(answer.created for answer in assign(engine, *KNOWN))


def test_the_eviction_of_other_programs_keys_stops_nothing(engine, client):
    for number in range(200):
        client.set(f"cache:{number}", b"x" * 5000, ex=600)
    evict(client, "volatile-lru", "volatile-lru")
    assert not any(answer.created for answer in assign(engine, *KNOWN))


def test_no_change_of_ours_is_taken_for_a_loss(engine, client):
    def commit(**parts):
        store.commit(Change(store.head(), **parts))
        assert dump(store)["review"].keys() == set(store.review_keys(b"", 10_000))

    store = engine.store
    operations.erase(engine, [answer.id for answer in assign(engine, *KNOWN[:9], fields("1|Quince Rd|Salem"))])
    commit(outbox=("a", b"x"), counts={"new": 0})
    commit(outbox=("b", b"x"))
    commit(writes={"review": {b"a": b"x", b"b": b"x"}}, increments={"unit_counts": {b"a": b"2"}})
    commit(writes={"review": {b"a": b"y"}}, deletes={"review": [b"b", b"c"]}, increments={"unit_counts": {b"a": b"2"}})
    commit()
    store.clear("review")
    store.clear("blocks")
    store.write_side("figures", {"new": b"x"})
    store.delivered(["a", "unknown"])
    commit(deletes={"leaders": [b""], "records": [""]})
    store.clear("leaders")
    commit()
    client.flushall()
    commit(writes={"records": {"a": b"x"}})


class Relay(socketserver.BaseRequestHandler):
    def handle(self):
        with suppress(OSError), socket.create_connection((HOST, self.server.primary_port)) as upstream:
            other = {self.request: upstream, upstream: self.request}
            while data := (ready := select.select(list(other), [], [])[0][0]).recv(1 << 16):
                other[ready].sendall(data)


@contextmanager
def one_address(folder):
    """A URL for a primary with a replica, and a failover after which only new connections reach the new primary."""
    at_once = ["--repl-diskless-sync-delay", "0"]
    with (
        RedisServer(folder / "a", arguments=at_once) as first,
        RedisServer(folder / "b", arguments=[*at_once, "--replicaof", HOST, str(first.port)]) as second,
        socketserver.ThreadingTCPServer((HOST, 0), Relay) as proxy,
        redis.Redis.from_url(first.url) as old,
        redis.Redis.from_url(second.url) as new,
    ):

        def fail_over():
            offset = old.info()["master_repl_offset"]
            wait_until(lambda: new.info()["slave_repl_offset"] >= offset)
            new.execute_command("REPLICAOF", "NO", "ONE")
            proxy.primary_port = second.port
            old.execute_command("REPLICAOF", HOST, second.port)

        wait_until(lambda: new.info()["master_link_status"] == "up")
        proxy.primary_port, proxy.daemon_threads, proxy.block_on_close = first.port, True, False
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        yield f"redis://{HOST}:{proxy.server_address[1]}", fail_over
        proxy.shutdown()


def test_readers_and_writers_leave_a_demoted_node(tmp_path):
    with (
        one_address(tmp_path) as (url, fail_over),
        engine_on(open_store(url)) as writer,
        engine_on(open_store(url)) as reader,
    ):
        assign(writer, KNOWN[0])
        head = reader.store.head()
        fail_over()
        for attempt in (lambda: writer.store.commit(Change(head)), lambda: queries.stats(reader)):
            with pytest.raises(StoreUnavailable, match="replica"):
                attempt()
        assign(writer, KNOWN[1])
        assert queries.stats(reader).places == 2


def test_a_worker_follows_a_failover_behind_one_address(brokers, tmp_path):
    events = workload(200)
    with one_address(tmp_path) as (url, fail_over), Pipeline(brokers, url, tmp_path) as pipeline:
        worker = pipeline.start_worker()
        pipeline.send(events[:100])
        pipeline.drain(worker)
        fail_over()
        pipeline.send(events[100:])
        pipeline.drain(worker)
        assert check(Evidence.of(pipeline, events)).faults == []


def test_an_erasure_is_not_answered_while_a_failover_could_lose_it(tmp_path, monkeypatch):
    with (
        RedisServer(tmp_path / "a", arguments=["--repl-diskless-sync-delay", "0"]) as primary,
        RedisServer(tmp_path / "b", arguments=["--replicaof", HOST, str(primary.port)]) as replica,
        redis.Redis.from_url(primary.url) as client,
        engine_on(open_store(primary.url)) as engine,
    ):
        [answer] = assign(engine, KNOWN[0])
        wait_until(lambda: client.info("replication").get("slave0", {}).get("state") == "online")
        monkeypatch.setattr(node, "REPLICA_WAIT_MS", 300)
        replica.process.send_signal(signal.SIGSTOP)
        with pytest.raises(StoreUnavailable, match="a failover could lose it"):
            operations.erase(engine, [answer.id])

        replica.process.send_signal(signal.SIGCONT)
        monkeypatch.undo()
        assert operations.erase(engine, [answer.id])[0].id == answer.id
