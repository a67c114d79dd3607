"""The input topics, each with its envelope, its mapping and the source that its ids get."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sameplace.core.errors import SameplaceError
from sameplace.core.events import check_source_name
from sameplace.kafka.messages.address_map import AddressMap

ENVELOPES = ("none", "debezium")


@dataclass(frozen=True)
class Input:
    topic: str
    mapping: AddressMap
    is_mapped: bool = False
    is_debezium: bool = False
    source: str = ""
    other_sources: tuple[str, ...] = ()  # as `NAME:`. The ids of a topic with no source may not begin with them


def inputs_of(
    topics: Sequence[str], fields: Sequence[str] = (), envelopes: Sequence[str] = (), sources: Sequence[str] = ()
) -> list[Input]:
    """From the options as typed: `[TOPIC:]FIELD=PATH`, `[TOPIC=]ENVELOPE` and `[TOPIC=]NAME`."""
    paths: dict[str, dict[str, str]] = {"": {}, **{topic: {} for topic in topics}}
    for option in fields:
        key, _, path = option.partition("=")
        topic, _, field = key.rpartition(":")
        paths[_known(topic.strip(), topics, "--field")][field.strip()] = path
    envelope_of, source_of = _by_topic(envelopes, topics, "--envelope"), _by_topic(sources, topics, "--input-source")
    names = {topic: source_of.get(topic, source_of.get("", topic if len(topics) > 1 else "")) for topic in topics}
    if len(set(names.values())) < len(topics):
        raise SameplaceError("each input topic needs an --input-source of its own, so that their ids cannot collide")
    inputs = []
    for topic, source in names.items():
        if (envelope := envelope_of.get(topic, envelope_of.get("", "none")).lower()) not in ENVELOPES:
            raise SameplaceError(f"there is no envelope {envelope!r}: use {' or '.join(ENVELOPES)}")
        if source:
            check_source_name(source)
        own, is_debezium = paths[""] | paths[topic], envelope == "debezium"
        others = () if source else tuple(f"{name}:" for name in names.values() if name)
        inputs.append(Input(topic, AddressMap(own, is_row=is_debezium), bool(own), is_debezium, source, others))
    return inputs


def _by_topic(options: Sequence[str], topics: Sequence[str], flag: str) -> Mapping[str, str]:
    pairs = [option.rpartition("=") for option in options]
    return {_known(topic.strip(), topics, flag): value.strip() for topic, _, value in pairs}


def _known(topic: str, topics: Sequence[str], flag: str) -> str:
    if topic and topic not in topics:
        raise SameplaceError(f"{flag} names the topic {topic}, which is not an --input-topic")
    return topic
