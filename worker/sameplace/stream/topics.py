"""The three topics, and the creation of those that are missing."""

import asyncio
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass

from kafka import KafkaAdminClient, errors
from kafka.admin import ConfigResource

from sameplace.engine.streaming import name_of_partition
from sameplace.stream.connection import KafkaAccess
from sameplace.stream.errors import KafkaUnreachable, StreamError

DAY_MS = 24 * 60 * 60 * 1000

# Every topic holds addresses, so none may keep them for ever. Compaction would also break recovery, which needs
# every answer. Only closed segments expire, hence a new one each day.
TOPIC_SETTINGS = {"cleanup.policy": "delete", "retention.ms": str(7 * DAY_MS), "segment.ms": str(DAY_MS)}


@dataclass(frozen=True)
class Topic:
    name: str
    id: str  # tells a topic from a deleted one of the same name, whose offsets mean nothing in it
    partitions: int
    is_compacted: bool

    @property
    def identity(self) -> str:
        return f"{self.name}@{self.id}"

    def partition_name(self, partition: int) -> str:
        """What the store files the partition's progress under."""
        return name_of_partition(self.name, self.id, partition)


async def find_topics(access: KafkaAccess, names: Sequence[str], create_with: int | None = None) -> list[Topic]:
    """Those that are missing are created with `create_with` partitions and the cluster's default replication."""
    await access.check()
    try:
        return await asyncio.to_thread(_find_all, access, names, create_with)
    except errors.KafkaError as error:
        cause = f"cannot find or create the topics {', '.join(names)}: {type(error).__name__}"
        raise (KafkaUnreachable if error.retriable else StreamError)(cause) from None


def _find_all(access: KafkaAccess, names: Sequence[str], create_with: int | None) -> list[Topic]:
    with closing(KafkaAdminClient(**access.client_options())) as admin:
        for name in set(names) - set(admin.list_topics()):
            if create_with is None:
                raise StreamError(f"the topic {name} does not exist, or this user may not see it")
            try:
                with suppress(errors.TopicAlreadyExistsError):  # another worker was quicker
                    wanted = {name: {"num_partitions": create_with, "configs": TOPIC_SETTINGS}}
                    admin.create_topics(wanted, wait_for_metadata=True)
            except (ValueError, errors.InvalidTopicError):
                raise StreamError(f"Kafka does not take {name!r} as a topic's name") from None
        return [_describe(admin, name) for name in names]


def _describe(admin: KafkaAdminClient, name: str) -> Topic:
    [found] = admin.describe_topics([name])
    if found["error_code"]:
        raise errors.for_code(found["error_code"])
    return Topic(name, str(found.get("topic_id") or "")[:8], len(found["partitions"]), _is_compacted(admin, name))


def _is_compacted(admin: KafkaAdminClient, name: str) -> bool:
    resource = ConfigResource("TOPIC", name, {"cleanup.policy": None})
    try:
        settings = admin.describe_configs([resource], config_filter="all")["topic"][name]
    except errors.TopicAuthorizationFailedError:
        return False  # reading settings is a right of its own, which a worker can do without
    return "compact" in settings.get("cleanup.policy", {}).get("value", "")
