"""What operators do to a Redis Cluster with replicas, none of which is a loss."""

import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from zlib import crc32

import pytest
from msgspec.structs import replace

from sameplace.core.errors import StoreUnavailable
from sameplace.core.storage.store import Change
from sameplace.stores import open_store
from sameplace.stores.redis import servers
from scripts.servers import RedisCluster
from tests.support import cluster_faults
from tests.support.cluster_faults import HEAD, SHARDS, owner_of
from tests.support.engines import dump
from tests.support.waiting import wait_until

ROWS = {f"r{number}": b"x" for number in range(3000)}


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with RedisCluster(tmp_path_factory.mktemp("cluster"), replicas=1, arguments=cluster_faults.PATIENT) as cluster:
        yield cluster


@pytest.fixture
def store(cluster):
    cluster.wait_until_whole()
    for node in cluster.primaries():
        cluster.ask(node, "flushall")
    with closing(open_store(cluster.url)) as store:
        store.commit(Change(head := store.head(), writes={"records": ROWS}, new_head=replace(head, epoch_id="one")))
        yield store


def assert_unharmed(store, cluster):
    with closing(open_store(cluster.url)) as fresh:
        for one in (fresh, store):
            assert one.head().epoch_id == "one" and dump(one, ["records"]) == {"records": ROWS}
            one.commit(Change(one.head()))


@pytest.mark.parametrize("prefix", [HEAD, SHARDS[-1]])
def test_a_clean_failover_keeps_the_epoch(store, cluster, prefix):
    cluster_faults.fail_over_cleanly(cluster, owner_of(cluster, prefix))
    assert_unharmed(store, cluster)


def test_a_backup_of_each_node_keeps_the_epoch(store, cluster, tmp_path):
    for node in cluster.primaries():
        subprocess.run(["redis-cli", "-p", str(node.port), "--rdb", tmp_path / "backup.rdb"], check=True)
    assert_unharmed(store, cluster)


def test_moved_slots_keep_the_epoch(store, cluster):
    target = owner_of(cluster, SHARDS[-1])
    for prefix in (HEAD, SHARDS[0]):
        cluster_faults.move_slot(cluster, prefix, target)
    assert_unharmed(store, cluster)


def test_a_commit_is_not_begun_in_a_slot_that_is_being_moved(store, cluster, monkeypatch):
    """Redis would stop the script midway, at a key that it has emptied and fills again."""
    old, new = [key for key in map(b"%d".__mod__, range(999)) if crc32(key) * len(SHARDS) >> 32 == 1][:2]
    store.commit(Change(store.head(), writes={"review": {old: b"x"}}))

    def commit():
        with monkeypatch.context() as patch, pytest.raises(StoreUnavailable, match="being moved"):
            patch.setattr(servers, "MOVE_WAIT_SECONDS", 0)
            store.commit(Change(store.head(), deletes={"review": [old]}, writes={"review": {new: b"x"}}))

    cluster_faults.move_slot(cluster, SHARDS[1], owner_of(cluster, SHARDS[-1]), midway=commit)
    store.head()
    assert store.review_keys(b"", 9) == [new]


def test_a_failover_during_the_wait_for_a_replica_is_an_outage(store, cluster, monkeypatch):
    primary = owner_of(cluster, SHARDS[-1])
    replica = cluster_faults.replica_of(cluster, primary)
    node = store._servers.node_of(SHARDS[-1])
    wait_until(node.online_replicas)
    monkeypatch.setattr(node.client, "wait", lambda *_: node.client.execute_command("WAIT", 9, 0))
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(node.wait_for_replica)
        wait_until(lambda: "blocked_clients:1" in cluster.ask(primary, "info", "clients"))
        cluster.tell(replica, "cluster", "failover", "takeover")
        cluster_faults.settle(cluster, primary)
        with pytest.raises(StoreUnavailable):
            waiting.result()
    with pytest.raises(StoreUnavailable, match="is a replica"):
        node.wait_for_replica()
    monkeypatch.setattr(node, "info", lambda *_: {})  # as for a user without INFO
    with pytest.raises(StoreUnavailable):
        node.wait_for_replica()
