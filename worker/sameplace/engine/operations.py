"""An operator's changes. Each is logged, is safe beside running workers, and reaches the output topic.

`by` says who decides and why. `seen` gives the stamp of each cluster that the caller looked at, from
`decision_log.stamps`; the decision then raises `StaleDecision` if another one has changed these clusters since.
The first answer names the decision. There are no answers where there was nothing to change.
"""

from collections.abc import Callable, Collection, Mapping, Sequence

from sameplace.core.answers import Answer
from sameplace.core.clusters import announcing, history, mending
from sameplace.core.clusters.decision import Decider
from sameplace.core.clusters.history import Operator
from sameplace.core.clusters.merges import PENDING_MOVES, cluster_named
from sameplace.core.clusters.unmerging import renewed_units
from sameplace.core.errors import SameplaceError, StaleDecision
from sameplace.core.events import Event
from sameplace.core.ids import public_id, stored_id
from sameplace.core.storage.notices import Notice
from sameplace.core.storage.rows import Decision
from sameplace.core.storage.transaction import Transaction
from sameplace.engine.deciding import decide
from sameplace.engine.decision_log import logged_decision
from sameplace.engine.engine import Engine
from sameplace.engine.unlogged_merges import unit_ids_before

__all__ = ["Operator", "erase", "finish_merges", "keep_apart", "merge", "move", "split", "undo", "unmerge"]

Seen = Mapping[str, str] | None
_Work = Callable[[Decider], list[Notice]]

_UNNAMED = Operator()
_ERASURES_A_COMMIT = 2000


