"""`match` and `register`."""

import dataclasses
import re
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from threading import Lock
from typing import TYPE_CHECKING, Annotated, NamedTuple

import typer

from sameplace.cli.cluster import OutputOptions, Processes, collect_seldom, processes_for, write_all
from sameplace.cli.options.common import EngineOptions, setting
from sameplace.cli.options.inputs import InputOptions, InputPath
from sameplace.cli.printing import print_json_lines, say
from sameplace.core.answers import MatchAnswer, Rejected
from sameplace.core.errors import NeedsRecovery, SameplaceError
from sameplace.core.events import Event
from sameplace.files.output.summary import Summary
from sameplace.wording import counted

if TYPE_CHECKING:
    from sameplace.engine.engine import Engine
    from sameplace.engine.register.building import RegisterReport
    from sameplace.engine.register.questions import Consult
    from sameplace.stores.register_index import RegisterIndex

Keep = Annotated[
    list[str] | None, setting("keep", "A column of the register to give with each match. Repeatable.", "Register")
]


class OpenRegister(NamedTuple):
    engine: "Engine"
    consult: "Consult"
    columns: Sequence[str]
    notes: list[str]

    def match(self, events: Sequence[Event | Rejected]) -> list[MatchAnswer]:
        return self.consult(lambda register: register.match(self.engine.prepare(events)))


@dataclasses.dataclass(frozen=True)
class RegisterOptions:
    register: Annotated[
        str | None, setting("register", "The register: a file of ids and addresses, in any format.", "Register")
    ] = None
    register_column: Annotated[
        list[str] | None, setting("register_column", "As --column, for the register.", "Register")
    ] = None
    register_sheet: Annotated[str | None, setting("register_sheet", "As --sheet, for the register.", "Register")] = None
    register_encoding: Annotated[
        str | None, setting("register_encoding", "As --encoding, for the register.", "Register")
    ] = None
    keep: Keep = None

    @contextmanager
    def open(self, options: EngineOptions) -> Iterator["OpenRegister"]:
        """The file's register or else the store's, and what there is to say of it."""
        from sameplace.engine.register import questions
        from sameplace.engine.register.matching import Register

        keep = _distinct(self.keep)
        if not self.register:
            if not options.state:
                raise SameplaceError("name the register with --register FILE, or a store that holds one with --state")
            with options.open(create=False) as engine:
                columns = questions.kept_columns(engine)
                if lacking := [name for name in keep if name.casefold() not in map(str.casefold, columns)]:
                    raise SameplaceError(f"the store's register lacks {lacking[0]!r}: load it again with --keep")
                yield OpenRegister(engine, partial(questions.consult, engine, Lock()), columns, [])
            return
        with dataclasses.replace(options, state=None).open() as engine:
            index, lines = self._built(engine, self.register, keep)
            with closing(index):
                built = Register(index.fetch, keep, engine.settings)
                yield OpenRegister(engine, lambda question: question(built), keep, lines)

    def load_into(self, engine: "Engine", file: str) -> None:
        from sameplace.engine.register import loading, refresh

        columns = loading.columns_to_keep(engine, self.keep or None)
        index, lines = self._built(engine, file, columns)
        with closing(index):
            loading.load(engine, index, columns)
        refresh.finish_unless_announced(engine)
        say("\n".join(lines))

    def _built(self, engine: "Engine", file: str, keep: list[str]) -> tuple["RegisterIndex", list[str]]:
        reading = InputOptions(column=self.register_column, sheet=self.register_sheet, encoding=self.register_encoding)
        try:
            index, _, lines = _built(engine, file, reading, keep, needs_ids=False)
        except SameplaceError as error:
            problem = re.sub("--(?=column|sheet|encoding)", "--register-", str(error))
            raise SameplaceError(f"in the register: {problem}") from None
        return index, lines


