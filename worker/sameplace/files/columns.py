"""Which row of a table is its header, and which columns hold the fields of an event."""

import re
from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise

from sameplace.core.errors import SameplaceError
from sameplace.files.column_names import Meaning, key_of, meanings_of

FIELDS = ("id", "address", "country", "street", "number", "unit", "city", "province", "postcode")  # as in Event
HEADER_ROWS = 50  # how far down a header is looked for
_MOST_NAMES_LISTED = 40
_HAS_DIGIT = re.compile(r"\d").search

Chosen = Mapping[str, Sequence[str]]
Layout = dict[str, list[int]]  # a field: the positions of its columns
Sample = Callable[[int], Sequence[str]]  # a column's first values


class UnclearColumns(SameplaceError):
    """The user must say which columns to read."""


def find_header(rows: Sequence[Sequence[str]], chosen: Chosen) -> tuple[int, tuple[int, int]] | None:
    """The position of the row that is most like a header, and a measure of how like one it is."""
    wanted = {key_of(name) for names in chosen.values() for name in names if not name.isdigit()} - {""}
    best: tuple[int, tuple[int, int]] | None = None
    widest_above = 0
    for position, row in enumerate(rows[:HEADER_ROWS]):
        cells, meanings = [cell.strip() for cell in row if cell.strip()], meanings_of(row)
        owners = {"", *(meaning.owner for meaning in meanings.values() if meaning.is_line)}
        named = sum(key_of(cell) in wanted for cell in cells) if wanted else 0
        known = 2 * named + sum(meaning.owner in owners for meaning in meanings.values())
        # One known name could be a value, as Street in Somerset is, and the rows above it would be lost.
        lines = {meaning.field for meaning in meanings.values() if meaning.is_line}
        may_be_values = (lines == {"street"} or widest_above) and any(cell[0].isdigit() for cell in cells)
        is_safe = known > 1 or (len(cells) >= widest_above and not may_be_values)
        if (named or lines) and is_safe and (best is None or (known, len(cells)) > best[1]):
            best = position, (known, len(cells))
        widest_above = max(widest_above, len(cells))
    return best


def recognise(header: Sequence[str], chosen: Chosen, sample: Sample) -> Layout:
    """The columns that the user chose, and those of usual names for every other field."""
    if unknown := sorted(chosen.keys() - FIELDS):
        raise SameplaceError(f"there is no field {unknown[0]!r} to read a column as: use {', '.join(FIELDS)}")
    layout = {field: [position_of(header, name) for name in names] for field, names in chosen.items()}
    meanings = meanings_of(header)
    chosen_line = layout.get("address") or layout.get("street")
    if chosen_line:
        owner = meanings.get(chosen_line[0], Meaning("")).owner
    else:
        owner = _owner(header, {i: meaning for i, meaning in meanings.items() if meaning.field not in layout})
    taken = {index for indexes in layout.values() for index in indexes}
    # Another line would overrule the one that was asked for.
    free = {i: meaning for i, meaning in meanings.items() if i not in taken and not (chosen_line and meaning.is_line)}
    # Beside "Billing address" and "Shipping address", a plain "City" belongs to a third address or to one of them.
    is_only_address = all(meaning.owner == owner for meaning in meanings.values() if meaning.is_line)
    for field in (field for field in FIELDS if field not in chosen):
        owners = (owner, "") if is_only_address or field == "id" else (owner,)
        layout[field] = _columns_of(field, header, free, owners)
    for field, other in (("address", "street"), ("street", "address")):
        # A second line with no first of its kind, as in "Street" and "Address 2", follows the other kind.
        if layout[field] and field not in chosen and meanings[layout[field][0]].part > 1:
            layout[other] += layout[field] if layout[other] else []
            layout[field] = []
    if not (layout["address"] or layout["street"] or (chosen.get("number") and layout["postcode"])):
        raise no_address_column(header)
    if "number" not in chosen and layout["number"] and meanings[layout["number"][0]].is_fallback:
        layout["number"] = _if_house_numbers(header, layout, sample)
    return {field: layout[field] for field in FIELDS if layout[field]}


