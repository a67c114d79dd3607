"""CPU time of a command, beside the yardstick U: the CPU time of `usaddress.parse` on one line of the same events."""

import json
import os
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import usaddress

SAMEPLACE = (sys.executable, "-m", "sameplace")
_YARDSTICK_LINES = 500
_SECONDS_BETWEEN_YARDSTICKS = 3


@dataclass(frozen=True)
class Timing:
    cpu_seconds: float
    wall_seconds: float
    megabytes: float
    yardstick_seconds: float

    def in_yardsticks(self, events: int) -> float:
        return self.cpu_seconds / events / self.yardstick_seconds


def yardstick(addresses: list[str]) -> float:
    began = time.thread_time()
    for address in addresses:
        usaddress.parse(address)
    return (time.thread_time() - began) / len(addresses)


def sample_addresses(events: Path) -> list[str]:
    with events.open("rb") as lines:
        return [json.loads(line)["address"] for line in islice(lines, _YARDSTICK_LINES)]


def timed(command: list[object], addresses: list[str], output: Path | None = None) -> Timing:
    """The yardstick is taken again and again while the command runs, so both meet the same machine."""
    yardsticks, began = [yardstick(addresses)], time.monotonic()
    with (output or Path(os.devnull)).open("wb") as stream:
        process = subprocess.Popen(list(map(str, command)), stdout=stream)
    due = began + _SECONDS_BETWEEN_YARDSTICKS
    while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
        time.sleep(0.005)
        if time.monotonic() > due:
            yardsticks.append(yardstick(addresses))
            due = time.monotonic() + _SECONDS_BETWEEN_YARDSTICKS
    wall, (_, process.returncode, usage) = time.monotonic() - began, ended
    if process.returncode:
        sys.exit(f"failed: {' '.join(map(str, command))}")
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
    return Timing(usage.ru_utime + usage.ru_stime, wall, megabytes, statistics.mean(yardsticks))


def print_row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def print_header(*names: str) -> None:
    print_row(*names)
    print_row(*["---"] * len(names))
