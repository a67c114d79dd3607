"""What replayed answers say of the input: which messages are decided, and which records of the others.

A message can have several answers, of which a crash may have published only some, or none at all. Such a message is
decided again, after later ones have been put back. It then passes over each record that has an answer from its own
offset or a later one: a record's answers share a key, so all its earlier ones were published too.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from sameplace.core.storage.notices import Notice, Position, version_of
from sameplace.core.storage.transaction import Transaction
from sameplace.engine.progress import OffsetRange, is_answered, mark_answered, mark_decided, progress_of


class WholeMessages:
    """Counts the answers of each message, as they come in order of version."""

    def __init__(self) -> None:
        self._position: Position | None = None
        self._version = self._count = 0

    def completed_by(self, notices: Sequence[Notice]) -> list[Position]:
        whole = []
        for notice in notices:
            follows = notice.position == self._position and version_of(notice) == self._version + 1
            self._position, self._version = notice.position, version_of(notice)
            self._count = self._count + 1 if follows else 1
            if notice.position and self._count == notice.out_of:
                whole.append(notice.position)
        return whole


def not_yet_put_back(tx: Transaction, notices: Sequence[Notice]) -> list[Notice]:
    """A message that is not whole stays undecided, so a later scan finds its answers again."""
    progress = progress_of(tx, {notice.position[0] for notice in notices if notice.position})
    return [
        notice
        for notice in notices
        if version_of(notice) > tx.head.version
        or not (notice.position and is_answered(progress[notice.position[0]], notice.position[1], notice.answer.id))
    ]


def mark_replayed(
    tx: Transaction, notices: Sequence[Notice], whole: Sequence[Position], delivered_before: Mapping[str, int]
) -> None:
    answered: defaultdict[str, dict[str, int]] = defaultdict(dict)
    for notice in notices:
        if notice.position and notice.position[1] >= delivered_before.get(name := notice.position[0], 0):
            answered[name][notice.answer.id] = notice.position[1]
    mark_answered(tx, answered)
    decided: dict[str, list[OffsetRange]] = defaultdict(list, {name: [] for name in answered})
    for name, offset in whole:
        # Closing the gaps of messages that had no answer keeps the ranges few.
        decided[name].append((0 if offset < delivered_before.get(name, 0) else offset, offset + 1))
    mark_decided(tx, decided)
