"""`cluster` and `parse`."""

import dataclasses
import gc
import os
from collections.abc import Iterable, Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from sameplace.cli.exit_codes import EXIT_REJECTED
from sameplace.cli.options.common import EngineOptions, ReadingOptions, setting
from sameplace.cli.options.inputs import IdOptions, InputOptions, InputPath
from sameplace.cli.printing import print_json_lines, say
from sameplace.cli.progress_bar import progress
from sameplace.core.answers import Rejected
from sameplace.core.errors import SameplaceError
from sameplace.core.events import Event, convert_event, unless_rejected
from sameplace.files.batches import Batch, Input
from sameplace.files.output.summary import Summary

if TYPE_CHECKING:
    from sameplace.engine.deciding import Task
    from sameplace.engine.engine import Engine
    from sameplace.files.output.writing import Target, Write

_PARSE_BATCH_SIZE = 4096
_OBJECTS_BETWEEN_COLLECTIONS = 2_000_000  # more than two batches hold: scanning them would cost 5%, and free nothing

Processes = Annotated[
    int | None,
    setting("processes", "The most further processes that work on a large file. By default, one a core.", min=0),
]


@dataclasses.dataclass(frozen=True)
class OutputOptions:
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            help="A file ending in .csv, .tsv, .xlsx, .parquet, .json or .jsonl; add .gz to zip it.",
            rich_help_panel="Output",
        ),
    ] = None
    to: Annotated[
        Literal["csv", "tsv", "xlsx", "parquet", "json", "jsonl"] | None,
        setting("to", "The output's format, where no ending names it.", "Output"),
    ] = None
    keep_formulas: Annotated[
        bool, setting("keep_formulas", "In CSV, put no apostrophe before text that looks like a formula.", "Output")
    ] = False
    strict: Annotated[bool, setting("strict", "Exit with 3 if any row was rejected.", "Output")] = False
    quiet: Annotated[bool, setting("quiet", "Print no progress and no summary.", "Output")] = False

    def target(self, *in_use: str | None) -> "Target":
        from sameplace.files.output.writing import Target

        path = None if str(self.output) == "-" else self.output
        for other in in_use:
            if path and other and (os.path.realpath(path) == os.path.realpath(other)) and not path.is_char_device():
                raise SameplaceError(f"the output would overwrite {other}: give -o another name")
        return Target(path, self.to, not self.keep_formulas)

    def conclude(self, summary: Summary, lines: list[str]) -> None:
        if not self.quiet:
            say("\n".join(lines))
        if self.strict and summary.rejected:
            raise typer.Exit(EXIT_REJECTED)


def cluster(
    file: InputPath,
    options: EngineOptions,
    reading: InputOptions,
    ids: IdOptions,
    writing: OutputOptions,
    places: Annotated[
        bool, setting("places", "Write one row a place, with its count and best spelling.", "Output")
    ] = False,
    processes: Processes = None,
) -> None:
    """Group the addresses of a file into places.

    A table comes back with columns added, and JSON Lines get one answer a line. Examples:

    sameplace cluster customers.csv -o clustered.xlsx
    sameplace cluster orders.csv --column address="Ship to" --country CZ --places
    zcat events.jsonl.gz | sameplace cluster - --state places.db
    """
    from sameplace.engine.engine import BATCH_SIZE
    from sameplace.files.output.added_columns import CLUSTER_COLUMNS
    from sameplace.files.output.places import FilePlaces, open_places
    from sameplace.files.output.writing import open_output
    from sameplace.files.read_ahead import prepared_ahead

    target = writing.target(file, options.state)
    with reading.open(file, BATCH_SIZE) as source:
        summary, source.batches = Summary(source), map(ids.applied, source.batches)
        output = open_places(target, source) if places else open_output(target, source, CLUSTER_COLUMNS)
        try:
            with output as write, options.open() as engine:
                with closing(prepared_ahead(source.batches, engine, processes_for(source, processes))) as prepared:
                    answered = ((batch, _assign(engine, batch, tasks, source, summary)) for batch, tasks in prepared)
                    write_all(source, answered, write, summary, writing)
                if isinstance(write, FilePlaces):
                    write.write_all(engine)
                place_count = engine.store.counts().get("places", 0)
        except KeyboardInterrupt:
            say(f"Stopped after {summary.rows:,} rows. {_how_to_resume(file, options.state)}")
            raise
    writing.conclude(summary, summary.of_clustering(place_count, is_stored=bool(options.state)))


