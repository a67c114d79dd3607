"""Splink 4 on DuckDB, trained on the file itself. `python -m benchmarks.peer_splink FIELDS.csv ANSWERS.jsonl`"""

import sys

import duckdb
from splink import DuckDBAPI, Linker, SettingsCreator, block_on
from splink import comparison_level_library as level
from splink import comparison_library as compare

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


def main(fields: str, answers: str) -> None:
    database = duckdb.connect()
    database.execute("CREATE TABLE events AS FROM read_csv(?, header = true, all_varchar = true)", [fields])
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
    pairs = linker.inference.predict(threshold_match_probability=THRESHOLD)
    clusters = linker.clustering.cluster_pairwise_predictions_at_threshold(pairs, THRESHOLD)
    database.execute(f"COPY (SELECT id, cluster_id FROM {clusters.physical_name}) TO ? (FORMAT json)", [answers])


if __name__ == "__main__":
    main(*sys.argv[1:])
