"""`make demo`: Kafka, Redis, a worker, a live stream of made-up orders, and the dashboard's address."""

import argparse
import math
import os
import shutil
import signal
import subprocess
import sys
import time
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from itertools import count, islice
from typing import NamedTuple

from kafka import KafkaProducer

from scripts.demo_events import events
from scripts.servers import HOST, ROOT, START_SECONDS, free_port, is_listening
from scripts.services import KAFKA_PORT, REDIS_PORT

DASHBOARD_PORT = 8080
TICKS_A_SECOND = 20
COMPOSE = ["docker", "compose", "--project-name", "sameplace-demo"]


class Stack(NamedTuple):
    brokers: str
    topic: str
    url: str
    is_running: Callable[[], bool]


@contextmanager
def local_stack(brokers: str | None, state: str | None, name: str) -> Iterator[Stack]:
    if not (brokers and state):
        subprocess.run(["make", "--no-print-directory", "services"], cwd=ROOT, check=True)
        print("They keep running after the demo; `make services-stop` ends them.")
    brokers = brokers or f"{HOST}:{KAFKA_PORT}"
    http = f"{HOST}:{free_port() if is_listening(DASHBOARD_PORT) else DASHBOARD_PORT}"
    settings = {
        "brokers": brokers,
        "state": state or f"redis://{HOST}:{REDIS_PORT}/0",
        "http": http,
        "namespace": name,
        "group": name,
        "input-topic": f"{name}-addresses",
        "output-topic": f"{name}-assignments",
        "dead-letter-topic": f"{name}-rejected",
    }
    command = [sys.executable, "-m", "sameplace", "worker", *(f"--{key}={value}" for key, value in settings.items())]
    # The user's own settings belong to their real cluster.
    environment = {key: value for key, value in os.environ.items() if not key.startswith("SAMEPLACE_")}
    with subprocess.Popen(command, env=environment) as worker:
        try:
            yield Stack(brokers, settings["input-topic"], f"http://{http}", lambda: worker.poll() is None)
        finally:
            worker.terminate()


@contextmanager
def docker_stack() -> Iterator[Stack]:
    try:
        subprocess.run([*COMPOSE, "up", "--build", "--detach"], cwd=ROOT, check=True)
        print(f"The dashboard's token: {' '.join(COMPOSE)} exec dashboard cat /secrets/http/secret")
        yield Stack(f"{HOST}:9092", "addresses", f"http://{HOST}:{DASHBOARD_PORT}", lambda: True)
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
                producer.send(stack.topic, value, key)
            time.sleep(1 / TICKS_A_SECOND)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--docker", action=argparse.BooleanOptionalAction, help="default: only without Java or Redis")
    parser.add_argument("--rate", type=float, default=200, help="events a second, on average")
    parser.add_argument("--brokers", help="a Kafka to use in place of `make services`")
    parser.add_argument("--state", help="a store to use in place of `make services`")
    parser.add_argument("--name", default="demo", help="of the topics, the group and the store's namespace")
    asked = parser.parse_args()
    in_docker = not asked.brokers and prefers_docker() if asked.docker is None else asked.docker

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    starting = docker_stack() if in_docker else local_stack(asked.brokers, asked.state, asked.name)
    try:
        with suppress(KeyboardInterrupt), starting as stack:
            wait_until_ready(stack)
            print(f"\nThe dashboard is at {stack.url}\nPress Ctrl-C to stop.\n", flush=True)
            publish(stack, asked.rate)
    except subprocess.CalledProcessError as error:
        sys.exit(f"`{' '.join(error.cmd)}` failed.")


if __name__ == "__main__":
    main()
