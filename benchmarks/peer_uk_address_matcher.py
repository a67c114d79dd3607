"""uk_address_matcher with its default stages. It imports nothing of ours, so another environment can run it.

python benchmarks/peer_uk_address_matcher.py QUERIES.jsonl REGISTER.jsonl ANSWERS.jsonl
"""

import sys

import duckdb
from uk_address_matcher import AddressMatcher


def main(queries: str, register: str, answers: str) -> None:
    database = duckdb.connect()

    def table(path: str) -> duckdb.DuckDBPyRelation:
        rows = database.read_json(path, columns={"id": "VARCHAR", "address": "VARCHAR"})
        return rows.select("id AS unique_id, address AS address_concat")

    matcher = AddressMatcher(table(register), table(queries), con=database, show_progress="off")
    matches = matcher.match().matches(all_columns=True)  # noqa: F841 (the query below names it)
    columns = "unique_id AS id, resolved_canonical_id AS register_id, coalesce(match_weight, 1000) AS score"
    database.execute(f"COPY (SELECT {columns} FROM matches) TO ? (FORMAT json)", [answers])


if __name__ == "__main__":
    main(*sys.argv[1:])
