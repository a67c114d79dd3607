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
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self

ROOT = Path(__file__).resolve().parent.parent
KAFKA_JARS = ROOT / ".services" / "kafka-jars"
APICURIO = ROOT / ".services" / "apicurio"
VALKEY = shutil.which("valkey-server") or str(ROOT / ".services" / "valkey" / "bin" / "valkey-server")
LIGHT_JAVA = ["java", "-Xms64m", "-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"]
HOST = "127.0.0.1"
START_SECONDS = 180
CLUSTER_SLOTS = 16_384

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

    def __init__(
        self, folder: Path, port: int | None = None, arguments: Sequence[str] = (), program: str = "redis-server"
    ) -> None:
        super().__init__(folder, port)
        shutil.copy(ROOT / "deploy" / "redis.conf", folder)  # Redis rewrites its file on a failover
        self.arguments, self._program = list(arguments), program
        self.url = f"redis://{HOST}:{self.port}/0"

    def command(self) -> list[str]:
        return [self._program, "redis.conf", "--bind", HOST, "--port", str(self.port), *self.arguments]


class RedisCluster:
    """Primaries with an even share of the slots, each with `replicas` replicas. `arguments` go to every node."""

    def __init__(
        self,
        folder: Path,
        primaries: int = 3,
        replicas: int = 0,
        arguments: Sequence[str] = (),
        first_port: int | None = None,
        program: str = "redis-server",
    ) -> None:
        self.folder, self._primaries, self._arguments, self._first_port = folder, primaries, arguments, first_port
        self._program = program
        self._bus_ports: dict[RedisServer, int] = {}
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
            count = self._primaries
            for number, node in enumerate(self.nodes):
                self.tell(node, "cluster", "set-config-epoch", number + 1)
                if number < count:
                    first, end = (round(CLUSTER_SLOTS * share / count) for share in (number, number + 1))
                    self.tell(node, "cluster", "addslotsrange", first, end - 1)
            self._introduce(self.nodes)
            for number, node in enumerate(self.nodes[count:]):
                self.tell(node, "cluster", "replicate", self.id_of(self.nodes[number % count]))
        self.wait_until_whole()
        return self

    def add_node(self, replica_of: RedisServer | None = None) -> RedisServer:
        """A replica, or else a primary with no slots."""
        node = self._new_node().start()
        self._introduce([node])
        if replica_of:
            self.tell(node, "cluster", "replicate", self.id_of(replica_of))
        self.wait_until_whole()
        return node

    def primaries(self) -> list[RedisServer]:
        return [node for node in self.nodes if self.ask(node, "role").startswith("master")]

    def id_of(self, node: RedisServer) -> str:
        return self.ask(node, "cluster", "myid").strip()

    def wait_until_whole(self) -> None:
        """Every node serves, all agree on the slots, and every replica follows its primary."""

        def owners(node: RedisServer) -> frozenset[tuple[str, ...]]:
            lines = map(str.split, self.ask(node, "cluster", "nodes").splitlines())
            return frozenset((words[0], *words[8:]) for words in lines if words[8:])

        self._wait(
            lambda: (
                all("cluster_state:ok" in self.ask(node, "cluster", "info") for node in self.nodes)
                and not any("master_link_status:down" in self.ask(node, "info", "replication") for node in self.nodes)
                and len(set(map(owners, self.nodes))) == 1
            )
        )

    def ask(self, node: RedisServer, *command: object) -> str:
        return subprocess.run(
            ["redis-cli", "-h", HOST, "-p", str(node.port), *map(str, command)], capture_output=True
        ).stdout.decode()

    def tell(self, node: RedisServer, *command: object) -> None:
        if not (answer := self.ask(node, *command)).startswith("OK"):
            raise RuntimeError(f"Redis answered {command} with: {answer}")

    def _introduce(self, new_nodes: Sequence[RedisServer]) -> None:
        """Each to each, since gossip takes many seconds."""
        for node in new_nodes:
            for other in self.nodes[: self.nodes.index(node)]:
                self.tell(node, "cluster", "meet", HOST, other.port, self._bus_ports[other])
        ids = list(map(self.id_of, self.nodes))
        for node in self.nodes:
            self._wait(lambda: all(map(self.ask(node, "cluster", "nodes").__contains__, ids)))  # noqa: B023

    def _wait(self, condition: Callable[[], bool]) -> None:
        deadline = time.monotonic() + START_SECONDS
        while not condition():
            if time.monotonic() > deadline:
                raise RuntimeError(f"the cluster is not whole:\n{self.ask(self.nodes[0], 'cluster', 'nodes')}")
            time.sleep(0.2)

    def _new_node(self) -> RedisServer:
        number = len(self.nodes)
        port = self._first_port + number if self._first_port else free_port()
        bus_port = port + 100 if self._first_port else free_port()
        settings = {
            "cluster-enabled": "yes",
            "cluster-port": bus_port,
            "cluster-node-timeout": 4000,
            "cluster-replica-validity-factor": 0,
            "cluster-allow-replica-migration": "no",
            "repl-diskless-sync-delay": 0,
            "repl-ping-replica-period": 1,
        }
        arguments = [text for name, value in settings.items() for text in (f"--{name}", str(value))]
        node = RedisServer(self.folder / str(number), port, [*arguments, *self._arguments], self._program)
        self.nodes.append(node)
        self._bus_ports[node] = bus_port
        return node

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
