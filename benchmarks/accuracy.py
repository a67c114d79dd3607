"""Pairwise F1 and % of records wrongly merged on labelled sets, for each method and each way of sending an address.

    python -m benchmarks.accuracy FOLDER [--shuffles 5]

FOLDER holds NAME.jsonl.gz files whose lines have `address`, `country`, `place` and perhaps `fields`.
"""

import argparse
import csv
import gzip
import json
import random
from collections import defaultdict
from itertools import combinations
from pathlib import Path
from typing import Any

from benchmarks.timing import print_header, print_row
from sameplace.core.events import Event, Source
from sameplace.core.matching.leaders import new_leader
from sameplace.core.settings import Settings
from sameplace.engine import Engine
from sameplace.evaluation.measures import Agreement
from sameplace.stores import open_store

Row = dict[str, Any]

PEERS = Path(__file__).with_name("peer_figures.csv")


def event_of(number: int, row: Row, form: str) -> Event:
    text = {"address": row["address"]}
    if form == "fields" and "fields" in row:
        text = {"province" if name == "state" else name: value for name, value in row["fields"].items()}
    return Event(id=str(number), country=None if form == "no country" else row["country"], **text)


def score(template: Engine, rows: list[Row], key: str, form: str = "line") -> tuple[float, float]:
    with template.on(open_store(None)) as engine:
        answers = engine.assign([event_of(number, row, form) for number, row in enumerate(rows)])
    found = Agreement([row["place"] for row in rows], [getattr(answer, key, None) for answer in answers]).measures()
    return found.f1, found.wrongly_merged_percent


def ceiling(engine: Engine, rows: list[Row]) -> float:
    """The F1 of an oracle that merges nothing wrongly, and joins every pair of one place that no veto forbids."""
    places = defaultdict(list)
    for row, reading in zip(rows, engine.read([Source(row["address"], row["country"]) for row in rows]), strict=True):
        places[row["place"]].append(reading.place)
    pairs = [pair for members in places.values() for pair in combinations(members, 2)]
    allowed = sum(bool(a and b and engine.method.compare(a, new_leader(b, "")).score) for a, b in pairs)
    return 2 * allowed / (allowed + len(pairs))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--shuffles", type=int, default=5)
    options = parser.parse_args()
    default, plain = Engine(open_store(None)), Engine(open_store(None), Settings(method="jaro-winkler"))
    with PEERS.open(encoding="utf-8") as lines:
        peers = {row["set"]: row for row in csv.DictReader(lines)}
    names = ("set", "rows", "sameplace", "Splink 4", "dedupe 3", "jaro-winkler", "from fields", "with no country")
    print_header(*names, "F1 range over shuffles", "most F1 under the vetoes")
    for path in sorted(options.folder.glob("*.jsonl.gz")):
        with gzip.open(path) as lines:
            rows = [json.loads(line) for line in lines]
        name = path.name.removesuffix(".jsonl.gz")
        peer = peers.get(name, {})
        key = peer.get("judged_by", "cluster_id")
        runs = [score(default, rows, key), score(plain, rows, key)]
        runs += [score(default, rows, key, form) for form in ("fields", "no country")]
        ours, *others = (f"{f1:.3f} / {wrong:.2f}" for f1, wrong in runs)
        shuffles = (random.Random(seed).sample(rows, len(rows)) for seed in range(options.shuffles))
        f1s = [runs[0][0], *(score(default, shuffled, key)[0] for shuffled in shuffles)]
        cells = f"**{ours}**", peer.get("splink", ""), peer.get("dedupe", ""), *others, f"{max(f1s) - min(f1s):.3f}"
        print_row(name, f"{len(rows):,}", *cells, f"{ceiling(default, rows):.3f}")


if __name__ == "__main__":
    main()
