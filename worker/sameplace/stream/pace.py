"""When a worker fetches next. A batch costs milliseconds however small it is, so a slow stream is left to gather."""

from math import exp

MOST_WAIT_SECONDS = 0.04  # from one batch to the next
_ENOUGH_EVENTS = 16
_ENOUGH_BYTES = 64 * 1024
_BUSY_SHARE = 0.2  # of a core, that batches of fewer events may take
_RATE_SECONDS = 0.5  # that the rate is averaged over


class Pace:
    def __init__(self, cpu_seconds: float) -> None:
        self.due = 0.0
        self._rate = self._fetched_at = 0.0
        self._cpu_seconds = cpu_seconds

    def add_batch(self, events: int, size: int, fetched_at: float, cpu_seconds: float) -> None:
        """`cpu_seconds` is the process's CPU clock."""
        self._rate = self._rate * exp((self._fetched_at - fetched_at) / _RATE_SECONDS) + events / _RATE_SECONDS
        spent, self._cpu_seconds, self._fetched_at = cpu_seconds - self._cpu_seconds, cpu_seconds, fetched_at
        wait = min(MOST_WAIT_SECONDS, spent / _BUSY_SHARE, _ENOUGH_EVENTS / self._rate)
        self.due = fetched_at + (wait if size < _ENOUGH_BYTES else 0)
