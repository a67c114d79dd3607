"""An open store, and clustering a frame in one."""

import logging
import os
import secrets
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing
from functools import partial
from itertools import count
from typing import Self, TypeVar, cast

from sameplace import stores
from sameplace.api.arguments import (
    AddressInput,
    ColumnNames,
    FilePath,
    Frame,
    RecordIds,
    RegisterInput,
    Seen,
    chosen_columns,
    column_names,
    event_fields,
    operator,
    record_id,
    record_ids,
    user_path,
    valid_event,
)
from sameplace.api.registers import finish_load, index_register, with_matches
from sameplace.core.answers import (
    Answer,
    Assigned,
    EventAnswer,
    Matched,
    Removed,
    Unmatched,
    Unplaced,
)
from sameplace.core.errors import SameplaceError
from sameplace.core.events import convert_event, unless_rejected
from sameplace.core.settings import Settings
from sameplace.engine.deciding import Task
from sameplace.engine.engine import BATCH_SIZE, Engine
from sameplace.engine.operators import bulk_decisions, decision_log, operations
from sameplace.engine.operators.bulk_decisions import Applied
from sameplace.engine.operators.decision_log import LogEntry
from sameplace.engine.questions import queries, review_list
from sameplace.engine.questions.merge_preview import MergePreview, merge_preview
from sameplace.engine.questions.places import PlaceRow, places
from sameplace.engine.questions.results import ClusterInfo, Explanation, Lookup, ReviewPair, Stats
from sameplace.engine.register import loading, questions
from sameplace.engine.register.building import RegisterReport
from sameplace.engine.reindex import reindex
from sameplace.engine.retention import policy
from sameplace.files.batches import Batch, IdSettings, InputSettings, batched
from sameplace.files.exports import write_export
from sameplace.files.formats.byte_source import lines_in
from sameplace.files.output.added_columns import CLUSTER_COLUMNS
from sameplace.files.parsing import EventParser, Parsed
from sameplace.files.read_ahead import prepared_ahead
from sameplace.recovery import backup
from sameplace.stores.register_index import RegisterIndex

T = TypeVar("T")


