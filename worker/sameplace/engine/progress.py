"""Which events of each input partition a store has decided."""

from bisect import bisect_right
from collections.abc import Collection, Mapping

from msgspec.structs import replace
from xxhash import xxh3_64_intdigest

from sameplace.core.storage.notes import Note
from sameplace.core.storage.rows import Progress
from sameplace.core.storage.transaction import Transaction

OffsetRange = tuple[int, int]  # half-open

PROGRESS: Note[Progress | None] = Note("progress:", Progress, None)  # by the partition's name


def name_of_partition(topic: str, topic_id: str, partition: int) -> str:
    return f"{topic}@{topic_id}:{partition}"


def partition_of_name(name: str) -> tuple[str, int]:
    return name.partition("@")[0], int(name.rpartition(":")[2])


def progress_of(tx: Transaction, partitions: Collection[str]) -> dict[str, Progress]:
    PROGRESS.expect(tx, partitions)
    return {name: PROGRESS.get(tx, name) or Progress() for name in partitions}


def has_progress(tx: Transaction, partitions: Collection[str]) -> bool:
    return any(progress != Progress() for progress in progress_of(tx, partitions).values())


def is_decided(progress: Progress, offset: int) -> bool:
    if offset < progress.next or not progress.ahead:
        return offset < progress.next
    before = bisect_right(progress.ahead, offset, key=lambda offsets: offsets[0])
    return before > 0 and offset < progress.ahead[before - 1][1]


def mark_decided(tx: Transaction, ranges: Mapping[str, list[OffsetRange]]) -> None:
    for name, progress in progress_of(tx, ranges).items():
        joined = [(0, progress.next)]
        for start, end in sorted([*progress.ahead, *ranges[name]]):
            if start <= joined[-1][1]:
                joined[-1] = joined[-1][0], max(end, joined[-1][1])
            else:
                joined.append((start, end))
        answered = {record: offset for record, offset in progress.answered.items() if offset >= joined[0][1]}
        PROGRESS.put(tx, Progress(joined[0][1], tuple(joined[1:]), answered), name)


def is_answered(progress: Progress, offset: int, record_id: str) -> bool:
    """Whether a recovery has put the record back as the message at this offset, or a later one, left it."""
    return bool(progress.answered) and progress.answered.get(xxh3_64_intdigest(record_id.encode()), -1) >= offset


def mark_answered(tx: Transaction, offsets: Mapping[str, Mapping[str, int]]) -> None:
    """By partition and record. Call `mark_decided` next, which drops those that are not needed."""
    for name, progress in progress_of(tx, offsets).items():
        answered = dict(progress.answered)
        for record_id, offset in offsets[name].items():
            key = xxh3_64_intdigest(record_id.encode())
            answered[key] = max(offset, answered.get(key, -1))
        PROGRESS.put(tx, replace(progress, answered=answered), name)


def mark_decided_before(tx: Transaction, offsets: Mapping[str, int]) -> None:
    """No event before these offsets is left to decide."""
    mark_decided(tx, {name: [(0, offset)] for name, offset in offsets.items()})


def next_offsets(tx: Transaction, first_offsets: Mapping[str, int]) -> dict[str, int]:
    """Where to read each partition from. A new one starts at its first offset."""
    PROGRESS.expect(tx, first_offsets)
    mark_decided_before(tx, {name: first for name, first in first_offsets.items() if PROGRESS.get(tx, name) is None})
    return {name: progress.next for name, progress in progress_of(tx, first_offsets).items()}
