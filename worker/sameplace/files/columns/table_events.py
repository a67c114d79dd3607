"""From a table's rows to events."""

import re
from collections.abc import Iterator
from itertools import chain, repeat

from sameplace.core.answers import Rejected
from sameplace.core.events import MAX_TEXT_LENGTH, DoubtfulEvent, Event, convert_event
from sameplace.core.field_names import FIELDS
from sameplace.files.batches import Batch, RowBlock, Table
from sameplace.files.columns.layout import TableLayout
from sameplace.files.columns.recognition import Chosen, described
from sameplace.files.columns.repeated_ids import with_distinct_ids

_HAS_SURROGATE = re.compile("[\ud800-\udfff]").search


def table_layout(table: Table, chosen: Chosen, notes: list[str]) -> TableLayout:
    """Looks at the first rows, and puts them back."""
    first = next(table.blocks, None)
    table.blocks = chain([first] if first else [], table.blocks)
    layout = TableLayout(table.header, chosen, first.columns if first else [[]] * len(table.header))
    notes += *table.where_it_was_found(), described(table.header, layout.columns)
    return layout


def table_batches(table: Table, layout: TableLayout, fingerprint: str, notes: list[str]) -> Iterator[Batch]:
    batches = (_batch(block, layout, fingerprint) for block in table.blocks)
    return with_distinct_ids(batches, notes) if "id" in layout.columns else batches


def _batch(block: RowBlock, layout: TableLayout, fingerprint: str) -> Batch:
    fields, faults = layout.fields(block.columns)
    given_ids = fields.get("id") or [""] * len(block.numbers)
    fields["id"] = [given or f"{fingerprint}-{number}" for given, number in zip(given_ids, block.numbers, strict=True)]
    events: list[Event | Rejected] = list(map(Event, *(fields.get(field) or repeat(None) for field in FIELDS)))
    for position, (guessed, unread_key) in layout.doubts(block.columns, fields).items():
        row = {field: texts[position] for field, texts in fields.items()}
        events[position] = DoubtfulEvent(**row, guessed=guessed, unread_key=unread_key, is_row=True)  # type: ignore[arg-type]
    for position in set(chain.from_iterable(map(_past_limits, fields.values()))):
        row = {field: texts[position] for field, texts in fields.items()}
        events[position] = convert_event(row, f"{fingerprint}-{block.numbers[position]}")
    for position, reason in (faults | block.faults).items():
        events[position] = Rejected(str(events[position].id), reason, "wrong_type")
    return Batch(events, block.numbers, columns=block.columns)


def _past_limits(texts: list[str]) -> list[int]:
    if max(map(len, texts)) <= MAX_TEXT_LENGTH and not _HAS_SURROGATE("".join(texts)):
        return []
    return [position for position, text in enumerate(texts) if len(text) > MAX_TEXT_LENGTH or _HAS_SURROGATE(text)]
