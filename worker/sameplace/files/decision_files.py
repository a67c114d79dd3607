"""Reading a table of operators' decisions."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from itertools import islice

import msgspec

from sameplace.core.clusters.history import Operator
from sameplace.core.errors import SameplaceError
from sameplace.core.field_names import name_key
from sameplace.engine.operators.bulk_decisions import Order, Verb, raise_faults
from sameplace.files.batches import InputSettings, RowBlock, Table, row_word
from sameplace.files.columns.cells import cell_text, field_texts
from sameplace.files.formats.byte_source import ByteSource
from sameplace.files.formats.json_files import block_of, keys_of
from sameplace.files.reader import Content, read_content
from sameplace.wording import counted

MOST_ROWS = 100_000

_COLUMNS = ("decision", "cluster_id", "other_cluster_id", "record_id", "decision_id", "group", "actor", "reason")
_NEEDS: dict[Verb, tuple[str, ...]] = {
    "merge": ("cluster_id", "other_cluster_id"),
    "keep_apart": ("cluster_id", "other_cluster_id"),
    "unmerge": ("cluster_id",),
    "split": ("cluster_id", "record_id"),
    "move": ("record_id", "other_cluster_id"),
    "erase": ("record_id",),
    "undo": ("decision_id",),
}
_VERBS = {name_key(verb): verb for verb in _NEEDS}
_BY_KEY = {name_key(name): name for name in _COLUMNS}


def read_orders(path: str | os.PathLike[str], settings: InputSettings, by: Operator) -> tuple[list[Order], list[str]]:
    """And notes on what was left out. `by` stands where a row has no actor or no reason."""
    with ExitStack() as stack:
        source = ByteSource(path, stack)
        kind, content = read_content(source, replace(settings, columns={"id": _COLUMNS}), 2000)
        content = _checked(content, settings, row_word(kind)) if isinstance(content, Table) else content
        rows = list(islice(_rows(source.name, content), MOST_ROWS + 1))
    if len(rows) > MOST_ROWS:
        raise SameplaceError(f"{source.name} has over {MOST_ROWS:,} rows: divide it")
    groups: dict[object, list[Order]] = {}
    faults = []
    for number, cells, fault in rows:
        row = f"{row_word(kind)} {number:,}"
        try:
            if fault:
                raise SameplaceError(fault)
            if cells["decision"]:
                order = _order(row, cells, by)
                group = (order.cluster_id, cells["group"]) if order.verb == "split" and cells["group"] else number
                groups.setdefault(group, []).append(order)
        except SameplaceError as error:
            faults.append(f"{row}: {error}")
    raise_faults(faults)
    notes = [*content.where_it_was_found(), *content.notes] if isinstance(content, Table) else []
    if undecided := sum(not cells["decision"] for _, cells, _ in rows):
        notes.append(f"Left out: {counted(undecided, 'row')} with no decision.")
    orders = [
        msgspec.structs.replace(some[0], record_ids=tuple({id: None for order in some for id in order.record_ids}))
        for some in groups.values()
    ]
    return orders, notes


def _checked(table: Table, settings: InputSettings, word: str) -> Table:
    """No decision may be lost as a title or inside quotes: the reader's own guards know only addresses."""
    keys = list(map(name_key, table.header))
    if "decision" not in keys:
        return table
    column, separator = keys.index("decision"), table.separator

    def is_decision(row: Sequence[object]) -> bool:
        return len(row) > max(column, 1) and name_key(cell_text(row[column])[:50]) in _VERBS

    def with_faults(block: RowBlock) -> RowBlock:
        for values in block.columns:
            for position, value in enumerate(values):
                if value and any(is_decision(line.split(separator)) for line in value.splitlines()[1:]):
                    block.faults[position] = (
                        "its quotes enclose what may be further decisions: give --quotes text if each line is a "
                        "row, or --quotes enclose if a value holds several lines"
                    )
        return block

    if settings.header_row is None and (lost := [number for number, row in table.titles if is_decision(row)]):
        raise_faults([f"{word} {lost[0]:,}: it holds a decision, above the header: move it, or give --header-row"])
    return replace(table, blocks=map(with_faults, table.blocks)) if separator and not settings.quotes else table


def _order(row: str, cells: dict[str, str], by: Operator) -> Order:
    verb = _VERBS.get(name_key(cells["decision"]))
    if verb is None:
        raise SameplaceError(f"`decision` must be one of {', '.join(_NEEDS)}")
    if missing := [name for name in _NEEDS[verb] if not cells[name]]:
        raise SameplaceError(f"{verb} needs `{missing[0]}`")
    ids = {name: cells[name] for name in _NEEDS[verb]}
    record_ids = (ids.pop("record_id"),) if "record_id" in ids else ()
    return Order(
        row, verb, Operator(cells["actor"] or by.actor, cells["reason"] or by.reason), **ids, record_ids=record_ids
    )


def _rows(name: str, content: Content) -> Iterator[tuple[int, dict[str, str], str | None]]:
    """Each row's number, its cells, and why it cannot be trusted."""
    for header, block in _blocks(content):
        names = [_BY_KEY.get(name_key(column)) for column in header]
        if "decision" not in names:
            raise SameplaceError(f"{name} has no column `decision`. The columns that are read: {', '.join(_COLUMNS)}")
        if twice := [column for column in _COLUMNS if names.count(column) > 1]:
            raise SameplaceError(f"{name} has the column `{twice[0]}` twice")
        columns, faults = {}, dict(block.faults)
        for column, values in zip(names, block.columns, strict=True):
            if column:
                columns[column], unusable = field_texts("id", values)
                faults |= {i: fault.replace("`id`", f"`{column}`") for i, fault in unusable.items()}
        for i, number in enumerate(block.numbers):
            yield (
                number,
                {column: columns[column][i] if column in columns else "" for column in _COLUMNS},
                faults.get(i),
            )


def _blocks(content: Content) -> Iterator[tuple[list[str], RowBlock]]:
    if isinstance(content, Table):
        yield from ((content.header, block) for block in content.blocks)
        return
    for numbers, lines in content:
        keys = keys_of(lines)
        yield keys, block_of(numbers, lines, keys)
