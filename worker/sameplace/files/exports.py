"""A store's export as a file."""

import os
from collections.abc import Iterable
from pathlib import Path

from sameplace.core.errors import SameplaceError
from sameplace.files.formats.detection import check_ending
from sameplace.files.output.atomic import atomic_file


def write_export(chunks: Iterable[bytes], output: Path | None, state: str | os.PathLike[str] | None) -> None:
    """To standard output where there is no `output`. `state` names the store that is exported."""
    if output and state and output.resolve() == Path(state).resolve():
        raise SameplaceError("the export would overwrite the store itself: name another file")
    check_ending(output, "jsonl")
    with atomic_file(output, mode=0o600) as stream:
        stream.writelines(chunks)
