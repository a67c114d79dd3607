"""`cluster` and `parse`."""

import sys
from itertools import islice

from sameplace.cli.options import EngineOptions, ReadingOptions
from sameplace.cli.output import print_json_lines
from sameplace.core.events import decode_event


def cluster(file: str, options: EngineOptions) -> None:
    """Cluster a file."""
    from sameplace.engine.engine import BATCH_SIZE

    with options.open() as engine, sys.stdin.buffer if file == "-" else open(file, "rb") as lines:
        numbered = enumerate(lines)
        while batch := list(islice(numbered, BATCH_SIZE)):
            print_json_lines(engine.assign([decode_event(line, str(row)) for row, line in batch]))


def parse(file: str, options: ReadingOptions) -> None:
    """Parse a file."""
