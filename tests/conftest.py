import pytest
import redis

from scripts.servers import RedisCluster, RedisServer
from tests.support import services
from tests.support.pipeline import Pipeline
from tests.support.quick import Quick


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="only the tests that need no server, browser or torch")


def pytest_configure(config):
    if config.getoption("quick"):
        config.pluginmanager.register(Quick())


@pytest.fixture(scope="session")
def brokers(tmp_path_factory):
    """A real Kafka, shared by all tests: each uses topics of its own."""
    with services.shared_kafka(tmp_path_factory.mktemp("kafka")) as address:
        yield address


@pytest.fixture(scope="session")
def session_redis_url(tmp_path_factory):
    with services.shared_redis(tmp_path_factory.mktemp("redis")) as url:
        yield url


@pytest.fixture
def redis_url(session_redis_url):
    """A real Redis, emptied for this test."""
    with redis.Redis.from_url(session_redis_url) as client:
        client.flushall()
    return session_redis_url


@pytest.fixture(scope="session")
def session_cluster(tmp_path_factory):
    with RedisCluster(tmp_path_factory.mktemp("cluster"), arguments=["--cluster-node-timeout", "60000"]) as cluster:
        yield cluster


@pytest.fixture
def cluster_url(session_cluster):
    """A real Redis Cluster, emptied for this test."""
    for node in session_cluster.nodes:
        session_cluster.ask(node, "flushall")
    return session_cluster.url


@pytest.fixture
def private_redis(tmp_path):
    """A running Redis that this test may kill, restart or reconfigure."""
    with RedisServer(tmp_path / "redis") as server:
        yield server


@pytest.fixture
def pipeline(brokers, private_redis, tmp_path):
    """Topics of its own and `private_redis`. Its workers are killed after the test."""
    with Pipeline(brokers, private_redis.url, tmp_path) as pipeline:
        yield pipeline
