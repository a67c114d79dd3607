"""`worker`, and the commands that tie a store to its topics: `restore` and `switch`."""

from pathlib import Path
from typing import Annotated

import typer

from sameplace.cli.dry_run import print_preview
from sameplace.cli.options import kafka
from sameplace.cli.options.common import EngineOptions, setting
from sameplace.cli.options.kafka import KafkaOptions, RegistryOptions
from sameplace.cli.options.topics import InputTopics, TopicOptions
from sameplace.cli.printing import say
from sameplace.cli.serve import HttpOptions
from sameplace.core.errors import SameplaceError, ShardLost
from sameplace.core.events import check_source_name
from sameplace.wording import counted


def worker(
    options: EngineOptions,
    cluster: KafkaOptions,
    registry: RegistryOptions,
    http: HttpOptions,
    topics: TopicOptions,
    output_topic: kafka.OutputTopic = kafka.OUTPUT_TOPIC,
    dead_letter_topic: kafka.DeadLetterTopic = kafka.DEAD_LETTER_TOPIC,
    group: Annotated[str, setting("group", "The consumer group, shared by a store's workers.", "Kafka")] = "sameplace",
    partitions: kafka.Partitions = kafka.PARTITIONS,
    compression: kafka.CompressionName = "none",
    answer_format: kafka.AnswerFormat = "json",
    session_timeout: Annotated[
        float, setting("session_timeout", "Seconds until a dead worker's partitions move on.", "Kafka", min=1)
    ] = 10,
    max_batch: Annotated[int, setting("max_batch", "The most events in one commit.", min=1)] = 2000,
    reject_alarm: Annotated[
        float, setting("reject_alarm", "The share of rejected events that raises the alarm.", min=0, max=1)
    ] = 0.1,
    match_only: Annotated[
        bool, setting("match_only", "Answer from the store's register alone, and store no record.")
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Print how each topic's latest messages would be read. Stores nothing.")
    ] = False,
    last: Annotated[int, typer.Option(min=1, help="How many messages of each topic --dry-run reads.")] = 20,
) -> None:
    """Answer the events of a Kafka topic. Run as many as the topic has partitions.

    Example: sameplace worker --brokers 127.0.0.1:19092 --state redis://127.0.0.1:16379
    """
    from sameplace.engine.thread import EngineThread
    from sameplace.monitoring.logs import configure_logs, log, log_bug
    from sameplace.monitoring.reporter import Reporter
    from sameplace.signals import run
    from sameplace.stream.app import host
    from sameplace.stream.worker import Worker
    from sameplace.stream.worker_settings import WorkerSettings
    from sameplace.web.server import serving

    if not (options.state or dry_run):
        raise SameplaceError("a worker needs --state: a redis:// URL, or a SQLite file for workers on one machine")
    settings = WorkerSettings(
        access=cluster.access(),
        inputs=topics.inputs(),
        output_topic=output_topic,
        dead_letter_topic=dead_letter_topic,
        group=group,
        partitions=partitions,
        batch_size=max_batch,
        session_seconds=session_timeout,
        compression=compression,
        serialization=registry.serialization(answer_format),
    )
    if dry_run:
        print_preview(options, settings, last)
        return
    listener, reporter = http.listener(), Reporter(group, reject_alarm)
    configure_logs()
    # The dashboard asks an engine of its own, so that a page need not wait for a batch.
    with options.open(announces=True) as engine, options.open() as asker, EngineThread(engine) as thread:
        try:
            engine.checks.for_matching()  # a wrong address, password or store is told at once
        except ShardLost:  # the store cannot confirm this worker's topic and settings, so the worker may not empty it
            raise ShardLost(
                "a node of the Redis Cluster has lost more than the others can undo. Start that node from its latest "
                "files, or delete the store's keys on every primary: a worker then refills it from the output topic, "
                "or asks for `sameplace restore FILE`"
            ) from None
        asker.read, engine.only_matches = engine.read, match_only
        try:
            run(host(Worker(settings, thread, reporter), serving(thread, reporter, listener, asker)))
        except SameplaceError:
            raise
        except Exception as error:
            log_bug("stopped by a bug; the batch in hand is kept", error)
            raise typer.Exit(1) from None
    log.info("stopped")


