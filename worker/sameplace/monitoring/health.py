"""The verdict on the whole group."""

from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from sameplace.core.storage.setup import setup_of
from sameplace.core.storage.store import NodeState, Store
from sameplace.engine.questions.results import Stats
from sameplace.monitoring import history
from sameplace.monitoring.batch_stats import BatchStats
from sameplace.monitoring.history import FINEST, RINGS, GroupState, Slot
from sameplace.stores.purging import REPLICAS_WARNING, purge_state

LATE_SECONDS = 10
STALL_SECONDS = 60
REBALANCE_SECONDS = 30
BEHIND_SECONDS = 60
BEHIND_EVENTS = 1000
NEARLY_FULL = 0.85
SAMPLE_SECONDS = 60
SAMPLE_EVENTS = 6
LEAST_WITHOUT_PLACE = 3

Finding = tuple[Literal["failing", "warning"], str]


class Health(Struct):
    """`idle` is a store that no worker has used. Notes are standing risks of the set-up, and leave the level alone."""

    level: Literal["healthy", "idle", "warning", "failing"]
    findings: list[str]
    notes: list[str] = []


def judge(
    store: Store, stats: Stats, nodes: list[NodeState], group: GroupState, finest: list[Slot], rate: float, now: float
) -> Health:
    """`finest` are the settled slots of the last five minutes, and `rate` is the events now handled a second."""
    findings = [
        *_of_workers(group, finest, store, now),
        *_of_lag(group.lag() or 0, rate, finest),
        *_of_outcomes(group, _latest_events(store, now)),
        *_of_store(stats, nodes),
    ]
    findings.sort(key=lambda finding: finding[0] != "failing")
    health = Health("healthy" if group.workers else "idle", [text for _, text in findings], list(_notes(group, store)))
    if findings:
        health.level = findings[0][0]
    return health


def _of_workers(group: GroupState, finest: list[Slot], store: Store, now: float) -> Iterator[Finding]:
    some_run = any(worker.ready for worker in group.workers)
    for worker in group.workers:
        if not worker.ready:
            yield "warning" if some_run else "failing", f"{worker.name}: {worker.status}"
        elif now - worker.seen > LATE_SECONDS:
            yield "warning", f"{worker.name} has not reported for {now - worker.seen:.0f} seconds"
    if some_run and not group.owns_all():
        yield _of_unowned(group, finest)
    if not group.workers and (setup := setup_of(head := store.head())) and setup.announces:
        unrecovered = "The store is new or was restarted, and no worker has recovered it yet"
        yield "failing", "No worker is running" if head.epoch_id else unrecovered


def _of_unowned(group: GroupState, finest: list[Slot]) -> Finding:
    lasts = all(slot.store_bytes and not slot.was_all_owned for slot in finest[-REBALANCE_SECONDS // FINEST.step :])
    if owned := len(group.lags()):
        what = f"No worker owns {group.partitions() - owned:,} of the {group.partitions():,} input partitions"
        return ("failing", what) if lasts else ("warning", f"{what} yet, as the group is rebalancing")
    if lasts:
        return "failing", "Nothing reads the input topic: no worker owns a partition"
    return "warning", "No worker owns a partition yet, as the group is rebalancing"


def _of_lag(lag: int, rate: float, finest: list[Slot]) -> Iterator[Finding]:
    if lag and all(slot.lag and not slot.stats.handled for slot in finest[-STALL_SECONDS // FINEST.step :]):
        yield "failing", f"Stalled: {lag:,} events wait, and none was handled in the last minute"
    elif lag > max(BEHIND_EVENTS, rate * BEHIND_SECONDS):
        yield "warning", f"More than a minute behind: {lag:,} events wait"


def _of_outcomes(group: GroupState, latest: BatchStats) -> Iterator[Finding]:
    rejected, unplaced = latest.outcomes.get("rejected", 0), latest.outcomes.get("unplaced", 0)
    most_got_no_place = rejected + unplaced >= LEAST_WITHOUT_PLACE and rejected + unplaced > latest.events / 2
    if most_got_no_place and unplaced > latest.events / 4:
        yield "warning", f"{unplaced:,} of the latest {latest.events:,} events named no place, and stay unplaced"
    if most_got_no_place and rejected > latest.events / 4:
        yield "warning", f"{rejected:,} of the latest {latest.events:,} events were rejected: see the dead letters"
    elif any(worker.reject_alarm for worker in group.workers):
        yield "warning", "Many events are being rejected: see the dead letters"
    for topic in sorted({reject.topic for reject in group.rejects if reject.cause == "table_truncated"}):
        yield "warning", f"The table behind {topic} was truncated, and its records were not erased"


def _of_store(stats: Stats, nodes: list[NodeState]) -> Iterator[Finding]:
    for node in nodes:
        if node.limit_bytes and node.bytes > NEARLY_FULL * node.limit_bytes:
            name = f"The store's node {node.address}" if len(nodes) > 1 else "The store"
            yield "warning", f"{name} is {node.bytes / node.limit_bytes:.0%} full"
    if stats.erased_text and stats.erased_text.problem:
        yield "warning", f"Erased text may remain in the store's files: {stats.erased_text.problem}"


def _notes(group: GroupState, store: Store) -> Iterator[str]:
    if topics := sorted({topic for worker in group.workers for topic in worker.unreplicated_topics}):
        yield f"One replica only, so the loss of a broker's disk loses messages: {', '.join(topics)}"
    if purge_state(store).replicas:
        yield REPLICAS_WARNING


def _latest_events(store: Store, now: float) -> BatchStats:
    """The last minute's. On a slow stream it goes back until there are enough to judge by, for at most a day."""
    for ring in RINGS.values():
        latest = BatchStats()
        for slot in reversed(history.slots(store, ring, now)):
            latest.add(slot.stats)
            if latest.events >= SAMPLE_EVENTS and slot.start <= now - SAMPLE_SECONDS:
                return latest
    return latest
