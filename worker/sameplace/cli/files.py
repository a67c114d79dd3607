"""`cluster` and `parse`."""

import sys
from typing import Annotated

import typer

from sameplace.cli.inputs import InputOptions, InputPath
from sameplace.cli.options import EngineOptions, ReadingOptions
from sameplace.cli.output import print_json_lines
from sameplace.core.events import convert_event


def cluster(file: InputPath, options: EngineOptions, reading: InputOptions) -> None:
    """Cluster a file."""
    from sameplace.engine.engine import BATCH_SIZE

    with reading.open(file, BATCH_SIZE) as source, options.open() as engine:
        for batch in source.batches:
            print_json_lines(engine.assign(batch.events))
            sys.stdout.buffer.flush()


def parse(
    options: ReadingOptions,
    reading: InputOptions,
    file: InputPath = "-",
    text: Annotated[str | None, typer.Option(help="One address to parse, in place of a file.")] = None,
) -> None:
    """Parse a file."""
    from sameplace.files.parsing import EventParser

    parser = EventParser(options.settings())
    if text is not None:
        print_json_lines(parser([convert_event({"address": text}, "1")]))
        return
    with reading.open(file, 10_000) as source:
        for batch in source.batches:
            print_json_lines(parser(batch.events))
            sys.stdout.buffer.flush()
