"""Files with one event a line."""

from collections.abc import Iterator, Sequence

from sameplace.core.answers import Rejected
from sameplace.core.events import MAX_EVENT_BYTES, decode_event
from sameplace.files.inputs import Batch
from sameplace.files.source import ByteSource


def json_lines(source: ByteSource, batch_size: int) -> Iterator[Batch]:
    prefix = source.fingerprint
    for numbers, lines in _numbered(source, batch_size):
        events = [
            decode_event(line, f"{prefix}-{number}")
            if len(line) <= MAX_EVENT_BYTES
            else Rejected(f"{prefix}-{number}", "the event is larger than the limit of 64 kB", "too_large")
            for number, line in zip(numbers, lines, strict=True)
        ]
        yield Batch(events, numbers, lines=lines)


def _numbered(source: ByteSource, batch_size: int) -> Iterator[tuple[Sequence[int], list[bytes]]]:
    """The lines that are not blank."""
    first = 1
    for lines in source.lines(MAX_EVENT_BYTES, batch_size):
        numbers = [n for n, line in enumerate(lines, first) if line.strip() or len(line) > MAX_EVENT_BYTES]
        if numbers:
            yield numbers, lines if len(numbers) == len(lines) else [lines[number - first] for number in numbers]
        first += len(lines)
