"""What coordinates add to pairwise F1, for each country of a labelled set, with the radius chosen on the others.

    python -m benchmarks.coordinates FOLDER

FOLDER holds NAME.jsonl.gz files as docs/accuracy.md describes them, whose rows also have `lat` and `lon`.
"""

import argparse
from pathlib import Path
from typing import Any
from unittest import mock

import sameplace
from benchmarks.timing import print_header, print_row
from benchmarks.truth import labelled_sets
from sameplace.core.matching import distances
from sameplace.evaluation.measures import Agreement

RADII = (distances.SAME_SPOT, 75, 300)  # in metres; the first wins a tie


def units(rows: list[dict[str, Any]], radius: int | None) -> list[str | None]:
    keys = ("address", "country", "lat", "lon") if radius else ("address", "country")
    with mock.patch.object(distances, "SAME_SPOT", radius), sameplace.open_store() as places:
        answers = places.assign_many([{key: row[key] for key in keys} for row in rows])
    return [getattr(answer, "unit_id", None) for answer in answers]


def report(rows: list[dict[str, Any]]) -> None:
    runs = {radius: units(rows, radius) for radius in (None, *RADII)}
    countries = {row["country"] for row in rows}

    def score(found: list[str | None], among: set[str]) -> tuple[float, float]:
        kept = [(row["place"], unit) for row, unit in zip(rows, found, strict=True) if row["country"] in among]
        measures = Agreement([place for place, _ in kept], [unit for _, unit in kept]).measures()
        return measures.f1, measures.wrongly_merged_percent

    chosen = {one: max(RADII, key=lambda r: score(runs[r], countries - {one})[0]) for one in countries}
    located = [runs[chosen[row["country"]]][i] for i, row in enumerate(rows)]
    for name, among in (*((one, {one}) for one in sorted(countries)), ("all", countries)):
        cells = ("{:.3f} / {:.2f}".format(*score(found, among)) for found in (runs[None], located))
        print_row(name, f"{sum(row['country'] in among for row in rows):,}", *cells, str(chosen.get(name, "")))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    sets = labelled_sets(parser.parse_args().folder)
    print_header("country", "rows", "from text", "with coordinates", "radius, m")
    for _, rows in sets:
        report(rows)


if __name__ == "__main__":
    main()
