"""The whole group's recent figures, which each process adds to the store's notes.

Time is cut into slots, kept in three rings that overwrite themselves, so the notes never grow.
"""

from contextlib import suppress
from typing import Literal, NamedTuple

from msgspec import Struct, field

from sameplace.core.errors import Conflict
from sameplace.core.ledger import Ledger
from sameplace.engine import Engine
from sameplace.web.tally import Tally

Span = Literal["5m", "1h", "24h"]


class Ring(NamedTuple):
    step: int  # seconds
    slots: int

    def start_of(self, time: float) -> int:
        return int(time // self.step) * self.step

    def note(self, start: int) -> str:
        return f"{_PREFIX}slot:{self.step}:{start // self.step % self.slots}"


RINGS: dict[Span, Ring] = {"5m": Ring(5, 60), "1h": Ring(60, 60), "24h": Ring(900, 96)}
FINEST = RINGS["5m"]

REPORT_SECONDS = 2
SILENCE_SECONDS = 20  # a worker that has not reported for so long is taken to be gone
MOST_DEAD_LETTERS = 50
DEAD_LETTER_SECONDS = 24 * 3600

_PREFIX = "live:1:"  # a new format takes a new number; exports leave these notes out
_WORKERS, _DEAD_LETTERS = f"{_PREFIX}workers", f"{_PREFIX}dead-letters"
_ATTEMPTS = 3


class WorkerState(Struct):
    name: str
    group: str
    seen: float
    ready: bool
    status: str
    reject_alarm: bool
    lag: dict[int, int]  # by partition


class DeadLetter(Struct):
    """Where to find a rejected event. Its text and its id, which may be any Kafka key, are only in Kafka."""

    time: float
    cause: str
    reason: str
    topic: str
    partition: int
    offset: int


class Slot(Struct):
    start: int = 0
    tally: Tally = field(default_factory=Tally)
    lag: int | None = None  # the highest seen
    store_bytes: int | None = None


class Report(Struct):
    """What one process has to add."""

    time: float
    worker: WorkerState | None
    tallies: dict[int, Tally]  # by the start of their finest slot
    dead_letters: list[DeadLetter]
    leaving: bool = False


def save(engine: Engine, report: Report) -> bool:
    """False where it has to wait: others keep writing the same notes, or the store is new or being recovered."""
    for _ in range(_ATTEMPTS):
        ledger = engine.view()
        if not ledger.head.life:
            break
        _add(ledger, report, engine.store.size())
        with suppress(Conflict):
            engine.store.commit(ledger.change())
            return True
    return False


def slots(ledger: Ledger, ring: Ring, now: float) -> list[Slot]:
    """Oldest first, up to the one that `now` lies in; empty where nothing was reported."""
    last = ring.start_of(now)
    starts = range(last - (ring.slots - 1) * ring.step, last + 1, ring.step)
    ledger.notes.fetch(map(ring.note, starts))
    stored = (ledger.note(ring.note(start), Slot()) for start in starts)
    return [slot if slot.start == start else Slot(start) for slot, start in zip(stored, starts, strict=True)]


def workers(ledger: Ledger, now: float, latest: WorkerState | None = None) -> list[WorkerState]:
    """`latest` is this process's own state, which may be newer than the store's."""
    stored: list[WorkerState] = ledger.note(_WORKERS, [], list[WorkerState])
    states = {state.name: state for state in stored}
    if latest:
        states[latest.name] = latest
    return [state for _, state in sorted(states.items()) if now - state.seen < SILENCE_SECONDS]


def total_lag(states: list[WorkerState]) -> int | None:
    """Just after a rebalance two workers may claim a partition; the later report counts."""
    by_age = sorted(states, key=lambda state: state.seen)
    lags = {(state.group, partition): lag for state in by_age for partition, lag in state.lag.items()}
    return sum(lags.values()) if lags else None


def dead_letters(ledger: Ledger, now: float) -> list[DeadLetter]:
    """Newest first."""
    letters: list[DeadLetter] = ledger.note(_DEAD_LETTERS, [], list[DeadLetter])
    return [letter for letter in letters if now - letter.time < DEAD_LETTER_SECONDS]


def _add(ledger: Ledger, report: Report, store_bytes: int) -> None:
    now, own = report.time, report.worker
    tallies = {FINEST.start_of(now): Tally(), **report.tallies}
    notes = [ring.note(start) for ring in RINGS.values() for start in tallies]
    ledger.notes.fetch([_WORKERS, _DEAD_LETTERS, *notes])

    states = workers(ledger, now, own)
    if own:
        ledger.put_note(_WORKERS, [state for state in states if not (report.leaving and state is own)])
    letters = [*reversed(report.dead_letters), *dead_letters(ledger, now)][:MOST_DEAD_LETTERS]
    if letters != ledger.note(_DEAD_LETTERS, [], list[DeadLetter]):
        ledger.put_note(_DEAD_LETTERS, letters)

    lag = total_lag(states)
    for ring in RINGS.values():
        for time, tally in tallies.items():
            start, slot = ring.start_of(time), ledger.note(ring.note(time), Slot())
            if start < slot.start <= now + ring.step:  # the ring has gone round since this tally's time
                continue
            slot = slot if slot.start == start else Slot(start)
            slot.tally.add(tally)
            slot.store_bytes = store_bytes
            slot.lag = slot.lag if lag is None else max(lag, slot.lag or 0)
            ledger.put_note(ring.note(start), slot)
