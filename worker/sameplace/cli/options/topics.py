"""The options that say which topics hold events, and how each is read."""

import dataclasses
from typing import TYPE_CHECKING, Annotated

from sameplace.cli.options.common import setting
from sameplace.cli.options.kafka import INPUT_TOPIC
from sameplace.core.errors import SameplaceError

if TYPE_CHECKING:
    from sameplace.kafka.messages.inputs import Input

_PANEL = "Input topics"


@dataclasses.dataclass(frozen=True)
class InputTopics:
    input_topic: Annotated[
        list[str] | None,
        setting("input_topic", "The topic of address events. Repeatable.", _PANEL, show_default=INPUT_TOPIC),
    ] = None

    @property
    def names(self) -> list[str]:
        names = [name.strip() for text in self.input_topic or () for name in text.split(",") if name.strip()]
        return list(dict.fromkeys(names)) or [INPUT_TOPIC]

    def only(self) -> str:
        if len(self.names) > 1:
            raise SameplaceError(f"choose one --input-topic of {', '.join(self.names)}")
        return self.names[0]


@dataclasses.dataclass(frozen=True)
class FieldOptions(InputTopics):
    field: Annotated[
        list[str] | None,
        setting(
            "field",
            "FIELD=PATH, where your events hold one of our fields, as in city=ship_to.town. "
            "NAME.FIELD is for one of several addresses, and TOPIC:FIELD for one topic. Repeatable.",
            _PANEL,
        ),
    ] = None

    def only_input(self) -> "Input":
        """A config file may also map other topics."""
        from sameplace.kafka.messages.inputs import inputs_of

        topic = self.only()
        own = [one for one in self.field or () if one.partition("=")[0].rpartition(":")[0].strip() in ("", topic)]
        return inputs_of([topic], own)[0]


@dataclasses.dataclass(frozen=True)
class TopicOptions(FieldOptions):
    envelope: Annotated[
        list[str] | None,
        setting("envelope", "`debezium` reads change events. TOPIC=debezium is for one topic. Repeatable.", _PANEL),
    ] = None
    input_source: Annotated[
        list[str] | None,
        setting(
            "input_source",
            "NAME or TOPIC=NAME. Its ids are stored as NAME:ID. With several topics, each one's own name. Repeatable.",
            _PANEL,
        ),
    ] = None

    def inputs(self) -> "list[Input]":
        from sameplace.kafka.messages.inputs import inputs_of

        return inputs_of(self.names, self.field or (), self.envelope or (), self.input_source or ())
