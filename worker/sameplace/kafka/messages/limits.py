"""The limits that Kafka's messages have beside those of an event."""

from sameplace.core.events import MAX_EVENT_BYTES, MAX_TEXT_LENGTH
from sameplace.kafka.serialization import BadMessage

MAX_MESSAGE_BYTES = 1024 * 1024  # of a change event or a message that is mapped, and of all its events
MOST_ADDRESSES = 1000


def checked_id(record_id: str, what: str = "the Kafka key") -> str:
    if len(record_id) > MAX_TEXT_LENGTH:
        raise BadMessage(f"{what} is longer than {MAX_TEXT_LENGTH:,} characters", "too_long")
    return record_id


def message_too_large() -> BadMessage:
    return BadMessage("the message is larger than the limit of 1 MB", "too_large")


def too_large(size: int) -> BadMessage:
    """For an event that is larger than its reader takes."""
    if size > MAX_EVENT_BYTES:
        return BadMessage("the event is larger than the limit of 64 kB", "too_large")
    return BadMessage("the answer might not fit max.message.bytes of the output topic", "too_large")
