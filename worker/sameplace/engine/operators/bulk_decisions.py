"""Many decisions at once, as a file lists them. All are tried out first, and a second run changes nothing."""

from collections.abc import Iterator, Sequence
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace
from xxhash import xxh3_64_hexdigest

from sameplace.core.answers import Answer
from sameplace.core.clusters import history, mending
from sameplace.core.clusters.decision import Decider
from sameplace.core.clusters.history import Operator
from sameplace.core.clusters.merges import PENDING_MOVES, cluster_named
from sameplace.core.clusters.parts import parts_of
from sameplace.core.errors import SameplaceError, StoreUnavailable
from sameplace.core.ids import stored_id
from sameplace.core.storage.transaction import Transaction, pack, unpack_decision
from sameplace.engine.engine import Engine
from sameplace.engine.operators import operations
from sameplace.engine.operators.decision_log import logged_decision

Verb = Literal["merge", "unmerge", "split", "move", "keep_apart", "erase", "undo"]

_MOST_FAULTS_NAMED = 10


class Order(Struct, frozen=True):
    """One decision to make."""

    row: str  # where the file has it, as "line 7"
    verb: Verb
    by: Operator
    cluster_id: str = ""
    other_cluster_id: str = ""
    record_ids: tuple[str, ...] = ()
    decision_id: str = ""


class Applied(Struct):
    """`answers` is empty where the row had been applied before, or there was nothing to change."""

    row: str
    answers: list[Answer]


def apply(engine: Engine, orders: Sequence[Order]) -> Iterator[Applied]:
    """Each is logged with a hash of the whole list and its position, so a rerun goes on after the last one made."""
    digest = xxh3_64_hexdigest(pack([replace(order, row="", by=Operator()) for order in orders]))
    orders = [replace(order, by=replace(order.by, file_row=f"{digest}:{n}")) for n, order in enumerate(orders, 1)]
    done = _count_done(engine, digest)
    # A record that has come back since is erased again.
    due = {n: order for n, order in enumerate(orders) if n >= done or order.verb == "erase"}
    decider = engine.decider(Transaction(engine.store, engine.checks.for_writing()))  # never committed
    raise_faults([f"{order.row}: {fault}" for order in due.values() if (fault := _try_out(engine, decider, order))])
    for n, order in enumerate(orders):
        try:
            is_due = n in due and not _is_so_already(engine.view(), order)
            yield Applied(order.row, _make(engine, order) if is_due else [])
        except SameplaceError as error:
            raise type(error)(f"{order.row}: {error}. The rows before it were applied") from None


def raise_faults(faults: Sequence[str]) -> None:
    if faults:
        more = f"; and {len(faults) - _MOST_FAULTS_NAMED:,} more" if len(faults) > _MOST_FAULTS_NAMED else ""
        raise SameplaceError(f"nothing was changed. {'; '.join(faults[:_MOST_FAULTS_NAMED])}{more}")


def _count_done(engine: Engine, digest: str) -> int:
    rows = (row for rows in engine.store.scan("decisions") for row in rows.values() if digest.encode() in row)
    logged = (unpack_decision(row).file_row.partition(":") for row in rows)
    return max((int(position) for file, _, position in logged if file == digest), default=0)


def _is_so_already(tx: Transaction, order: Order) -> bool:
    """So that a file which has gained rows can be run again too. The other decisions see this for themselves."""
    match order.verb:
        case "erase":
            return not (tx.records[order.record_ids[0]] or parts_of(tx, order.record_ids[0]))
        case "undo":
            return bool(logged_decision(tx, order.decision_id).undone_by)
        case "unmerge":
            merged = stored_id(order.cluster_id)
            return cluster_named(tx, merged) == merged and bool(history.entries(tx, merged, "unmerge"))
        case "split":
            cluster, records = cluster_named(tx, stored_id(order.cluster_id)), tx.records.existing(order.record_ids)
            left = [one for one in records.values() if one.pinned and cluster_named(tx, one.leader) != cluster]
            return len(left) == len(order.record_ids)
    return False


def _try_out(engine: Engine, decider: Decider, order: Order) -> str | None:
    """Return why it cannot be made after the earlier ones."""
    tx, clusters, by = decider.tx, decider.clusters, order.by
    PENDING_MOVES.put(tx, ())
    try:
        if _is_so_already(tx, order):
            return None
        match order.verb:
            case "merge":
                mending.merge(clusters, stored_id(order.cluster_id), stored_id(order.other_cluster_id), by)
            case "keep_apart":
                mending.keep_apart(clusters, stored_id(order.cluster_id), stored_id(order.other_cluster_id), by)
            case "split":
                operations.taking_out(stored_id(order.cluster_id), order.record_ids, None, set(), by).try_out(decider)
            case "move":
                cluster, to = mending.leader_to_leave(tx, order.record_ids), stored_id(order.other_cluster_id)
                operations.taking_out(cluster, order.record_ids, to, set(), by).try_out(decider)
            case "erase":
                decider.delete(order.record_ids[0])
            case "unmerge":
                operations.unmerging(engine, stored_id(order.cluster_id), by).try_out(decider)
            case "undo":
                operations.undoing(engine, order.decision_id, by).try_out(decider)
    except StoreUnavailable:
        raise
    except SameplaceError as error:
        return str(error)
    return None


def _make(engine: Engine, order: Order) -> list[Answer]:
    match order.verb:
        case "merge":
            return operations.merge(engine, order.cluster_id, order.other_cluster_id, order.by)
        case "keep_apart":
            return operations.keep_apart(engine, order.cluster_id, order.other_cluster_id, order.by)
        case "split":
            return operations.split(engine, order.cluster_id, order.record_ids, order.by)
        case "move":
            return operations.move(engine, order.record_ids, order.other_cluster_id, order.by)
        case "erase":
            return operations.erase(engine, order.record_ids, order.by)
        case "unmerge":
            return operations.unmerge(engine, order.cluster_id, order.by)
        case "undo":
            return operations.undo(engine, order.decision_id, order.by)