def restore(
    options: EngineOptions,
    cluster: KafkaOptions,
    registry: RegistryOptions,
    topics: InputTopics,
    file: Annotated[
        Path | None,
        typer.Argument(
            help="An export, or - for a pipe. Without one, the output topic must hold all that is lacking.",
            exists=True,
            allow_dash=True,
        ),
    ] = None,
    output_topic: kafka.OutputTopic = kafka.OUTPUT_TOPIC,
    partitions: kafka.Partitions = kafka.PARTITIONS,
    accept_loss: Annotated[
        bool, typer.Option("--accept-loss", help="Go on without the answers and events that have left Kafka.")
    ] = False,
) -> None:
    """Rebuild a store from an export, from the output topic, or with --brokers from both. Every id is kept.

    Example: sameplace restore backup.jsonl --state redis://127.0.0.1:16379 --brokers 127.0.0.1:19092
    """
    from sameplace.core.storage.setup import setup_of
    from sameplace.files.formats.byte_source import lines_in
    from sameplace.recovery import backup

    if not options.state:
        raise SameplaceError("name the store with --state: a SQLite file, or a redis:// URL")
    uses_kafka = file is None or accept_loss or cluster.brokers is not None
    access, serialization = cluster.access() if uses_kafka else None, registry.serialization()
    with options.open(announces=uses_kafka) as engine:
        if file is not None:
            say(f"Restored {counted(backup.restore(engine, lines_in(file)), 'record')} from the export.")
        if access is None:
            return
        from sameplace.engine.housekeeping import rebuild_figures
        from sameplace.engine.thread import EngineThread
        from sameplace.kafka.clients import run_command
        from sameplace.stream.restore import lacks_topic, pass_over_expired, replay_output

        is_backfill = file is not None and (setup := setup_of(engine.store.head())) and not setup.announces
        if is_backfill and not accept_loss and run_command(lacks_topic(access, output_topic)):
            say(f"No worker had used that store, and there is no topic {output_topic} to replay.")
            return
        with EngineThread(engine) as thread:
            replayed = run_command(replay_output(thread, access, output_topic, partitions, accept_loss, serialization))
        rebuild_figures(engine.store)
        say(f"Replayed {counted(replayed, 'answer')} from {output_topic}.")
        if accept_loss:
            expired = sum(run_command(pass_over_expired(engine, access, name)) for name in topics.names)
            say(f"Passed over {counted(expired, 'expired event')}.")


def switch(
    options: EngineOptions,
    cluster: KafkaOptions,
    registry: RegistryOptions,
    topics: InputTopics,
    to_topic: Annotated[str | None, typer.Option(help="The new output topic: an empty or a missing one.")] = None,
    to_group: Annotated[str | None, typer.Option(help="The new consumer group for the input topics.")] = None,
    to_source: Annotated[
        str | None, typer.Option(help="The input topic's new source. Stored records keep their ids.")
    ] = None,
    partitions: kafka.Partitions = kafka.PARTITIONS,
    answer_format: kafka.AnswerFormat = "json",
) -> None:
    """Move a store to another output topic, consumer group or source. Workers with the old one stop.

    Example: sameplace switch --to-topic assignments-2 --state redis://127.0.0.1:16379
    """
    from sameplace.core.storage.transaction import transact
    from sameplace.kafka.clients import run_command
    from sameplace.recovery.checkpoint import switch_group, switch_source
    from sameplace.stream.restore import switch_topic

    if not (to_topic or to_group) and to_source is None:
        raise typer.BadParameter("give --to-topic, --to-group or --to-source")
    if to_source:
        check_source_name(to_source)
    sourced = "" if to_source is None else topics.only()
    with options.open(create=False) as engine:
        if to_topic:
            serialization = registry.serialization(answer_format)
            run_command(switch_topic(engine, cluster.access(), to_topic, partitions, serialization))
            say(f"Answers now go to {to_topic}. Take an export now: that topic alone cannot refill the store.")
        if to_group:
            transact(engine.store, lambda tx: switch_group(tx, topics.names, to_group), engine.checks.for_matching)
            say(f"The group {to_group} now reads {', '.join(topics.names)}.")
        if to_source is not None:
            transact(engine.store, lambda tx: switch_source(tx, sourced, to_source), engine.checks.for_matching)
            say(f"The ids of {sourced} are now stored as {to_source and f'{to_source}:'}ID.")