def match(
    file: InputPath,
    options: EngineOptions,
    against: RegisterOptions,
    reading: InputOptions,
    writing: OutputOptions,
    processes: Processes = None,
) -> None:
    """Find each address of a file in a register, such as your list of delivery points. Stores nothing.

    Examples:

    sameplace match orders.csv --register points.csv --keep route -o matched.xlsx
    sameplace match orders.jsonl --state places.db
    """
    from sameplace.engine.engine import BATCH_SIZE
    from sameplace.files.match_ahead import matched_ahead
    from sameplace.files.output.writing import open_output
    from sameplace.files.registers import match_columns

    if file == against.register == "-":
        raise SameplaceError("only one of the file and the register can come from a pipe")
    target = writing.target(file, options.state, against.register)
    collect_seldom()
    with reading.open(file, BATCH_SIZE) as source, against.open(options) as (engine, consult, columns, lines):
        summary = Summary(source)
        with (
            open_output(target, source, match_columns(columns)) as write,
            closing(matched_ahead(source.batches, engine, consult, processes_for(source, processes))) as matched,
        ):
            write_all(source, matched, write, summary, writing)
    writing.conclude(summary, lines + summary.of_matching())


def register(
    options: EngineOptions,
    reading: InputOptions,
    file: Annotated[str | None, typer.Argument(help="Ids and addresses, in any format; - for a pipe.")] = None,
    keep: Keep = None,
    strict: Annotated[
        bool, setting("strict", "Load nothing if a row is left out or has bad coordinates, or ids or addresses repeat.")
    ] = False,
    remove: Annotated[bool, typer.Option("--remove", help="Take the store's register away.")] = False,
) -> None:
    """Load or refresh a store's register, and print the new answer of each record whose entry changed.

    The file is the whole register: entries that it lacks are retired. Workers may run meanwhile.
    Without --keep, a refresh keeps the same columns as before; --keep '' keeps none.

    Example: sameplace register points.csv --state places.db --keep route
    """
    from sameplace.engine.register import loading
    from sameplace.engine.register.refresh import announce_changes
    from sameplace.recovery.register_copy import await_copy

    if (file is None) != remove:
        raise typer.BadParameter("give a file, or --remove")
    if not options.state:
        raise SameplaceError("name the store with --state: a SQLite file, or a redis:// URL")
    collect_seldom()
    with options.open(create=not remove) as engine:
        engine.checks.for_matching()  # a wrong store is told before the file is read
        if file is None:
            stamp = loading.remove(engine)
        else:
            columns = loading.columns_to_keep(engine, keep or None)
            index, report, lines = _built(engine, file, reading, columns, needs_ids=True)
            with closing(index):
                say("\n".join(lines))
                if strict and report.has_faults:
                    raise SameplaceError("nothing was loaded, as --strict allows none of these faults")
                stamp = loading.load(engine, index, columns)
        changed = 0
        try:
            for answers in announce_changes(engine):
                print_json_lines(answers)
                changed += len(answers)
        except NeedsRecovery:
            say("The store awaits recovery. A worker will announce the records whose entry changed.")
        else:
            say(f"{'Removed' if remove else 'Loaded'}. {counted(changed, 'record')} got another entry.")
        if note := await_copy(engine, stamp):
            say(note)


def _distinct(names: list[str] | None) -> list[str]:
    return list(dict.fromkeys(filter(None, names or ())))


def _built(
    engine: "Engine", file: str, reading: InputOptions, keep: list[str], *, needs_ids: bool
) -> tuple["RegisterIndex", "RegisterReport", list[str]]:
    from sameplace.engine.engine import BATCH_SIZE
    from sameplace.engine.register.building import build
    from sameplace.files.registers import register_rows
    from sameplace.stores.register_index import RegisterIndex

    with reading.open(file, BATCH_SIZE) as source:
        rows = register_rows(source.batches, source.table.header if source.table else None, keep, needs_ids=needs_ids)
        report = build(index := RegisterIndex(), rows, engine.prepare)
    notes = [f"Register: {note}" for note in source.notes if "#2" not in note]
    return index, report, notes + report.lines(source.row_word)
