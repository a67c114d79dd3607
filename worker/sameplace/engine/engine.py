"""The engine: read a batch of events, decide it in a transaction, and commit it with its answers."""

import time
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from itertools import accumulate, count, takewhile
from typing import Self, TypeVar, cast

import msgspec
from msgspec.structs import replace

from sameplace.core.answers import Answer, EventAnswer, Rejected, Removed
from sameplace.core.clusters.decision import Decider
from sameplace.core.clusters.membership import Clusters
from sameplace.core.errors import Conflict, RegisterLost, SameplaceError
from sameplace.core.events import Event, Source, source_of
from sameplace.core.matching.evidence import EvidenceMethod
from sameplace.core.matching.jaro_winkler import JaroWinklerMethod
from sameplace.core.matching.method import Method
from sameplace.core.reading import Reading
from sameplace.core.settings import Settings
from sameplace.core.storage.journal import Journal
from sameplace.core.storage.notices import Dispatch, InputEvent, Notice, decode_notices, shift_versions
from sameplace.core.storage.store import StaleRows, Store
from sameplace.core.storage.transaction import Transaction, transact
from sameplace.engine.contention import Contention
from sameplace.engine.deciding import Task, decide
from sameplace.engine.housekeeping import Housekeeping
from sameplace.engine.keys_version import keys_version
from sameplace.engine.reading.address_reader import AddressReader
from sameplace.engine.reading.components import default_country
from sameplace.engine.reading.guesses import without_wrong_guesses
from sameplace.engine.reading.redaction import redacted
from sameplace.engine.register.stored import NO_REGISTER, MatchingDecider, add_register_ids, register_in
from sameplace.engine.retention.record_times import add_times
from sameplace.engine.store_checks import StoreChecks
from sameplace.engine.updates import UpdateTask, prepare_inputs

T = TypeVar("T")

BATCH_SIZE = 20_000  # a good size for files: larger gains no speed, and costs memory
_ANNOUNCED_BYTES = 2 * 1024 * 1024  # of the events in one outbox entry, which a worker has to hold whole
_MOST_TRIES = 20  # then a commit starts anew and smaller, so that small ones cannot keep it out for ever


class IdTaken(SameplaceError):
    """An insert met another record under its id."""

    def __init__(self, answer: Rejected) -> None:
        super().__init__(answer.reason)
        self.id = answer.id


