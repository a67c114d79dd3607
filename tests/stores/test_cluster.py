"""A store on a Redis Cluster, when a committer dies or a node loses writes."""

import random
from contextlib import closing, suppress

import pytest
import redis
from msgspec.structs import replace

from sameplace.core.errors import Conflict, ShardLost, StoreRefused, StoreUnavailable
from sameplace.core.storage.store import Change
from sameplace.engine.operators import operations
from sameplace.stores import open_store
from sameplace.stores.redis import cluster_store, growth, levelling
from scripts.servers import HOST, free_port
from tests.files.running import sameplace
from tests.support.engines import assign, dump, engine_on, fields, put

TABLES = ("records", "members", "unit_counts", "review")


@pytest.fixture
def store(cluster_url):
    with closing(open_store(cluster_url)) as store:
        store.commit(Change(head := store.head(), new_head=replace(head, setup=b"first", epoch_id="one")))
        yield store


@pytest.fixture
def nodes(session_cluster):
    """The first holds the head."""
    clients = [redis.Redis(HOST, node.port) for node in session_cluster.nodes]
    yield clients
    for client in clients:
        client.close()


def saved(node):
    keys, pipeline = node.keys(), node.pipeline(transaction=False)
    for key in keys:
        pipeline.dump(key)
    return dict(zip(keys, pipeline.execute(), strict=True))


def roll_back(node, values):
    """What a restart from an older file leaves."""
    pipeline = node.pipeline(transaction=False).flushall().script_flush()
    for key, value in values.items():
        pipeline.restore(key, 0, value)
    pipeline.execute()


def random_change(store, rng):
    def some(name):
        return {b"%s%d" % (name, rng.randrange(150)) for _ in range(40)}

    return Change(
        store.head(),
        writes={
            "records": {key.decode(): rng.randbytes(3) for key in some(b"r")},
            "review": dict.fromkeys(some(b"p"), b"x"),
        },
        deletes={"members": list(some(b"m")), "unit_counts": list(some(b"u"))[:5]},
        appends={"members": dict.fromkeys(some(b"m"), rng.randbytes(2))},
        increments={"unit_counts": dict.fromkeys(some(b"u"), b"3")},
        counts={"records": rng.randrange(-1, 3)},
        answers=5,
        outbox=(rng.randbytes(4).hex(), b"payload"),
    )


def contents(store):
    store.head()
    rows = dump(store, TABLES)  # first, as this is what finds a loss
    counts = {name: count for name, count in store.counts().items() if count}
    return rows, store.review_keys(b"", 1000), counts, store.outbox_keys(), store.head().version


def die_in_step_three(store, change, shards):
    class Died(Exception):
        pass

    def apply_some(self, parts, entry):
        original(self, parts[:shards], entry)
        raise Died

    original = levelling.Leveller.apply
    with pytest.MonkeyPatch.context() as patch, pytest.raises(Died):
        patch.setattr(levelling.Leveller, "apply", apply_some)
        store.commit(change)


@pytest.mark.parametrize("shards", [0, 20])
def test_the_next_process_finishes_the_commit_of_one_that_died(store, cluster_url, shards):
    rng = random.Random(1)
    with closing(open_store(None)) as model, closing(open_store(cluster_url)) as other:
        for step in range(3):
            change = random_change(store, rng)
            model.commit(replace(change, head=model.head()))
            die_in_step_three(store, change, shards) if step == 1 else store.commit(change)
            assert contents(other) == contents(model)
        assert other.head().epoch_id == "one"


@pytest.mark.parametrize("seed", range(4))
def test_after_any_rollback_of_nodes_the_store_is_as_after_one_of_its_commits(store, cluster_url, nodes, seed):
    rng = random.Random(seed)
    history = []
    for _ in range(2):
        for _ in range(3):
            store.commit(random_change(store, rng))
            history.append((contents(store), list(map(saved, nodes))))
        stale = random_change(store, rng)
        if seed % 2:
            die_in_step_three(store, stale, 30)
        back_to = {number: rng.randrange(len(history) - 1) for number in rng.sample(range(3), (1, 1, 2, 3)[seed])}
        oldest = min(back_to.values())
        for number, step in back_to.items():
            roll_back(nodes[number], history[step][1][number])
        with closing(open_store(cluster_url)) as other:
            assert contents(other) == history[oldest][0]
            assert other.head().epoch_id is None
            with pytest.raises(Conflict):
                store.commit(stale)
            other.commit(Change(head := other.head(), new_head=replace(head, epoch_id=f"after-{len(history)}")))
        history = history[: oldest + 1]


