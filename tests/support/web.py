"""Servers for tests of the HTTP side: in this process, or the installed command; and a small client."""

import asyncio
import http.client
import json
import sys
import threading
from contextlib import AsyncExitStack, closing, contextmanager
from typing import Any, NamedTuple

from prometheus_client.parser import text_string_to_metric_families

from sameplace.engine.thread import EngineThread
from sameplace.monitoring.reporter import Reporter
from sameplace.web.listener import Listener
from sameplace.web.server import serving
from sameplace.web.tokens import Caller, Token
from scripts.servers import HOST
from tests.support.pipeline import WorkerProcess
from tests.support.waiting import PATIENCE_SECONDS, wait_until

TOKEN = "a-token-for-these-tests"
NAMED_TOKENS = {
    role: Token(f"{TOKEN}-{role}", Caller(name, role))
    for name, role in (("rita", "read"), ("shop", "assign"), ("mona", "mend"))
}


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


def _succeeded(reply):
    assert reply.status == 200, reply.text
    return reply.json


@contextmanager
def server_on(engine, token=None, reporter=None, asker=None, port=0, named=()):
    tokens = (Token(token), *named) if token else tuple(named)
    loop, stack = asyncio.new_event_loop(), AsyncExitStack()
    thread = threading.Thread(target=loop.run_forever)
    thread.start()
    with EngineThread(engine) as executor:
        try:
            server = serving(executor, reporter or Reporter(), Listener(HOST, port, tokens, may_move=True), asker)
            url = asyncio.run_coroutine_threadsafe(stack.enter_async_context(server), loop).result()
            client = Client(int(url.rpartition(":")[2]), token)
            client.executor = executor
            yield client
        finally:
            asyncio.run_coroutine_threadsafe(stack.aclose(), loop).result()
            loop.call_soon_threadsafe(loop.stop)
            thread.join()
            loop.close()


def client_of(process, token=None):
    """For a `WorkerProcess` that listens, once it is ready."""
    client = Client(int(process.wait_for("dashboard")["url"].rpartition(":")[2]), token)
    wait_until(lambda: client.send("GET", "/readyz").status == 200, "the server to be ready")
    return client


def start_worker(pipeline, token=None):
    """Its session is long, so that a busy machine causes no rebalance."""
    options = "--http", f"{HOST}:0", "--session-timeout", 60
    return client_of(pipeline.start_worker(*options, SAMEPLACE_HTTP_TOKEN=token or ""), token)


def start_serve(file, log_path, token=None, option="--state"):
    command = [sys.executable, "-m", "sameplace", "serve", option, file, "--http", f"{HOST}:0"]
    return WorkerProcess(command, log_path, {"SAMEPLACE_HTTP_TOKEN": token or ""})


def vague_and_two(client):
    """The ids of a cluster with no postcode, and of the two that it fits. Both pairs are then on the review list."""
    vague = "12 Main Street, Springfield"
    areas = {"west": "IL 62701", "east": "MA 01103"}
    known = {f"{name}-{number}": f"{vague}, {area}" for name, area in areas.items() for number in (1, 2)}
    west, _, east, _, unsure = (answer["cluster_id"] for answer in client.assign(**known, vague=vague))
    return unsure, west, east
