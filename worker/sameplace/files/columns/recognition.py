"""Which columns of a table hold the fields of an event."""

import re
from collections.abc import Callable, Mapping, Sequence

from sameplace.core.errors import SameplaceError
from sameplace.core.field_names import FIELDS, Meaning, meanings_of, name_key, point_columns
from sameplace.files.columns.contents import are_house_numbers, count_rows, lack_numbers, may_be_province

_MOST_NAMES_LISTED = 40

Chosen = Mapping[str, Sequence[str]]
Layout = dict[str, list[int]]  # a field: the positions of its columns
Sample = Callable[[int], Sequence[str]]  # a column's first values


class UnclearColumns(SameplaceError):
    """The user must say which columns to read."""


def recognise(header: Sequence[str], chosen: Chosen, sample: Sample) -> Layout:
    """The columns that the user chose, and those of usual names for every other field."""
    if unknown := sorted(chosen.keys() - FIELDS):
        raise SameplaceError(f"there is no field {unknown[0]!r} to read a column as: use {', '.join(FIELDS)}")
    layout = {field: [position_of(header, name) for name in names if name] for field, names in chosen.items()}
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
    for field in FIELDS:
        owners = (owner, "") if is_only_address or field == "id" else (owner,)
        if field not in chosen:
            layout[field] = _columns_of(field, header, free, owners)
        elif len(chosen[field]) == 1 and layout[field]:
            layout[field] += _following(layout[field][0], field, header, meanings, taken)
    for field, other in (("address", "street"), ("street", "address")):
        # A second line with no first of its kind, as in "Street" and "Address 2", follows the other kind.
        if layout[field] and field not in chosen and meanings[layout[field][0]].part > 1:
            layout[other] += layout[field] if layout[other] else []
            layout[field] = []
    if not (layout["address"] or layout["street"] or (chosen.get("number") and layout["postcode"])):
        raise UnclearColumns(
            f"no column of addresses was recognised among {listed(header)}: name it with --column address=NAME, "
            "or, if there is no header, give --format lines, or --no-header and the column's number"
        )
    if "number" not in chosen and layout["number"] and meanings[layout["number"][0]].is_fallback:
        layout["number"] = _if_house_numbers(header, layout, sample)
    if "province" not in chosen and layout["province"] and meanings[layout["province"][0]].is_vague:
        values = list(filter(None, sample(layout["province"][0])))
        if values and not any(map(may_be_province, values)):  # an order's state
            layout["province"] = []
    if "number" not in chosen and not layout["number"]:
        cp = [i for i, meaning in free.items() if meaning.name == "cp" and meaning.owner in (owner, "")]
        if cp and lack_numbers(_lines(layout, sample)) and _is_czech_number(header[cp[0]], sample(cp[0])):
            layout["number"], layout["postcode"] = cp[:1], [i for i in layout["postcode"] if i != cp[0]]
    line = header[(layout["address"] or layout["street"] or layout["number"])[0]]
    points = {field: [i] for field, i in point_columns(header, line).items() if field not in chosen and i not in taken}
    if (points.get("lat") or layout["lat"]) and (points.get("lon") or layout["lon"]):
        layout |= points
    # A house number that is left unread would merge different places.
    others = {meaning.owner for meaning in meanings.values() if meaning.is_line} - {owner}
    taken = {index for indexes in layout.values() for index in indexes}
    unread = [
        i for i in range(len(header)) if i not in taken and (i not in meanings or meanings[i].owner not in others)
    ]
    if "number" not in chosen and not layout["number"] and lack_numbers(_lines(layout, sample)):
        _check_no_number_is_unread(header, unread, sample)
    return {field: layout[field] for field in FIELDS if layout[field]}


def described(header: Sequence[str], layout: Layout) -> str:
    used = (f"{field} = {' + '.join(header[i].strip() for i in columns)}" for field, columns in layout.items())
    return f"Columns used: {', '.join(used)}."


def position_of(header: Sequence[str], name: str) -> int:
    spellings: tuple[Callable[[str], str], ...] = (str.strip, lambda text: name_key(text) or text)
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
        if len(best) > 1 and "cluster_id" in header and "sameplace_record_id" not in header:  # we added `record_id`
            best = [index for index in best if header[index] != "record_id"] or best
        if len(best) > 1 and field != "country":  # a country's code and its name say the same
            raise _ambiguous(field, header, best)
        columns.append(best[0])
    return columns


def _if_house_numbers(header: Sequence[str], layout: Layout, sample: Sample) -> list[int]:
    """A column named "No." may count the rows, or number the customers."""
    column = layout["number"][0]
    values = list(filter(None, sample(column)))
    if not values or lack_numbers(_lines(layout, sample)):
        return layout["number"]
    if count_rows(values):
        return []
    if header[column] == "number":  # the event's own name for the field
        return layout["number"]
    raise maybe_address({"number": header[column]})


def _is_czech_number(name: str, sample: Sequence[str]) -> bool:
    """Beside streets with no numbers, CP may be the číslo popisné. Four digits may also be a Belgian code postal."""
    values = list(filter(None, sample))
    if not (are_house_numbers(values) or (count_rows(values) and len(values[0]) < 5)):
        return False
    if all(len(value) >= 4 and value.isdecimal() for value in values):
        raise UnclearColumns(
            f'{listed([name])} may hold house numbers or postcodes: give --column number="{name.strip()}" '
            f'or --column postcode="{name.strip()}"'
        )
    return True


def _following(
    first: int, field: str, header: Sequence[str], meanings: Mapping[int, Meaning], taken: set[int]
) -> list[int]:
    """The columns that go on where a chosen one ends, as "Shipping Address2" does."""
    if (meaning := meanings.get(first)) and meaning.field == field:
        later = {i: m for i, m in meanings.items() if m.part > meaning.part == 1 and i not in taken}
        return _columns_of(field, header, later, [meaning.owner])
    name = name_key(header[first])
    names = [f"{name[:-1]}{part}" for part in range(2, 6)] if re.search(r"line?1$|ln1$", name) else []
    return [i for name in names for i, column in enumerate(header) if name_key(column) == name and i not in taken]


def _check_no_number_is_unread(header: Sequence[str], unread: Sequence[int], sample: Sample) -> None:
    for column in unread:
        if are_house_numbers(list(filter(None, sample(column)))):
            raise maybe_address({"number": header[column].strip() or str(column + 1)})


def _lines(layout: Layout, sample: Sample) -> list[str]:
    rows = zip(*map(sample, layout["street"] + layout["address"]), strict=True)
    return list(filter(None, (", ".join(filter(None, row)) for row in rows)))


def maybe_address(columns: Mapping[str, str], already_read: Mapping[str, str] | None = None) -> UnclearColumns:
    """Both give a column's name for a field."""
    kept = {field: f'--column {field}="{name}"' for field, name in (already_read or {}).items()}
    added = {field: f'--column {field}="{name.strip()}"' for field, name in columns.items()}
    to_read = " ".join(flags[field] for field in columns for flags in (kept, added) if field in flags)
    to_leave = " ".join(kept.get(field, f"--column {field}=") for field in columns)
    return UnclearColumns(
        f"{listed(list(columns.values()))} may or may not be part of the address: "
        f"give {to_read} if so, and {to_leave} if not"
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
