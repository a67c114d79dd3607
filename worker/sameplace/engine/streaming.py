"""What a worker needs of the engine: progress through partitions, the outbox, and recovery."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from sameplace.core.answers import Rejected
from sameplace.core.decision import Decider
from sameplace.core.errors import Rewound
from sameplace.core.events import Event
from sameplace.core.ledger import Ledger
from sameplace.core.notices import Dispatch, Notice, Position, decode_notices, shift_versions
from sameplace.core.replay import apply_notices
from sameplace.core.rows import Progress
from sameplace.core.store import Store
from sameplace.engine.engine import Engine, decide
from sameplace.engine.gate import with_new_life


class Delivery(Struct, gc=False):
    event: Event | Rejected
    position: Position
    original: bytes = b""  # kept in the outbox with the answer, for a dead letter


def next_offsets(engine: Engine, partitions: Iterable[str]) -> tuple[str, dict[str, int]]:
    """The store's present life, and where to read each partition from during it."""
    ledger = Ledger(engine.store, engine.gate.for_writing())
    return ledger.head.life, {name: progress.next for name, progress in _progress(ledger, partitions).items()}


def consume(engine: Engine, deliveries: Sequence[Delivery], life: str) -> Iterator[Dispatch]:
    """Decide the events that the store has not yet decided; each partition's must come in order and without holes.

    Passing over the others fences a paused former owner, and makes it safe to try again after an outage.
    """
    tasks = engine.prepare([delivery.event for delivery in deliveries])

    def work(part: slice, decider: Decider) -> list[Notice]:
        ledger = decider.ledger
        if ledger.head.life != life:
            raise Rewound
        last_offsets = dict(delivery.position for delivery in deliveries[part])
        progress = _progress(ledger, last_offsets)
        fresh = [
            (delivery, task)
            for delivery, task in zip(deliveries[part], tasks[part], strict=True)
            if not _is_decided(progress[delivery.position[0]], delivery.position[1])
        ]
        notices = decide(decider, [task for _, task in fresh])
        for notice, (delivery, _) in zip(notices, fresh, strict=True):
            notice.position, notice.original = delivery.position, delivery.original
        for name, offset in last_offsets.items():
            _mark_decided(ledger, name, progress[name], [(0, offset + 1)])
        return notices

    return engine.commit_in_parts(len(tasks), work)


def read_dispatch(store: Store, key: str) -> Dispatch | None:
    """An outbox entry, with the very answers that its commit gave; None once it is delivered."""
    entry = store.read_outbox(key)
    return Dispatch(key, shift_versions(decode_notices(entry[1]), entry[0])) if entry else None


def replay(engine: Engine, notices: Sequence[Notice], after: int) -> None:
    """Apply published notices, given in order of version, to a store that awaits recovery.

    `after` is the version that the store should have reached by now. Several workers may replay at once.
    """

    def work(decider: Decider) -> list[Notice]:
        ledger = decider.ledger
        if ledger.head.version < after:
            raise Rewound
        missing = [notice for notice in notices if _version(notice) > ledger.head.version]
        if missing and not ledger.head.life:
            apply_notices(decider.clusters, missing)
            offsets: dict[str, list[tuple[int, int]]] = {}
            for name, offset in (notice.position for notice in missing if notice.position):
                offsets.setdefault(name, []).append((offset, offset + 1))
            for name, progress in _progress(ledger, offsets).items():
                _mark_decided(ledger, name, progress, offsets[name])
            ledger.new_head = replace(ledger.head, version=_version(missing[-1]))
        return []

    engine.transact(work, engine.gate.for_recovery)


def resume(engine: Engine, after: int) -> None:
    """End a recovery that has replayed up to the version `after`: commits go on, in a new epoch."""
    while not (head := engine.gate.for_recovery()).life:
        if head.version < after:
            raise Rewound
        engine.gate.try_head(head, with_new_life(head))


def _version(notice: Notice) -> int:
    return 0 if isinstance(notice.answer, Rejected) else notice.answer.version


def _progress(ledger: Ledger, partitions: Iterable[str]) -> dict[str, Progress]:
    notes = {name: f"progress:{name}" for name in partitions}
    ledger.notes.fetch(notes.values())
    return {name: ledger.note(note, Progress()) for name, note in notes.items()}


def _is_decided(progress: Progress, offset: int) -> bool:
    if offset < progress.next or not progress.ahead:
        return offset < progress.next
    before = bisect_right(progress.ahead, offset, key=lambda span: span[0])
    return before > 0 and offset < progress.ahead[before - 1][1]


def _mark_decided(ledger: Ledger, partition: str, progress: Progress, spans: list[tuple[int, int]]) -> None:
    joined = [(0, progress.next)]
    for start, end in sorted([*progress.ahead, *spans]):
        if start <= joined[-1][1]:
            joined[-1] = joined[-1][0], max(end, joined[-1][1])
        else:
            joined.append((start, end))
    ledger.put_note(f"progress:{partition}", Progress(joined[0][1], tuple(joined[1:])))
