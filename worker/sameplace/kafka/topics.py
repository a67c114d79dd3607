"""Finds topics, creates those that are missing, checks their settings, and notices when one is made anew."""

import asyncio
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from typing import TypeVar

from kafka import KafkaAdminClient, TopicPartition, errors
from kafka.admin import ConfigResource

from sameplace.core.errors import KafkaUnavailable, StreamError
from sameplace.engine.progress import name_of_partition
from sameplace.kafka.connection import CONNECT_TIMEOUT_MS, KafkaAccess

T = TypeVar("T")

REPLICAS = 3
DAY_MS = 24 * 60 * 60 * 1000

# Every topic holds addresses, so none may keep them for ever. Compaction would also break recovery, which needs
# every answer. Only closed segments expire, hence a new one each day.
TOPIC_SETTINGS = {"cleanup.policy": "delete", "retention.ms": str(7 * DAY_MS), "segment.ms": str(DAY_MS)}
# For a register's copy, which must last as long as the register. The worker that writes the next copy deletes it.
KEPT_UNTIL_REPLACED = TOPIC_SETTINGS | {"retention.ms": "-1", "retention.bytes": "-1"}


@dataclass(frozen=True)
class Topic:
    name: str
    id: str  # tells a topic from a deleted one of the same name, whose offsets mean nothing in it
    partitions: int
    replicas: int = field(compare=False)

    @property
    def identity(self) -> str:
        return f"{self.name}@{self.id}"

    def partition_name(self, partition: int) -> str:
        """What the store files the partition's progress under."""
        return name_of_partition(self.name, self.id, partition)

    def by_name(self, offsets: dict[int, int]) -> dict[str, int]:
        return {self.partition_name(number): offset for number, offset in offsets.items()}


class Admin:
    def __init__(self, client: KafkaAdminClient) -> None:
        self._client = client

    async def find(
        self, names: Sequence[str], create_with: int | None = None, settings: dict[str, str] = TOPIC_SETTINGS
    ) -> list[Topic]:
        """Those that are missing are created with `create_with` partitions."""
        for name in await self.missing(names):
            if create_with is None:
                raise StreamError(f"the topic {name} does not exist, or this user may not see it")
            await _ask(self._create, name, create_with, settings)
        return await _ask(self._describe, names)

    async def missing(self, names: Sequence[str]) -> set[str]:
        return set(names) - set(await _ask(self._client.list_topics))

    async def confirm(self, topics: Sequence[Topic]) -> None:
        """The clients go on at the same offsets in a topic that was made anew, so they must be made anew too."""
        if await _ask(self._describe, [topic.name for topic in topics]) != list(topics):
            raise KafkaUnavailable("a topic was made anew, or given more partitions")

    async def check_for_writing(self, topic: Topic) -> int:
        """Refuses a topic that is not fit for our answers. Returns the size of the largest batch that it takes."""
        resource = ConfigResource("TOPIC", topic.name, dict.fromkeys(("cleanup.policy", "max.message.bytes")))
        described = await _ask(lambda: self._client.describe_configs([resource], config_filter="all"))
        if not (settings := described["topic"][topic.name]):  # kafka-python drops the error
            await self.confirm([topic])
            raise StreamError(
                f"cannot check that the topic {topic.name} is not compacted: give this user DescribeConfigs on it"
            )
        if "compact" in settings["cleanup.policy"]["value"]:
            raise StreamError(
                f"the topic {topic.name} is compacted, which drops messages that are still needed "
                "and keeps erased addresses for ever: set its cleanup.policy to delete"
            )
        return int(settings["max.message.bytes"]["value"])

    async def delete_before(self, topic: Topic, partition: int, offset: int) -> None:
        def delete() -> None:
            try:
                self._client.delete_records({TopicPartition(topic.name, partition): offset})
            except errors.TopicAuthorizationFailedError:
                raise StreamError(f"this user may not delete from the topic {topic.name}") from None

        await _ask(delete)

    def _create(self, name: str, partitions: int, settings: dict[str, str]) -> None:
        try:
            with suppress(errors.TopicAlreadyExistsError):  # another worker was quicker
                wanted = {"num_partitions": partitions, "configs": settings}
                [trial] = self._client.create_topics({name: wanted}, validate_only=True)["topics"]
                replicas = min(REPLICAS, len(self._client.describe_cluster()["brokers"]))
                if 0 < trial.get("replication_factor", 0) < replicas:  # Kafka's default is 1 on any cluster
                    in_sync = {"min.insync.replicas": str(replicas - 1)}
                    wanted |= {"replication_factor": replicas, "configs": settings | in_sync}
                self._client.create_topics({name: wanted}, wait_for_metadata=True)
        except (ValueError, errors.InvalidTopicError):
            raise StreamError(f"Kafka does not take {name!r} as a topic's name") from None
        except errors.TopicAuthorizationFailedError:
            raise StreamError(f"this user may neither see nor create the topic {name}") from None

    def _describe(self, names: Sequence[str]) -> list[Topic]:
        topics = {}
        for found in self._client.describe_topics(list(names)):
            if found["error_code"]:
                raise errors.for_code(found["error_code"])
            name, replicas = found["name"], [len(partition["replica_nodes"]) for partition in found["partitions"]]
            topics[name] = Topic(name, str(found.get("topic_id") or "")[:8], len(replicas), min(replicas))
        return [topics[name] for name in names]


@asynccontextmanager
async def open_admin(access: KafkaAccess) -> AsyncIterator[Admin]:
    await access.check()
    limits = {"request_timeout_ms": CONNECT_TIMEOUT_MS, "bootstrap_timeout_ms": CONNECT_TIMEOUT_MS}
    client = await _ask(lambda: KafkaAdminClient(**access.admin_options() | limits))
    try:
        yield Admin(client)
    finally:
        await asyncio.to_thread(client.close)


async def find_topic(access: KafkaAccess, name: str, create_with: int | None = None) -> Topic:
    async with open_admin(access) as admin:
        return (await admin.find([name], create_with))[0]


async def _ask(request: Callable[..., T], *arguments: object) -> T:
    try:
        return await asyncio.to_thread(request, *arguments)
    except errors.KafkaError as error:
        # What the client itself raises, such as a time-out, is not always marked as retriable.
        is_refusal = isinstance(error, errors.BrokerResponseError) and not error.retriable
        cause = f"Kafka failed to find or create a topic: {type(error).__name__}"
        raise (StreamError if is_refusal else KafkaUnavailable)(cause) from None
