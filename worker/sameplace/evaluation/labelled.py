"""A file of addresses with the true place of each, or of pairs that are marked same or different."""

import dataclasses
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from msgspec import UNSET
from msgspec.structs import replace

from sameplace.core.answers import Rejected
from sameplace.core.errors import SameplaceError
from sameplace.core.events import Event
from sameplace.core.field_names import name_key
from sameplace.engine.engine import BATCH_SIZE
from sameplace.evaluation.pair_table import HEADER_NAMES, PairTable
from sameplace.files.batches import Input, InputSettings
from sameplace.files.columns.cells import field_texts
from sameplace.files.columns.recognition import listed, position_of
from sameplace.files.formats.json_files import columns_of, keys_of, object_in
from sameplace.files.output.summary import Summary
from sameplace.files.reader import open_input
from sameplace.wording import counted

_IS_USUAL_NAME = re.compile("(place|group)(id)?|true(place|cluster|id)|label|truth|entityid|registerid").fullmatch


@dataclass
class Labelled:
    """Each row is a record of its own, whatever its id. A row with no label is clustered, but not judged."""

    events: list[Event] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)
    numbers: list[int] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    are_same: list[bool] = field(default_factory=list)  # for a file of pairs, which has two events for each of these


def read_labelled(path: str, settings: InputSettings, label_column: str | None, sides: Sequence[str] = ()) -> Labelled:
    pairs = PairTable(label_column, sides)
    settings = dataclasses.replace(settings, other_names=[*HEADER_NAMES, *sides])
    with open_input(path, settings, BATCH_SIZE, pairs.stacked) as source:
        return _read_pairs(source, pairs) if pairs.description else _read_places(source, label_column)


def _read_pairs(source: Input, pairs: PairTable) -> Labelled:
    labelled, summary, unlabelled = Labelled(), Summary(source), 0
    for batch in source.batches:
        summary.add(batch, batch.events)
        for number, first, second in zip(batch.numbers[::2], batch.events[::2], batch.events[1::2], strict=True):
            if isinstance(first, Rejected) or isinstance(second, Rejected):
                continue
            if (is_same := pairs.is_same(number, f"{source.name}, {source.row_word} {number:,}")) is None:
                unlabelled += 1
                continue
            labelled.events += replace(first, id="first"), replace(second, id="second")
            labelled.numbers += number, number
            labelled.are_same.append(is_same)
    if not labelled.events:
        problem = f"{source.name} has no row with two addresses and a label."
        raise SameplaceError(" ".join([problem, *summary.rejections()]))
    labelled.notes = [pairs.description, *source.notes, *summary.rejections()]
    labelled.notes += [f"Left out: {counted(unlabelled, 'pair')} with no label, or an unsure one."] * bool(unlabelled)
    return labelled


def _read_places(source: Input, label_column: str | None) -> Labelled:
    labelled, summary = Labelled(), Summary(source)
    header, column = source.table.header if source.table else [], -1
    for batch in source.batches:
        if column < 0:
            header = header or keys_of(batch.lines or ())
            column = _label_column(header, label_column)
        if batch.lines is None:
            values = batch.columns[column]
        else:
            [values] = columns_of(list(map(object_in, batch.lines)), [header[column]])
        summary.add(batch, batch.events)
        for event, label, number in zip(batch.events, field_texts("id", values)[0], batch.numbers, strict=True):
            if not isinstance(event, Rejected) and event.op != "delete":
                labelled.events.append(replace(event, id=str(len(labelled.events)), meta=UNSET))
                labelled.labels.append(label)
                labelled.numbers.append(number)
    if not any(labelled.labels):
        problem = f"{source.name} has no row with an address and a label."
        raise SameplaceError(" ".join([problem, *summary.rejections()]))
    labelled.notes = [*source.notes, f"Labels: {header[column]}.", *summary.rejections()]
    return labelled


def _label_column(header: Sequence[str], name: str | None) -> int:
    if name:
        return position_of(header, name)
    found = [index for index, column in enumerate(header) if _IS_USUAL_NAME(name_key(column))]
    if len(found) != 1:
        among = listed([header[index] for index in found] or header)
        raise SameplaceError(
            f"which of {among} holds each row's true place? Name it with --label. "
            "For a file of pairs, name the two addresses' columns with --pair"
        )
    return found[0]