def test_a_node_that_comes_back_from_undone_commits_is_undone_again(store, nodes):
    rng = random.Random(1)
    store.commit(random_change(store, rng))
    before, early = contents(store), saved(nodes[0])
    store.commit(random_change(store, rng))
    late = saved(nodes[1])
    roll_back(nodes[0], early)
    assert contents(store) == before
    store.commit(random_change(store, rng))
    roll_back(nodes[1], late)
    assert contents(store) == before


def test_a_commit_on_a_head_that_has_lost_writes_is_not_confirmed(store, cluster_url, nodes):
    rng = random.Random(1)
    store.commit(Change(head := store.head(), new_head=replace(head, epoch_id=None)))
    before, early, change = contents(store), saved(nodes[0]), random_change(store, rng)
    store.commit(random_change(store, rng))
    roll_back(nodes[0], early)
    with closing(open_store(cluster_url)) as other, pytest.raises(StoreUnavailable, match="lost writes"):
        other.commit(change)
    assert contents(store) == before


def test_a_restart_that_lost_nothing_keeps_the_epoch_while_one_node_has_run_on(store, cluster_url, nodes):
    for node in [*nodes, nodes[0]]:
        node.script_flush()
        store.commit(Change(store.head()))
        assert store.head().epoch_id == "one"
    for node in nodes:
        node.script_flush()
    assert store.head().epoch_id is None


@pytest.mark.parametrize("number", [0, 1])
def test_an_empty_node_costs_the_others_nothing_until_the_store_is_emptied(store, cluster_url, nodes, number):
    store.commit(random_change(store, random.Random(1)))
    before, kept = contents(store), saved(nodes[number])
    store.empty_if_broken()
    roll_back(nodes[number], {})
    with closing(open_store(cluster_url)) as other:
        with pytest.raises(ShardLost, match="latest files"):
            contents(other)
        roll_back(nodes[number], kept)
        assert contents(other) == before

        roll_back(nodes[number], {})
        other.empty_if_broken()
        assert contents(store) == ({table: {} for table in TABLES}, [], {}, [], 0) and not store.head().setup
        store.commit(random_change(store, random.Random(1)))
        other.empty_if_broken()
        assert contents(other) == before


def before_call(monkeypatch, owner, name, action):
    """Once, just before the next call of a method."""
    original, pending = getattr(owner, name), [action]

    def patched(*arguments):
        if pending:
            pending.pop()()
        return original(*arguments)

    monkeypatch.setattr(owner, name, patched)


def test_a_commit_that_the_head_loses_while_the_shards_take_it_is_not_confirmed(store, nodes, monkeypatch):
    store.commit(random_change(store, random.Random(1)))
    before, early = contents(store), saved(nodes[0])
    before_call(monkeypatch, store._log, "settle", lambda: roll_back(nodes[0], early))
    with pytest.raises(StoreUnavailable, match="lost writes"):
        store.commit(random_change(store, random.Random(2)))
    assert contents(store) == before


def test_a_slow_commit_that_a_purge_overtakes_is_confirmed(store, cluster_url, monkeypatch):
    monkeypatch.setattr(cluster_store, "SYNC_SECONDS", 0)
    with closing(open_store(cluster_url)) as other:
        before_call(monkeypatch, store._log, "settle", lambda: other.purge("job"))
        store.commit(random_change(store, random.Random(1)))
        assert (other.head().epoch_id, other.head().version) == ("one", 5)


@pytest.mark.parametrize("number", [0, 1])
def test_a_purge_keeps_the_undo_that_a_loss_has_just_made_necessary(store, nodes, monkeypatch, number):
    store.commit(random_change(store, random.Random(1)))
    before, early = contents(store), saved(nodes[number])
    store.commit(random_change(store, random.Random(2)))
    monkeypatch.setattr(cluster_store, "SYNC_SECONDS", 0)
    before_call(monkeypatch, store._leveller, "forget_before", lambda: roll_back(nodes[number], early))
    with suppress(StoreUnavailable):
        store.purge("job")
    assert contents(store) == before


def test_a_shard_is_stepped_back_only_with_the_undo_of_the_commit_that_it_is_at(store, cluster_url, nodes, monkeypatch):
    """A slow committer gives the shards an undone commit again, and two processes step back side by side."""
    rng = random.Random(1)
    store.commit(random_change(store, rng))
    before, early = contents(store), saved(nodes[0])
    store.commit(random_change(store, rng))
    middle = saved(nodes[1])
    store.commit(random_change(store, rng))
    late = saved(nodes[1])
    roll_back(nodes[0], early)
    write, states = store._leveller._write, [late, middle]

    def interleaved(steps):
        if len(states) == 1:  # the other process is one step on again
            roll_back(nodes[1], states.pop())
        behind = write(steps)
        if len(states) == 2:
            roll_back(nodes[1], states.pop(0))
        return behind

    monkeypatch.setattr(store._leveller, "_write", interleaved)
    assert contents(store) == before


