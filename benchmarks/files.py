"""CPU time and peak memory of clustering the same events in each format, each in a new process and a new store.

    python benchmarks/files.py events.jsonl
    python benchmarks/files.py events.jsonl --formats csv --rows 600000 6000000

The events need the keys id, address and country. A file is written back in its own format. A frame is loaded
from Parquet, and that time counts.
"""

import argparse
import csv
import json
import os
import subprocess
import sys
import tempfile
from itertools import islice
from pathlib import Path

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


def measure(kind: str, folder: Path) -> tuple[float, float]:
    """Seconds of CPU time, and megabytes of peak resident memory."""
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        state, output = Path(scratch, "state.db"), Path(scratch, f"out.{kind}")
        if kind in ("pandas", "polars"):
            arguments = ["-c", CLUSTER_FRAME, kind, folder / "in.parquet", state]
        else:
            arguments = ["-m", "sameplace", "cluster", folder / f"in.{kind}", "--state", state, "-o", output, "--quiet"]
        _, status, usage = os.wait4(os.spawnv(os.P_NOWAIT, sys.executable, [sys.executable, *map(str, arguments)]), 0)
    if status:
        sys.exit(f"the run on {kind} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("events", type=Path)
    parser.add_argument("--formats", nargs="+", choices=FORMATS, default=list(FORMATS))
    parser.add_argument("--rows", nargs="+", type=int, default=[None], help="use only the first so many events")
    options = parser.parse_args()
    print(f"| format | rows | CPU µs a row | against {options.formats[0]} | peak memory, MB |\n{'| --- ' * 5}|")
    for rows in options.rows:
        with tempfile.TemporaryDirectory() as folder:
            count, first = write_inputs(options.events, rows, Path(folder), options.formats), None
            for kind in options.formats:
                seconds, memory = measure(kind, Path(folder))
                first = first or seconds
                cells = kind, f"{count:,}", f"{1e6 * seconds / count:.1f}", f"{seconds / first:.2f}", f"{memory:.0f}"
                print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
