"""Counts what a process decides, and passes it on: to the log, the reject alarm, the metrics and the dashboard."""

import asyncio
import os
import socket
import time
from collections import defaultdict, deque
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress

from sameplace.core.answers import Answer, Rejected
from sameplace.core.errors import SameplaceError
from sameplace.core.storage.notices import Notice
from sameplace.engine.progress import partition_of_name
from sameplace.engine.thread import EngineThread
from sameplace.monitoring import history
from sameplace.monitoring.batch_stats import SECONDS_BOUNDS, BatchStats, Histogram
from sameplace.monitoring.history import FINEST, MOST_REJECTS, SAVE_SECONDS, RecentFigures, RecentReject, WorkerState
from sameplace.monitoring.logs import log, log_bug
from sameplace.monitoring.reject_alarm import DEFAULT_SHARE, RejectAlarm

UNREADY_SECONDS = 60
_REPEAT_SECONDS = 30
_LAST_SAVE_SECONDS = 2
_MOST_UNSAVED = 300 // SAVE_SECONDS


class Reporter:
    """`group` is a worker's consumer group; `serve` has none. Its methods run on the event loop, and never wait."""

    def __init__(self, group: str | None = None, alarm_share: float = DEFAULT_SHARE) -> None:
        self.totals, self.batch_seconds = BatchStats(), Histogram()
        self._group, self._name = group, f"{socket.gethostname()}:{os.getpid()}"
        self._status, self._heartbeat, self._warned_at = "starting", time.monotonic(), 0.0
        self._alarm, self._alarm_is_raised = RejectAlarm(alarm_share), False
        self._started = self._taken_at = time.time()
        self._lag: dict[int | str, int] = {}
        self._partitions = 0
        self._unreplicated_topics: list[str] = []
        self._unlogged = BatchStats()
        self._unsaved: defaultdict[int, BatchStats] = defaultdict(BatchStats)
        self._rejects: deque[RecentReject] = deque(maxlen=MOST_REJECTS)

    def count(self, answers: Sequence[Answer], timestamps_ms: Sequence[int] = ()) -> BatchStats:
        """Answers from Kafka or from the HTTP API."""
        now = time.time()
        stats = BatchStats.of(answers, timestamps_ms, now)
        self.totals.add(stats)
        self._unsaved[FINEST.start_of(now)].add(stats)
        return stats

    def batch(self, notices: Sequence[Notice], seconds: float, timestamps_ms: Sequence[int]) -> None:
        stats = self.count([notice.answer for notice in notices], timestamps_ms)
        self._heartbeat = time.monotonic()
        self._unlogged.add(stats)
        self._alarm.count(self._heartbeat, stats.events, stats.outcomes["rejected"])
        self.batch_seconds.add(Histogram.of([(seconds, 1)], SECONDS_BOUNDS))
        for notice in notices if stats.rejects else ():
            if isinstance(answer := notice.answer, Rejected) and notice.position:
                (topic, partition), offset = partition_of_name(notice.position[0]), notice.position[1]
                self._rejects.append(RecentReject(time.time(), answer.cause, answer.reason, topic, partition, offset))
                if answer.cause == "table_truncated":
                    log.error(answer.reason, topic=topic, partition=partition, offset=offset)

    def lag(self, lag: Mapping[int | str, int], partitions: int = 0) -> None:
        """Comes every second, even while the batch loop hangs, so it is no heartbeat."""
        self._lag, self._partitions = dict(lag), partitions
        was_raised, self._alarm_is_raised = self._alarm_is_raised, self._alarm.is_raised(time.monotonic())
        if self._alarm_is_raised and not was_raised:
            log.error("a flood of rejected events", rejected=self._alarm.rejects, of=self._alarm.events)
        elif was_raised and not self._alarm_is_raised:
            log.info("the flood of rejected events has ended")

    def unreplicated(self, topics: list[str]) -> None:
        self._unreplicated_topics = topics
        if topics:
            log.warning("topics with one replica: the loss of one broker's disk loses their messages", topics=topics)

    def running(self) -> None:
        if self._set_status("running"):
            log.info("running")

    def recovering(self) -> None:
        if self._set_status("recovering"):
            log.info("recovering: the store is new or was restarted, and is checked against the output topic")

    def waiting(self, reason: str) -> None:
        if self._set_status(reason) or time.monotonic() - self._warned_at > _REPEAT_SECONDS:
            self._warned_at = time.monotonic()
            log.warning("paused, and trying again", reason=reason)

    def log_progress(self) -> None:
        stats, self._unlogged = self._unlogged, BatchStats()
        log.info("progress", events=stats.events, rejects=stats.rejects, lag=sum(self._lag.values()))

    def silence(self) -> float:
        """Seconds since a running batch loop's last heartbeat. One that waits out an outage is not silent."""
        return time.monotonic() - self._heartbeat if self._status == "running" else 0

    def worker(self) -> WorkerState | None:
        if self._group is None:
            return None
        status = self._status if self.silence() < UNREADY_SECONDS else "not responding"
        details = self._alarm_is_raised, self._lag, self._unreplicated_topics, self._partitions
        return WorkerState(self._name, self._group, time.time(), status == "running", status, *details)

    def take_figures(self, *, leaving: bool = False) -> RecentFigures:
        now, worker = time.time(), self.worker()
        for moment in (self._taken_at, now) if worker else ():  # also with no events, as an idle slot is no gap
            self._unsaved.setdefault(FINEST.start_of(moment), BatchStats())
        figures = RecentFigures(self._started, now, worker, dict(self._unsaved), list(self._rejects), leaving)
        self._taken_at = now
        self._unsaved.clear()
        self._rejects.clear()
        return figures

    def _set_status(self, status: str) -> bool:
        """Also the batch loop's heartbeat. Returns whether the status changed."""
        before, self._status, self._heartbeat = self._status, status, time.monotonic()
        return status != before


@asynccontextmanager
async def saving_figures(reporter: Reporter, call: EngineThread) -> AsyncIterator[None]:
    """Adds the process's figures to the group's every few seconds. In an outage it keeps the last five minutes'."""
    stopping = asyncio.Event()
    unsaved: deque[RecentFigures] = deque(maxlen=_MOST_UNSAVED)

    async def keep_saving() -> None:
        leaving = False
        while not leaving:
            with suppress(TimeoutError):
                leaving = await asyncio.wait_for(stopping.wait(), SAVE_SECONDS)
            unsaved.append(reporter.take_figures(leaving=leaving))
            try:
                while unsaved:
                    await call(lambda engine: history.save(engine.store, unsaved[0]))
                    unsaved.popleft()
                await call(lambda engine: engine.list_largest())
            except SameplaceError:
                pass  # the worker and the probes tell of outages
            except Exception as error:
                log_bug("the dashboard's figures met a bug", error)

    task = asyncio.create_task(keep_saving())
    try:
        yield
    finally:
        stopping.set()
        with suppress(TimeoutError):
            await asyncio.wait_for(task, _LAST_SAVE_SECONDS)
