"""What is refused while a frame is read. The limits of an event then apply to its JSON, as to any other."""

from sameplace.core.events import MAX_DEPTH
from sameplace.kafka.serialization import BadMessage

MOST_BYTES = 1024 * 1024


def too_large() -> BadMessage:
    return BadMessage(f"the message holds more than {MOST_BYTES >> 20} MB", "too_large")


def too_deep() -> BadMessage:
    return BadMessage(f"the event is nested more than {MAX_DEPTH} levels deep", "too_deep")
