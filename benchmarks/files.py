"""CPU time and peak memory of clustering the same events in each format, each in a new process and a new store.

    python -m benchmarks.files events.jsonl
    python -m benchmarks.files events.jsonl --formats csv --rows 600000 6000000

The events need the keys id, address and country. A file is written back in its own format. A frame is loaded
from Parquet, and that time counts. Formats are compared in yardsticks, which evens out a machine's changing load.
"""

import argparse
import csv
import json
import subprocess
import sys
import tempfile
from itertools import islice
from pathlib import Path

from benchmarks.timing import SAMEPLACE, Timing, print_header, print_row, sample_addresses, timed

FORMATS = ("jsonl", "csv", "parquet", "pandas", "polars")
COLUMNS = ("id", "address", "country")
TO_PARQUET = """
import sys, pyarrow.csv as csv, pyarrow.parquet as parquet
as_text = csv.ConvertOptions(column_types=dict.fromkeys(sys.argv[3:], "string"))
table = csv.read_csv(sys.argv[1], parse_options=csv.ParseOptions(newlines_in_values=True), convert_options=as_text)
parquet.write_table(table, sys.argv[2])
"""
CLUSTER_FRAME = """
import importlib, sys, sameplace
frame = importlib.import_module(sys.argv[1]).read_parquet(sys.argv[2])
with sameplace.open_store(sys.argv[3]) as places:
    assert len(places.cluster(frame)) == len(frame)
"""


def write_inputs(events: Path, rows: int | None, folder: Path, formats: list[str]) -> int:
    """This process stays small, since a child's peak memory starts from its parent's."""
    count = 0
    with (
        events.open(encoding="utf-8") as lines,
        (folder / "in.jsonl").open("w", encoding="utf-8") as json_file,
        (folder / "in.csv").open("w", encoding="utf-8", newline="") as csv_file,
    ):
        table = csv.DictWriter(csv_file, COLUMNS, extrasaction="ignore")
        table.writeheader()
        for line in islice(lines, rows):
            count += 1
            json_file.write(line)
            if formats != ["jsonl"]:
                table.writerow(json.loads(line))
    if set(formats) - {"jsonl", "csv"}:
        subprocess.run(
            [sys.executable, "-c", TO_PARQUET, folder / "in.csv", folder / "in.parquet", *COLUMNS], check=True
        )
    return count


def measure(kind: str, folder: Path, addresses: list[str]) -> Timing:
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        state, output = Path(scratch, "state.db"), Path(scratch, f"out.{kind}")
        if kind in ("pandas", "polars"):
            return timed([sys.executable, "-c", CLUSTER_FRAME, kind, folder / "in.parquet", state], addresses)
        return timed(
            [*SAMEPLACE, "cluster", folder / f"in.{kind}", "--state", state, "-o", output, "--quiet"], addresses
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("events", type=Path)
    parser.add_argument("--formats", nargs="+", choices=FORMATS, default=list(FORMATS))
    parser.add_argument("--rows", nargs="+", type=int, default=[None], help="use only the first so many events")
    options = parser.parse_args()
    addresses = sample_addresses(options.events)
    print_header("format", "rows", "CPU µs a row", "U", f"against {options.formats[0]}", "peak memory, MB")
    for rows in options.rows:
        with tempfile.TemporaryDirectory() as folder:
            count, first = write_inputs(options.events, rows, Path(folder), options.formats), None
            for kind in options.formats:
                timing = measure(kind, Path(folder), addresses)
                cost = timing.in_yardsticks(count)
                first = first or cost
                times = f"{1e6 * timing.cpu_seconds / count:.0f}", f"{cost:.2f}", f"{cost / first:.2f}"
                print_row(kind, f"{count:,}", *times, f"{timing.megabytes:.0f}")


if __name__ == "__main__":
    main()
