"""A user's file or frame as a register, and the columns that a match adds to a table."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from sameplace.core.answers import MatchAnswer, Matched, Rejected, RunnerUp, Unmatched
from sameplace.core.errors import SameplaceError
from sameplace.core.events import Event
from sameplace.engine.register.building import RegisterRows
from sameplace.files.batches import Batch, Columns
from sameplace.files.columns.cells import cell_text
from sameplace.files.formats.json_files import columns_of, keys_of, object_in
from sameplace.files.output.added_columns import Added

_GENERATED_ID = re.compile(r"[0-9a-f]{16}-(\d+)").fullmatch
_NAMES_AN_ID = re.compile(r"(?i:(?:^|[ _.-])(?:id|ref|reference|uprn|udprn))$|[a-z]I[dD]$").search
_NUMBERED = "No column of ids was recognised, so each entry's id is its row's number."


def register_rows(
    batches: Iterable[Batch], header: Sequence[str] | None, keep: Sequence[str], *, needs_ids: bool
) -> Iterator[RegisterRows]:
    """`header` is None for JSON objects. A register with no ids is numbered by its rows, unless `needs_ids`."""
    has_ids: bool | None = None
    id_column = note = ""
    for batch in batches:
        lacks_id = [
            (found := _GENERATED_ID(str(event.id))) is not None and int(found[1]) == number
            for event, number in zip(batch.events, batch.numbers, strict=True)
        ]
        if has_ids is None:
            has_ids = not all(lacks_id)
            if not has_ids:
                id_column = _likely_id_column(batch, header)
                note = f"Its ids are those of {id_column!r}." if id_column else _NUMBERED
            if needs_ids and not (has_ids or id_column):
                raise SameplaceError("a stored register needs an id for each entry: name it with --column id=COLUMN")
            header = _checked(keep, header, batch)
        events = [
            _with_own_id(event, number, lacks, has_ids)
            for event, number, lacks in zip(batch.events, batch.numbers, lacks_id, strict=True)
        ]
        if id_column:
            ids = _kept(batch, header or (), [id_column])
            events = [_with_id(event, id.strip()) for event, (id,) in zip(events, ids, strict=True)]
        yield RegisterRows(batch.numbers, events, _kept(batch, header or (), keep), note)


def match_columns(kept: Sequence[str]) -> Added:
    def columns(answers: Sequence[MatchAnswer]) -> Columns:
        def column(field: str) -> list[Any]:
            return [getattr(answer, field, None) for answer in answers]

        others = list(map(_next_best, answers))
        return [
            column("register_id"),
            [answer.__struct_config__.tag for answer in answers],
            *map(column, ("score", "reason", "address", "lat", "lon")),
            *(
                [answer.columns.get(name) if isinstance(answer, Matched) else None for answer in answers]
                for name in kept
            ),
            *([getattr(other, field, None) for other in others] for field in ("register_id", "address", "score")),
        ]

    own = {"register_id": str, "status": str, "score": float, "reason": str, "register_address": str}
    own |= {"register_lat": float, "register_lon": float}
    for name in kept:
        while (added := f"register_{name}") in own:
            name += "_"
        own[added] = str
    return Added(own | {"next_id": str, "next_address": str, "next_score": float}, columns)


def _next_best(answer: MatchAnswer) -> RunnerUp | None:
    """The runner-up of a match, or else the nearest miss."""
    if isinstance(answer, Matched):
        return next(iter(answer.runners_up), None)
    return answer.nearest if isinstance(answer, Unmatched) else None


def _with_own_id(event: Event | Rejected, number: int, lacks_id: bool, has_ids: bool) -> Event | Rejected:
    if lacks_id and has_ids:
        return Rejected("", "it has no id", "incomplete")
    if lacks_id:
        event.id = str(number)
    elif isinstance(event, Event) and event.part_of:  # the reader has numbered a repeated id
        event.id = event.part_of
    return event


def _likely_id_column(first: Batch, header: Sequence[str] | None) -> str:
    """The one column with a name such as "Point ID" whose values seldom repeat, as a route's or a depot's would."""
    named = [name for name in header or () if _NAMES_AN_ID(name.strip())]
    columns = zip(*_kept(first, header or (), named), strict=True)
    found = [name for name, ids in zip(named, columns, strict=False) if len(set(ids)) > 0.8 * len(ids)]
    return found[0] if len(found) == 1 else ""


def _with_id(event: Event | Rejected, id: str) -> Event | Rejected:
    if not id:
        return Rejected("", "it has no id", "incomplete")
    event.id = id
    return event


def _checked(keep: Sequence[str], header: Sequence[str] | None, first: Batch) -> Sequence[str]:
    names = header if header is not None else keys_of(first.lines or []) if keep else []
    if unknown := [name for name in keep if _position(name, names) is None]:
        raise SameplaceError(
            f"the register has no column {unknown[0]!r} to keep: it has {', '.join(names[:30])}. "
            "Name those that you want with --keep, or none with --keep ''"
        )
    return names


def _position(name: str, header: Sequence[str]) -> int | None:
    folded = [column.strip().casefold() for column in header]
    if name in header:
        return header.index(name)
    return folded.index(name.strip().casefold()) if name.strip().casefold() in folded else None


def _kept(batch: Batch, header: Sequence[str], keep: Sequence[str]) -> Sequence[tuple[str, ...]]:
    if not keep:
        return [()] * len(batch.events)
    positions = [_position(name, header) or 0 for name in keep]
    if batch.lines is None:
        columns: Columns = [batch.columns[position] for position in positions]
    else:
        columns = columns_of(list(map(object_in, batch.lines)), [header[position] for position in positions])
    return list(zip(*([_text(cell) for cell in column] for column in columns), strict=True))


def _text(cell: object) -> str:
    """pandas holds a column of whole numbers as floats once one is missing."""
    if isinstance(cell, float):
        return "" if cell != cell else repr(cell).removesuffix(".0")
    return cell_text(cell).strip()
