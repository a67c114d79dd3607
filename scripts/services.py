"""`make services` and `make services-stop`: Kafka and Redis on fixed ports, with their data in .services/."""

import argparse
import os
import signal
import subprocess
import time

from scripts.servers import HOST, ROOT, KafkaServer, RedisServer, Server, is_listening

KAFKA_PORT = 19092
REDIS_PORT = 16379


def servers() -> dict[str, Server]:
    return {
        "Kafka": KafkaServer(ROOT / ".services" / "kafka", KAFKA_PORT),
        "Redis": RedisServer(ROOT / ".services" / "redis", REDIS_PORT),
    }


def start() -> None:
    for name, server in servers().items():
        if not is_listening(server.port):
            server.start(detached=True)
            assert server.process is not None
            (server.folder / "pid").write_text(str(server.process.pid))
        print(f"{name} listens on {HOST}:{server.port}")


def stop() -> None:
    for name, server in servers().items():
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
    actions = {"start": start, "stop": stop}
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("action", choices=actions)
    actions[arguments.parse_args().action]()
