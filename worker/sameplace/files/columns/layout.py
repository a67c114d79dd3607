"""A table's columns as fields, and the rows that cannot be judged until their text is parsed."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from itertools import islice
from statistics import median
from typing import Any, NamedTuple

from sameplace.core.event_keys import is_street_line, may_hold_town
from sameplace.core.field_names import LINE_FIELDS, hinted_field, is_about_something_else, joined, meanings_of
from sameplace.core.placeholders import is_placeholder
from sameplace.files.batches import Columns
from sameplace.files.columns.cells import field_texts
from sameplace.files.columns.contents import are_postcodes, are_proper_names
from sameplace.files.columns.recognition import Chosen, maybe_address, recognise

SAMPLE_ROWS = 200
_LEAST_CONFIDENCE = 0.8
_AREA = ("city", "postcode")

Fields = dict[str, list[str]]  # each field's text in each row


class Doubt(NamedTuple):
    """As in `DoubtfulEvent`."""

    guessed: dict[str, str]
    unread_key: str


class TableLayout:
    def __init__(self, header: Sequence[str], chosen: Chosen, first: Columns) -> None:
        """Raises UnclearColumns where the first rows leave the user something to say."""
        self._header, self._chosen = header, chosen
        self.columns = recognise(header, chosen, lambda i: field_texts("number", first[i][:SAMPLE_ROWS])[0])
        meanings = meanings_of(header)
        # Only a whole address can name an area. `recognise` has already judged a column such as "No.".
        self._guessed = {
            field: meaning.name
            for field, columns in self.columns.items()
            if field not in chosen and (meaning := meanings.get(columns[0])) and meaning.is_guess
            if (not meaning.is_fallback if field == "number" else "address" in self.columns)
        }
        read = {column for columns in self.columns.values() for column in columns}
        self._unjudged = [i for i in range(len(header)) if i not in read]
        self._unread: dict[int, str] = {}  # a column that may hold the town or the postcode, and which
        self._sureness: dict[int, float] = {}  # of those that only their values show to be towns
        self._check_first_rows(first)

    def fields(self, columns: Columns, rows: int | None = None) -> tuple[Fields, dict[int, str]]:
        """And by position, why a row cannot be read."""
        fields, faults = {}, dict[int, str]()
        for field, positions in self.columns.items():
            parts = []
            for position in positions:
                texts, wrong = field_texts(field, columns[position][:rows])
                parts.append(texts)
                faults |= wrong
            fields[field] = parts[0] if len(parts) == 1 else [joined(field, row) for row in zip(*parts, strict=True)]
        return fields, faults

    def doubts(self, columns: Columns, fields: Fields) -> dict[int, Doubt]:
        """By position."""
        unread = self._unread_in_rows(columns, fields)
        rows = set(unread)
        for field in self._guessed:
            filled = (row for row, text in enumerate(fields[field]) if text)
            if field == "province":  # a usual column, so rows that are plainly safe are not parsed twice
                lines, towns = fields["address"], fields.get("city")
                filled = (i for i in filled if f" {fields[field][i]} " not in f"{lines[i]} ")
                filled = (i for i in filled if not (towns and is_street_line(lines[i], towns[i])))
            rows.update(filled)
        return {row: Doubt(self._guessed, self._name(unread[row][0]) if row in unread else "") for row in rows}

    def _check_first_rows(self, columns: Columns) -> None:
        """Where many rows would be rejected for an unread town, it is kinder to stop and ask."""
        fields = self.fields(columns, SAMPLE_ROWS)[0]
        unread, count = self._unread_in_rows(columns, fields), len(next(iter(fields.values())))
        if 5 * len(rows := self._without_town(list(unread), fields)) > count:
            surest_last = sorted({i for row in rows for i in unread[row]}, key=lambda i: (self._sureness.get(i, 1), -i))
            found = {self._unread[i]: self._name(i) for i in surest_last}
            read = {field: self._name(self.columns[field][0]) for field in found if field in self.columns}
            raise maybe_address(dict(sorted(found.items())), read)

    def _unread_in_rows(self, columns: Columns, fields: Fields) -> dict[int, list[int]]:
        """For rows whose town and postcode are empty, the unread columns that may hold one."""
        if not (self._unjudged or self._unread) or any(field in fields and all(fields[field]) for field in _AREA):
            return {}
        rows: Sequence[int] = range(len(next(iter(fields.values()))))
        for texts in (fields[field] for field in _AREA if field in fields):
            rows = [row for row in rows if not texts[row]]
        for column in list(self._unjudged):  # each is judged by its first values, however late they come
            values = columns[column]
            if sample := dict(islice(((i, values[i]) for i in rows if _is_filled(values[i])), SAMPLE_ROWS)):
                self._unjudged.remove(column)
                if (field := self._field_of(column, sample, fields)) and field not in self._chosen:
                    self._unread[column] = field
        unread: dict[int, list[int]] = {}
        for column, field in self._unread.items():
            values = columns[column]
            for row in rows:
                if may_hold_town(self._header[column] if isinstance(values[row], dict | list) else field, values[row]):
                    unread.setdefault(row, []).append(column)
        return unread

    def _field_of(self, column: int, sample: Mapping[int, Any], fields: Fields) -> str | None:
        name = self._header[column]
        hint = hinted_field(name)
        if hint in _AREA:
            return hint
        if any(may_hold_town(name, value) for value in sample.values()):
            return "city"
        if is_about_something_else(name) or meanings_of([name]):
            return None
        texts = list(filter(None, field_texts("number", list(sample.values()))[0]))
        field = "postcode" if are_postcodes(name, texts) else "city" if are_proper_names(texts) else None
        if not field or 5 * len(self._without_town(list(sample), fields)) <= len(sample):
            return None
        if field == "city":  # the parser takes most lone words for towns, but real ones more surely
            self._sureness[column] = median(one.confidence * ("city" in one.components) for one in self._parse(texts))
            return field if self._sureness[column] > _LEAST_CONFIDENCE else None
        return field

    def _without_town(self, rows: Sequence[int], fields: Fields) -> list[int]:
        lines = [", ".join(fields[field][row] for field in LINE_FIELDS if field in fields) for row in rows]
        parses = self._parse(lines) if lines else []
        return [row for row, one in zip(rows, parses, strict=True) if one.components.keys().isdisjoint(_AREA)]

    def _name(self, column: int) -> str:
        return self._header[column].strip() or str(column + 1)

    @cached_property
    def _parse(self) -> Callable[[list[str]], list[Any]]:
        from sameplace_parser import Parser  # slow to load

        return Parser().parse_many


def _is_filled(value: Any) -> bool:
    return value is not None and not is_placeholder(str(value)[:100])
