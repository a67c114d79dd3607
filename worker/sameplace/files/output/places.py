"""One row a place, with its count and its best spelling."""

import sqlite3
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import groupby, islice
from operator import itemgetter
from typing import Any

import msgspec

from sameplace.core.addresses.countries import rules_of
from sameplace.core.answers import Assigned, EventAnswer, Rejected
from sameplace.core.errors import SameplaceError
from sameplace.files.batches import Batch, Input
from sameplace.files.output.atomic import atomic_file
from sameplace.files.output.writing import Target, Write, table_writer

_PARTS = ("name", "number", "street", "po_box", "district", "city", "province", "postcode")
_SHOWN = ("number", "street", "city", "province", "postcode", "country", "level")
_COLUMNS: dict[str, type] = {"cluster_id": str, "records": int, "address": str} | dict.fromkeys(_SHOWN, str)
_ROWS_A_WRITE = 10_000
_LARGEST_FIRST = """
SELECT cluster, parts FROM records WHERE cluster IS NOT NULL
WINDOW place AS (PARTITION BY cluster) ORDER BY count(*) OVER place DESC, min(rowid) OVER place, rowid
"""


@contextmanager
def open_places(target: Target, source: Input) -> Iterator[Write]:
    """Records wait in a temporary database, so that memory stays flat and a record's last answer counts."""
    kind = target.format_for(source)
    with atomic_file(target.path) as stream, closing(sqlite3.connect("")) as db:

        def remember(_: Batch, answers: Sequence[EventAnswer]) -> None:
            rows = (_record(answer) for answer in answers if not isinstance(answer, Rejected))
            db.executemany("REPLACE INTO records VALUES (?, ?, ?)", rows)

        try:
            db.execute("CREATE TABLE records (id TEXT UNIQUE, cluster TEXT, parts BLOB)")
            yield remember
            groups = groupby(db.execute(_LARGEST_FIRST), itemgetter(0))
            places = (_place(cluster, (parts for _, parts in records)) for cluster, records in groups)
            with table_writer(stream, kind, list(_COLUMNS), list(_COLUMNS.values()), target, source.table) as write:
                while rows := list(islice(places, _ROWS_A_WRITE)):
                    write((), list(zip(*rows, strict=True)))
        except sqlite3.OperationalError as error:
            raise SameplaceError(f"cannot keep the places in a temporary file: {error}") from None


def _record(answer: EventAnswer) -> tuple[str, str | None, bytes | None]:
    if not isinstance(answer, Assigned):
        return answer.id, None, None
    parts = [*map(answer.components.get, _PARTS), answer.country, answer.level]
    return answer.id, answer.cluster_id, msgspec.msgpack.encode(parts)


def _place(cluster: str, records: Iterator[bytes]) -> list[Any]:
    votes: dict[str, Counter[str]] = {part: Counter() for part in (*_PARTS, "country", "level")}
    spellings = Counter(records)
    for parts, times in spellings.items():
        for counter, text in zip(votes.values(), msgspec.msgpack.decode(parts), strict=True):
            if text:
                counter[" ".join(text.split())] += times
    best = {part: _best(counter) for part, counter in votes.items() if counter}
    return [cluster, spellings.total(), _one_line(best), *map(best.get, _SHOWN)]


def _best(votes: Counter[str]) -> str:
    """The commonest; of equals, the one typed with most care: in mixed case, with accents, and in full."""
    return max(votes, key=lambda text: (votes[text], text not in (text.upper(), text.lower()), len(text.encode())))


def _one_line(best: dict[str, str]) -> str:
    number, street = best.get("number", ""), best.get("street") or best.get("district", "")
    area = [best.get("city"), best.get("province"), best.get("postcode")]
    if rules_of(best.get("country", "")).number_first:
        line = f"{number} {street}"
    else:
        line, area = f"{street} {number}", [best.get("postcode"), best.get("city")]
    if best["level"] == "po_box":
        line = best.get("po_box", line)
    house = best.get("name") if best["level"] == "building" and not number else None
    return ", ".join(filter(None, (house, line.strip(), " ".join(filter(None, area)), best.get("country"))))
