"""Keeps a SQLite table of each record's current cluster and unit, until Ctrl-C.

Usage: python examples/keep_table.py FILE [BROKERS [TOPIC [GROUP]]]
"""

import json
import sqlite3
import sys
from contextlib import closing, suppress

from kafka import KafkaConsumer

# An answer can come twice, or after a newer one: the highest version wins. For the same reason a removed record
# keeps its row, with no cluster.
SCHEMA = "CREATE TABLE IF NOT EXISTS assignments (id TEXT PRIMARY KEY, cluster_id TEXT, unit_id TEXT, version INTEGER)"
UPSERT = """
INSERT INTO assignments VALUES (:id, :cluster_id, :unit_id, :version)
ON CONFLICT (id) DO UPDATE SET cluster_id = :cluster_id, unit_id = :unit_id, version = :version WHERE :version > version
"""


def main(
    path: str, brokers: str = "127.0.0.1:19092", topic: str = "address-assignments", group: str = "assignments-table"
) -> None:
    consumer = KafkaConsumer(
        topic, bootstrap_servers=brokers, group_id=group, auto_offset_reset="earliest", enable_auto_commit=False
    )
    with closing(consumer), closing(sqlite3.connect(path)) as database, suppress(KeyboardInterrupt):
        database.execute(SCHEMA)
        while True:
            answers = [json.loads(record.value) for run in consumer.poll(timeout_ms=500).values() for record in run]
            # `merged` and `split` are about clusters; each record that they move gets an answer of its own.
            rows = [{"unit_id": None} | answer for answer in answers if answer["type"] not in ("merged", "split")]
            if answers:
                with database:
                    database.executemany(UPSERT, rows)
                consumer.commit()


if __name__ == "__main__":
    main(*sys.argv[1:])
