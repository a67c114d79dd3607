"""Parsing or matching the next batches in other processes, while this one is decided or written.

Batches come out in their order, so the grouping is the same for any number of processes. A small input starts none.
A further one starts only when a batch had to be waited for, so no more run than the caller can keep up with.
"""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, suppress
from copy import copy
from functools import partial
from typing import TYPE_CHECKING, Generic, TypeVar

from sameplace.core.answers import Rejected
from sameplace.core.errors import SameplaceError
from sameplace.core.events import Event
from sameplace.core.settings import Settings
from sameplace.engine.child_process import ChildProcess, ProcessFailed, can_start
from sameplace.engine.reading.address_reader import AddressReader
from sameplace.engine.reading.reader_process import ReaderProcess
from sameplace.files.batches import Batch

if TYPE_CHECKING:
    from sameplace.engine.deciding import Task
    from sameplace.engine.engine import Engine

T = TypeVar("T")
P = TypeVar("P", bound=ChildProcess)
Events = Sequence[Event | Rejected]

_EVENTS_WORTH_A_PROCESS = 35_000  # starting one costs as much as parsing 12,000
_MOST_BY_DEFAULT = 8  # a container may see far more cores than it can use, and each process takes 150 MB


def prepared_ahead(
    batches: Iterable[Batch], engine: "Engine", processes: int | None
) -> Generator[tuple[Batch, list["Task"]], None, None]:
    """Each batch, with what `engine.prepare` makes of its events."""

    def prepare(read: AddressReader, events: Events) -> list["Task"]:
        preparer = copy(engine)
        preparer.read = read
        return preparer.prepare(events)

    return read_ahead(batches, prepare, engine.read, engine.settings, processes)


def read_ahead(
    batches: Iterable[Batch],
    work: Callable[[AddressReader, Events], list[T]],
    read: AddressReader,
    settings: Settings,
    processes: int | None,
) -> Generator[tuple[Batch, list[T]], None, None]:
    return work_ahead(batches, partial(work, read), work, partial(ReaderProcess, settings, read.parser.name), processes)


def work_ahead(
    batches: Iterable[Batch],
    work_here: Callable[[Events], list[T]],
    work_there: Callable[[P, Events], list[T]],
    start: Callable[[], P],
    processes: int | None,
) -> Generator[tuple[Batch, list[T]], None, None]:
    """With 0 processes nothing is read ahead. Where the input fails, the batches before still come."""
    if processes is None:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        processes = min(cores, _MOST_BY_DEFAULT) if cores > 1 else 0
    if processes < 0:
        raise SameplaceError("the number of processes cannot be negative")
    if not (processes and can_start()):
        yield from ((batch, work_here(batch.events)) for batch in batches)
        return
    with closing(_Pool(work_there, start, processes)) as pool:
        coming = iter(batches)
        ahead: deque[tuple[Batch, Future[list[T]] | None]] = deque()
        failure: Exception | None = None
        seen = 0

        def fill(size: int) -> None:
            nonlocal failure, seen
            try:
                while not failure and len(ahead) < size and (batch := next(coming, None)):
                    is_first, seen = not seen, seen + len(batch.events)
                    is_worth = not is_first and seen >= _EVENTS_WORTH_A_PROCESS
                    ahead.append((batch, pool.submit(batch.events) if is_worth else None))
            except Exception as error:
                failure = error

        fill(1)
        while ahead:
            batch, future = ahead.popleft()
            made = pool.result(future) if future else None
            fill(pool.size)
            yield batch, work_here(batch.events) if made is None else made
            del batch, future, made
        if failure:
            raise failure


class _Pool(Generic[P, T]):
    """Each process has a thread here that waits for it. Once one has failed, the caller does all further work."""

    def __init__(self, work: Callable[[P, Events], list[T]], start: Callable[[], P], most: int) -> None:
        self.size = 1
        self._work, self._start, self._most = work, start, most
        self._threads = ThreadPoolExecutor(most)
        self._processes: list[P] = []
        self._busy: dict[Future[list[T]], P] = {}
        self._started: set[P] = set()
        self._has_failed = False

    def submit(self, events: Events) -> Future[list[T]] | None:
        if self._has_failed:
            return None
        idle = [process for process in self._processes if process not in self._busy.values()]
        try:
            if not idle:
                self._processes += (idle := [self._start()])
        except ProcessFailed:
            self._has_failed = True
            return None
        self._busy[future := self._threads.submit(self._work, idle[0], events)] = idle[0]
        return future

    def result(self, future: Future[list[T]]) -> list[T] | None:
        process = self._busy.pop(future)
        if process in self._started and not future.done():  # a wait for its first batch was a wait for it to start
            self.size = min(self.size + 1, self._most)
        self._started.add(process)
        with suppress(ProcessFailed):
            return future.result()
        self._has_failed = True
        return None

    def close(self) -> None:
        for process in self._processes:
            process.kill()
        self._threads.shutdown()
        for process in self._processes:
            process.close()