def erase(engine: Engine, record_ids: Sequence[str], by: Operator = _UNNAMED) -> list[Answer]:
    """An answer for each id, followed by one for each of its parts."""
    tasks = engine.prepare([Event(id=record_id, op="delete") for record_id in record_ids])
    answers: list[Answer] = []
    start = count = 0

    def work(tx: Transaction) -> list[Notice]:
        nonlocal count
        count = max(1, count // 2) if count else min(_ERASURES_A_COMMIT, len(tasks) - start)  # fewer after a conflict
        decide(engine.decider(tx), tasks[start : start + count], ())
        mending.log_erasures(tx, by)
        return tx.notices

    while start < len(tasks):
        answers += (notice.answer for notice in engine.transact(work))
        start, count = start + count, 0
    return answers


def merge(engine: Engine, merged: str, kept: str, by: Operator = _UNNAMED, seen: Seen = None) -> list[Answer]:
    """Merge one cluster into another, which keeps its id. Every record that moves gets an answer."""
    pair = stored_id(merged), stored_id(kept)
    return _decide(engine, lambda decider: mending.merge(decider.clusters, *pair, by), seen, pair)


def unmerge(engine: Engine, merged: str, by: Operator = _UNNAMED, seen: Seen = None) -> list[Answer]:
    """Give a merged id its records back, with those of the clusters that had been merged into it."""
    return _decide(engine, unmerging(engine, stored_id(merged), by), seen)


def split(
    engine: Engine, cluster: str, record_ids: Sequence[str], by: Operator = _UNNAMED, seen: Seen = None
) -> list[Answer]:
    """Move records out of a cluster into one new cluster."""
    return _decide(engine, _taking_out(engine, stored_id(cluster), record_ids, None, by), seen)


def move(
    engine: Engine, record_ids: Sequence[str], to: str, by: Operator = _UNNAMED, seen: Seen = None
) -> list[Answer]:
    """Move records of one cluster to another that exists. To move all of them is to merge it."""
    leader = mending.leader_to_leave(engine.view(), record_ids)
    return _decide(engine, _taking_out(engine, leader, record_ids, stored_id(to), by), seen)


def keep_apart(engine: Engine, first: str, second: str, by: Operator = _UNNAMED, seen: Seen = None) -> list[Answer]:
    """Take a pair off the review list."""
    pair = stored_id(first), stored_id(second)
    return _decide(engine, lambda decider: mending.keep_apart(decider.clusters, *pair, by), seen, pair)


def undo(engine: Engine, decision_id: str, by: Operator = _UNNAMED, seen: Seen = None) -> list[Answer]:
    """Undo a logged decision, by a new one. Undoing an undo makes the first decision anew."""
    return _decide(engine, undoing(engine, decision_id, by), seen)


def finish_merges(engine: Engine) -> list[Answer]:
    """Announce the records that are still due an answer, such as those of a merge that was cut short."""
    answers: list[Answer] = []
    while PENDING_MOVES.get(engine.view()):
        notices = engine.transact(lambda tx: tx.announce(announcing.announce_moves(engine.decider(tx), engine.view())))
        answers += (notice.answer for notice in notices)
    return answers


def undoing(engine: Engine, decision_id: str, by: Operator) -> _Work:
    reverse = _reverse_of(engine, logged_decision(engine.view(), decision_id), by)

    def work(decider: Decider) -> list[Notice]:
        if later := logged_decision(decider.tx, decision_id).undone_by:
            raise StaleDecision(f"the decision is undone already, by {history.public_decision_id(later)}")
        return reverse(decider)

    return work


def _reverse_of(engine: Engine, undone: Decision, by: Operator) -> _Work:
    match undone.kind:
        case "erase":
            raise SameplaceError("an erasure cannot be undone, as the text is gone: send the record again")
        case "merge":
            return unmerging(engine, undone.first, by)
        case "split" | "move":
            return lambda decider: mending.undo_take_out(decider, undone, by)
        case "keep_apart":
            return lambda decider: mending.undo_keep_apart(decider.clusters, undone, by)
        case "undo_keep_apart":
            return lambda decider: mending.keep_apart(decider.clusters, undone.first, undone.second, by, undone.id)
        case "unmerge":
            return lambda decider: _merge_again(decider, undone, by)
        case "undo_split" | "undo_move":
            to = undone.first if undone.kind == "undo_move" else None
            return _taking_out(engine, undone.second, [record.id for record in undone.records], to, by, undone.id)


def _merge_again(decider: Decider, unmerge: Decision, by: Operator) -> list[Notice]:
    if cluster_named(decider.tx, unmerge.second) != unmerge.second:
        raise StaleDecision(f"the cluster {public_id(unmerge.second)} has been merged since: undo that first")
    return mending.merge(decider.clusters, unmerge.second, unmerge.first, by, unmerge.id)


# These two read whole clusters, and do so outside the commit, where any record that joins would conflict.
def unmerging(engine: Engine, merged: bytes, by: Operator) -> _Work:
    def work(decider: Decider) -> list[Notice]:
        mending.cluster_to_unmerge(decider.tx, merged)
        is_logged = history.decision_that_linked(decider.tx, merged)
        return mending.unmerge(decider.clusters, merged, by, () if is_logged else unit_ids_before(engine, merged))

    return work


def _taking_out(
    engine: Engine, cluster: bytes, record_ids: Sequence[str], to: bytes | None, by: Operator, undoes: bytes = b""
) -> _Work:
    staying = mending.texts_that_stay(engine.view(), cluster, record_ids)
    return lambda decider: mending.take_out(decider, cluster, record_ids, to, staying, by, undoes)


def _decide(engine: Engine, work: _Work, seen: Seen, pair: Collection[bytes] = ()) -> list[Answer]:
    """A decision starts from records that have all been announced, and ends when its own have been."""

    def checked(tx: Transaction) -> Transaction | None:
        if PENDING_MOVES.get(tx):
            return None
        for cluster, stamp in (seen or {}).items():
            history.check_stamp(tx, stored_id(cluster), stamp, pair)
        tx.announce(work(engine.decider(tx)))
        return tx

    left_over: list[Answer] = []
    while (tx := engine.transact(checked)) is None:
        left_over += finish_merges(engine)
    answers = [notice.answer for notice in tx.notices] + finish_merges(engine)
    if (moves := PENDING_MOVES.get(tx)) and (decision := tx.notices[0].decision):
        # A worker's sweep, or another operator, may have announced some of the records.
        renewed = renewed_units(tx, decision.second) if decision.kind == "unmerge" else ()
        answered = {answer.id for answer in answers}
        answers += announcing.restate_moved(engine.decider(engine.view()), moves, renewed, decision.first, answered)
    return answers[:1] + left_over + answers[1:]
