import pytest
import redis

from scripts.servers import RedisServer
from tests.support.pipeline import Pipeline
from tests.support.services import shared_kafka, shared_redis


@pytest.fixture(scope="session")
def brokers(tmp_path_factory):
    """A real Kafka, shared by all tests: each uses topics of its own."""
    with shared_kafka(tmp_path_factory.mktemp("kafka")) as address:
        yield address


@pytest.fixture(scope="session")
def session_redis_url(tmp_path_factory):
    with shared_redis(tmp_path_factory.mktemp("redis")) as url:
        yield url


@pytest.fixture
def redis_url(session_redis_url):
    """A real Redis, emptied for this test."""
    with redis.Redis.from_url(session_redis_url) as client:
        client.flushall()
    return session_redis_url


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
