"""One reading of the answer log, from the store's checkpoint to the end: is it the right log, and is it whole?"""

import secrets
from collections.abc import Collection

from msgspec.structs import replace

from sameplace.core.errors import StoreRefused
from sameplace.core.storage.store import Head
from sameplace.engine.progress import partition_of_name
from sameplace.recovery.answer_log import AnswerLog, Lineage, RecoveryHeader, unpack_header
from sameplace.recovery.checkpoint import Checkpoint, wrong_topic

_WAY_OUT = "Restore a recent export with `sameplace restore FILE`, or go on with `sameplace restore --accept-loss`"


class IncompleteLog(StoreRefused):
    """The log is the store's own, but lacks answers that the store needs."""

    def __init__(self, cause: str) -> None:
        super().__init__(f"{cause}. {_WAY_OUT}")
        self.cause = cause


class Scan:
    """`head` and `checkpoint` are the store's as the scan began."""

    def __init__(self, log: AnswerLog, head: Head, checkpoint: Checkpoint | None, accept_loss: bool) -> None:
        self._log, self.head, self.checkpoint, self._accept_loss = log, head, checkpoint, accept_loss
        self.has_hole = False
        self.delivered_before: dict[str, int] = {}  # by input partition
        self._lineages: set[Lineage] = set()
        firsts, self.ends = log.bounds()
        wanted = dict.fromkeys(self.ends, 0)
        if checkpoint and checkpoint.topic == log.identity:
            wanted = {number: checkpoint.offsets.get(number, 0) for number in self.ends}
        elif checkpoint and head.epoch_id is None and accept_loss:
            self.has_hole = True
        elif checkpoint:
            raise wrong_topic(checkpoint, log.name)
        self._positions = {n: at if firsts[n] <= at <= self.ends[n] else firsts[n] for n, at in wanted.items()}
        self._unread = sum(self.ends.values()) - sum(self._positions.values())
        if gone := [number for number in sorted(wanted) if wanted[number] != self._positions[number]]:
            self._hole(f"does not reach back far enough: partition {gone[0]} lacks offset {wanted[gone[0]]}")

    @property
    def is_done(self) -> bool:
        return self._positions == self.ends

    def read(self) -> list[tuple[RecoveryHeader, bytes, bytes]]:
        """The next few of the store's own answers: each one's header, its bytes, and the header's."""
        messages, self._positions = self._log.read(self._positions, self.ends)
        self._unread -= len(messages)
        if self.is_done and self._unread:
            self._hole(f"has gaps: compaction has taken {self._unread:,} messages")
        found = [(unpack_header(packed), answer, packed) for answer, packed in messages if answer and packed]
        self._lineages.update(header.lineage for header, _, _ in found)
        if self.checkpoint:
            found = [one for one in found if one[0].lineage.store == self.checkpoint.lineage.store]
        for header, _, _ in found:
            if header.position:
                name = header.position[0]
                self.delivered_before[name] = max(header.delivered_before, self.delivered_before.get(name, 0))
        return found

    def own_checkpoint(self, input_topics: Collection[str], last_lineage: Lineage | None) -> Checkpoint:
        """The store's checkpoint on this log, which is refused if it turned out to be another store's."""
        log, old = self._log, self.checkpoint
        if old is None:
            return Checkpoint(log.identity, {}, self._first_lineage(input_topics, last_lineage), secrets.token_hex(4))
        if any(lineage.store != old.lineage.store for lineage in self._lineages) and not self._accept_loss:
            raise self._not_its_own()
        if old.topic == log.identity:
            return old
        return replace(old, topic=log.identity, lineage=Lineage(old.lineage.store, self.head.version))

    def _first_lineage(self, input_topics: Collection[str], last_lineage: Lineage | None) -> Lineage:
        lineages, version = self._lineages or ({last_lineage} if last_lineage else set()), self.head.version
        if not lineages:
            return Lineage(secrets.randbits(32), version)
        lineage = max(lineages, key=lambda one: one.base)
        inputs = {partition_of_name(name)[0] for name in self.delivered_before}
        is_for_others = input_topics and inputs and inputs.isdisjoint(input_topics)
        if is_for_others or version > lineage.base or any(one.store != lineage.store for one in lineages):
            raise self._not_its_own()
        if version < lineage.base and not self._accept_loss:
            raise IncompleteLog(
                f"the topic {self._log.name} cannot refill the store, "
                "which held records before its first answer was published there"
            )
        return lineage

    def _hole(self, cause: str) -> None:
        """It matters only to a store that may have lost commits."""
        self.has_hole = self.head.epoch_id is None
        if self.has_hole and not self._accept_loss:
            raise IncompleteLog(f"the store may lack published answers, and the topic {self._log.name} {cause}")

    def _not_its_own(self) -> StoreRefused:
        return StoreRefused(f"the topic {self._log.name} holds another store's answers: give this one its own")
