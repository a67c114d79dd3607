"""Real PostgreSQL and Kafka Connect with Debezium, as local processes on loopback."""

import os
import shutil
import signal
import subprocess
from functools import cache
from pathlib import Path

from scripts.servers import HOST, ROOT, Server

DEBEZIUM_JARS = ROOT / ".services" / "debezium-jars"


@cache
def _program(name):
    return str(Path(subprocess.check_output(["pg_config", "--bindir"], text=True).strip(), name))


class PostgresServer(Server):
    """It refuses to run as root, so root runs it as the user `postgres`, who must be able to reach the folder."""

    ready_line = b"database system is ready to accept connections"

    def __init__(self, folder):
        super().__init__(folder, None)
        self._as_user = []
        if os.geteuid() == 0:
            shutil.chown(folder, "postgres")
            self._as_user = ["setpriv", "--reuid=postgres", "--regid=postgres", "--clear-groups"]
        options = ["--username=postgres", "--auth=trust", "--encoding=UTF8", "--locale=C", "--no-sync"]
        subprocess.run([*self._as_user, _program("initdb"), *options, "data"], cwd=folder, check=True)

    def command(self):
        settings = [f"--listen_addresses={HOST}", f"--port={self.port}", "--unix_socket_directories="]
        return [*self._as_user, _program("postgres"), "-D", "data", "--wal_level=logical", *settings]

    def kill(self):
        self._end(signal.SIGQUIT)  # SIGKILL would leave its children running

    def run(self, sql):
        psql = [_program("psql"), "-h", HOST, "-p", str(self.port), "-U", "postgres", "-XAtq", "-v", "ON_ERROR_STOP=1"]
        return subprocess.check_output(psql, input=sql, text=True)


class ConnectServer(Server):
    """Kafka Connect in standalone mode. `connectors` has the settings of each."""

    ready_line = b"Kafka Connect started"

    def __init__(self, folder, brokers, connectors):
        super().__init__(folder, None)
        own = {
            "bootstrap.servers": brokers,
            "listeners": f"http://{HOST}:{self.port}",
            "key.converter": "org.apache.kafka.connect.json.JsonConverter",
            "value.converter": "org.apache.kafka.connect.json.JsonConverter",
            "offset.storage.file.filename": "offsets",
            "plugin.discovery": "service_load",
        }
        self._files = [f"{number}.properties" for number in range(1 + len(connectors))]
        for name, settings in zip(self._files, [own, *connectors], strict=True):
            (folder / name).write_text("".join(f"{key}={value}\n" for key, value in settings.items()))

    def command(self):
        light = ["-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-Dlog4j2.level=INFO"]
        main = "org.apache.kafka.connect.cli.ConnectStandalone"
        return ["java", *light, "-cp", f"{DEBEZIUM_JARS}/*", main, *self._files]
