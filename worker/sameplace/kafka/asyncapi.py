"""The AsyncAPI document of a worker's topics, made from the code's own types."""

from collections.abc import Sequence
from importlib.metadata import version
from typing import get_args

from sameplace.core.answers import Answer, Rejected
from sameplace.core.events import Event
from sameplace.kafka.codec import RECOVERY_HEADER
from sameplace.kafka.dead_letters import DeadLetter
from sameplace.web.api.schemas import Schema, component_schemas

_KEY = {"kafka": {"key": {"type": "string", "description": "The id. It keeps one record's messages in order."}}}
_HEADERS = {
    "type": "object",
    "properties": {RECOVERY_HEADER: {"description": "MessagePack that refills a lost store. Not for consumers."}},
}


def asyncapi(input_topics: Sequence[str], output_topic: str, dead_letter_topic: str) -> Schema:
    answers = [kind for kind in get_args(Answer) if kind is not Rejected]
    about_events = "Addresses to place, where no mapping or envelope is set. A tombstone deletes the record of its key."
    topics = {
        **{
            f"events{number if number > 1 else ''}": (topic, "receive", [Event], about_events)
            for number, topic in enumerate(input_topics, 1)
        },
        "answers": (output_topic, "send", answers, "An answer may come twice or late: keep each id's highest version."),
        "deadLetters": (dead_letter_topic, "send", [DeadLetter], "Events that are not valid."),
    }
    channels, operations = {}, {}
    for name, (topic, action, kinds, description) in topics.items():
        messages = {
            kind.__name__: _message(kind) | ({"headers": _HEADERS} if kind in answers else {}) for kind in kinds
        }
        channels[name] = {"address": topic, "description": description, "messages": messages}
        operations[name] = {"action": action, "channel": {"$ref": f"#/channels/{name}"}}
    return {
        "asyncapi": "3.0.0",
        "info": {"title": "sameplace worker", "version": version("sameplace")},
        "defaultContentType": "application/json",
        "channels": channels,
        "operations": operations,
        "components": {"schemas": component_schemas([Event, *answers, DeadLetter])},
    }


def _message(kind: type) -> Schema:
    return {"payload": {"$ref": f"#/components/schemas/{kind.__name__}"}, "bindings": _KEY}
