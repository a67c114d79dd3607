"""Pairwise F1 and % of records wrongly merged on labelled sets, for each method and each way of sending an address.

    python -m benchmarks.accuracy FOLDER [--left-out SCORERS] [--shuffles 5]

FOLDER holds NAME.jsonl.gz files, which docs/accuracy.md describes. SCORERS holds, in a folder for each NAME, a scorer
that was fitted without that set; `scripts.matcher.fit_scorer` writes them.
"""

import argparse
import csv
import random
from collections import Counter, defaultdict
from functools import partial
from itertools import combinations
from pathlib import Path
from typing import Any

import sameplace
from benchmarks.timing import print_header, print_row
from benchmarks.truth import labelled_sets
from sameplace.evaluation.measures import Agreement

Row = dict[str, Any]

PEERS = Path(__file__).with_name("peer_figures.csv")


def event_of(row: Row, form: str = "line") -> Row:
    text = {"address": row["address"]}
    if form == "fields" and "fields" in row:
        text = {"province" if name == "state" else name: value for name, value in row["fields"].items()}
    return text if form == "no country" else text | {"country": row["country"]}


def score(rows: list[Row], key: str, form: str = "line", **settings: Any) -> tuple[float, float]:
    with sameplace.open_store(None, sameplace.Settings(**settings)) as places:
        answers = places.assign_many([event_of(row, form) for row in rows])
    found = Agreement([row["place"] for row in rows], [getattr(answer, key, None) for answer in answers]).measures()
    return found.f1, found.wrongly_merged_percent


def ceiling(rows: list[Row]) -> float:
    """The F1 of an oracle that merges nothing wrongly, and joins every pair of one place that no veto forbids."""
    lines = defaultdict(list)
    for row in rows:
        lines[row["place"]].append(tuple(event_of(row).items()))
    pairs = Counter(pair for members in lines.values() for pair in combinations(members, 2))
    with sameplace.open_store() as places:
        allowed = sum(count for (one, other), count in pairs.items() if places.explain(dict(other), dict(one)).score)
    return 2 * allowed / (allowed + pairs.total()) if pairs else 1.0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--left-out", type=Path, help="score each set with the scorer that never saw it")
    parser.add_argument("--shuffles", type=int, default=5)
    parser.add_argument("--no-ceiling", action="store_true", help="leave out the last column, which is the slowest")
    options = parser.parse_args()
    with PEERS.open(encoding="utf-8") as lines:
        peers = {row["set"]: row for row in csv.DictReader(lines)}
    names = (
        "set",
        "rows",
        "sameplace",
        "Splink 4",
        "dedupe 3",
        "as shipped",
        "jaro-winkler",
        "from fields",
        "with no country",
    )
    print_header(*names, "F1 range over shuffles", "most F1 under the vetoes")
    for name, rows in labelled_sets(options.folder):
        peer = peers.get(name, {})
        key = peer.get("judged_by", "cluster_id")
        blind = partial(score, key=key, scorer=options.left_out and options.left_out / name)
        runs = [blind(rows), score(rows, key), score(rows, key, method="jaro-winkler")]
        runs += [blind(rows, form=form) for form in ("fields", "no country")]
        ours, *others = (f"{f1:.3f} / {wrong:.2f}" for f1, wrong in runs)
        shuffles = (random.Random(seed).sample(rows, len(rows)) for seed in range(options.shuffles))
        f1s = [runs[0][0], *(blind(shuffled)[0] for shuffled in shuffles)]
        cells = f"**{ours}**", peer.get("splink", ""), peer.get("dedupe", ""), *others, f"{max(f1s) - min(f1s):.3f}"
        print_row(name, f"{len(rows):,}", *cells, "" if options.no_ceiling else f"{ceiling(rows):.3f}")


if __name__ == "__main__":
    main()
