"""An operator's changes. Each is safe beside running workers, and reaches the output topic through the outbox."""

from collections.abc import Sequence

from sameplace.core import operator, review
from sameplace.core.answers import Answer, EventAnswer
from sameplace.core.decision import Decider
from sameplace.core.events import Event
from sameplace.core.ids import stored_id
from sameplace.core.notices import Notice
from sameplace.engine.engine import Engine, Work


def erase(engine: Engine, record_ids: Sequence[str]) -> list[EventAnswer]:
    return engine.assign([Event(id=record_id, op="delete") for record_id in record_ids])


def merge(engine: Engine, merged: str, kept: str) -> list[Answer]:
    """Merge one cluster into another, which keeps its id."""
    ids = stored_id(merged), stored_id(kept)
    return _answers(engine, lambda decider: operator.merge(decider.clusters, *ids)) + finish_merges(engine)


def finish_merges(engine: Engine) -> list[Answer]:
    """Announce the merged records that are still due an answer, such as those of a merge that was cut short."""
    answers: list[Answer] = []
    while engine.store.read({"notes": [operator.MOVES_NOTE]})["notes"]:
        answers += _answers(engine, operator.announce_moves)
    return answers


def split(engine: Engine, cluster: str, record_ids: Sequence[str]) -> list[Answer]:
    """Move records out of a cluster into one new cluster."""
    cluster_id = stored_id(cluster)
    return _answers(engine, lambda decider: operator.split(decider, cluster_id, record_ids))


def keep_apart(engine: Engine, first: str, second: str) -> None:
    """Take a pair off the review list for good."""

    def work(decider: Decider) -> list[Notice]:
        one, other = (operator.cluster_named(decider.ledger, stored_id(cluster)) for cluster in (first, second))
        review.keep_apart(decider.ledger, one, other)
        return []

    engine.transact(work)


def _answers(engine: Engine, work: Work) -> list[Answer]:
    return [notice.answer for notice in engine.transact(work).notices]
