"""Real Kafka, Redis and Apicurio as local processes on loopback, for `make services`, the tests and the benchmarks."""

import base64
import os
import random
import shutil
import signal
import socket
import subprocess
import time
import uuid
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self

ROOT = Path(__file__).resolve().parent.parent
KAFKA_JARS = ROOT / ".services" / "kafka-jars"
APICURIO = ROOT / ".services" / "apicurio"
LIGHT_JAVA = ["java", "-Xms64m", "-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"]
HOST = "127.0.0.1"
START_SECONDS = 180

# Test processes that run side by side never draw the same port, so none takes that of another's restarting server.
_process = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
_ports = range(20_000 + _process, 32_000, int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", "1")))
_unused_ports = iter(random.SystemRandom().sample(_ports, len(_ports)))


def free_port() -> int:
    """Below the range of outgoing connections, one of which could take the port while its server restarts."""
    for port in _unused_ports:
        with socket.socket() as probe, suppress(OSError):
            probe.bind((HOST, port))
            return port
    raise RuntimeError("no free port is left")


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


class Server:
    """A process that keeps its data and its log in one folder, and so can be killed and started again."""

    ready_line: bytes

    def __init__(self, folder: Path, port: int | None) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self.port = port or free_port()
        self.log = folder / "server.log"
        self.process: subprocess.Popen[bytes] | None = None

    def command(self) -> list[str]:
        raise NotImplementedError

    def start(self, *, detached: bool = False) -> Self:
        with self.log.open("ab") as log:
            log_start = log.tell()
            self.process = subprocess.Popen(
                self.command(),
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=detached,
            )
        deadline = time.monotonic() + START_SECONDS
        while self.ready_line not in (written := self.log.read_bytes()[log_start:]):
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.kill()
                raise RuntimeError(f"{type(self).__name__} did not start:\n{written[-3000:].decode(errors='replace')}")
            time.sleep(0.02)
        return self

    def kill(self) -> None:
        self._end(signal.SIGKILL)

    def stop(self) -> None:
        self._end(signal.SIGTERM)

    def restart(self) -> None:
        """Crash, then start from what is on disk."""
        self.kill()
        self.start()

    def _end(self, how: signal.Signals) -> None:
        if self.process is not None:
            self.process.send_signal(how)
            self.process.wait()

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *_: object) -> None:
        self.kill()


class RedisServer(Server):
    """Redis with deploy/redis.conf. `arguments` override it, as in `["--maxmemory", "5mb"]`."""

    ready_line = b"Ready to accept connections"

    def __init__(self, folder: Path, port: int | None = None, arguments: Sequence[str] = ()) -> None:
        super().__init__(folder, port)
        shutil.copy(ROOT / "deploy" / "redis.conf", folder)  # Redis rewrites its file on a failover
        self.arguments = list(arguments)
        self.url = f"redis://{HOST}:{self.port}/0"

    def command(self) -> list[str]:
        return ["redis-server", "redis.conf", "--bind", HOST, "--port", str(self.port), *self.arguments]


class RedisCluster:
    """Primaries with an even share of the slots, each with `replicas` replicas. `arguments` go to every node."""

    def __init__(
        self,
        folder: Path,
        primaries: int = 3,
        replicas: int = 0,
        arguments: Sequence[str] = (),
        first_port: int | None = None,
    ) -> None:
        self.folder, self._replicas, self._arguments, self._first_port = folder, replicas, arguments, first_port
        self.nodes: list[RedisServer] = []
        for _ in range(primaries * (1 + replicas)):
            self._new_node()
        self.url = "redis+cluster://" + ",".join(f"{HOST}:{node.port}" for node in self.nodes)

    def start(self) -> Self:
        for node in self.nodes:
            node.start()
        return self.join()

    def join(self) -> Self:
        """Make a cluster of the running nodes, unless they are one already."""
        if "cluster_slots_assigned:0" in self.ask(self.nodes[0], "cluster", "info"):
            addresses = [f"{HOST}:{node.port}" for node in self.nodes]
            self.manage("create", *addresses, "--cluster-replicas", str(self._replicas))
        self.wait_until_whole()
        return self

    def add_node(self) -> RedisServer:
        """A primary with no slots."""
        node = self._new_node().start()
        self.manage("add-node", f"{HOST}:{node.port}", f"{HOST}:{self.nodes[0].port}")
        self.wait_until_whole()
        return node

    def primaries(self) -> list[RedisServer]:
        return [node for node in self.nodes if self.ask(node, "role").startswith("master")]

    def wait_until_whole(self) -> None:
        """Every node serves, all agree on the slots, and every replica follows its primary."""
        deadline = time.monotonic() + START_SECONDS
        while not (
            all("cluster_state:ok" in self.ask(node, "cluster", "info") for node in self.nodes)
            and len({self.ask(node, "cluster", "slots") for node in self.nodes}) == 1
            and not any("master_link_status:down" in self.ask(node, "info", "replication") for node in self.nodes)
        ):
            if time.monotonic() > deadline:
                raise RuntimeError(f"the cluster is not whole:\n{self.ask(self.nodes[0], 'cluster', 'nodes')}")
            time.sleep(0.1)

    def manage(self, *arguments: str) -> None:
        subprocess.run(["redis-cli", "--cluster-yes", "--cluster", *arguments], check=True, capture_output=True)

    def ask(self, node: RedisServer, *command: str) -> str:
        return subprocess.run(
            ["redis-cli", "-h", HOST, "-p", str(node.port), *command], capture_output=True
        ).stdout.decode()

    def _new_node(self) -> RedisServer:
        number = len(self.nodes)
        port = self._first_port + number if self._first_port else free_port()
        settings = {
            "cluster-enabled": "yes",
            "cluster-port": port + 100 if self._first_port else free_port(),
            "cluster-node-timeout": 4000,
            "cluster-replica-validity-factor": 0,
            "cluster-allow-replica-migration": "no",
            "repl-diskless-sync-delay": 0,
            "repl-ping-replica-period": 1,
        }
        arguments = [text for name, value in settings.items() for text in (f"--{name}", str(value))]
        self.nodes.append(RedisServer(self.folder / str(number), port, [*arguments, *self._arguments]))
        return self.nodes[-1]

    def __enter__(self) -> Self:
        try:
            return self.start()
        except BaseException:
            self.__exit__()
            raise

    def __exit__(self, *_: object) -> None:
        for node in self.nodes:
            node.kill()


