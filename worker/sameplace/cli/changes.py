"""An operator's changes. Their answers are printed, and go to the output topic too where workers use the store."""

from pathlib import Path
from typing import Annotated

import typer

from sameplace.cli.options import EngineOptions
from sameplace.cli.printing import print_json_lines, say
from sameplace.core.errors import SameplaceError
from sameplace.engine import operations
from sameplace.engine.reindex import reindex as rebuild_keys
from sameplace.files.formats.detection import check_ending
from sameplace.files.output.atomic import atomic_file
from sameplace.recovery import backup
from sameplace.wording import counted

ClusterId = Annotated[str, typer.Argument(help="A cluster's id.")]
RecordIds = Annotated[list[str], typer.Argument(help="The ids that the records were sent with.")]


def merge(
    merged: Annotated[str, typer.Argument(help="The cluster whose records move. Its id goes on resolving.")],
    kept: Annotated[str, typer.Argument(help="The cluster that keeps its id.")],
    options: EngineOptions,
) -> None:
    """Merge one cluster into another. The matcher follows this from then on."""
    with options.open(create=False) as engine:
        answers = operations.merge(engine, merged, kept)
    print_json_lines(answers)
    if not answers:
        say("The two are one cluster already.")


def split(cluster: ClusterId, records: RecordIds, options: EngineOptions) -> None:
    """Move records out of a cluster into one new cluster. The matcher never moves them back."""
    with options.open(create=False) as engine:
        print_json_lines(operations.split(engine, cluster, records))


def keep_apart(first: ClusterId, second: ClusterId, options: EngineOptions) -> None:
    """Take a pair of clusters off the review list for good."""
    with options.open(create=False) as engine:
        operations.keep_apart(engine, first, second)


def erase(records: RecordIds, options: EngineOptions) -> None:
    """Erase records and the further rows that a table gave their ids, with all that was learned from them alone."""
    with options.open(create=False) as engine:
        print_json_lines(operations.erase(engine, records))


def export(
    options: EngineOptions,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="A file, in place of standard output.")] = None,
) -> None:
    """Write the store as JSON Lines, for a backup or for another store."""
    if output and options.state and output.resolve() == Path(options.state).resolve():
        raise SameplaceError("the export would overwrite the store itself: name another file")
    check_ending(output, "jsonl")
    with options.open(create=False) as engine, atomic_file(output, mode=0o600) as stream:
        stream.writelines(backup.export(engine))


def reindex(options: EngineOptions) -> None:
    """Rebuild the keys after a new model, new rules or new word lists. Every id is kept.

    If it is cut short, run it again: it goes on from where it was.
    """
    with options.open(create=False) as engine:
        say(f"Rebuilt {counted(rebuild_keys(engine), 'leader')}.")
