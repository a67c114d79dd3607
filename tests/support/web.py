"""Servers for tests of the HTTP side: in this process, or the installed command; and a small client."""

import asyncio
import http.client
import json
import os
import secrets
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, closing, contextmanager
from typing import Any, NamedTuple

from kafka import KafkaConsumer, KafkaProducer, TopicPartition
from prometheus_client.parser import text_string_to_metric_families

from sameplace.web.listener import Listener
from sameplace.web.observer import Observer
from sameplace.web.server import serving
from scripts.servers import HOST, free_port
from tests.support.waiting import PATIENCE_SECONDS, wait_until

TOKEN = "a-token-for-these-tests"


class Reply(NamedTuple):
    status: int
    headers: Any
    text: str

    @property
    def json(self):
        return json.loads(self.text)


class Client:
    def __init__(self, port, token=None):
        self.port, self.token, self.url = port, token, f"http://{HOST}:{port}"

    def send(self, method, path, body=None, **headers):
        """A header is named as in `Content_Type`, and None leaves it out. A body of bytes or chunks goes as it is."""
        usual = {"Content_Type": "application/json", "Authorization": self.token and f"Bearer {self.token}"}
        headers = {name.replace("_", "-"): value for name, value in (usual | headers).items() if value}
        with closing(http.client.HTTPConnection(HOST, self.port, timeout=PATIENCE_SECONDS)) as connection:
            connection.request(method, path, json.dumps(body) if isinstance(body, dict | list) else body, headers)
            response = connection.getresponse()
            return Reply(response.status, response.headers, response.read().decode())

    def get(self, path):
        return _succeeded(self.send("GET", path))

    def post(self, path, body):
        return _succeeded(self.send("POST", path, body))

    def assign(self, **addresses):
        events = [{"id": id, "address": address, "country": "US"} for id, address in addresses.items()]
        return self.post("/v1/assign", events)

    def metrics(self):
        """By name, followed by the values of its labels."""
        families = text_string_to_metric_families(self.send("GET", "/metrics").text)
        return {" ".join([s.name, *s.labels.values()]): s.value for family in families for s in family.samples}

    def is_ready(self):
        try:
            return self.send("GET", "/readyz").status == 200
        except ConnectionError:
            return False


def _succeeded(reply):
    assert reply.status == 200, reply.text
    return reply.json


@contextmanager
def server_on(engine, token=None, observer=None):
    loop, stack = asyncio.new_event_loop(), AsyncExitStack()
    thread = threading.Thread(target=loop.run_forever)
    thread.start()
    with ThreadPoolExecutor(1) as executor:
        try:
            server = serving(engine, executor, observer or Observer(), Listener(HOST, 0, token))
            url = asyncio.run_coroutine_threadsafe(stack.enter_async_context(server), loop).result()
            client = Client(int(url.rpartition(":")[2]), token)
            client.executor = executor
            yield client
        finally:
            asyncio.run_coroutine_threadsafe(stack.aclose(), loop).result()
            loop.call_soon_threadsafe(loop.stop)
            thread.join()
            loop.close()


@contextmanager
def command_serving(*arguments, token=None, log=None):
    """`sameplace ARGUMENTS --http ...`, once it is ready."""
    client = Client(free_port(), token)
    command = [sys.executable, "-m", "sameplace", *arguments, f"--http={HOST}:{client.port}"]
    environment = os.environ | {"SAMEPLACE_HTTP_TOKEN": token or ""}
    with subprocess.Popen(command, env=environment, stdout=log, stderr=log) as client.process:
        try:
            wait_until(lambda: client.process.poll() is not None or client.is_ready(), "the server")
            assert client.process.poll() is None
            yield client
        finally:
            client.process.terminate()


class Stream:
    """Topics, a group and a store's namespace that no other test uses."""

    def __init__(self, brokers, state):
        self.name, self.brokers, self.state = f"web-{secrets.token_hex(4)}", brokers, state

    def worker(self, **more):
        name = self.name
        return command_serving(
            *("worker", "--brokers", self.brokers, "--state", self.state, "--namespace", name, "--group", name),
            *("--input-topic", name, "--output-topic", f"{name}-out", "--dead-letter-topic", f"{name}-dead"),
            *("--partitions", "2", "--compression", "none"),
            **more,
        )

    def publish(self, messages):
        """Each is a key and a value."""
        with closing(KafkaProducer(bootstrap_servers=self.brokers)) as producer:
            for key, value in messages:
                producer.send(self.name, value, key)
            producer.flush()

    def answers(self):
        with closing(KafkaConsumer(bootstrap_servers=self.brokers)) as consumer:
            partitions = [TopicPartition(f"{self.name}-out", partition) for partition in range(2)]
            consumer.assign(partitions)
            consumer.seek_to_beginning()
            answers, total = [], sum(consumer.end_offsets(partitions).values())
            while len(answers) < total:
                answers += [json.loads(message.value) for some in consumer.poll(100).values() for message in some]
            return answers
