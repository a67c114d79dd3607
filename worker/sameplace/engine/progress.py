"""Which events of each input partition a store has decided."""

from bisect import bisect_right
from collections.abc import Collection, Mapping

from sameplace.core.ledger import Ledger
from sameplace.core.rows import Progress

Span = tuple[int, int]  # half-open


def progress_of(ledger: Ledger, partitions: Collection[str]) -> dict[str, Progress]:
    ledger.notes.fetch(map(_note, partitions))
    return {name: ledger.note(_note(name), Progress()) for name in partitions}


def expect_progress(ledger: Ledger, partitions: Collection[str]) -> None:
    ledger.notes.expect(map(_note, partitions))


def unknown(ledger: Ledger, partitions: Collection[str]) -> list[str]:
    ledger.notes.fetch(map(_note, partitions))
    return [name for name in partitions if ledger.notes[_note(name)] is None]


def is_decided(progress: Progress, offset: int) -> bool:
    if offset < progress.next or not progress.ahead:
        return offset < progress.next
    before = bisect_right(progress.ahead, offset, key=lambda span: span[0])
    return before > 0 and offset < progress.ahead[before - 1][1]


def mark_decided(ledger: Ledger, spans: Mapping[str, list[Span]]) -> None:
    for name, progress in progress_of(ledger, spans).items():
        joined = [(0, progress.next)]
        for start, end in sorted([*progress.ahead, *spans[name]]):
            if start <= joined[-1][1]:
                joined[-1] = joined[-1][0], max(end, joined[-1][1])
            else:
                joined.append((start, end))
        ledger.put_note(_note(name), Progress(joined[0][1], tuple(joined[1:])))


def _note(partition: str) -> str:
    return f"progress:{partition}"
