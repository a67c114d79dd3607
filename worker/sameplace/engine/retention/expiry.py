"""Finding the records that are due, by a pass over the store. An index by time would cost each event a further row."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from zlib import crc32

from msgspec.structs import replace

from sameplace.core.clusters import expiry, history
from sameplace.core.clusters.expiry import Expiring
from sameplace.core.clusters.merges import PENDING_MOVES
from sameplace.core.storage.notes import Note
from sameplace.core.storage.retention import Retention
from sameplace.core.storage.rows import Record
from sameplace.core.storage.setup import retention_of
from sameplace.core.storage.transaction import Transaction, unpack_decision, unpack_record
from sameplace.engine.engine import Engine
from sameplace.engine.portions import Portions
from sameplace.engine.retention.kept_addresses import with_addresses

EXPIRED_UNTIL = Note("expired-until", int, 0)  # the highest cutoff that a pass has begun with

_RECORDS_A_COMMIT = 250
_PASSES_AN_AGE = 20
_MOST_SECONDS_BETWEEN = 24 * 60 * 60
_SETTING_SECONDS = 2  # between a worker's looks at the setting

Share = Callable[[int], bool]  # whether a place with this checksum is this worker's


def expire(engine: Engine) -> int:
    """One whole pass. Return how many records expired. Workers may run meanwhile."""
    return sum(expiry_steps(engine))


def expiry_steps(engine: Engine, is_own: Share = lambda _: True) -> Iterator[int]:
    """How many records each small step expired. Another worker's are taken only once they are two passes late."""
    if not (begun := engine.transact(partial(_begin, int(engine.clock())))):
        return
    setting, cutoff = begun
    late = cutoff - 2 * _seconds_between(setting)
    for rows in engine.store.scan("records"):
        due = [
            (id, record)
            for id, row in rows.items()
            if setting.is_due(record := unpack_record(row), cutoff)
            and (setting.is_due(record, late) or is_own(crc32(record.leader or id.encode())))
        ]
        yield 0
        for start in range(0, len(due), _RECORDS_A_COMMIT):
            yield from _expire(engine, dict(due[start : start + _RECORDS_A_COMMIT]))
    for rows in engine.store.scan("decisions"):
        named = [id for id, row in rows.items() if unpack_decision(row).records]
        for start in range(0, len(named), _RECORDS_A_COMMIT):
            engine.transact(partial(_forget_ids, named[start : start + _RECORDS_A_COMMIT], cutoff))
            yield 0


class BackgroundExpiry:
    """A worker's passes, a little at a time."""

    def __init__(self, is_own: Share) -> None:
        self._is_own = is_own
        self._steps: Iterator[int] | None = None
        self._last_pass: tuple[Retention | None, float] = None, 0  # its setting, and when it began
        self._next_look = 0.0

    @property
    def is_waiting(self) -> bool:
        return self._steps is not None or time.monotonic() >= self._next_look

    def work(self, engine: Engine, seconds: float) -> None:
        """At least one step. After an error, a new pass begins."""
        steps, self._steps = self._steps, None
        until = time.monotonic() + seconds
        if steps is None:
            self._next_look = time.monotonic() + _SETTING_SECONDS
            setting, now = retention_of(engine.store.head()), engine.clock()
            last_setting, began = self._last_pass
            if not setting or (setting == last_setting and abs(now - began) < _seconds_between(setting)):
                return
            steps = self._pass(engine, setting, now)
        for _ in steps:
            if time.monotonic() >= until:
                self._steps = steps
                return

    def _pass(self, engine: Engine, setting: Retention, now: float) -> Iterator[int]:
        yield from expiry_steps(engine, self._is_own)
        self._last_pass = setting, now


def _seconds_between(setting: Retention) -> int:
    return min(_MOST_SECONDS_BETWEEN, setting.seconds // _PASSES_AN_AGE) if setting.seconds else _MOST_SECONDS_BETWEEN


def _begin(now: int, tx: Transaction) -> tuple[Retention, int] | None:
    if not (setting := retention_of(tx.head)) or (cutoff := setting.cutoff(now)) <= 0:
        return None
    if cutoff > EXPIRED_UNTIL.get(tx):
        EXPIRED_UNTIL.put(tx, cutoff)
    return setting, cutoff


def _expire(engine: Engine, records: Mapping[str, Record]) -> Iterator[int]:
    """They are parsed outside the commits, which are then short."""

    def work(tx: Transaction, some: Sequence[Expiring]) -> int:
        expiry.expire(engine.clusters(tx), batch := _unchanged(tx, some))
        return len(batch)

    return Portions(with_addresses(records, engine.clusters(engine.view()), engine.read)).commit_rest(engine, work)


def _unchanged(tx: Transaction, batch: Sequence[Expiring]) -> list[Expiring]:
    """Those of a merge that is still being announced wait for the next pass, as it could miss their kept addresses."""
    tx.records.expect(one.id for one in batch)
    moving = {move.leader for move in PENDING_MOVES.get(tx)}
    return [one for one in batch if tx.records[one.id] == one.record and one.record.leader not in moving]


def _forget_ids(decision_ids: Sequence[bytes], cutoff: int, tx: Transaction) -> None:
    """The hash of an erased record's id stays for the age. An export taken beside a pass may name expired records."""
    decisions = tx.decisions.existing(decision_ids).values()
    named = [record.id for one in decisions if one.kind != "erase" for record in one.records]
    tx.records.fetch(named)
    history.forget_records(tx, [id for id in named if not tx.records[id]])
    for one in decisions:
        if one.kind == "erase" and history.time_of(one.id).timestamp() <= cutoff:
            tx.decisions.put(one.id, replace(one, records=()))
            tx.erases = True
