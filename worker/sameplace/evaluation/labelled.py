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
from sameplace.engine.engine import BATCH_SIZE
from sameplace.evaluation.pair_table import HEADER_NAMES, PairTable
from sameplace.evaluation.place_labels import PlaceLabels
from sameplace.files.batches import Input, InputSettings
from sameplace.files.output.summary import Summary
from sameplace.files.reader import Content, open_input
from sameplace.wording import counted

_IS_WHOLE_NUMBER = re.compile(r"\d+(\.0)?").fullmatch  # pandas writes 12.0 once a column has a gap


@dataclass
class Labelled:
    """Each row is a record of its own, whatever its id. A row with no label is clustered, but not judged."""

    events: list[Event] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)
    numbers: list[int] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    are_same: list[bool] = field(default_factory=list)  # for a file of pairs, which has two events for each of these


def read_labelled(path: str, settings: InputSettings, label_column: str | None, sides: Sequence[str] = ()) -> Labelled:
    pairs, places = PairTable(label_column, sides, settings.columns), PlaceLabels(label_column)

    def reshape(content: Content) -> Content:
        content = pairs.stacked(content)
        return content if pairs.description else places.taken_from(content)

    settings = dataclasses.replace(settings, other_names=[*HEADER_NAMES, *sides])
    with open_input(path, settings, BATCH_SIZE, reshape) as source:
        return _read_pairs(source, pairs) if pairs.description else _read_places(source, places)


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


def _read_places(source: Input, places: PlaceLabels) -> Labelled:
    labelled, summary, where = Labelled(), Summary(source), f"{source.name}, {source.row_word}"
    for batch in source.batches:
        summary.add(batch, batch.events)
        for event, number in zip(batch.events, batch.numbers, strict=True):
            if not isinstance(event, Rejected) and event.op != "delete":
                labelled.events.append(replace(event, id=str(len(labelled.events)), meta=UNSET))
                labelled.labels.append(places.of(number, where))
                labelled.numbers.append(number)
    if not any(labelled.labels):
        problem = f"{source.name} has no row with an address and a label."
        raise SameplaceError(" ".join([problem, *summary.rejections()]))
    if all(map(_IS_WHOLE_NUMBER, filter(None, labelled.labels))):
        labelled.labels = [label.removesuffix(".0") for label in labelled.labels]
    labelled.notes = [*source.notes, f"Labels: {places.name}.", *summary.rejections()]
    labelled.notes += _case_note(labelled, source.row_word)
    return labelled


def _case_note(labelled: Labelled, row_word: str) -> list[str]:
    """That may be a slip, but some ids do differ in nothing else."""
    first: dict[str, tuple[str, int]] = {}
    for label, number in zip(labelled.labels, labelled.numbers, strict=True):
        spelling, row = first.setdefault(label.casefold(), (label, number))
        if spelling != label:
            return [f"Labels that differ only in letter case are different places: {row_word}s {row:,} and {number:,}."]
    return []
