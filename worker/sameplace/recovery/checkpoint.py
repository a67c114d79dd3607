"""What a store knows of its topics: how much of the output it holds, and each input's group and source."""

from collections.abc import Collection, Iterable
from secrets import token_hex

from msgspec import Struct, field
from msgspec.structs import replace

from sameplace.core.answers import Removed
from sameplace.core.errors import StoreRefused
from sameplace.core.storage.notes import Note
from sameplace.core.storage.notices import Notice
from sameplace.core.storage.setup import with_new_epoch
from sameplace.core.storage.transaction import Transaction
from sameplace.engine.progress import has_progress, partition_of_name
from sameplace.recovery.answer_log import Lineage, Offsets


class Checkpoint(Struct, frozen=True):
    """The store holds every answer before these offsets of its output topic."""

    topic: str  # the log's identity
    offsets: Offsets
    lineage: Lineage
    # Random. It tells a store from another that was filled from the same topic or export.
    instance_id: str = field(name="copy")


CHECKPOINT: Note[Checkpoint | None] = Note("tail", Checkpoint, None)  # None until a worker has used the store
_GROUP: Note[str | None] = Note("group:", str, None)  # by input topic
_SOURCE: Note[str] = Note("source:", str, "")  # likewise


def advance_checkpoint(tx: Transaction, ends: Offsets) -> None:
    """An answer is committed before it is sent, so whatever the topic held during this epoch is in the store."""
    if checkpoint := CHECKPOINT.get(tx):
        CHECKPOINT.put(tx, replace(checkpoint, offsets=ends))


def renew_instance_id(tx: Transaction) -> None:
    if checkpoint := CHECKPOINT.get(tx):
        CHECKPOINT.put(tx, replace(checkpoint, instance_id=token_hex(4)))


def wrong_topic(checkpoint: Checkpoint, name: str) -> StoreRefused:
    own = checkpoint.topic.partition("@")[0]
    cause = f"go to the topic {own}, not {name}" if own != name else f"went to a topic {own} that these brokers lack"
    return StoreRefused(
        f"the store's answers {cause}: check --output-topic and --brokers, or run `sameplace switch --to-topic {name}`"
    )


def claim_input(tx: Transaction, topic: str, group: str, source: str, partition_names: Collection[str]) -> None:
    """Two groups would each be given every event, and each answer only those that the other had not.

    Under another source, the topic's corrections and deletes would miss the records that it has stored.
    """
    own_group, own_source = _GROUP.get(tx, topic), _SOURCE.get(tx, topic)
    if own_group not in (None, group):
        raise StoreRefused(
            f"the store reads {topic} in the group {own_group}, not {group}: "
            f"check --group, or run `sameplace switch --to-group {group}`"
        )
    # With no group, the store has progress only if it was refilled from its output topic, or is of format 1.
    is_bound = own_group or (source and has_progress(tx, partition_names))
    if is_bound and own_source != source:
        raise StoreRefused(
            f"the store holds the ids of {topic} as {own_source and f'{own_source}:'}ID, "
            f"not {source and f'{source}:'}ID: give --input-source {topic}={own_source}, "
            f"or run `sameplace switch --input-topic {topic} --to-source '{source}'`"
        )
    if own_group is None:
        _GROUP.put(tx, group, topic)
        _SOURCE.put(tx, source, topic)


def recall_sources(tx: Transaction, notices: Iterable[Notice]) -> None:
    """From the ids of replayed answers, for the topics that the store has forgotten."""
    for name, record_id in {notice.position[0]: notice.answer.id for notice in notices if notice.position}.items():
        if _GROUP.get(tx, topic := partition_of_name(name)[0]) is None:
            _SOURCE.put(tx, record_id.partition(":")[0] if ":" in record_id else "", topic)


def switch_group(tx: Transaction, topics: Iterable[str], group: str) -> None:
    _fence_workers(tx)
    for topic in topics:
        _GROUP.put(tx, group, topic)


def switch_source(tx: Transaction, topic: str, source: str) -> None:
    """The records that are stored keep their ids."""
    _fence_workers(tx)
    _SOURCE.put(tx, source, topic)


def switch_output(tx: Transaction, topic: str, ends: Offsets) -> tuple[Transaction, Lineage]:
    """Announces a first answer that changes nothing: an emptied store would take an empty topic for a fresh start."""
    checkpoint = _fence_workers(tx)
    lineage = Lineage(checkpoint.lineage.store, tx.head.version)
    CHECKPOINT.put(tx, replace(checkpoint, topic=topic, offsets=ends, lineage=lineage))
    reason = "there was no such record: the store's answers come to this topic from now on"
    tx.announce([Notice(Removed(id=f"switch-{token_hex(8)}", previous_cluster_id=None, reason=reason, version=0))])
    return tx, lineage


def _fence_workers(tx: Transaction) -> Checkpoint:
    """A new epoch makes every running worker look at the store's topic and group again."""
    if (checkpoint := CHECKPOINT.get(tx)) is None:
        raise StoreRefused("no worker has used the store, so it has no topic or group to leave")
    if tx.head.epoch_id is None:
        raise StoreRefused(
            "the store may lack answers of its present topic: first run `sameplace restore` with that --output-topic, "
            "and with --accept-loss if it is gone"
        )
    tx.new_head = with_new_epoch(tx.head)
    return checkpoint