class KafkaServer(Server):
    """One KRaft node. `listeners` adds ports beside the plain one, as in `{"SASL_SSL": 9093}`."""

    ready_line = b"Kafka Server started"

    def __init__(
        self,
        folder: Path,
        port: int | None = None,
        listeners: Mapping[str, int] | None = None,
        settings: Mapping[str, object] | None = None,
        format_arguments: Sequence[str] = (),
    ) -> None:
        super().__init__(folder, port)
        self.brokers = f"{HOST}:{self.port}"
        self._format_arguments = format_arguments
        controller_port = free_port()
        advertised = ",".join(
            f"{name}://{HOST}:{number}" for name, number in {"PLAINTEXT": self.port, **(listeners or {})}.items()
        )
        self.settings = {
            "process.roles": "broker,controller",
            "node.id": 1,
            "controller.quorum.voters": f"1@{HOST}:{controller_port}",
            "controller.listener.names": "CONTROLLER",
            "listeners": f"{advertised},CONTROLLER://{HOST}:{controller_port}",
            "listener.security.protocol.map": "CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT,SSL:SSL,SASL_SSL:SASL_SSL",
            "advertised.listeners": advertised,
            "log.dirs": "data",
            "auto.create.topics.enable": "false",
            "offsets.topic.replication.factor": 1,
            "offsets.topic.num.partitions": 1,
            "transaction.state.log.replication.factor": 1,
            "transaction.state.log.min.isr": 1,
            "transaction.state.log.num.partitions": 1,
            "group.initial.rebalance.delay.ms": 0,
            "group.min.session.timeout.ms": 1000,
            # A killed node may register again only once its old session has run out.
            "broker.session.timeout.ms": 4000,
            "broker.heartbeat.interval.ms": 500,
            "log.cleaner.dedupe.buffer.size": 8 << 20,
            "num.network.threads": 2,
            "num.io.threads": 2,
            **(settings or {}),
        }

    def command(self) -> list[str]:
        return self._java("kafka.Kafka", "server.properties")

    def start(self, *, detached: bool = False) -> Self:
        if not KAFKA_JARS.is_dir():
            raise RuntimeError("Kafka's jars are missing: run `make kafka`")
        properties = "".join(f"{name}={value}\n" for name, value in self.settings.items())
        (self.folder / "server.properties").write_text(properties)
        if not (self.folder / "data" / "meta.properties").exists():
            cluster_id = base64.urlsafe_b64encode(uuid.uuid4().bytes).decode().rstrip("=")
            formatter = self._java(
                "kafka.tools.StorageTool", "format", f"--cluster-id={cluster_id}", *self._format_arguments
            )
            subprocess.run(
                [*formatter, "--config=server.properties"], cwd=self.folder, check=True, stdout=subprocess.DEVNULL
            )
        return super().start(detached=detached)

    @staticmethod
    def _java(*arguments: str) -> list[str]:
        logging = f"-Dlog4j2.configurationFile={ROOT / 'scripts' / 'kafka-log4j2.properties'}"
        return [*LIGHT_JAVA, logging, "-cp", f"{KAFKA_JARS}/*", *arguments]


class RegistryServer(Server):
    """Apicurio Registry, which keeps its schemas in memory. `url` serves Confluent's API."""

    ready_line = b"Using In Memory (H2) SQL storage"

    def __init__(self, folder: Path, port: int | None = None) -> None:
        super().__init__(folder, port)
        self.url = f"http://{HOST}:{self.port}/apis/ccompat/v6"

    def command(self) -> list[str]:
        if not (jar := next(APICURIO.glob("*-runner.jar"), None)):
            raise RuntimeError("the schema registry's jars are missing: run `make registry`")
        return [*LIGHT_JAVA, f"-Dquarkus.http.host={HOST}", f"-Dquarkus.http.port={self.port}", "-jar", str(jar)]