def parse(
    options: ReadingOptions,
    reading: InputOptions,
    writing: OutputOptions,
    file: Annotated[str | None, typer.Argument(help="A file, as for cluster; - for a pipe.")] = None,
    text: Annotated[str | None, typer.Option(help="One address to parse, in place of a file.")] = None,
    processes: Processes = None,
) -> None:
    """Split addresses into their components.

    Examples:

    sameplace parse --text "Vinohradská 46, byt 3, Praha 2"
    sameplace parse customers.xlsx -o parsed.csv
    """
    from sameplace.files.parsing import PARSE_COLUMNS, EventParser, Parsed

    if file is None and text is not None and not (writing.output or writing.to):
        event = unless_rejected(convert_event({"address": text}, "1"))
        print_json_lines(EventParser.of(options.settings())([event]))
        return
    if file is None or text is not None:
        raise typer.BadParameter("give a file, or --text with no file, -o or --to")
    from sameplace.engine.reading.address_reader import AddressReader
    from sameplace.engine.reading.components import default_country
    from sameplace.files.output.writing import open_output
    from sameplace.files.read_ahead import read_ahead

    target, settings = writing.target(file), options.settings()
    reader, country = AddressReader(settings), default_country(settings)

    def work(read: AddressReader, events: Sequence[Event | Rejected]) -> list[Parsed | Rejected]:
        return EventParser(read.split, country)(events)

    with reading.open(file, _PARSE_BATCH_SIZE) as source:
        summary = Summary(source)
        parsed = read_ahead(source.batches, work, reader, settings, processes_for(source, processes))
        with open_output(target, source, PARSE_COLUMNS) as write, closing(parsed):
            write_all(source, parsed, write, summary, writing)
    writing.conclude(summary, summary.of_parsing())


def _assign(engine: "Engine", batch: Batch, tasks: Sequence["Task"], source: Input, done: Summary) -> Sequence[object]:
    from sameplace.engine.engine import IdTaken

    batch.tasks = tasks
    try:
        return engine.assign_prepared(tasks, stop_if_taken=batch.holds_rows)
    except IdTaken as taken:
        stored = f" The first {done.rows:,} rows are in the store." if done.rows else ""
        raise SameplaceError(
            f"{source.row_word} {batch.number_of(taken.id):,} has the id {taken.id!r}, and {taken}. Nothing was "
            f"replaced.{stored} Give --corrections to replace such records, or --source NAME to keep both"
        ) from None


def processes_for(source: Input, wanted: int | None) -> int | None:
    """A pipe is not read ahead: its writer may be waiting for these answers before it sends more."""
    return 0 if source.is_pipe else wanted


def collect_seldom() -> None:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)


def write_all(
    source: Input,
    answered: Iterable[tuple[Batch, Sequence[object]]],
    write: "Write",
    summary: Summary,
    writing: OutputOptions,
) -> None:
    collect_seldom()
    with progress(source, prints_data=writing.output is None, is_wanted=not writing.quiet) as advance:
        for batch, answers in answered:
            summary.add(batch, answers)
            write(batch, answers)
            advance(batch)
            del batch, answers  # or they would stay in memory while the next batch is decided


def _how_to_resume(file: str, state: str | None) -> str:
    if not state:
        return "Nothing was kept: with --state FILE, a run can be resumed."
    if file == "-" or not Path(file).is_file():
        return "They are in the store. If they are sent again, only those with an id are known to be the same records."
    return "They are in the store: run the same command again to resume."
