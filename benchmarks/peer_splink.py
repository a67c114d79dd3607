"""Splink 4 on DuckDB, trained on the file itself.

python -m benchmarks.peer_splink FIELDS.csv ANSWERS.jsonl [FOLDER]

With FOLDER, the first run keeps its records and its model there. A later run only matches its own records to those.
"""

import sys
from math import log2
from pathlib import Path

import duckdb
from splink import DuckDBAPI, Linker, SettingsCreator, block_on
from splink import comparison_level_library as level
from splink import comparison_library as compare
from splink.internals.pipeline import CTEPipeline
from splink.internals.vertically_concatenate import compute_df_concat_with_tf

THRESHOLD = 0.9
SAMPLED_PAIRS = 2_000_000

# No single typo or missing field breaks them all.
BLOCKS = [
    block_on("country", "number", "postcode"),
    block_on("country", "number", "street"),
    block_on("country", "number", "city"),
]
# Every block holds the number, so training cannot find how often it agrees.
NUMBER = compare.ExactMatch("number").configure(term_frequency_adjustments=True, m_probabilities=[0.99, 0.01])
STREET = compare.JaroWinklerAtThresholds("street", [0.95, 0.9]).configure(term_frequency_adjustments=True)
# A town and its postcode go together: as two comparisons they would count twice, and outweigh another street.
AREA = compare.CustomComparison(
    output_column_name="area",
    comparison_levels=[
        level.And(level.NullLevel("postcode"), level.NullLevel("city")),
        level.ExactMatchLevel("postcode", term_frequency_adjustments=True),
        level.ExactMatchLevel("city", term_frequency_adjustments=True),
        level.JaroWinklerLevel("city", 0.9),
        level.ElseLevel(),
    ],
)


def main(fields: str, answers: str, folder: str | None = None) -> None:
    database = duckdb.connect(Path(folder, "events.duckdb") if folder else ":memory:")
    if folder and (model := Path(folder, "model.json")).exists():
        load(database, "new_events", fields)
        linker = Linker("events", str(model), DuckDBAPI(database), set_up_basic_logging=False)
        linker.table_management.register_table_input_nodes_concat_with_tf(database.table("with_frequencies"))
        pairs = linker.inference.find_matches_to_new_records("new_events", BLOCKS, log2(THRESHOLD / (1 - THRESHOLD)))
        database.execute(f"COPY (SELECT id_r AS id, id_l FROM {pairs.physical_name}) TO ? (FORMAT json)", [answers])
        return
    load(database, "events", fields)
    linker = trained(database)
    if folder:
        linker.misc.save_model_to_json(str(model))
        prepared = compute_df_concat_with_tf(linker, CTEPipeline())
        database.execute(f"CREATE TABLE with_frequencies AS FROM {prepared.physical_name}")
        return
    pairs = linker.inference.predict(threshold_match_probability=THRESHOLD)
    clusters = linker.clustering.cluster_pairwise_predictions_at_threshold(pairs, THRESHOLD)
    database.execute(f"COPY (SELECT id, cluster_id FROM {clusters.physical_name}) TO ? (FORMAT json)", [answers])


def load(database: duckdb.DuckDBPyConnection, table: str, fields: str) -> None:
    database.execute(f"CREATE TABLE {table} AS FROM read_csv(?, header = true, all_varchar = true)", [fields])


def trained(database: duckdb.DuckDBPyConnection) -> Linker:
    settings = SettingsCreator(
        link_type="dedupe_only",
        unique_id_column_name="id",
        blocking_rules_to_generate_predictions=BLOCKS,
        comparisons=[NUMBER, STREET, AREA],
        retain_matching_columns=False,
    )
    linker = Linker("events", settings, DuckDBAPI(database), set_up_basic_logging=False)
    linker.training.estimate_probability_two_random_records_match([block_on("number", "street", "postcode")], 0.5)
    linker.training.estimate_u_using_random_sampling(SAMPLED_PAIRS, seed=1)
    for block in (block_on("number", "street"), block_on("number", "postcode")):
        linker.training.estimate_parameters_using_expectation_maximisation(
            block, estimate_without_term_frequencies=True
        )
    return linker


if __name__ == "__main__":
    main(*sys.argv[1:])
