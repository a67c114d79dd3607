"""Plain leader clustering, in memory. `python -m benchmarks.peer_article FIELDS.csv ANSWERS.jsonl`

Block on the country and the town's first letters, and join the first leader within a Jaro-Winkler distance.
"""

import csv
import json
import sys
from collections import defaultdict
from pathlib import Path

from rapidfuzz import process
from rapidfuzz.distance import JaroWinkler

TOWN_LETTERS = 2
EPSILON = 0.04
STREET_WEIGHT, OTHER_WEIGHTS = 3, {"city": 1, "postcode": 1}
# A street line further off cannot come within epsilon, even with every other field equal.
STREET_EPSILON = EPSILON * (STREET_WEIGHT + sum(OTHER_WEIGHTS.values())) / STREET_WEIGHT

Row = dict[str, str]


def distance(street_distance: float, row: Row, leader: Row) -> float:
    shared = {name: weight for name, weight in OTHER_WEIGHTS.items() if row[name] and leader[name]}
    others = sum(weight * JaroWinkler.distance(row[name], leader[name]) for name, weight in shared.items())
    return (STREET_WEIGHT * street_distance + others) / (STREET_WEIGHT + sum(shared.values()))


def leader_of(row: Row, lines: list[str], leaders: list[Row]) -> Row:
    line = f"{row['number']} {row['street']}"
    for _, apart, position in process.extract_iter(
        line, lines, scorer=JaroWinkler.distance, score_cutoff=STREET_EPSILON
    ):
        if distance(apart, row, leaders[position]) < EPSILON:
            return leaders[position]
    lines.append(line)
    leaders.append(row)
    return row


def main(fields: Path, answers: Path) -> None:
    blocks: defaultdict[tuple[str, str], tuple[list[str], list[Row]]] = defaultdict(lambda: ([], []))
    with fields.open(encoding="utf-8", newline="") as rows, answers.open("w", encoding="utf-8") as output:
        for row in csv.DictReader(rows):
            leader = leader_of(row, *blocks[row["country"], row["city"][:TOWN_LETTERS]])
            output.write(json.dumps({"id": row["id"], "cluster_id": leader["id"]}) + "\n")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
