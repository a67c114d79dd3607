"""Calibration and country prediction on labelled lines, and on rows written out in their countries' layouts.

python -m benchmarks.parser_accuracy FILE... [--model FOLDER]    needs the train extra
"""

import argparse
from contextlib import suppress
from pathlib import Path

from sameplace_parser import Parser
from sameplace_parser.training.data_folder import DataFolder
from sameplace_parser.training.evaluation import evaluate
from sameplace_parser.training.examples import Example, Row
from sameplace_parser.training.generator import Generator
from sameplace_parser.training.labelled_files import labelled, numbered_records


def readable(path: Path) -> list[Example | Row]:
    """Leave out the records whose components were rewritten, and so are not in their text."""
    records = []
    for _, record in numbered_records(path):
        with suppress(ValueError):
            records.append(labelled(record))
    return records


def main() -> None:
    cli = argparse.ArgumentParser(description=__doc__)
    cli.add_argument("files", nargs="+", type=Path)
    cli.add_argument("--model", type=Path)
    options = cli.parse_args()
    generator = Generator(DataFolder(None))
    records = [record for path in options.files for record in readable(path)]
    examples = [generator.written(record) if isinstance(record, Row) else record for record in records]
    result = evaluate(Parser(options.model), examples)
    print(f"{len(examples)} lines, {result.address_accuracy:.1%} wholly right")
    print(f"mean confidence {result.confidences.mean():.1%}, calibration error {result.calibration_error:.1%}")
    print(f"country right {result.countries_right.mean():.1%}")


if __name__ == "__main__":
    main()
