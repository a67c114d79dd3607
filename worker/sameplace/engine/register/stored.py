"""A store's register: asking it, and giving a commit's answers their entries."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TypeVar

from msgspec.structs import replace

from sameplace.core.answers import Assigned, MatchAnswer, Unmatched
from sameplace.core.clusters.decision import Decider
from sameplace.core.errors import NeedsRecovery, NotFound, RegisterLost
from sameplace.core.events import Source
from sameplace.core.reading import Read, Reading
from sameplace.core.register import keys
from sameplace.core.register.answers import answer_of
from sameplace.core.register.rows import Door, unpack_site
from sameplace.core.settings import Settings
from sameplace.core.storage.setup import HeldRegister, Setup, setup_of
from sameplace.core.storage.store import Head, Store
from sameplace.core.storage.transaction import Transaction
from sameplace.engine.register.matching import Register
from sameplace.engine.register.spelling import addresses_of

T = TypeVar("T")

NO_REGISTER = "the store holds no register: load one with `sameplace register FILE --state S`"


def register_in(store: Store, head: Head, settings: Settings) -> Register | None:
    """What is read from it holds only if the head's setup is still the same afterwards."""
    if not (setup := setup_of(head)) or not setup.stamp.digest:
        return None
    if not (held := setup.register):
        raise RegisterLost(
            "the store has lost its register: a worker puts it back from Kafka, or run `sameplace register FILE`"
        )
    return Register(lambda wanted: store.read({held.table: list(wanted)})[held.table], held.columns, settings)


def is_lost(setup: Setup) -> bool:
    return bool(setup.stamp.digest) and not setup.register


def ask(
    store: Store,
    head: Callable[[], Head],
    settings: Settings,
    question: Callable[[Register], T],
    *,
    needs_latest: bool = True,
) -> T | None:
    """The answer of one whole register, even during a refresh. None where the store has none."""
    while register := register_in(store, before := head(), settings):
        if needs_latest and before.epoch_id is None and (setup := setup_of(before)) and setup.announces:
            raise NeedsRecovery("the store may have lost its latest register: start a worker, which finds that out")
        answer = question(register)
        if (after := store.head()).setup == before.setup and after.epoch_id == before.epoch_id:
            return answer
    return None


def required(answer: T | None) -> T:
    if answer is None:
        raise NotFound(NO_REGISTER)
    return answer


def doors_in(store: Store, held: HeldRegister) -> Iterator[list[Door]]:
    for rows in store.scan(held.table):
        yield [door for key, row in rows.items() if key & 3 == keys.SITE for door in unpack_site(row).doors]


def add_register_ids(register: Register, tx: Transaction, known: Mapping[Source, Reading], read: Read) -> None:
    """To the transaction's answers and their records. `known` spares the parser."""
    notices = [(notice, record) for notice in tx.notices if (record := notice.record) and record.leader]
    unread = [record.source for _, record in notices if record.source not in known]
    readings = {**known, **dict(zip(unread, read(unread), strict=True))} if unread else known
    outcomes = register.outcomes([(one.source, readings[one.source]) for _, one in notices], wants_misses=False)
    addresses = addresses_of(outcomes, [readings[record.source] for _, record in notices], read)
    for (notice, record), outcome, address in zip(notices, outcomes, addresses, strict=True):
        if isinstance(answer := notice.answer, Assigned):
            answer.register_id, answer.address = outcome.register_id, address or answer.address
            notice.record = replace(record, register_id=outcome.register_id or "")
            if notice.record != record and tx.records[answer.id] == record:
                tx.records.put(answer.id, notice.record)


class MatchingDecider(Decider):
    """For a worker that only matches. It stores no record; a delete still erases one that the store holds."""

    def prefetch(self, record_ids: Sequence[str], readings: Sequence[Reading | None]) -> None:
        self._asked: dict[int, tuple[Source, Reading]] = {}
        self.tx.records.fetch(record_ids)

    def upsert(  # type: ignore[override]
        self, record_id: str, source: Source, reading: Reading, parent: str | None = None, may_replace: bool = True
    ) -> MatchAnswer:
        """A stand-in for the answer, until `answer_from` matches the whole batch."""
        answer = Unmatched(id=record_id, score=0, reason="", nearest=None, runners_up=[])
        self._asked[id(answer)] = source, reading
        return answer

    def answer_from(self, register: Register) -> None:
        notices = [(notice, answer) for notice in self.tx.notices if isinstance(answer := notice.answer, Unmatched)]
        outcomes = register.outcomes([self._asked[id(answer)] for _, answer in notices])
        for (notice, answer), outcome in zip(notices, outcomes, strict=True):
            notice.answer = replace(answer_of(answer.id, outcome, register.columns), meta=answer.meta)
            notice.record = None
