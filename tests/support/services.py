"""The Kafka and Redis that tests share: containers where a Docker engine answers, else local processes."""

import shutil
import subprocess
from contextlib import contextmanager
from functools import cache

from scripts.servers import HOST, ROOT, KafkaServer, RedisServer, is_listening
from scripts.services import KAFKA_PORT


@cache
def docker_answers():
    return bool(shutil.which("docker")) and subprocess.run(["docker", "info"], capture_output=True).returncode == 0


@contextmanager
def shared_kafka(folder):
    if is_listening(KAFKA_PORT):
        yield f"{HOST}:{KAFKA_PORT}"
    elif docker_answers():
        from testcontainers.community.kafka import KafkaContainer

        container = KafkaContainer().with_kraft()
        container.with_env("KAFKA_GROUP_MIN_SESSION_TIMEOUT_MS", "1000")
        container.with_env("KAFKA_AUTO_CREATE_TOPICS_ENABLE", "false")
        container.with_env("KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR", "1")
        container.with_env("KAFKA_TRANSACTION_STATE_LOG_MIN_ISR", "1")
        with container:
            yield container.get_bootstrap_server()
    else:
        with KafkaServer(folder) as server:
            yield server.brokers


@contextmanager
def shared_redis(folder):
    """Never the Redis of `make services`, since tests wipe it."""
    if docker_answers():
        from testcontainers.community.redis import RedisContainer

        container = RedisContainer("redis:7").with_volume_mapping(ROOT / "deploy" / "redis.conf", "/etc/redis.conf")
        with container.with_command("redis-server /etc/redis.conf --protected-mode no"):
            yield f"redis://{container.get_container_host_ip()}:{container.get_exposed_port(6379)}/0"
    else:
        with RedisServer(folder) as server:
            yield server.url
