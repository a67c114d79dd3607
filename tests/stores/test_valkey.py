"""A short form of the stores' tests, on Valkey."""

from contextlib import closing

import pytest

from sameplace.stores import open_store
from scripts.servers import VALKEY, RedisCluster, RedisServer
from tests.stores import test_cluster, test_protocol
from tests.stores.test_cluster import nodes  # noqa: F401
from tests.support.cluster_faults import PATIENT


@pytest.fixture(scope="module")
def session_cluster(tmp_path_factory):
    with RedisCluster(tmp_path_factory.mktemp("valkey"), arguments=PATIENT, program=VALKEY) as cluster:
        yield cluster


@pytest.fixture
def private_redis(tmp_path):
    with RedisServer(tmp_path, program=VALKEY) as server:
        yield server


@pytest.fixture(params=["server", "cluster"])
def state(request):
    is_cluster = request.param == "cluster"
    return request.getfixturevalue("cluster_url") if is_cluster else request.getfixturevalue("private_redis").url


test_rows = test_protocol.test_rows_of_each_key_type_come_back_as_written
test_stale_reads = test_protocol.test_a_commit_whose_reads_are_stale_writes_nothing
test_review_keys = test_protocol.test_review_keys_come_in_order
test_outbox = test_protocol.test_versions_counts_and_the_outbox_are_part_of_the_commit
test_side_tables = test_protocol.test_a_side_table_is_written_only_as_expected_and_is_no_part_of_a_commit
test_scan = test_protocol.test_a_scan_goes_on_after_a_chunk
test_restart = test_protocol.test_a_restarted_redis_keeps_its_rows_and_ends_its_epoch
test_full_server = test_protocol.test_a_full_redis_takes_no_part_of_a_commit_but_lets_the_outbox_drain
test_purge = test_cluster.test_no_key_holds_erased_text_once_it_is_purged


def test_a_cluster_steps_back_after_a_rollback(cluster_url, nodes):  # noqa: F811
    with closing(open_store(cluster_url)) as store:
        test_cluster.test_after_any_rollback_of_nodes_the_store_is_as_after_one_of_its_commits(
            store, cluster_url, nodes, seed=1
        )