def described(header: Sequence[str], layout: Layout) -> str:
    used = (f"{field} = {' + '.join(header[i].strip() for i in columns)}" for field, columns in layout.items())
    return f"Columns used: {', '.join(used)}."


def no_address_column(header: Sequence[str]) -> UnclearColumns:
    return UnclearColumns(
        f"no column of addresses was recognised among {listed(header)}: name it with --column address=NAME, "
        "or give --format lines for one address a line and no header"
    )


def position_of(header: Sequence[str], name: str) -> int:
    spellings: tuple[Callable[[str], str], ...] = (str.strip, lambda text: key_of(text) or text)
    for spelling in spellings:
        found = [index for index, column in enumerate(header) if spelling(column) == spelling(name)]
        if len(found) > 1:
            numbers = " or ".join(str(index + 1) for index in found)
            raise UnclearColumns(f"several columns are named {name!r}: give --column its number, {numbers}")
        if found:
            return found[0]
    if name.isdecimal() and 1 <= int(name) <= len(header):
        return int(name) - 1
    raise UnclearColumns(f"there is no column {name!r} among {listed(header)}")


def _owner(header: Sequence[str], meanings: Mapping[int, Meaning]) -> str:
    lines = {index: meaning.owner for index, meaning in meanings.items() if meaning.is_line}
    if len(set(lines.values())) > 1:
        raise _ambiguous(meanings[min(lines)].field, header, list(lines))
    return next(iter(lines.values()), "")


def _columns_of(field: str, header: Sequence[str], meanings: Mapping[int, Meaning], owners: Sequence[str]) -> list[int]:
    fitting = {
        index: meaning for index, meaning in meanings.items() if meaning.field == field and meaning.owner in owners
    }
    columns = []
    for part in sorted({meaning.part for meaning in fitting.values()}):
        ranks = {i: (owners.index(m.owner), m.is_fallback) for i, m in fitting.items() if m.part == part}
        best = [index for index, rank in ranks.items() if rank == min(ranks.values())]
        if len(best) > 1 and field != "country":  # a country's code and its name say the same
            raise _ambiguous(field, header, best)
        columns.append(best[0])
    return columns


def _if_house_numbers(header: Sequence[str], layout: Layout, sample: Sample) -> list[int]:
    """A column named "No." may count the rows, or number the customers."""
    column = layout["number"][0]
    lines = list(filter(None, sample((layout.get("street") or layout["address"])[0])))
    if 2 * sum(bool(_HAS_DIGIT(line)) for line in lines) <= len(lines):
        return layout["number"]
    values = list(filter(None, sample(column)))
    if len(values) > 1 and all(map(str.isdecimal, values)) and all(int(b) == int(a) + 1 for a, b in pairwise(values)):
        return []
    if not values or header[column] == "number":  # the event's own name for the field
        return layout["number"]
    raise UnclearColumns(
        f"the column {header[column]!r} may or may not hold house numbers: "
        f'give --column number="{header[column]}" if it does, and --column number= if not'
    )


def _ambiguous(field: str, header: Sequence[str], columns: Sequence[int]) -> UnclearColumns:
    names = [header[index].strip() for index in columns]
    example = f'"{names[0]}"' if names.count(names[0]) == 1 else columns[0] + 1
    return UnclearColumns(
        f"each of the columns {listed(names)} could be the {field}: choose one, as in --column {field}={example}"
    )


def listed(header: Sequence[str]) -> str:
    names = [repr(name.strip()[:60]) for name in header if name.strip()]
    return ", ".join(names[:_MOST_NAMES_LISTED]) + (" …" if len(names) > _MOST_NAMES_LISTED else "")