class Engine:
    """One thread at a time may use an engine. It first touches the store when it is first used.

    `announces` is for workers: from then on, every answer of that store also goes through its outbox.
    """

    def __init__(self, store: Store, settings: Settings | None = None, *, announces: bool = False) -> None:
        self.store, self.settings = store, settings or Settings()
        self.default_country = default_country(self.settings)
        method = JaroWinklerMethod if self.settings.method == "jaro-winkler" else EvidenceMethod
        self.method: Method = method(self.settings)
        self.checks = StoreChecks(store, self.settings.method, lambda: self.keys_version, announces)
        self.contention = Contention(BATCH_SIZE)
        self.clock: Callable[[], float] = time.time  # for retention
        self.only_matches = False  # `consume` then answers from the register, and stores no record
        self._housekeeping = Housekeeping(store)

    @cached_property
    def read(self) -> AddressReader:
        return AddressReader(self.settings)

    @cached_property
    def keys_version(self) -> str:
        return keys_version(self.settings, self.read.parser.name)

    def assign(self, events: Sequence[Event | Rejected]) -> list[EventAnswer]:
        """One answer for each event, in order. All are committed on return."""
        return self.assign_prepared(self.prepare(events))

    def assign_prepared(self, tasks: Sequence[Task], *, stop_if_taken: bool = False) -> list[EventAnswer]:
        """With `stop_if_taken`, a refused insert raises IdTaken, and nothing of its commit is stored."""
        answers = self.decide_all(tasks, stop_if_taken=stop_if_taken)
        if len(answers) > len(tasks):
            answers = [answer for answer in answers if not (isinstance(answer, Removed) and answer.part_of)]
        return cast(list[EventAnswer], answers)

    def decide_all(self, tasks: Sequence[Task], *, stop_if_taken: bool = False) -> list[Answer]:
        """The events' answers, and among them those of the parts that a delete took with it."""
        dispatches = self._commit_in_parts(tasks, (), None, stop_if_taken)
        return [notice.answer for dispatch in dispatches for notice in dispatch.notices]

    def consume(self, inputs: Sequence[InputEvent], epoch_id: str) -> list[Dispatch]:
        """`assign` for a worker. Each partition's events must come in order, from its progress in this epoch."""
        tasks = prepare_inputs(
            [one.event for one in inputs], self.prepare, self.view, self.default_country, self.settings.redact
        )
        return list(self._commit_in_parts(tasks, inputs, epoch_id, stop_if_taken=False))

    def prepare(self, events: Sequence[Event | Rejected]) -> list[Task]:
        """The half of `assign` that needs no store. Another thread may run it meanwhile."""
        events = without_wrong_guesses(events, self.read.split, self.default_country)
        upserts = [event for event in events if type(event) is not Rejected and event.op != "delete"]
        parsed: Iterator[Task] = zip(upserts, *self.read_events(upserts), strict=True)
        if len(upserts) == len(events):
            return list(parsed)
        return [e if isinstance(e, Rejected) else (e, None, None) if e.op == "delete" else next(parsed) for e in events]

    def read_events(self, events: Sequence[Event]) -> tuple[list[Source], list[Reading]]:
        """Each one's text as it would be stored, and the reading of that."""
        default = self.default_country
        sources = [source_of(event, default) for event in events]
        return redacted(sources, self.read) if self.settings.redact else (sources, self.read(sources))

    def transact(self, work: Callable[[Transaction], T], epoch_id: str | None = None) -> T:
        """On a store that is fit for writing, and still in the given epoch."""

        def timed(tx: Transaction) -> T:
            result = work(tx)
            add_times(tx, self.clock)
            return result

        return transact(self.store, timed, partial(self.checks.for_writing, epoch_id))

    def read_dispatch(self, key: str, epoch_id: str) -> Dispatch | None:
        """An outbox entry, with the very answers that its commit gave; None once it is delivered."""
        entry = self.store.read_outbox(key)
        self.checks.for_writing(epoch_id)  # in a later epoch, the answers may be meant for another topic
        return Dispatch(key, shift_versions(decode_notices(entry[1]), entry[0])) if entry else None

    def on(self, store: Store) -> "Engine":
        """An engine with the same settings on another store, without loading the parser again."""
        engine = Engine(store, self.settings)
        engine.read, engine.clock = self.read, self.clock
        return engine

    def view(self) -> Transaction:
        """For questions that need no matching. It is never committed."""
        return Transaction(self.store, self.store.head())

    def clusters(self, tx: Transaction) -> Clusters:
        return Clusters(tx, self.method, self.read)

    def decider(self, tx: Transaction) -> Decider:
        return Decider(self.clusters(tx), self.read.parser.name, self.settings.least_score)

    def list_largest(self) -> None:
        """For a timer. Commits do this too, but leave out the last seconds before a pause."""
        self._housekeeping.list_largest()

    def close(self) -> None:
        self._housekeeping.run()
        self.store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _decide(
        self, tx: Transaction, tasks: Sequence[Task | UpdateTask], inputs: Sequence[InputEvent], journal: Journal | None
    ) -> list[Rejected]:
        only_erases = all(isinstance(task, tuple) and not task[1] for task in tasks)
        register = None if only_erases else register_in(self.store, tx.head, self.settings)
        if inputs and self.only_matches and not only_erases:
            if not register:
                raise RegisterLost(NO_REGISTER)
            matcher = MatchingDecider(self.clusters(tx), "", 0)
            refused = decide(matcher, tasks, inputs, journal)
            matcher.answer_from(register)
            return refused
        refused = decide(self.decider(tx), tasks, inputs, journal)
        if register:
            if journal:
                _keep_register_ids(tx, journal.kept_notices)
            known = {task[1]: task[2] for task in tasks if isinstance(task, tuple) and task[1] and task[2]}
            add_register_ids(register, tx, known, self.read)
        return refused

    def _commit_in_parts(
        self,
        tasks: Sequence[Task | UpdateTask],
        inputs: Sequence[InputEvent],
        epoch_id: str | None,
        stop_if_taken: bool,
    ) -> Iterator[Dispatch]:
        """Commits shrink while other workers get in their way, and grow again after."""
        start, contention = 0, self.contention
        while start < len(tasks):
            tx = Transaction(self.store, self.checks.for_writing(epoch_id))
            part = tasks[start : start + contention.commit_size]
            end = start + (_count_to_announce(part) if tx.announces and not inputs else len(part))
            if dispatch := self._commit(tx, tasks[start:end], inputs[start:end], epoch_id, stop_if_taken):
                contention.after_commit(end - start)
                start = end
                yield dispatch

    def _commit(
        self,
        tx: Transaction,
        tasks: Sequence[Task | UpdateTask],
        inputs: Sequence[InputEvent],
        epoch_id: str | None,
        stop_if_taken: bool,
    ) -> Dispatch | None:
        """None after a conflict that leaves nothing to keep."""
        journal = Journal(tx, range(len(tasks))) if self.contention.needs_journal else None
        for tries in count(1):
            refused = self._decide(tx, tasks, inputs, journal)
            if stop_if_taken and (taken := [answer for answer in refused if answer.cause == "id_taken"]):
                raise IdTaken(taken[0])
            if refused and inputs and self.settings.redact:
                tx.erases = True  # a dead letter passes through the outbox as it came, and must not linger in the files
            if journal:
                journal.finish()
            add_times(tx, self.clock)
            try:
                tx.commit()
                break
            except Conflict as conflict:
                # Its traceback holds this frame, which would hold it in turn.
                stale = conflict.with_traceback(None) if isinstance(conflict, StaleRows) else None
            if journal:
                tx = Transaction(self.store, stale.head if stale else self.checks.for_writing(epoch_id))
                journal = journal.next_try(tx, stale) if tries < _MOST_TRIES else None
            self.contention.after_conflict(len(tasks), len(journal.undecided if journal else tasks))
            if not journal:
                return None
        self._housekeeping.after_commit(tx)
        return Dispatch(tx.outbox_key, journal.notices_by_event() if journal and not inputs else tx.notices)


def _keep_register_ids(tx: Transaction, kept: Sequence[Notice]) -> None:
    """An earlier try gave these their entries after the last event, and so outside the journal."""
    for notice in kept:
        final, stored = notice.record, tx.records.get(notice.answer.id) if notice.record else None
        if final and stored and stored != final == replace(stored, register_id=final.register_id, time=final.time):
            tx.records.put(notice.answer.id, final)


def _count_to_announce(tasks: Sequence[Task | UpdateTask]) -> int:
    sizes = (len(msgspec.json.encode(task[0] if isinstance(task, tuple) else task)) for task in tasks)
    return max(1, sum(1 for _ in takewhile(_ANNOUNCED_BYTES.__ge__, accumulate(sizes))))
