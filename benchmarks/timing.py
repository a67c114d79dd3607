"""What processes cost: CPU time, wall time and memory, watched from outside."""

import argparse
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

import psutil
import redis

from scripts.servers import RedisServer

SAMEPLACE = (sys.executable, "-m", "sameplace")
_SECONDS_BETWEEN_LOOKS = 0.04, 0.25  # at first, so that a short run's peak is seen, and later


class Usage(NamedTuple):
    cpu_seconds: float
    megabytes: float


@dataclass(frozen=True)
class Timing:
    cpu_seconds: float
    wall_seconds: float
    megabytes: float

    COLUMNS = ("wall s", "CPU s", "CPU µs an event", "peak MB")

    def cells(self, events: int) -> list[str]:
        times = f"{self.wall_seconds:.2f}", f"{self.cpu_seconds:.2f}", f"{1e6 * self.cpu_seconds / events:,.0f}"
        return [*times, f"{self.megabytes:,.0f}"]

    def then(self, later: "Timing") -> "Timing":
        seconds = self.cpu_seconds + later.cpu_seconds, self.wall_seconds + later.wall_seconds
        return Timing(*seconds, max(self.megabytes, later.megabytes))


def usage(*pids: int) -> Usage:
    """CPU time so far and resident memory now, summed over the processes and all their descendants."""
    seconds = size = 0.0
    for pid in pids:
        with suppress(psutil.NoSuchProcess):
            for process in (root := psutil.Process(pid), *root.children(recursive=True)):
                times = process.cpu_times()
                seconds += times.user + times.system + times.children_user + times.children_system
                size += process.memory_info().rss
    return Usage(seconds, size / 1e6)


def redis_bytes(server: RedisServer) -> int:
    with redis.Redis.from_url(server.url) as client:
        return client.info("memory")["used_memory"]


def count_lines(path: Path) -> int:
    with path.open("rb") as lines:
        return sum(1 for _ in lines)


class Watch:
    """Follows the processes in `pids` from a thread, and calls `on_look` after each look at them."""

    def __init__(self, pids: Sequence[int] = (), on_look: Callable[[Self], None] = lambda _: None) -> None:
        self.pids, self.usage, self.peak_megabytes = list(pids), Usage(0, 0), 0.0
        self._on_look, self._ended = on_look, threading.Event()

    def __enter__(self) -> Self:
        self._cpu_before, self._began = usage(*self.pids).cpu_seconds, time.monotonic()
        self._thread = ThreadPoolExecutor(1)
        self._following = self._thread.submit(self._follow)
        return self

    def __exit__(self, *_: object) -> None:
        wall_seconds = self.seconds
        self._ended.set()
        self._thread.shutdown()
        self._following.result()
        self._look()
        cpu_seconds = self.usage.cpu_seconds - self._cpu_before
        self.timing = Timing(cpu_seconds, wall_seconds, self.peak_megabytes)

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._began

    def _follow(self) -> None:
        while not self._ended.wait(_SECONDS_BETWEEN_LOOKS[self.seconds > 2]):
            self._look()

    def _look(self) -> None:
        now = usage(*self.pids)
        self.usage = Usage(max(now.cpu_seconds, self.usage.cpu_seconds), now.megabytes or self.usage.megabytes)
        self.peak_megabytes = max(self.peak_megabytes, now.megabytes)
        self._on_look(self)


def timed(
    command: Sequence[object],
    on_look: Callable[[Watch], None] = lambda _: None,
    env: Mapping[str, str] | None = None,
) -> Timing:
    """A whole command, with its threads and children."""
    words = list(map(str, command))
    with Watch(on_look=on_look) as watch:
        process = subprocess.Popen(words, stdout=subprocess.DEVNULL, env={**os.environ, **(env or {})})
        watch.pids.append(process.pid)
        os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)  # left unreaped, it still shows its CPU time
    if process.wait():
        sys.exit(f"failed: {' '.join(words)}")
    return watch.timing


def argument_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("file", type=Path, help="JSON Lines of valid events with distinct ids")
    return parser


def print_row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def print_header(*names: object) -> None:
    print()
    print_row(*names)
    print_row(*["---"] * len(names))
