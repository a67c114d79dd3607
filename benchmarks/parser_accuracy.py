"""Accuracy, calibration and country prediction. Needs the train extra.

python -m benchmarks.parser_accuracy FILE...           on labelled lines, and on rows written out in their layouts
python -m benchmarks.parser_accuracy --generated DATA  on new generated lines, with each sublabel's precision and recall
"""

import argparse
from collections import Counter
from contextlib import suppress
from pathlib import Path

from sameplace_parser import Parser
from sameplace_parser.labels import SUBLABELS
from sameplace_parser.tokens import tokenise
from sameplace_parser.training.data_folder import DataFolder
from sameplace_parser.training.evaluation import evaluate
from sameplace_parser.training.examples import UNLABELLED, Example, Row, true_tags
from sameplace_parser.training.generator import Generator
from sameplace_parser.training.labelled_files import labelled, numbered_records

PEOPLE = ("person", "care_of")


def readable(path: Path) -> list[Example | Row]:
    """Leave out the records whose components were rewritten, and so are not in their text."""
    records = []
    for _, record in numbered_records(path):
        with suppress(ValueError):
            records.append(labelled(record))
    return records


def report_sublabels(parser: Parser, examples: list[Example]) -> None:
    """Token by token."""
    texts = [example.text for example in examples]
    said = [
        Example(text, [(s.start, s.end, s.label) for s in parse.subparts], None, [s.sublabel for s in parse.subparts])
        for text, parse in zip(texts, parser.parse_many(texts), strict=True)
    ]
    tokens = tokenise(texts)
    truth, answers = true_tags(examples, tokens)[1], true_tags(said, tokens)[1]
    truth, answers = truth[truth != UNLABELLED], answers[truth != UNLABELLED]
    for number, sublabel in enumerate(SUBLABELS[1:], 1):
        given, wanted = answers == number, truth == number
        precision, recall = (given & wanted).sum() / max(given.sum(), 1), (given & wanted).sum() / max(wanted.sum(), 1)
        print(f"{sublabel:14}{wanted.sum():7} tokens, precision {precision:.1%}, recall {recall:.1%}")


def report_people(parser: Parser, examples: list[Example], tell_country: bool) -> None:
    """Line by line: how many people could show as part of a place, and how many houses are doubted to prevent it."""
    tally: Counter[str] = Counter()
    countries = [example.country if tell_country else None for example in examples]
    parses = parser.parse_many([example.text for example in examples], countries)
    for example, parse in zip(examples, parses, strict=True):
        parts = [(range(*span[:2]), kind) for span, kind in zip(example.spans, example.sublabels, strict=False)]
        people = {at for own, kind in parts if kind in PEOPLE for at in own if example.text[at].isalpha()}
        found = {at for part in parse.subparts if part.sublabel in PEOPLE for at in range(part.start, part.end)}
        missed = {label for start, end, label in parse.spans if (people - found).intersection(range(start, end))}
        if people:
            tally["lines with a person"] += 1
            tally["  read in part as something else"] += bool(missed)
            tally["  and not among the possible people"] += bool(missed - {"note", *parse.possible_people})
        elif houses := {at for own, kind in parts if kind == "building" for at in own}:
            tally["lines with a building and no person"] += 1
            tally["  read in part as a person"] += bool(houses & found)
            tally["  whose name is among the possible people"] += "name" in parse.possible_people
    for name, count in tally.items():
        print(f"{name:44}{count:7}")


def main() -> None:
    cli = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    source = cli.add_mutually_exclusive_group(required=True)
    source.add_argument("files", nargs="*", type=Path, default=[])
    source.add_argument("--generated", type=Path, metavar="DATA")
    cli.add_argument("--lines", type=int, default=100_000, help="how many to generate")
    cli.add_argument("--model", type=Path)
    cli.add_argument("--tell-country", action="store_true", help="give the country, so that the quick network runs")
    options = cli.parse_args()
    parser, generator = Parser(options.model), Generator(DataFolder(options.generated), seed=1000)
    records = [record for path in options.files for record in readable(path)]
    examples = [generator.written(record) if isinstance(record, Row) else record for record in records]
    if options.generated:
        examples = generator.examples(options.lines)
        report_sublabels(parser, examples)
        report_people(parser, examples, options.tell_country)
    result = evaluate(parser, examples, options.tell_country)
    print(f"{len(examples)} lines, {result.address_accuracy:.1%} wholly right")
    print(f"mean confidence {result.confidences.mean():.1%}, calibration error {result.calibration_error:.1%}")
    print(f"country right {result.countries_right.mean():.1%}")


if __name__ == "__main__":
    main()
