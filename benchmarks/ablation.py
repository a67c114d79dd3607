"""What each special case of the matcher is worth: F1 and % wrongly merged on labelled sets, with it switched off.

    python -m benchmarks.ablation FOLDER

FOLDER holds NAME.jsonl.gz files, which docs/accuracy.md describes. Only the sets that change are listed.
"""

import argparse
import csv
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any
from unittest.mock import patch

from benchmarks.accuracy import PEERS
from benchmarks.timing import print_header, print_row
from benchmarks.truth import labelled_sets
from sameplace.core.addresses import normaliser, repairs
from sameplace.core.events import Event
from sameplace.core.matching import evidence, scorer
from sameplace.core.matching.levels import Level
from sameplace.core.settings import Settings
from sameplace.engine.deciding import Task
from sameplace.engine.engine import Engine
from sameplace.evaluation.measures import Agreement
from sameplace.stores import open_store

Switch = Callable[[], AbstractContextManager[Any]]


def forbidding(*levels: Level) -> Switch:
    weights = scorer.load_weights(None)
    forbidden = scorer.Weights(weights.agreement, weights.terms | {level.name: 99 for level in levels})
    return lambda: patch.object(evidence, "load_weights", lambda _: forbidden)


def replacing(module: Any, name: str, value: Any) -> Switch:
    return lambda: patch.object(module, name, value)


IN_MATCHING: dict[str, Switch] = {
    "words that moved between fields": forbidding(Level.STREET_MOVED, Level.NAME_MOVED, Level.TOWN_IS_DISTRICT),
    "another street for a named house": forbidding(Level.STREET_OF_HOUSE, Level.STREET_MISSING),
    "another street for a town's own number": forbidding(Level.STREET_OF_NUMBER),
    "Street in place of another type": forbidding(Level.USUAL_TYPE),
    "another locality of the postcode": forbidding(Level.OTHER_LOCALITY, Level.NEIGHBOUR_TOWN, Level.TOWN_PINNED),
    "no guess where the street is known elsewhere": replacing(evidence, "may_be_elsewhere", lambda *_: False),
    "no join where two places fit equally": replacing(evidence, "_LEAST_LEAD", 0),
}
IN_READING: dict[str, Switch] = {
    "motorways before a service area": replacing(repairs, "_without_motorway", lambda typed, _: typed),
    "all repairs of the parser's labels": replacing(normaliser, "repaired", lambda typed, *rest: (typed, rest[-1])),
}


def prepared(rows: list[dict[str, Any]]) -> list[Task]:
    with Engine(open_store(None)) as engine:
        return engine.prepare([Event(id=row["id"], address=row["address"], country=row["country"]) for row in rows])


def figures(rows: list[dict[str, Any]], tasks: list[Task], key: str) -> tuple[float, float]:
    with Engine(open_store(None), Settings()) as engine:
        clusters = [getattr(answer, key, None) for answer in engine.assign_prepared(tasks)]
    found = Agreement([row["place"] for row in rows], clusters).measures()
    return found.f1, found.wrongly_merged_percent


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    with PEERS.open(encoding="utf-8") as lines:
        keys = {row["set"]: row["judged_by"] for row in csv.DictReader(lines)}
    changes: dict[str, list[str]] = {case: [] for case in IN_MATCHING | IN_READING}
    for name, rows in labelled_sets(parser.parse_args().folder):
        key, tasks = keys.get(name, "cluster_id"), prepared(rows)
        f1, wrong = figures(rows, tasks, key)
        for case, switch in (IN_MATCHING | IN_READING).items():
            with switch():
                other_f1, other_wrong = figures(rows, prepared(rows) if case in IN_READING else tasks, key)
            if abs(other_f1 - f1) >= 0.0005 or abs(other_wrong - wrong) >= 0.005:
                changes[case].append(f"{name} {other_f1 - f1:+.3f} / {other_wrong - wrong:+.2f}")
    print_header("without", "change in F1 / in % wrongly merged")
    for case, found in changes.items():
        print_row(case, ", ".join(found) or "none")


if __name__ == "__main__":
    main()
