"""Fine-tune on 200 lines of a layout that no country uses; measure the gain on other lines of it.

python -m benchmarks.parser_fine_tuning DATA OUTPUT    keeps the tuned model in OUTPUT, to score its cost elsewhere
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from sameplace_parser import Parser
from sameplace_parser.training.evaluation import evaluate
from sameplace_parser.training.labelled_files import labelled, read_labelled

ORDER = ("number", "city", "street", "postcode")
COUNTRIES = ("de", "fr", "gb", "us")


def lines(data: Path, split: str, count: int) -> list[dict[str, object]]:
    """Real rows, as a mainframe's export might write them: 14 HAMBURG NEUE WÖHR 22307."""
    made: list[dict[str, object]] = []
    for country in COUNTRIES:
        rows = [row.components for row in read_labelled(data / "addresses" / split / f"{country}.jsonl.gz")]
        whole = [{label: row[label].upper() for label in ORDER} for row in rows if row.keys() >= set(ORDER)]
        made += [{"text": " ".join(row.values()), "components": row} for row in whole[: count // len(COUNTRIES)]]
    return made


def main() -> None:
    cli = argparse.ArgumentParser(description=__doc__)
    cli.add_argument("data", type=Path)
    cli.add_argument("output", type=Path)
    options = cli.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "lines.jsonl")
        path.write_text("\n".join(map(json.dumps, lines(options.data, "train", 200))))
        subprocess.run([Path(sys.executable).with_name("sameplace"), "train", path, "-o", options.output], check=True)
    others = [labelled(line) for line in lines(options.data, "test", 2000)]
    for name, parser in ("before", Parser()), ("after", Parser(options.output)):
        print(f"{name}: {100 * evaluate(parser, others).address_accuracy:.1f}% of {len(others)} other lines right")


if __name__ == "__main__":
    main()
