"""`make demo`: Kafka, Redis, a worker, a live stream of made-up orders, and the dashboard's address."""

import argparse
import math
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from itertools import count, islice
from pathlib import Path
from typing import NamedTuple

from kafka import KafkaProducer

from sameplace.cli.options.kafka import INPUT_TOPIC
from scripts.demo_events import events
from scripts.servers import HOST, ROOT, START_SECONDS, KafkaServer, RedisServer, free_port, is_listening

DASHBOARD_PORT = 8080
TICKS_A_SECOND = 20
COMPOSE = ["docker", "compose", "--project-name", "sameplace-demo"]


class Stack(NamedTuple):
    brokers: str
    url: str
    is_running: Callable[[], bool]


@contextmanager
def local_stack() -> Iterator[Stack]:
    subprocess.run(["make", "--silent", "kafka", "redis"], cwd=ROOT, check=True)
    with ExitStack() as started:
        folder = Path(started.enter_context(tempfile.TemporaryDirectory(prefix="sameplace-demo-")))
        kafka, redis = KafkaServer(folder / "kafka"), RedisServer(folder / "redis")
        print("Starting Kafka, Redis and a worker", flush=True)
        for server in (kafka, redis):
            started.callback(server.kill)
            server.start(detached=True)  # out of Ctrl-C's reach, so that the worker can finish first

        http = f"{HOST}:{free_port() if is_listening(DASHBOARD_PORT) else DASHBOARD_PORT}"
        options = ["--brokers", kafka.brokers, "--state", redis.url, "--http", http]
        # The user's own settings belong to their real cluster.
        environment = {key: value for key, value in os.environ.items() if not key.startswith("SAMEPLACE_")}
        worker = subprocess.Popen([sys.executable, "-m", "sameplace", "worker", *options], env=environment)
        started.enter_context(worker)
        started.callback(worker.terminate)
        yield Stack(kafka.brokers, f"http://{http}", lambda: worker.poll() is None)


@contextmanager
def docker_stack() -> Iterator[Stack]:
    try:
        subprocess.run([*COMPOSE, "up", "--build", "--detach"], cwd=ROOT, check=True)
        print(f"The dashboard's token: {' '.join(COMPOSE)} exec dashboard cat /secrets/http/secret")
        yield Stack(f"{HOST}:9092", f"http://{HOST}:{DASHBOARD_PORT}", lambda: True)
    finally:
        subprocess.run([*COMPOSE, "down", "--volumes"], cwd=ROOT)


def prefers_docker() -> bool:
    if all(map(shutil.which, ("java", "mvn", "redis-server"))) or not shutil.which("docker"):
        return False
    return subprocess.run(["docker", "info"], capture_output=True).returncode == 0


def wait_until_ready(stack: Stack) -> None:
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    deadline = time.monotonic() + START_SECONDS
    while stack.is_running() and time.monotonic() < deadline:
        with suppress(OSError), direct.open(f"{stack.url}/readyz", timeout=5):
            return
        time.sleep(0.2)
    sys.exit("sameplace did not start.")


def publish(stack: Stack, rate: float) -> None:
    stream = events()
    with closing(KafkaProducer(bootstrap_servers=stack.brokers, max_block_ms=1000 * START_SECONDS)) as producer:
        for tick in count():
            if not stack.is_running():
                sys.exit("The worker has stopped.")
            seconds = tick / TICKS_A_SECOND
            swell = 1 + 0.35 * math.sin(seconds / 23) + 0.15 * math.sin(seconds / 5)
            for key, value in islice(stream, math.ceil(rate * swell / TICKS_A_SECOND)):
                producer.send(INPUT_TOPIC, value, key)
            time.sleep(1 / TICKS_A_SECOND)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--docker", action=argparse.BooleanOptionalAction, help="default: only without Java or Redis")
    parser.add_argument("--rate", type=float, default=200, help="events a second, on average")
    asked = parser.parse_args()
    in_docker = prefers_docker() if asked.docker is None else asked.docker

    for ending in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, signal.default_int_handler)
    try:
        with suppress(KeyboardInterrupt), docker_stack() if in_docker else local_stack() as stack:
            wait_until_ready(stack)
            print(f"\nThe dashboard is at {stack.url}")
            print(f"To follow the answers: .venv/bin/sameplace tail --brokers {stack.brokers}")
            print("Ctrl-C stops the demo and removes its data.\n", flush=True)
            publish(stack, asked.rate)
    except subprocess.CalledProcessError as error:
        sys.exit(f"`{' '.join(error.cmd)}` failed.")


if __name__ == "__main__":
    main()
