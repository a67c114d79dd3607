"""`make test-debezium`: real Debezium follows PostgreSQL, and a worker's store ends equal to the tables."""

import json
import os
import tempfile
from pathlib import Path

import pytest

from scripts.servers import HOST
from tests.debezium.forms import FIELDS, FOLDER, FORMS, TABLES, records_of
from tests.support.debezium import ConnectServer, PostgresServer
from tests.support.waiting import wait_until

KINDS = (*TABLES, "heartbeat", "transaction", "message")


@pytest.fixture
def postgres():
    with tempfile.TemporaryDirectory() as folder, PostgresServer(Path(folder)) as server:
        yield server


def connector(form, prefix, postgres):
    return FORMS[form] | {
        "name": form,
        "connector.class": "io.debezium.connector.postgresql.PostgresConnector",
        "database.hostname": HOST,
        "database.port": postgres.port,
        "database.user": "postgres",
        "database.dbname": "postgres",
        "plugin.name": "pgoutput",
        "slot.name": form,
        "publication.name": form,
        "topic.prefix": prefix,
        "topic.heartbeat.name": f"{prefix}.heartbeat",
        "heartbeat.interval.ms": 60_000,
        "provide.transaction.metadata": "true",
        "skipped.operations": "none",
    }


def test_the_store_equals_the_tables(pipeline, postgres, tmp_path):
    pipeline.partitions = 1
    topics = {
        (form, kind): f"{pipeline.group}-{form}.{'public.' * (kind in TABLES)}{kind}"
        for form in FORMS
        for kind in KINDS
    }
    for topic in topics.values():
        pipeline.create_topic(topic)

    def wait_for_depot(code):
        for form in FORMS:
            topic = topics[form, "depots"]
            wait_until(lambda topic=topic: any(code in (one.key or b"") for one in pipeline.records(topic)), topic)

    postgres.run((FOLDER / "before.sql").read_text())
    connectors = [connector(form, f"{pipeline.group}-{form}", postgres) for form in FORMS]
    with ConnectServer(tmp_path / "connect", pipeline.brokers, connectors):
        wait_for_depot(b"north")
        postgres.run((FOLDER / "changes.sql").read_text())
        wait_for_depot(b"south")
    tables = {table: json.loads(postgres.run(f"SELECT json_agg(t) FROM {table} t")) for table in TABLES}
    if os.environ.get("RECORD"):
        record(pipeline, topics, tables)

    options = ["--envelope", "debezium"]
    for (form, kind), topic in topics.items():
        options += ["--input-topic", topic, "--input-source", f"{topic}={form}.{kind}"]
        options += [f"--field={topic}:{field}={path}" for field, path in FIELDS.get(kind, {}).items()]
    worker = pipeline.start_worker(*options)
    for pipeline.input in topics.values():
        pipeline.drain(worker)

    assert pipeline.stored() == {f"{form}.{id}": text for form in FORMS for id, text in records_of(tables).items()}
    assert all("truncated" in letter["reason"] for letter in pipeline.letters())


def record(pipeline, topics, tables):
    lines = []
    for (form, kind), topic in topics.items():
        for one in pipeline.records(topic)[: None if kind in TABLES else 2]:
            key, value = (
                raw and raw.decode().replace(pipeline.group.replace("-", "_"), "shop") for raw in (one.key, one.value)
            )
            line = json.dumps({"form": form, "kind": kind, "key": key, "value": value})
            lines.append(line.replace(pipeline.group, "shop") + "\n")
    (FOLDER / "messages.jsonl").write_text("".join(lines))
    (FOLDER / "tables.json").write_text(json.dumps(tables) + "\n")
