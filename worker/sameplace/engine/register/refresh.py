"""After a register has changed: matching each stored record again, and announcing those whose entry changed.

A note says how far that has got, so a worker can finish what a command or a lost store left undone.
"""

import time
from collections.abc import Iterator, Mapping
from functools import partial
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from sameplace.core.answers import Answer, Assigned
from sameplace.core.clusters.unit_ids import unit_key
from sameplace.core.reading import Reading
from sameplace.core.register.matcher import Outcome
from sameplace.core.storage.notes import Note
from sameplace.core.storage.notices import Notice
from sameplace.core.storage.rows import Record, RegisterStamp
from sameplace.core.storage.setup import setup_of, with_setup
from sameplace.core.storage.transaction import Transaction, unpack_record
from sameplace.engine.engine import Engine
from sameplace.engine.register.spelling import addresses_of
from sameplace.engine.register.stored import register_in

REFRESH_NOTE = "register-refresh"
ABANDONED_SECONDS = 10


class _Progress(Struct, frozen=True):
    touched: float  # when it last moved
    after: str | None = None  # the last record that is dealt with


_PROGRESS: Note[_Progress | None] = Note(REFRESH_NOTE, _Progress | None, None)


class _Change(NamedTuple):
    record: Record
    reading: Reading
    register_id: str
    address: str


_Changed = dict[str, _Change]


class _TakenOver(Exception):
    pass


def ask_for_refresh(tx: Transaction, *, is_attended: bool = False) -> None:
    # The time also tells this request from an earlier one.
    _PROGRESS.put(tx, _Progress(time.time() - ABANDONED_SECONDS * (not is_attended)))


def is_refreshing(tx: Transaction) -> bool:
    return _PROGRESS.get(tx) is not None


def is_abandoned(engine: Engine) -> bool:
    tx = engine.view()
    progress = _PROGRESS.get(tx) if (setup := setup_of(tx.head)) and setup.stamp.time else None
    return progress is not None and abs(time.time() - progress.touched) >= ABANDONED_SECONDS


def expect_register(tx: Transaction, stamp: RegisterStamp) -> None:
    """Answers were given under that register. A store that is behind it answers no address until it is loaded."""
    head = tx.new_head or tx.head
    if (setup := setup_of(head)) and stamp != setup.stamp:
        if stamp.time > setup.stamp.time:
            tx.new_head = with_setup(head, replace(setup, stamp=stamp))
        ask_for_refresh(tx)


def announce_changes(engine: Engine, *, insists: bool = True) -> Iterator[list[Answer]]:
    """The answers of each commit. Unless it `insists`, it stops when another process turns out to be at work."""
    while progress := _PROGRESS.get(engine.view()):
        try:
            for rows in engine.store.scan("records", progress.after):
                following = _Progress(time.time(), next(reversed(list(rows))))
                work = partial(_advance, engine, progress, following, _changed(engine, rows))
                yield [notice.answer for notice in engine.transact(work)]
                progress = following
            engine.transact(partial(_advance, engine, progress, None, {}))
        except _TakenOver:
            if not insists:
                return


def finish_unless_announced(engine: Engine) -> None:
    """Where there are workers, one of them does it, once the store has caught up with its topic."""
    if not engine.view().announces:
        for _ in announce_changes(engine):
            pass


def _changed(engine: Engine, rows: Mapping[str, bytes]) -> _Changed:
    """A refresh during this changes the note, so nothing of a mixed reading is committed."""
    records = {id: record for id, row in rows.items() if (record := unpack_record(row)).leader}
    sources = [record.source for record in records.values()]
    asked = list(zip(sources, engine.read(sources), strict=True))
    register = register_in(engine.store, engine.checks.for_writing(), engine.settings)
    outcomes = register.outcomes(asked, wants_misses=False) if register else [Outcome(False, "", [])] * len(asked)
    changed = [
        (id, record, reading, outcome)
        for (id, record), (_, reading), outcome in zip(records.items(), asked, outcomes, strict=True)
        if (outcome.register_id or "") != record.register_id
    ]
    addresses = addresses_of([one[3] for one in changed], [one[2] for one in changed], engine.read)
    return {
        id: _Change(record, reading, outcome.register_id or "", address)
        for (id, record, reading, outcome), address in zip(changed, addresses, strict=True)
    }


def _advance(
    engine: Engine, before: _Progress, after: _Progress | None, changed: _Changed, tx: Transaction
) -> list[Notice]:
    tx.records.expect(changed)
    tx.leaders.expect(record.leader for record, *_ in changed.values())
    tx.units.expect(unit_key(record.cluster, record.unit) for record, *_ in changed.values() if record.unit)
    if _PROGRESS.get(tx) != before:
        raise _TakenOver
    _PROGRESS.put(tx, after)
    decider, notices = engine.decider(tx), []
    for id, (scanned, reading, new, address) in changed.items():
        # One that was corrected meanwhile got its entry from the new register.
        if (record := tx.records[id]) and record.source == scanned.source and record.register_id != new:
            tx.records.put(id, record := replace(record, register_id=new))
            answer = decider.restate(id, record, reading, "the register changed", "register")
            if address and isinstance(answer, Assigned):
                answer.address = address
            notices.append(Notice(answer, record))
    return tx.announce(notices)