def test_a_broken_store_is_emptied_although_others_still_try_to_commit(store, cluster_url, nodes, monkeypatch):
    store.commit(random_change(store, random.Random(1)))
    roll_back(nodes[1], {})

    def try_to_commit():
        with closing(open_store(cluster_url)) as other, pytest.raises(ShardLost):
            other.commit(Change(other.head()))

    before_call(monkeypatch, store._log, "empty", try_to_commit)
    store.empty_if_broken()
    assert not store.head().setup


def test_a_read_does_not_go_on_in_a_store_that_was_emptied_meanwhile(store, cluster_url, nodes):
    store.commit(Change(store.head(), writes={"records": {"a": b"x"}}))
    roll_back(nodes[1], {})
    with closing(open_store(cluster_url)) as other:
        other.empty_if_broken()
    with pytest.raises(StoreUnavailable, match="emptied"):
        store.read({"records": ["a"]})
    assert store.read({"records": ["a"]}) == {"records": {}}


def test_a_process_that_is_late_to_split_a_bucket_saves_no_row_from_the_emptying(store, nodes, monkeypatch):
    shard = store._tables.shards[0]
    rows = {f"old{number}": b"x" for number in range(500)}
    store.commit(Change(store.head(), writes={"records": rows}))
    roll_back(nodes[1], {})
    scan_iter, late = redis.Redis.scan_iter, [{(shard, "records"): 2}]

    def scan_and_split(*arguments, **options):
        keys = list(scan_iter(*arguments, **options))
        if late:
            growth._split(store._servers, late.pop())
        return keys

    monkeypatch.setattr(redis.Redis, "scan_iter", scan_and_split)
    store.empty_if_broken()
    assert nodes[0].keys(f"{shard.prefix}*") == [shard.head_key.encode()]


def test_a_full_node_takes_no_part_of_a_commit(store, nodes):
    before = contents(store)
    nodes[2].config_set("maxmemory", 1)
    try:
        with pytest.raises(StoreUnavailable, match="full"):
            store.commit(random_change(store, random.Random(1)))
        assert contents(store) == before
    finally:
        nodes[2].config_set("maxmemory", 0)


def test_one_country_spreads_evenly(cluster_url):
    with engine_on(open_store(cluster_url)) as engine:
        assign(engine, *(fields(f"1|Street {number} Rd|Town{number}") for number in range(2000)))
        rows = [node.rows for node in engine.store.nodes()]
        assert len(rows) == 3 and max(rows) < 0.37 * sum(rows)


def test_no_key_holds_erased_text_once_it_is_purged(cluster_url, nodes, monkeypatch):
    def holds_it():
        values = []
        for node in nodes:
            for key in node.scan_iter(count=10_000):
                with suppress(redis.ResponseError):
                    values += [part for row in node.hgetall(key).items() for part in row]
                with suppress(redis.ResponseError):
                    values += node.lrange(key, 0, -1)
        return any(b"quince" in value.lower() for value in values)

    monkeypatch.setattr(cluster_store, "SYNC_SECONDS", 0)
    with engine_on(open_store(cluster_url)) as engine:
        put(engine, "quince-order", "17 Quince Rd, Salem, OR 97301")
        assert holds_it()
        operations.erase(engine, ["quince-order"])
    assert not holds_it()


def test_a_url_of_the_wrong_kind_says_what_to_write(session_cluster, cluster_url, redis_url):
    for node in session_cluster.nodes:
        with pytest.raises(StoreRefused, match=r"redis\+cluster://"):
            open_store(node.url).head()
    with pytest.raises(StoreRefused, match="for one server use redis://"):
        open_store(redis_url.replace("redis:", "redis+cluster:")).head()


def test_a_worker_that_starts_on_a_broken_store_deletes_nothing_and_says_what_to_do(store, cluster_url, nodes):
    store.commit(random_change(store, random.Random(1)))
    roll_back(nodes[1], {})
    nodes[0].script_flush()  # it has restarted too, so the first read of the head asks every shard
    kept = nodes[2].dbsize()
    result = sameplace("worker", "--state", cluster_url, "--http", "off", "--brokers", f"{HOST}:{free_port()}")
    assert result.code == 1 and "delete the store's keys on every primary" in result.err
    assert nodes[2].dbsize() == kept
