"""Brings a store level with its answer log, which is the record of what users were told.

`docs/architecture.md` draws the states. Each step is one bounded piece of work, and returns the next state. A step
that would write to a store that was rolled back again, or set up by another worker, returns to CHECKING instead.
"""

from collections.abc import Callable, Collection, Sequence
from enum import Enum, auto
from itertools import compress
from typing import TypeVar

from msgspec.structs import replace

from sameplace.core.clusters.replay import apply_notices
from sameplace.core.storage.notices import Notice, Position, version_of
from sameplace.core.storage.rows import RegisterStamp
from sameplace.core.storage.setup import with_new_epoch
from sameplace.core.storage.transaction import Transaction, transact
from sameplace.engine.engine import Engine
from sameplace.engine.progress import is_decided, mark_decided_before, progress_of
from sameplace.engine.reading.redaction import redacted_records
from sameplace.engine.register.refresh import expect_register
from sameplace.recovery.answer_log import AnswerLog, Lineage
from sameplace.recovery.checkpoint import CHECKPOINT, Checkpoint, advance_checkpoint, recall_sources
from sameplace.recovery.expired import ExpiredBefore, recall_retention
from sameplace.recovery.lease import LEASE, RecoveryLease
from sameplace.recovery.positions import WholeMessages, mark_replayed, not_yet_put_back
from sameplace.recovery.scan import Scan
from sameplace.recovery.spool import Spool

T = TypeVar("T")

VERSIONS_SKIPPED_AFTER_LOSS = 100 << 40  # the versions of lost answers are unknown, and new ones must outrank them


class State(Enum):
    CHECKING = auto()  # compare the store's checkpoint with the log's bounds
    WAITING = auto()  # for the worker that holds the lease
    SCANNING = auto()  # read the log from the checkpoint, and set aside the answers that the store lacks
    REPLAYING = auto()  # put those back, in order of version
    FINISHING = auto()  # begin a new epoch, which lets commits go on
    READY = auto()  # the store has an epoch, and lacks nothing that the log holds


