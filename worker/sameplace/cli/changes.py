"""An operator's changes. Their answers are printed, and go to the output topic too where workers use the store."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer

from sameplace.cli.options.common import EngineOptions, setting
from sameplace.cli.options.inputs import FormatOptions
from sameplace.cli.printing import print_json, print_json_lines, say
from sameplace.core.answers import Answer
from sameplace.core.storage.setup import setup_of
from sameplace.engine.keys_version import REDACTED
from sameplace.engine.operators import bulk_decisions, decision_log, operations
from sameplace.engine.operators.decision_log import account_name
from sameplace.engine.questions.merge_preview import merge_preview
from sameplace.engine.reindex import reindex as rebuild_keys
from sameplace.files.decision_files import read_orders
from sameplace.files.exports import write_export
from sameplace.recovery import backup
from sameplace.wording import counted

ClusterId = Annotated[str, typer.Argument(help="A cluster's id.")]
RecordIds = Annotated[list[str], typer.Argument(help="The ids that the records were sent with.")]

_MOST_ROWS_NAMED = 10


@dataclass(frozen=True)
class OperatorOptions:
    actor: Annotated[str | None, setting("actor", "Who decides, for the log. By default, your account's name.")] = None
    reason: Annotated[str, setting("reason", "Why, for the log. Put no address in it: it is never erased.")] = ""

    @property
    def operator(self) -> operations.Operator:
        return operations.Operator(self.actor or account_name(), self.reason)


def merge(
    merged: Annotated[str, typer.Argument(help="The cluster whose records move. Its id goes on resolving.")],
    kept: Annotated[str, typer.Argument(help="The cluster that keeps its id.")],
    options: EngineOptions,
    by: OperatorOptions,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Only show what would move, and what speaks against it.")
    ] = False,
) -> None:
    """Merge one cluster into another. The matcher follows this from then on."""
    with options.open(create=False) as engine:
        if dry_run:
            print_json(merge_preview(engine, merged, kept))
        else:
            _print(operations.merge(engine, merged, kept, by.operator), "The two are one cluster already.")


def unmerge(
    merged: Annotated[str, typer.Argument(help="The id that the cluster had before it was merged.")],
    options: EngineOptions,
    by: OperatorOptions,
) -> None:
    """Undo a merge. The old cluster and unit ids mean what they meant before."""
    with options.open(create=False) as engine:
        print_json_lines(operations.unmerge(engine, merged, by.operator))


def split(cluster: ClusterId, records: RecordIds, options: EngineOptions, by: OperatorOptions) -> None:
    """Move records out of a cluster into one new cluster. The matcher never moves them back."""
    with options.open(create=False) as engine:
        print_json_lines(operations.split(engine, cluster, records, by.operator))


def move(
    records: RecordIds,
    to: Annotated[str, typer.Option(metavar="CLUSTER", help="The cluster that they go to.")],
    options: EngineOptions,
    by: OperatorOptions,
) -> None:
    """Move records of one cluster to another. The matcher never moves them back."""
    with options.open(create=False) as engine:
        _print(operations.move(engine, records, to, by.operator), "They are in that cluster already.")


def keep_apart(first: ClusterId, second: ClusterId, options: EngineOptions, by: OperatorOptions) -> None:
    """Take a pair of clusters off the review list."""
    with options.open(create=False) as engine:
        _print(operations.keep_apart(engine, first, second, by.operator), "The two are kept apart already.")


def erase(records: RecordIds, options: EngineOptions, by: OperatorOptions) -> None:
    """Erase records and the further rows that a table gave their ids, with all that was learned from them alone.

    This cannot be undone.
    """
    with options.open(create=False) as engine:
        print_json_lines(operations.erase(engine, records, by.operator))


def undo(
    decision: Annotated[str, typer.Argument(help="A decision's id, as `sameplace decisions` lists it.")],
    options: EngineOptions,
    by: OperatorOptions,
) -> None:
    """Undo any decision but an erasure, whose text is gone."""
    with options.open(create=False) as engine:
        print_json_lines(operations.undo(engine, decision, by.operator))


def decisions(
    options: EngineOptions,
    cluster: Annotated[str | None, typer.Argument(help="Only this cluster's, and those of ids merged into it.")] = None,
    record: Annotated[str | None, typer.Option(metavar="ID", help="Only those that named this record.")] = None,
    limit: Annotated[int, typer.Option(min=0, help="The most decisions to list.")] = 100,
    after: Annotated[str, typer.Option(metavar="ID", help="Go on after the decision that has this id.")] = "",
) -> None:
    """List the operators' decisions with who, when and why, the newest first."""
    with options.open(create=False) as engine:
        print_json_lines(decision_log.decisions(engine, cluster, limit, after, record))


def decide(
    file: Annotated[str, typer.Argument(help="A table with a column `decision`, or - for standard input.")],
    options: EngineOptions,
    by: OperatorOptions,
    reading: FormatOptions,
) -> None:
    """Apply the decisions of a file. Every row is checked first, and a second run changes nothing.

    The columns: decision, cluster_id, other_cluster_id, record_id, decision_id, group, actor and reason.
    """
    orders, notes = read_orders(file, reading.settings(), by.operator)
    unchanged = []
    with options.open(create=False) as engine:
        for applied in bulk_decisions.apply(engine, orders):
            print_json_lines(applied.answers)
            if not applied.answers:
                unchanged.append(applied.row)
    say("\n".join([*notes, f"Made {counted(len(orders) - len(unchanged), 'decision')}."]))
    if unchanged:
        some = ", ".join(unchanged[:_MOST_ROWS_NAMED]) + (", …" if len(unchanged) > _MOST_ROWS_NAMED else "")
        say(f"{len(unchanged):,} had been made before, or found nothing to change: {some}.")


def export(
    options: EngineOptions,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="A file, in place of standard output.")] = None,
) -> None:
    """Write the store as JSON Lines, for a backup or for another store."""

    def chunks() -> Iterator[bytes]:  # the store is opened once the output has been accepted
        with options.open(create=False) as engine:
            yield from backup.export(engine)

    write_export(chunks(), output, options.state)


def reindex(options: EngineOptions) -> None:
    """Rebuild the keys after a new model, new rules or new word lists. Every id is kept.

    Give it the workers' settings. If it is cut short, run it again: it goes on from where it was.
    """
    with options.open(create=False) as engine:
        setup = setup_of(engine.store.head())
        if setup and setup.keys.endswith(REDACTED) and not engine.settings.redact:
            say("This turns --redact off for the store. To keep it on, run `sameplace reindex --redact`.")
        say(f"Rebuilt {counted(rebuild_keys(engine), 'leader')}.")


def _print(answers: list[Answer], if_none: str) -> None:
    print_json_lines(answers)
    if not answers:
        say(if_none)
