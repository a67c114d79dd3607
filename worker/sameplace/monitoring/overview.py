"""The dashboard's first page: a verdict on the whole group, and the figures behind it."""

import time

from msgspec import Struct

from sameplace.core.errors import StoreUnavailable
from sameplace.core.storage.store import NodeState
from sameplace.engine.engine import Engine
from sameplace.engine.questions import queries
from sameplace.engine.questions.results import Stats
from sameplace.monitoring import history
from sameplace.monitoring.batch_stats import SCORE_BOUNDS, SECONDS_BOUNDS, BatchStats, Outcome
from sameplace.monitoring.health import Health, judge
from sameplace.monitoring.history import FINEST, RINGS, Slot, TimeSpan, WorkerState

RECENT_SECONDS = 15


class ChartPoint(Struct):
    """Figures of the time slot that starts at `time`. Null is unknown; latencies are in seconds."""

    time: int
    per_second: dict[Outcome, float]
    lag: int | None
    latency_p50: float | None
    latency_p99: float | None
    store_bytes: int | None


class Overview(Struct):
    """`now` covers the last 15 seconds; the points and all counts cover the span that was asked for."""

    time: float  # by the server's clock
    health: Health
    workers: list[WorkerState]
    store: Stats
    now: ChartPoint
    step: int
    points: list[ChartPoint]
    outcomes: dict[Outcome, int]
    rejects: dict[str, int]
    countries: dict[str, int]
    scores: list[tuple[float, int]]
    nodes: list[NodeState]


def overview(engine: Engine, span: TimeSpan, own: WorkerState | None) -> Overview:
    nodes = engine.store.nodes()
    if len(nodes) > 1 and (silent := [node.address for node in nodes if node.problem]):
        raise StoreUnavailable(f"no answer from {', '.join(silent)}, of the Redis Cluster's {len(nodes)} primaries")
    store, stats, now = engine.store, queries.stats(engine), time.time()
    group, ring = history.group_state(store, own), RINGS[span]
    slots, finest = history.slots(store, ring, now), _settled(history.slots(store, FINEST, now), now)

    recent = finest[-RECENT_SECONDS // FINEST.step :]
    since, start = min(slot.since for slot in recent), recent[0].start
    merged = Slot(start, _sum(recent), group.lag(), stats.bytes, since, until=now)
    seconds = merged.seconds(RECENT_SECONDS, now)
    total = _sum(slots)
    return Overview(
        now,
        judge(store, stats, nodes, group, finest, merged.stats.handled / seconds, now),
        group.workers,
        stats,
        _point(merged, seconds),
        ring.step,
        [_point(slot, slot.seconds(ring.step, now)) for slot in _settled(slots, now)],
        total.outcomes,
        total.rejects,
        total.countries,
        [(bound, total.scores.counts.get(bound, 0)) for bound in SCORE_BOUNDS],
        nodes,
    )


def _settled(slots: list[Slot], now: float) -> list[Slot]:
    """Without a last slot that some workers have yet to report on, which would look like a dip."""
    return [slot for slot in slots if slot.start + FINEST.step + history.SAVE_SECONDS + 1 <= now]


def _sum(slots: list[Slot]) -> BatchStats:
    total = BatchStats()
    for slot in slots:
        total.add(slot.stats)
    return total


def _point(slot: Slot, seconds: float) -> ChartPoint:
    p50, p99 = (slot.stats.latencies.quantile(share, SECONDS_BOUNDS) for share in (0.5, 0.99))
    rates = {outcome: round(count / seconds, 6) for outcome, count in slot.stats.outcomes.items()}
    return ChartPoint(slot.start, rates, slot.lag, p50, p99, slot.store_bytes)
