"""The one reader: a path or a pipe in, batches of events out."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from sameplace.files.inputs import Input, InputSettings
from sameplace.files.lines import json_lines
from sameplace.files.source import ByteSource


@contextmanager
def open_input(path: str | os.PathLike[str], settings: InputSettings, batch_size: int) -> Iterator[Input]:
    """`-` is standard input. A file that cannot be read as a whole raises SameplaceError; a bad row is `Rejected`."""
    with ExitStack() as stack:
        source = ByteSource(path, stack)
        source.as_text(settings.encoding)
        yield Input(source.name, "jsonl", json_lines(source, batch_size), source.share_read)
