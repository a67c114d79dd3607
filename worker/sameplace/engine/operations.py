"""An operator's changes. Each is safe beside running workers, and reaches the output topic through the outbox."""

from collections.abc import Callable, Sequence

from sameplace.core.answers import Answer
from sameplace.core.clusters import merges
from sameplace.core.clusters.decision import Decider
from sameplace.core.events import Event
from sameplace.core.ids import stored_id
from sameplace.core.storage.notices import Notice
from sameplace.core.storage.transaction import Transaction
from sameplace.engine.engine import Engine


def erase(engine: Engine, record_ids: Sequence[str]) -> list[Answer]:
    """An answer for each id, followed by one for each of its parts."""
    return engine.decide_all(engine.prepare([Event(id=record_id, op="delete") for record_id in record_ids]))


def merge(engine: Engine, merged: str, kept: str) -> list[Answer]:
    """Merge one cluster into another, which keeps its id. Every record that moves gets an answer."""

    def work(tx: Transaction) -> tuple[tuple[bytes, ...], list[Notice]]:
        root = merges.cluster_named(tx, stored_id(merged))
        leader_ids = root, *(leader.absorbed if (leader := tx.leaders[root]) else ())
        return leader_ids, tx.announce(merges.merge(engine.clusters(tx), root, stored_id(kept)))

    (leader_ids, decision), moves = engine.transact(work), finish_merges(engine)
    if decision:  # a worker's sweep, or another merge, may have announced some of the records
        answered = {answer.id for answer in moves}
        moves += merges.restate_moved(engine.decider(engine.view()), leader_ids, leader_ids[0], answered)
    return [notice.answer for notice in decision] + moves


def finish_merges(engine: Engine) -> list[Answer]:
    """Announce the merged records that are still due an answer, such as those of a merge that was cut short."""
    answers: list[Answer] = []
    while merges.PENDING_MOVES.get(engine.view()):
        answers += _announce(engine, merges.announce_moves)
    return answers


def split(engine: Engine, cluster: str, record_ids: Sequence[str]) -> list[Answer]:
    """Move records out of a cluster into one new cluster."""
    cluster_id = stored_id(cluster)
    staying = merges.texts_that_stay(engine.view(), cluster_id, record_ids)  # in the commit, any join would conflict
    return _announce(engine, lambda decider: merges.split(decider, cluster_id, record_ids, staying))


def keep_apart(engine: Engine, first: str, second: str) -> None:
    """Take a pair off the review list for good."""
    engine.transact(lambda tx: tx.announce(merges.declare_apart(tx, stored_id(first), stored_id(second))))


def _announce(engine: Engine, work: Callable[[Decider], list[Notice]]) -> list[Answer]:
    return [notice.answer for notice in engine.transact(lambda tx: tx.announce(work(engine.decider(tx))))]