class Recovery:
    """Call `step` until it returns READY; `epoch_id` and `checkpoint` then hold. After an error, make a new one.

    A store with no checkpoint yet takes over the log's lineage, unless the log answers other input than `input_topics`.
    `last_lineage` is the one that the store had before it was emptied, if the caller saw that.
    """

    epoch_id: str
    checkpoint: Checkpoint
    _scan: Scan
    _spool: Spool
    _messages: WholeMessages
    _reached: int  # the version that the store should have by now

    def __init__(
        self,
        engine: Engine,
        log: AnswerLog,
        *,
        input_topics: Collection[str] = (),
        last_lineage: Lineage | None = None,
        accept_loss: bool = False,
    ) -> None:
        self._engine, self._log, self._lease = engine, log, RecoveryLease(engine)
        self._input_topics, self._last_lineage, self._accept_loss = input_topics, last_lineage, accept_loss
        self.state = State.CHECKING
        self.may_lack_commits = False  # the store had no epoch at the last check
        self.replayed = 0

    def step(self) -> State:
        steps = {
            State.CHECKING: self._check,
            State.WAITING: self._wait,
            State.SCANNING: self._scan_some,
            State.REPLAYING: self._replay_some,
            State.FINISHING: self._finish,
        }
        needs_lease = self.may_lack_commits and self.state not in (State.CHECKING, State.WAITING)
        self.state = State.WAITING if needs_lease and not self._lease.hold() else steps[self.state]()
        return self.state

    def _check(self) -> State:
        head, checkpoint = self._transact(lambda tx: (tx.head, CHECKPOINT.get(tx)))
        if not checkpoint and self._engine.store.head().version != head.version:  # emptied between the two reads
            return State.CHECKING
        self.may_lack_commits, self._reached = head.epoch_id is None, head.version
        self._scan, self._spool = Scan(self._log, head, checkpoint, self._accept_loss), Spool()
        self._messages = WholeMessages()
        return State.SCANNING

    def _wait(self) -> State:
        return State.CHECKING if self._lease.hold() or self._engine.store.head().epoch_id else State.WAITING

    def _scan_some(self) -> State:
        found = self._scan.read()
        answers = [(header.version, header.position) for header, _, _ in found]
        if self._transact(lambda tx: _end_epoch_if_behind(tx, answers)):
            return State.CHECKING
        lacking = compress(found, self._transact(lambda tx: _lacks(tx, answers)))
        self._spool.add((header.version, answer, packed) for header, answer, packed in lacking)
        if not self._scan.is_done:
            return State.SCANNING
        self.checkpoint = self._scan.own_checkpoint(self._input_topics, self._last_lineage)
        return (
            State.REPLAYING if self._scan.checkpoint or self._transact(self._put_first_checkpoint) else State.CHECKING
        )

    def _put_first_checkpoint(self, tx: Transaction) -> bool:
        """Before any replay, so that a recovery which is cut short does not leave a store of unknown lineage."""
        if CHECKPOINT.get(tx) or tx.head.epoch_id != self._scan.head.epoch_id:
            return False
        CHECKPOINT.put(tx, self.checkpoint)
        return True

    def _replay_some(self) -> State:
        if notices := self._spool.take():
            whole = self._messages.completed_by(notices)
            if not self._transact(lambda tx: self._replay(tx, notices, whole)):
                return State.CHECKING
            self._reached = max(self._reached, self._spool.version)
            self.replayed += len(notices)
            return State.REPLAYING
        self._spool.close()
        if self._scan.head.epoch_id is None:
            return State.FINISHING
        self.epoch_id = self._scan.head.epoch_id
        if self._accept_loss:  # passes over other stores' answers for good
            self._engine.transact(lambda tx: advance_checkpoint(tx, self._scan.ends), self.epoch_id)
        return State.READY

    def _replay(self, tx: Transaction, notices: Sequence[Notice], whole: Sequence[Position]) -> bool:
        if tx.head.version < self._reached:
            return False
        missing = list(compress(notices, _lacks(tx, [(version_of(notice), notice.position) for notice in notices])))
        missing = not_yet_put_back(tx, missing)
        if self._engine.settings.redact:
            records = iter(redacted_records([one.record for one in missing if one.record], self._engine.read))
            missing = [replace(one, record=next(records)) if one.record else one for one in missing]
        clusters = self._engine.clusters(tx)
        apply_notices(clusters, missing, ExpiredBefore(clusters, self._engine.read, missing))
        recall_sources(tx, missing)
        mark_replayed(tx, missing, whole, self._scan.delivered_before if self.may_lack_commits else {})
        if missing and version_of(missing[-1]) > tx.head.version:
            tx.new_head = replace(tx.head, epoch_id=None, version=version_of(missing[-1]))
        for stamp in {notice.register or RegisterStamp() for notice in missing}:
            expect_register(tx, stamp)
        recall_retention(tx, missing)
        return True

    def _finish(self) -> State:
        self._transact(self._begin_epoch)
        return State.CHECKING  # answers that were in flight may have arrived since the scan began

    def _begin_epoch(self, tx: Transaction) -> None:
        if tx.head.epoch_id is None and tx.head.version >= self._reached:
            mark_decided_before(
                tx, self._scan.delivered_before
            )  # rejected events and transaction markers have no answers
            CHECKPOINT.put(tx, replace(self.checkpoint, offsets=self._scan.ends))
            LEASE.put(tx, None)
            unknown = VERSIONS_SKIPPED_AFTER_LOSS if self._scan.has_hole else 0
            tx.new_head = with_new_epoch(tx.head, max(self._reached, self.checkpoint.lineage.base) + unknown)
            if (seen := self._engine.checks.latest_register).time:  # no answer may have been given under it yet
                expect_register(tx, seen)

    def _transact(self, work: Callable[[Transaction], T]) -> T:
        return transact(self._engine.store, work, self._engine.checks.for_recovery)


def _end_epoch_if_behind(tx: Transaction, answers: Sequence[tuple[int, Position | None]]) -> bool:
    """The log is ahead of a store that has an epoch when a SQLite file was replaced by an older copy."""
    if tx.head.epoch_id and any(version > tx.head.version for version, _ in answers):
        tx.new_head = replace(tx.head, epoch_id=None)
    return tx.new_head is not None


def _lacks(tx: Transaction, answers: Sequence[tuple[int, Position | None]]) -> list[bool]:
    """For each published version and input position, whether the store is without it."""
    # The position finds answers that were in flight at a loss, and reached the log only after the recovery.
    progress = progress_of(tx, {position[0] for _, position in answers if position})
    return [
        version > tx.head.version or (position is not None and not is_decided(progress[position[0]], position[1]))
        for version, position in answers
    ]
