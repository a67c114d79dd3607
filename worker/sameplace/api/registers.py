"""Indexing a register from a file or a frame, and matching frames to it."""

import logging
import os
from collections.abc import Sequence
from contextlib import closing, suppress
from typing import cast

from sameplace import stores
from sameplace.api.arguments import ColumnNames, Frame, RegisterInput, chosen_columns, column_names, user_path
from sameplace.core.errors import NeedsRecovery
from sameplace.core.settings import Settings
from sameplace.core.storage.rows import RegisterStamp
from sameplace.engine.engine import BATCH_SIZE, Engine
from sameplace.engine.register.building import RegisterReport, build
from sameplace.engine.register.matching import Register
from sameplace.engine.register.questions import Consult
from sameplace.engine.register.refresh import announce_changes
from sameplace.files.batches import InputSettings
from sameplace.files.match_ahead import matched_ahead
from sameplace.files.registers import match_columns, register_rows
from sameplace.recovery.register_copy import await_copy
from sameplace.stores.register_index import RegisterIndex


def match(
    frame: Frame,
    register: RegisterInput,
    columns: ColumnNames | None = None,
    settings: Settings | None = None,
    *,
    register_columns: ColumnNames | None = None,
    keep: Sequence[str] = (),
    processes: int | None = None,
) -> Frame:
    """Match a pandas or polars frame to a register, itself a frame or a file. Its faults are logged as a warning."""
    keep = list(dict.fromkeys(column_names(keep)))
    with Engine(stores.open_store(None), settings) as engine, closing(RegisterIndex()) as index:
        report = index_register(engine, index, register, register_columns, keep, needs_ids=False)
        if report.has_faults:
            logging.getLogger("sameplace").warning(" ".join(report.lines()))
        built = Register(index.fetch, keep, engine.settings)
        return with_matches(frame, columns, keep, engine, lambda question: question(built), processes)


def with_matches(
    frame: Frame,
    columns: ColumnNames | None,
    kept: Sequence[str],
    engine: Engine,
    consult: Consult,
    processes: int | None,
) -> Frame:
    from sameplace.files.frames import frame_batches, with_columns

    batches = frame_batches(frame, chosen_columns(columns), BATCH_SIZE)
    with closing(matched_ahead(batches, engine, consult, processes)) as matched:
        return cast(Frame, with_columns(frame, match_columns(kept), (answers for _, answers in matched)))


def index_register(
    engine: Engine,
    index: RegisterIndex,
    register: RegisterInput,
    columns: ColumnNames | None,
    keep: Sequence[str],
    *,
    needs_ids: bool,
) -> RegisterReport:
    if isinstance(register, str | os.PathLike):
        from sameplace.files.reader import open_input

        with open_input(user_path(register), InputSettings(columns=chosen_columns(columns)), BATCH_SIZE) as source:
            header = source.table.header if source.table else None
            return build(index, register_rows(source.batches, header, keep, needs_ids=needs_ids), engine.prepare)
    from sameplace.files.frames import frame_batches, frame_header

    batches = frame_batches(register, chosen_columns(columns), BATCH_SIZE)
    return build(index, register_rows(batches, frame_header(register), keep, needs_ids=needs_ids), engine.prepare)


def finish_load(engine: Engine, stamp: RegisterStamp) -> int:
    """Return how many records were told of another entry."""
    changed = 0
    with suppress(NeedsRecovery):  # the register is loaded, and a worker will tell the others
        for answers in announce_changes(engine):
            changed += len(answers)
    if note := await_copy(engine, stamp):
        logging.getLogger("sameplace").warning(note)
    return changed
