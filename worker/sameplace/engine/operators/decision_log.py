"""Reading the log of operators' decisions, and the stamps that keep a stale decision out."""

import getpass
from collections.abc import Iterable
from datetime import datetime
from itertools import chain

from msgspec import Struct

from sameplace.core.answers import DecisionKind
from sameplace.core.clusters import history
from sameplace.core.clusters.history import public_decision_id, stored_decision_id
from sameplace.core.clusters.merges import leaders_of
from sameplace.core.clusters.unit_ids import link_path, resolve
from sameplace.core.errors import NotFound
from sameplace.core.events import check_record_ids
from sameplace.core.ids import ID_BYTES, public_id, stored_id
from sameplace.core.storage.rows import Decision
from sameplace.core.storage.transaction import Transaction
from sameplace.engine.engine import Engine


class LogEntry(Struct):
    """An operator's decision. Records went from `cluster_id` to `other_cluster_id`, as those were named then."""

    id: str
    decision: DecisionKind
    time: datetime
    actor: str
    reason: str
    cluster_id: str | None  # null where unplaced records were erased
    other_cluster_id: str | None  # null for an erasure
    records: int  # that the operator named. A merge and an unmerge name none
    record_ids: list[str]  # of those that are still stored
    undoes: str | None
    undone_by: str | None


def decisions(
    engine: Engine, cluster_id: str | None = None, most: int = 100, after: str = "", record_id: str | None = None
) -> list[LogEntry]:
    """The newest first: all, or those of one cluster and the ids merged into it. `after` takes an entry's `id`.

    `record_id` leaves those that named this record or, once it is erased, its erasure.
    """
    tx, before = engine.view(), stored_decision_id(after) if after else b""
    ids: Iterable[bytes]
    ids = _ids_of(tx, stored_id(cluster_id)) if cluster_id else chain.from_iterable(engine.store.scan("decisions"))
    if record_id is not None:
        ids = [id for id, row in tx.decisions.existing(list(ids)).items() if history.names_record(row, record_id)]
    return list(map(entry_of, tx.decisions.existing(history.newest(ids, most, before)).values()))


def decision(engine: Engine, decision_id: str) -> LogEntry:
    return entry_of(logged_decision(engine.view(), decision_id))


def decision_behind(engine: Engine, record_id: str) -> LogEntry | None:
    """The decision without which the record would be in another cluster, if there is one and it was logged."""
    check_record_ids([record_id])
    tx = engine.view()
    if (record := tx.records[record_id]) is None:
        raise NotFound("there is no record with that id")
    found = None
    if record.leader and len(link_path(tx, record.leader)) > 1:
        found = history.decision_that_linked(tx, record.leader)
    elif record.pinned:
        found = decision_that_pinned(tx, record.leader)
    return entry_of(found) if found else None


def decision_that_pinned(tx: Transaction, leader: bytes) -> Decision | None:
    """The split or move that made this leader."""
    made = tx.decisions.existing(history.entries(tx, leader, "split", "move")).values()
    return next((one for one in made if one.leader == leader), None)


def stamps(engine: Engine, cluster_ids: Iterable[str]) -> dict[str, str]:
    """What a decision takes as `seen`. Read them before whatever else is shown of these clusters."""
    tx, ids = engine.view(), {id: stored_id(id) for id in cluster_ids}
    tx.histories.fetch(ids.values())
    return {id: history.stamp_of(tx, stored) for id, stored in ids.items()}


def account_name() -> str:
    """The actor where none is given. A container's user may have no name."""
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        return ""


def logged_decision(tx: Transaction, decision_id: str) -> Decision:
    if found := tx.decisions[stored_decision_id(decision_id)]:
        return found
    raise NotFound(f"there is no decision {decision_id.strip()}")


def entry_of(row: Decision) -> LogEntry:
    return LogEntry(
        public_decision_id(row.id),
        row.kind,
        history.time_of(row.id),
        row.actor,
        row.reason,
        public_id(row.first) if row.first else None,
        public_id(row.second) if row.second else None,
        row.count,
        [] if row.kind == "erase" else [record.id for record in row.records],
        public_decision_id(row.undoes) if row.undoes else None,
        public_decision_id(row.undone_by) if row.undone_by else None,
    )


def _ids_of(tx: Transaction, any_id: bytes) -> set[bytes]:
    """A cluster's history outlasts its records. A merged id that has none left is found by its merge."""
    cluster = found[0] if (found := resolve(tx, any_id)) else link_path(tx, any_id)[-1]
    names: set[bytes] = set()
    unread = {cluster, *leaders_of(tx, cluster)}
    while unread:
        tx.histories.fetch(unread)
        names |= unread
        merged = {id[:ID_BYTES] for name in unread for id in history.entries(tx, name, "merge", "undo_split")} - names
        tx.links.fetch(merged)
        unread = {name for name in merged if link_path(tx, name)[-1] == cluster}
    ids = {id for name in names for id in history.entries(tx, name)}
    if not (ids or found):
        raise NotFound(f"there is no cluster {public_id(any_id)}")
    return ids
