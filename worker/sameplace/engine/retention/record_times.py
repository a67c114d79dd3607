"""Gives a commit's records their time, in a store that has ever had a retention. Others pay nothing for it."""

from collections.abc import Callable

from msgspec.structs import replace

from sameplace.core.answers import Assigned, Removed, Unplaced
from sameplace.core.clusters.decision import NO_SUCH_RECORD
from sameplace.core.storage.retention import RetentionStamp
from sameplace.core.storage.setup import retention_of
from sameplace.core.storage.transaction import Transaction

_MAY_HAVE_EXPIRED = "; if it has expired, `sameplace erase-place` erases its address"


def add_times(tx: Transaction, clock: Callable[[], float]) -> None:
    """Each answered event renews its record. An operator's decision does not."""
    if not (tx.notices and (setting := retention_of(tx.head))):
        return
    stamp = RetentionStamp(setting, int(clock()))
    for notice in tx.notices:
        answer, notice.retention = notice.answer, notice.retention or stamp
        if notice.record and isinstance(answer, Assigned | Unplaced) and answer.cause == "event":
            notice.record = replace(notice.record, time=stamp.time)
            if (stored := tx.records[answer.id]) and stored.time != stamp.time:
                tx.records.put(answer.id, replace(stored, time=stamp.time))
        elif isinstance(answer, Removed) and answer.reason == NO_SUCH_RECORD:
            answer.reason += _MAY_HAVE_EXPIRED
