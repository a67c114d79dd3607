"""`make services` and `make services-stop`: Kafka and Redis on fixed ports, with their data in .services/."""

import argparse
import os
import signal
import subprocess
import time

from scripts.servers import HOST, ROOT, KafkaServer, RedisCluster, RedisServer, Server, is_listening

KAFKA_PORT = 19092
REDIS_PORT = 16379
CLUSTER_PORT = 17001  # and the five after it
FOLDER = ROOT / ".services"


def cluster() -> RedisCluster:
    return RedisCluster(FOLDER / "redis-cluster", primaries=3, replicas=1, first_port=CLUSTER_PORT)


def servers(with_cluster: bool) -> dict[str, Server]:
    named = {"Kafka": KafkaServer(FOLDER / "kafka", KAFKA_PORT), "Redis": RedisServer(FOLDER / "redis", REDIS_PORT)}
    return named | {f"Cluster node {n}": node for n, node in enumerate(cluster().nodes if with_cluster else (), 1)}


def start(with_cluster: bool) -> None:
    for name, server in servers(with_cluster).items():
        if not is_listening(server.port):
            server.start(detached=True)
            assert server.process is not None
            (server.folder / "pid").write_text(str(server.process.pid))
        print(f"{name} listens on {HOST}:{server.port}")
    if with_cluster:
        print(f"The cluster is {cluster().join().url}")


def stop() -> None:
    for name, server in servers(with_cluster=(FOLDER / "redis-cluster").exists()).items():
        pid_file = server.folder / "pid"
        if not pid_file.exists():
            continue
        pid = int(pid_file.read_text())
        program = server.command()[0]
        if runs(pid, program):
            os.kill(pid, signal.SIGTERM)
            while runs(pid, program):
                time.sleep(0.1)
            print(f"{name} stopped")
        pid_file.unlink()


def runs(pid: int, program: str) -> bool:
    """After a reboot the saved id may belong to some other program."""
    listed = subprocess.run(["ps", "-o", "args=", "-p", str(pid)], capture_output=True, text=True).stdout
    return listed.startswith(program)


if __name__ == "__main__":
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("action", choices=("start", "stop"))
    arguments.add_argument("--cluster", action="store_true", help="also a Redis Cluster: three primaries with replicas")
    options = arguments.parse_args()
    if options.action == "start":
        start(options.cluster)
    else:
        stop()
