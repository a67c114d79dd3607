"""Which row of a table is its header."""

from collections.abc import Sequence

from sameplace.files.column_names import key_of, meanings_of
from sameplace.files.columns import Chosen

HEADER_ROWS = 50  # how far down a header is looked for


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
            if best and best[1][1] > 1 and position > best[0] + 1:  # the rows between them are data, not titles
                break
            best = position, (known, len(cells))
        widest_above = max(widest_above, len(cells))
    return best
