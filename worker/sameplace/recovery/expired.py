"""Expiry is not published, so a replay finds records that the store had let go when it gave an answer."""

from collections.abc import Sequence

from sameplace.core.answers import Assigned, Removed, Unplaced
from sameplace.core.clusters import expiry
from sameplace.core.clusters.announcing import move_expired
from sameplace.core.clusters.membership import Clusters
from sameplace.core.clusters.parts import parts_of
from sameplace.core.storage.notices import Notice
from sameplace.core.storage.setup import retention_of, with_retention
from sameplace.core.storage.transaction import Transaction
from sameplace.engine.reading.address_reader import AddressReader
from sameplace.engine.retention.kept_addresses import with_addresses


class ExpiredBefore:
    """Expires them first. The answer would otherwise replace or erase them, and their places would be lost."""

    def __init__(self, clusters: Clusters, read: AddressReader, notices: Sequence[Notice]) -> None:
        self._clusters, self._read = clusters, read
        self._may_have_moves = True
        self._erased_parts = {
            one.answer.id for one in notices if isinstance(one.answer, Removed) and one.answer.part_of
        }

    def __call__(self, notice: Notice) -> None:
        tx, answer, stamp = self._clusters.tx, notice.answer, notice.retention
        if stamp is None:
            return
        is_piece = notice.decision is not None and isinstance(answer, Assigned)  # these moved before all others
        if self._may_have_moves and not is_piece:
            move_expired(self._clusters, stamp)
        self._may_have_moves = notice.decision is not None
        if stamp.erased:
            expiry.erase_expired(self._clusters, stamp, expiry.members_at(tx, stamp))
        elif isinstance(answer, Assigned | Unplaced | Removed):
            ids = [] if answer.previous_cluster_id else [answer.id]
            if isinstance(answer, Removed):
                ids += (id for id in parts_of(tx, answer.id) if id not in self._erased_parts)
            elif answer.cause != "event":
                return
            cutoff = stamp.setting.cutoff(stamp.time)
            if due := {id: old for id in ids if (old := tx.records[id]) and stamp.setting.is_due(old, cutoff)}:
                expiry.expire(self._clusters, with_addresses(due, self._clusters, self._read))


def recall_retention(tx: Transaction, notices: Sequence[Notice]) -> None:
    head = tx.new_head or tx.head
    own = retention_of(head)
    latest = max((one.retention.setting for one in notices if one.retention), key=lambda one: one.changes, default=None)
    if latest and (own is None or latest.changes > own.changes):
        tx.new_head = with_retention(head, latest)
