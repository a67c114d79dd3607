"""`match` and `register`."""

import dataclasses
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING, Annotated

from sameplace.cli.cluster import OutputOptions, collect_seldom, write_all
from sameplace.cli.input_options import InputOptions, InputPath
from sameplace.cli.options import EngineOptions, setting
from sameplace.core.errors import SameplaceError
from sameplace.files.output.summary import Summary

if TYPE_CHECKING:
    from sameplace.engine.engine import Engine
    from sameplace.engine.register.building import RegisterReport
    from sameplace.engine.register.matching import Register
    from sameplace.stores.register_index import RegisterIndex

Keep = Annotated[
    list[str] | None, setting("keep", "A column of the register to give with each match. Repeatable.", "Register")
]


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
    def open(self, options: EngineOptions) -> Iterator[tuple["Engine", "Register", list[str]]]:
        """The file's register or else the store's, and what there is to say of it."""
        from sameplace.engine.register.matching import Register

        if not self.register:
            raise SameplaceError("name the register with --register FILE, or a store that holds one with --state")
        keep = list(dict.fromkeys(self.keep or ()))
        reading = InputOptions(column=self.register_column, sheet=self.register_sheet, encoding=self.register_encoding)
        with dataclasses.replace(options, state=None).open() as engine:
            try:
                index, _, lines = _built(engine, self.register, reading, keep, needs_ids=False)
            except SameplaceError as error:
                problem = str(error)
                for flag in ("column", "sheet", "encoding"):
                    problem = problem.replace(f"--{flag}", f"--register-{flag}")
                raise SameplaceError(f"in the register: {problem}") from None
            with closing(index):
                yield engine, Register(index.fetch, keep, engine.settings), lines


def match(
    file: InputPath, options: EngineOptions, against: RegisterOptions, reading: InputOptions, writing: OutputOptions
) -> None:
    """Find each address of a file in a register, such as your list of delivery points. Stores nothing.

    Examples:

    sameplace match orders.csv --register points.csv --keep route -o matched.xlsx
    sameplace match orders.jsonl --state places.db
    """
    from sameplace.engine.engine import BATCH_SIZE
    from sameplace.files.output.writing import open_output
    from sameplace.files.read_ahead import prepared_ahead
    from sameplace.files.registers import match_columns

    if file == against.register == "-":
        raise SameplaceError("only one of the file and the register can come from a pipe")
    target = writing.target(file, options.state, against.register)
    with reading.open(file, BATCH_SIZE) as source, against.open(options) as (engine, register, lines):
        summary = Summary(source)
        engine.prepare([])  # load the model now, or both threads would
        with (
            open_output(target, source, match_columns(register.columns)) as write,
            closing(prepared_ahead(source, engine.prepare)) as prepared,
        ):
            write_all(source, ((batch, register.match(tasks)) for batch, tasks in prepared), write, summary, writing)
    writing.conclude(summary, lines + summary.of_matching())


def _built(
    engine: "Engine", file: str, reading: InputOptions, keep: list[str], *, needs_ids: bool
) -> tuple["RegisterIndex", "RegisterReport", list[str]]:
    from sameplace.engine.engine import BATCH_SIZE
    from sameplace.engine.register.building import build
    from sameplace.files.registers import register_rows
    from sameplace.stores.register_index import RegisterIndex

    collect_seldom()
    with reading.open(file, BATCH_SIZE) as source:
        rows = register_rows(source.batches, source.table.header if source.table else None, keep, needs_ids=needs_ids)
        report = build(index := RegisterIndex(), rows, engine.prepare)
    notes = [f"Register: {note}" for note in source.notes if "#2" not in note]
    return index, report, notes + report.lines(source.row_word)
