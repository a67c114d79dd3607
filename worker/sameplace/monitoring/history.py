"""The whole group's recent figures, which each process adds to the store's side table `figures`.

Time is cut into slots, kept in three rings that overwrite themselves, so the table never grows.
"""

import time
from contextlib import suppress
from math import inf
from typing import Literal, NamedTuple

from msgspec import Struct, field, msgpack

from sameplace.core.errors import Conflict
from sameplace.core.storage.store import Store
from sameplace.monitoring.batch_stats import BatchStats

TimeSpan = Literal["5m", "1h", "24h"]


class Ring(NamedTuple):
    step: int  # seconds
    slots: int

    def start_of(self, time: float) -> int:
        return int(time // self.step) * self.step

    def key(self, time: int) -> str:
        return f"slot:{self.step}:{time // self.step % self.slots}"


RINGS: dict[TimeSpan, Ring] = {"5m": Ring(5, 60), "1h": Ring(60, 60), "24h": Ring(900, 96)}
FINEST = RINGS["5m"]

SAVE_SECONDS = 2
SILENCE_SECONDS = 20  # a worker that has not reported for so long is taken to be gone
MOST_REJECTS = 50
_REJECT_SECONDS = 24 * 3600


class WorkerState(Struct):
    name: str
    group: str
    seen: float
    ready: bool
    status: str
    reject_alarm: bool
    lag: dict[int | str, int]  # by partition, as TOPIC:N where there are several topics
    unreplicated_topics: list[str]
    partitions: int = 0  # of its input topics, whoever owns them


class RecentReject(Struct):
    """Where to find a rejected event. Its text and its id, which may be any Kafka key, are only in Kafka."""

    time: float
    cause: str
    reason: str
    topic: str
    partition: int
    offset: int


class Slot(Struct):
    start: int = 0
    stats: BatchStats = field(default_factory=BatchStats)
    lag: int | None = None  # the highest seen
    store_bytes: int | None = None
    since: float = inf  # when the first of the processes that reported here started
    until: float = 0  # how far their reports reach
    was_all_owned: bool = False  # at some time, every input partition had a worker

    def seconds(self, step: int, now: float) -> float:
        """How much of the slot was counted: a stream may have begun or ended within it."""
        return max(1, min(self.until, self.start + step, now) - max(self.since, self.start))


class GroupState(Struct):
    workers: list[WorkerState] = []  # by name
    rejects: list[RecentReject] = []  # newest first

    def lags(self) -> dict[tuple[str, int | str], int]:
        """Just after a rebalance two workers may claim a partition; the later report counts."""
        by_age = sorted(self.workers, key=lambda state: state.seen)
        return {(state.group, partition): lag for state in by_age for partition, lag in state.lag.items()}

    def lag(self) -> int | None:
        return sum(lags.values()) if (lags := self.lags()) else None

    def partitions(self) -> int:
        """Each consumer group's count is the latest that one of its workers gave."""
        by_age = sorted(self.workers, key=lambda state: state.seen)
        return sum({state.group: state.partitions for state in by_age if state.partitions}.values())

    def owns_all(self) -> bool:
        return len(self.lags()) >= max(1, self.partitions())


class RecentFigures(Struct):
    """What one process has to add."""

    started: float
    time: float
    worker: WorkerState | None
    stats: dict[int, BatchStats]  # by the start of their finest slot
    rejects: list[RecentReject]
    leaving: bool


def slots(store: Store, ring: Ring, now: float) -> list[Slot]:
    """Oldest first, up to the one that `now` lies in; empty where nothing was reported."""
    last = ring.start_of(now)
    starts = range(last - (ring.slots - 1) * ring.step, last + 1, ring.step)
    stored = map(_slot, store.read_side("figures", list(map(ring.key, starts))).values())
    return [slot if slot.start == start else Slot(start) for slot, start in zip(stored, starts, strict=True)]


def group_state(store: Store, own: WorkerState | None = None) -> GroupState:
    """`own` is this process's state, which may be newer than the store's."""
    return _group(store.read_side("figures", ["group"])["group"], own)


def save(store: Store, figures: RecentFigures) -> None:
    if not figures.stats:
        return None
    keys = ["group", *{ring.key(start) for ring in RINGS.values() for start in figures.stats}]
    while True:
        stored = store.read_side("figures", keys)
        with suppress(Conflict):
            return store.write_side("figures", _added(stored, figures, store.size()), expected=stored)


def _added(stored: dict[str, bytes], figures: RecentFigures, store_bytes: int) -> dict[str, bytes]:
    rows, group = dict(stored), _group(stored["group"], figures.worker)
    lag, owns_all = group.lag(), group.owns_all()
    group.workers = [state for state in group.workers if not (figures.leaving and state is figures.worker)]
    group.rejects = [*reversed(figures.rejects), *group.rejects][:MOST_REJECTS]
    rows["group"] = msgpack.encode(group)
    until = figures.time if figures.worker else inf  # `serve` reports only when it has had events
    for ring in RINGS.values():
        for moment, stats in figures.stats.items():
            start, slot = ring.start_of(moment), _slot(rows[ring.key(moment)])
            if start < slot.start <= time.time() + ring.step:  # the ring has gone round since
                continue
            slot = slot if slot.start == start else Slot(start)
            slot.stats.add(stats)
            slot.since, slot.until = min(slot.since, figures.started), max(slot.until, until)
            slot.store_bytes, slot.was_all_owned = store_bytes, slot.was_all_owned or owns_all
            slot.lag = slot.lag if lag is None else max(lag, slot.lag or 0)
            rows[ring.key(moment)] = msgpack.encode(slot)
    return rows


def _slot(row: bytes) -> Slot:
    return msgpack.decode(row, type=Slot) if row else Slot()


def _group(row: bytes, own: WorkerState | None) -> GroupState:
    """Without the workers and rejects that are too old."""
    stored, now = msgpack.decode(row, type=GroupState) if row else GroupState(), time.time()
    states = {state.name: state for state in (*stored.workers, own) if state}
    return GroupState(
        [state for _, state in sorted(states.items()) if now - state.seen < SILENCE_SECONDS],
        [reject for reject in stored.rejects if now - reject.time < _REJECT_SECONDS],
    )