class Places:
    """A store of places, from `open_store`. Threads may share it; their calls take turns."""

    def __init__(self, engine: Engine, processes: int | None = None, state: FilePath | None = None) -> None:
        self._processes, self._state = processes, state
        self._engine, self._lock, self._is_closed = engine, threading.Lock(), False

    def assign(self, address: AddressInput, id: str | int | None = None) -> Assigned | Unplaced:
        """Join the address to a place, or found one. The same `id` with new text is a correction."""
        event = valid_event(address if id is None else {**event_fields(address), "id": id})
        if event.op == "delete":
            raise SameplaceError("assign places an address: to delete a record, use erase")
        return cast(Assigned | Unplaced, unless_rejected(self._call(Engine.assign, [event])[0]))

    def assign_many(self, addresses: Iterable[AddressInput]) -> list[EventAnswer]:
        """One answer for each, in order; far faster than one by one. A bad one is `Rejected`, and the rest go on."""
        if isinstance(addresses, str | bytes | Mapping) or hasattr(addresses, "columns"):
            raise TypeError("assign_many takes a list of addresses; assign takes one, and cluster takes a frame")
        run = secrets.token_hex(8)
        events = map(convert_event, map(event_fields, addresses), (f"{run}-{number}" for number in count(1)))
        answers: list[EventAnswer] = []
        batches = (Batch(some, ()) for some in batched(events, BATCH_SIZE, lambda event: len(event.meta or b"")))
        with self._prepared(batches) as prepared:
            for _, tasks in prepared:
                answers += self._call(Engine.assign_prepared, tasks)
        for answer in answers:
            if isinstance(answer, Assigned | Unplaced):
                answer.components = dict(answer.components)  # equal texts were read once
        return answers

    def cluster(
        self, frame: Frame, columns: ColumnNames | None = None, *, source: str | None = None, corrections: bool = False
    ) -> Frame:
        """A copy of a pandas or polars frame with our columns added. `columns` maps a field to its column's name.

        A row replaces a record of the same id only with `corrections`. With `source`, ids are stored as `source:id`.
        """
        from sameplace.files.frames import assign_rows, frame_batches, with_columns

        batches = map(
            IdSettings(source, corrections).applied, frame_batches(frame, chosen_columns(columns), BATCH_SIZE)
        )
        with self._prepared(batches) as prepared:
            answered = (self._call(assign_rows, batch, tasks) for batch, tasks in prepared)
            return cast(Frame, with_columns(frame, CLUSTER_COLUMNS, answered))

    def load_register(
        self, register: RegisterInput, columns: ColumnNames | None = None, *, keep: Sequence[str] | None = None
    ) -> RegisterReport:
        """Load or refresh the store's register from a file or a frame.

        `keep` names columns to give with a match. Left out, they are the same as before.
        """

        def work(engine: Engine) -> RegisterReport:
            kept = loading.columns_to_keep(engine, None if keep is None else column_names(keep))
            with closing(RegisterIndex()) as index:
                report = index_register(engine, index, register, columns, kept, needs_ids=True)
                stamp = loading.load(engine, index, kept)
            report.changed = finish_load(engine, stamp)
            return report

        return self._call(work)

    def remove_register(self) -> int:
        """Take the store's register away, and return how many records lost their entry."""
        return self._call(lambda engine: finish_load(engine, loading.remove(engine)))

    def match(self, address: AddressInput) -> Matched | Unmatched:
        """The register's entry for the address, or why it has none. Changes nothing."""
        return unless_rejected(self._call(questions.match, [valid_event(address)])[0])

    def match_frame(self, frame: Frame, columns: ColumnNames | None = None) -> Frame:
        """A copy of a pandas or polars frame with each row's entry added."""
        kept = self._call(questions.kept_columns)
        consult = partial(questions.consult, self._engine, self._lock)
        return with_matches(frame, columns, kept, self._engine, consult, self._processes)

    def lookup(self, address: AddressInput) -> Lookup:
        """What `assign` would do, and why. Changes nothing."""
        return self._call(queries.lookup_one, valid_event(address))

    def explain(self, first: AddressInput, second: AddressInput) -> Explanation:
        """Compare two addresses field by field, under this store's settings."""
        return self._call(queries.explain, valid_event(first), valid_event(second))

    def parse(self, address: AddressInput) -> Parsed:
        with self._lock:
            return cast(Parsed, EventParser.sharing(self._engine)([valid_event(address)])[0])

    def show(self, cluster_id: str, limit: int = 100) -> ClusterInfo:
        """A cluster, with up to `limit` of its records."""
        return self._call(queries.show, cluster_id, limit)

    def places(self) -> Iterator[PlaceRow]:
        """Each place with its address, counts and centre. They are read a few at a time."""
        chunks = self._call(places)
        while (rows := self._call(lambda _: next(chunks, None))) is not None:
            yield from rows

    def stats(self) -> Stats:
        return self._call(queries.stats)

    def review(self, limit: int = 100, after: str = "") -> list[ReviewPair]:
        """Pairs of clusters that may be one place, the likeliest first. `after` takes a pair's `cursor`."""
        return self._call(queries.review_list, limit, after)

    def sweep(self) -> int:
        """Search the whole store for pairs to review, and return how many are new."""
        return self._call(review_list.sweep)

    def stamps(self, *cluster_ids: str) -> dict[str, str]:
        """What a decision takes as `seen`. Ask before you look at the clusters."""
        return self._call(decision_log.stamps, cluster_ids)

    def preview_merge(self, merged: str, kept: str) -> MergePreview:
        """The records that would move, and where the two contradict each other. Changes nothing."""
        return self._call(merge_preview, merged, kept)

    def merge(self, merged: str, kept: str, *, actor: str = "", reason: str = "", seen: Seen = None) -> list[Answer]:
        """Merge one cluster into another, which keeps its id."""
        return self._call(operations.merge, merged, kept, operator(actor, reason), seen)

    def unmerge(self, merged: str, *, actor: str = "", reason: str = "", seen: Seen = None) -> list[Answer]:
        """Undo a merge. The old cluster and unit ids mean what they meant before."""
        return self._call(operations.unmerge, merged, operator(actor, reason), seen)

    def split(
        self, cluster_id: str, ids: RecordIds, *, actor: str = "", reason: str = "", seen: Seen = None
    ) -> list[Answer]:
        """Move records out of a cluster into one new cluster."""
        return self._call(operations.split, cluster_id, record_ids(ids), operator(actor, reason), seen)

    def move(self, ids: RecordIds, to: str, *, actor: str = "", reason: str = "", seen: Seen = None) -> list[Answer]:
        """Move records of one cluster to another."""
        return self._call(operations.move, record_ids(ids), to, operator(actor, reason), seen)

    def keep_apart(
        self, first: str, second: str, *, actor: str = "", reason: str = "", seen: Seen = None
    ) -> list[Answer]:
        """Take a pair of clusters off the review list."""
        return self._call(operations.keep_apart, first, second, operator(actor, reason), seen)

    def undo(self, decision_id: str, *, actor: str = "", reason: str = "", seen: Seen = None) -> list[Answer]:
        """Undo any decision but an erasure, whose text is gone."""
        return self._call(operations.undo, decision_id, operator(actor, reason), seen)

    def decide(self, file: FilePath, *, actor: str = "", reason: str = "") -> list[Applied]:
        """Apply the decisions of a file. Every row is checked first, and a second run changes nothing."""
        from sameplace.files.decision_files import read_orders

        orders, notes = read_orders(user_path(file), InputSettings(), operator(actor, reason))
        if notes:
            logging.getLogger("sameplace").info(" ".join(notes))
        return self._call(lambda engine: list(bulk_decisions.apply(engine, orders)))

    def decisions(
        self, cluster_id: str | None = None, limit: int = 100, after: str = "", *, record: str | int | None = None
    ) -> list[LogEntry]:
        """The log, newest first: all of it, a cluster's or a record's. `after` takes an entry's `id`."""
        named = None if record is None else record_id(record)
        return self._call(decision_log.decisions, cluster_id, limit, after, named)

    def decision_behind(self, id: str | int) -> LogEntry | None:
        """The operator's decision that put a record where it is, if any."""
        return self._call(decision_log.decision_behind, record_id(id))

    def erase(self, id: str | int, *, actor: str = "", reason: str = "") -> Removed:
        """Erase a record and the further rows that a table gave its id, with all that was learned from them alone."""
        return cast(Removed, self._call(operations.erase, [record_id(id)], operator(actor, reason))[0])

    def set_retention(self, keep_records: str, *, shorten: bool = False) -> None:
        """How long a record stays after its last event: `90d`, `36h` or `forever`. A shorter age needs `shorten`."""
        self._call(partial(policy.set_retention, may_shorten=shorten), policy.seconds_in(str(keep_records)))

    def expire(self) -> int:
        """Let the records go that are past the retention, and return how many. Workers do this by themselves."""
        return self._call(policy.expire_now)

    def erase_place(self, id: str, *, actor: str = "", reason: str = "") -> Removed:
        """Erase what has stayed of the expired records of a cluster or a unit. Its other records stay."""
        return self._call(policy.erase_place, id, operator(actor, reason))

    def export(self, file: FilePath) -> None:
        """Write the store as JSON Lines, compressed if the name ends in `.gz`."""
        self._call(lambda engine: write_export(backup.export(engine), user_path(file), self._state))

    def restore(self, file: FilePath) -> int:
        """Fill this empty store from an export, and return the number of records. Every id is kept."""
        return self._call(backup.restore, lines_in(user_path(file)))

    def reindex(self) -> int:
        """Rebuild the keys after a new model, new rules or new word lists, and return the number of leaders."""
        return self._call(reindex)

    def close(self) -> None:
        with self._lock:
            if not self._is_closed:
                self._is_closed = True
                self._engine.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def _prepared(self, batches: Iterable[Batch]) -> AbstractContextManager[Iterator[tuple[Batch, list[Task]]]]:
        return self._call(lambda engine: closing(prepared_ahead(batches, engine, self._processes)))

    def _call(self, work: Callable[..., T], *arguments: object) -> T:
        with self._lock:
            if self._is_closed:
                raise SameplaceError("the store is closed: open it again")
            return work(self._engine, *arguments)


def open_store(
    state: FilePath | None = None,
    settings: Settings | None = None,
    *,
    namespace: str = stores.DEFAULT_NAMESPACE,
    purge_within: float = stores.DEFAULT_PURGE_SECONDS,
    processes: int | None = None,
) -> Places:
    """Open a SQLite file, which is made if need be, or a Redis URL. With no `state`, the store is in memory."""
    if state is not None and os.fspath(state).startswith("~"):
        state = user_path(state)
    return Places(Engine(stores.open_store(state, namespace, purge_within=purge_within), settings), processes, state)


def cluster(
    frame: Frame, columns: ColumnNames | None = None, settings: Settings | None = None, *, processes: int | None = None
) -> Frame:
    """Cluster a pandas or polars frame by itself, keeping nothing."""
    with open_store(None, settings, processes=processes) as store:
        return store.cluster(frame, columns)
