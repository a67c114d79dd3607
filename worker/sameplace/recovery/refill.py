"""The way back for a cluster store whose shards cannot be made level: empty it, if the answer log can refill it."""

from collections.abc import Collection

from sameplace.core.errors import ShardLost
from sameplace.core.storage.store import Head, Store
from sameplace.recovery.answer_log import AnswerLog, Lineage
from sameplace.recovery.scan import IncompleteLog, Scan


def empty_for_refill(
    store: Store, log: AnswerLog, loss: ShardLost, input_topics: Collection[str], last_lineage: Lineage | None
) -> None:
    """Raises, with nothing deleted, unless the log has every answer since the store was new."""
    has_answers = False
    try:
        scan = Scan(log, Head(), None, accept_loss=False)
        while not scan.is_done:
            has_answers |= bool(scan.read())
        lineage = scan.own_checkpoint(input_topics, None).lineage
    except IncompleteLog as incomplete:  # its usual advice fails here: `restore` refuses a store in this state
        raise ShardLost(
            f"a node of the Redis Cluster has lost more than the others can undo; {incomplete.cause}. Start that node "
            "from its latest files, or delete the store's keys on every primary and run `sameplace restore FILE`"
        ) from None
    if not has_answers or (last_lineage and last_lineage != lineage):
        raise loss
    store.empty_if_broken()
