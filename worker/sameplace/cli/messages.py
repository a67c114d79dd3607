"""The commands that write to and read from the topics."""

import sys
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from sameplace.cli.options import kafka
from sameplace.cli.options.inputs import IdOptions, InputOptions, InputPath
from sameplace.cli.options.kafka import KafkaOptions, RegistryOptions
from sameplace.cli.options.topics import FieldOptions, InputTopics
from sameplace.cli.printing import say
from sameplace.core.answers import Rejected
from sameplace.core.errors import SameplaceError
from sameplace.files.batches import Input
from sameplace.wording import counted

if TYPE_CHECKING:
    from sameplace.kafka.messages.address_map import AddressMap
    from sameplace.kafka.sender import Message

_PUBLISHED_AT_ONCE = 10_000
_INVALID_ROWS_NAMED = 10


def publish(
    file: InputPath,
    reading: InputOptions,
    ids: IdOptions,
    cluster: KafkaOptions,
    topics: FieldOptions,
    partitions: kafka.Partitions = kafka.PARTITIONS,
    compression: kafka.CompressionName = "none",
) -> None:
    """Send a file's addresses to the input topic, keyed by id.

    Example: sameplace publish examples/addresses.jsonl
    """
    from sameplace.kafka import clients

    access, settings = cluster.access(), topics.only_input()
    input_topic, fields = settings.topic, settings.mapping if settings.is_mapped else None
    if fields and ids.source:
        raise typer.BadParameter("--source cannot go with --field, since workers would read the id for themselves")
    with reading.open(file, _PUBLISHED_AT_ONCE) as source:
        count = clients.publish(access, input_topic, partitions, compression, _messages(source, fields, ids))
    for note in source.notes:
        say(note)
    say(f"Published {counted(count, 'event')} to {input_topic}.")


def republish(
    file: Annotated[typer.FileBinaryRead, typer.Argument(help="Lines of `tail --dead-letters`, or - for a pipe.")],
    cluster: KafkaOptions,
    topics: InputTopics,
    partitions: kafka.Partitions = kafka.PARTITIONS,
    compression: kafka.CompressionName = "none",
) -> None:
    """Send dead letters to their input topics again, once they or the workers' settings are mended.

    Example: sameplace tail --dead-letters --from-beginning --no-follow | sameplace republish -
    """
    from sameplace.kafka import clients
    from sameplace.kafka.dead_letters import events_of_letters

    by_topic = events_of_letters(file)
    if len(topics.names) == 1 and len(by_topic) <= 1:  # the topic may have been replaced by another
        by_topic = {topics.only(): next(iter(by_topic.values()), [])}
    if others := sorted(by_topic.keys() - topics.names):
        raise SameplaceError(f"some letters are from {others[0]}: give each of their topics with --input-topic")
    for topic, events in by_topic.items():
        count = clients.publish(cluster.access(), topic, partitions, compression, [events])
        say(f"Published {counted(count, 'event')} to {topic}.")


def tail(
    cluster: KafkaOptions,
    registry: RegistryOptions,
    output_topic: kafka.OutputTopic = kafka.OUTPUT_TOPIC,
    dead_letter_topic: kafka.DeadLetterTopic = kafka.DEAD_LETTER_TOPIC,
    dead_letters: Annotated[bool, typer.Option("--dead-letters", help="Print rejected events instead.")] = False,
    from_beginning: Annotated[
        bool, typer.Option("--from-beginning", help="Start with all that the topic holds.")
    ] = False,
    last: Annotated[int, typer.Option(min=0, help="Start with this many of each partition.")] = 10,
    follow: Annotated[bool, typer.Option(help="Wait for more.")] = True,
    count: Annotated[int | None, typer.Option(min=1, help="Stop after this many.")] = None,
) -> None:
    """Print the answers as JSON Lines, and follow new ones.

    Example: sameplace tail --from-beginning --no-follow
    """
    from contextlib import aclosing

    from sameplace.kafka import clients

    async def print_values() -> None:
        topic, wanted = dead_letter_topic if dead_letters else output_topic, count or sys.maxsize
        runs = clients.tail(cluster.access(), topic, last=None if from_beginning else last, follow=follow)
        as_json = registry.serialization().answer_as_json
        async with aclosing(runs):
            async for values in runs:
                sys.stdout.buffer.writelines(as_json(value) + b"\n" for value in values[:wanted])
                sys.stdout.buffer.flush()
                if (wanted := wanted - len(values)) <= 0:
                    break

    clients.run_command(print_values())


def _messages(source: Input, fields: "AddressMap | None", ids: IdOptions) -> Iterator[list["Message"]]:
    """Adds notes to the source on what will not be stored."""
    from sameplace.kafka.clients import message_of

    unsent, invalid, are_rows = [], 0, False
    for batch in map(ids.applied, source.batches):
        # With --field, lines are sent as they are, for workers to map.
        messages, are_rows = [], batch.holds_rows and not (fields and batch.lines)
        lines: Sequence[bytes | None] = (are_rows and batch.renamed) or batch.lines or [None] * len(batch.events)
        for event, number, line in zip(batch.events, batch.numbers, lines, strict=True):
            if message := message_of(event, line, fields, has_new_id=are_rows or bool(ids.source)):
                messages.append(message)
                invalid += message[0] is None
            elif isinstance(event, Rejected):
                unsent.append(f"Row {number} was not sent: {event.reason}.")
        yield messages
    source.notes += unsent[:_INVALID_ROWS_NAMED]
    if len(unsent) > _INVALID_ROWS_NAMED:
        source.notes.append(f"{len(unsent):,} rows in all were not sent.")
    if invalid:
        source.notes.append(f"{counted(invalid, 'invalid event')}: `sameplace tail --dead-letters` will say why.")
    if are_rows and not ids.corrections:
        source.notes.append(
            "If the store holds a row's id with other text, that row will be a dead letter (id_taken): "
            "`sameplace tail --dead-letters` shows any, and --corrections or --source NAME lets them in."
        )
