"""One row a place, as a table or as GeoJSON."""

import sqlite3
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import groupby, islice
from operator import itemgetter
from typing import Any

import msgspec

from sameplace.core.answers import Assigned, EventAnswer, Rejected
from sameplace.core.display.layout import MOST_LABEL_LINES
from sameplace.core.display.parts import Parts, parts_of
from sameplace.core.errors import SameplaceError
from sameplace.core.matching.point_keys import is_of_an_area
from sameplace.engine.engine import Engine
from sameplace.engine.questions.places import Members, PlaceRow, place_rows
from sameplace.engine.updates import Task
from sameplace.files.batches import Batch, Input
from sameplace.files.output.atomic import atomic_file
from sameplace.files.output.text_writers import json_writer
from sameplace.files.output.writing import TABLE_ENDINGS, Target, table_writer

WritePlaces = Callable[[Sequence[PlaceRow]], None]

_NAMES = (*PlaceRow.__struct_fields__[:-1], *(f"label_{line + 1}" for line in range(MOST_LABEL_LINES)))
_COLUMNS = dict.fromkeys(_NAMES, str) | {"records": int, "units": int, "lat": float, "lon": float}
_ROWS_A_WRITE = 10_000
_WITHOUT_STAND_INS = """
UPDATE records SET lat = NULL WHERE lat NOT NULL AND (lat, lon) IN
(SELECT lat, lon FROM records WHERE lat NOT NULL GROUP BY lat, lon
HAVING is_of_an_area(count(DISTINCT cluster), count(DISTINCT number), count(DISTINCT street)))
"""
_LARGEST_FIRST = """
SELECT cluster, unit, parts, lat, lon, entry FROM records WHERE cluster IS NOT NULL
WINDOW place AS (PARTITION BY cluster) ORDER BY count(*) OVER place DESC, min(rowid) OVER place, rowid
"""
_unpack_parts = msgspec.msgpack.Decoder(Parts).decode


@contextmanager
def places_writer(target: Target, source: Input | None = None) -> Iterator[WritePlaces]:
    """A file appears when the block ends without an error. CSV follows the style of the `source`."""
    if target.is_geojson():
        with atomic_file(target.path) as stream:
            stream.write(b'{"type":"FeatureCollection","features":')
            with json_writer(stream, as_array=True) as write_features:
                yield lambda rows: write_features(list(map(_feature, rows)))
            stream.write(b"}\n")
        return
    kind, table = target.format_for(source, (*TABLE_ENDINGS, ".geojson")), source.table if source else None
    with (
        atomic_file(target.path) as stream,
        table_writer(stream, kind, list(_COLUMNS), list(_COLUMNS.values()), target, table) as write,
    ):
        yield lambda rows: write((), list(zip(*map(_cells, rows), strict=True))) if rows else None


class FilePlaces:
    """The places of a file's rows, which wait in a temporary database: memory stays flat, and a last answer counts."""

    def __init__(self, db: sqlite3.Connection, write: WritePlaces) -> None:
        self._db, self._write = db, write
        db.create_function("is_of_an_area", 3, is_of_an_area)
        db.execute("CREATE TABLE records (id TEXT UNIQUE, cluster TEXT, unit, parts, entry, lat, lon, number, street)")

    def __call__(self, batch: Batch, answers: Sequence[EventAnswer]) -> None:
        pairs = zip(answers, batch.tasks, strict=False)
        rows = (_record(answer, task) for answer, task in pairs if not isinstance(answer, Rejected))
        self._db.executemany("REPLACE INTO records VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)

    def write_all(self, engine: Engine) -> None:
        self._db.execute(_WITHOUT_STAND_INS)
        places = ((id, _members(records)) for id, records in groupby(self._db.execute(_LARGEST_FIRST), itemgetter(0)))
        while some := dict(islice(places, _ROWS_A_WRITE)):
            self._write(place_rows(engine, some))


@contextmanager
def open_places(target: Target, source: Input) -> Iterator[FilePlaces]:
    with places_writer(target, source) as write, closing(sqlite3.connect("")) as db:
        try:
            yield FilePlaces(db, write)
        except sqlite3.OperationalError as error:
            raise SameplaceError(f"cannot keep the places in a temporary file: {error}") from None


def _record(answer: EventAnswer, task: Task) -> tuple[Any, ...]:
    if not isinstance(answer, Assigned) or isinstance(task, Rejected) or not task[2]:
        return answer.id, *[None] * 8
    place = task[2].place
    unit = answer.unit_id if answer.unit_id != answer.cluster_id else None
    parts = msgspec.msgpack.encode(parts_of(place)) if place else None
    located = (*place.point, place.number, place.street or place.house) if place and place.point else (None,) * 4
    return answer.id, answer.cluster_id, unit, parts, answer.register_id, *located


def _members(records: Iterable[tuple[Any, ...]]) -> Members:
    members, spellings = Members(), Counter[bytes | None]()
    for _, unit, parts, lat, lon, entry in records:
        members.add(unit, lat and (lat, lon), entry)
        spellings[parts] += 1
    members.votes.update({_unpack_parts(parts): times for parts, times in spellings.items() if parts})
    return members


def _cells(row: PlaceRow) -> tuple[Any, ...]:
    return (*msgspec.structs.astuple(row)[:-1], *row.label, *[None] * (MOST_LABEL_LINES - len(row.label)))


def _feature(row: PlaceRow) -> dict[str, Any]:
    geometry = None if row.lat is None else {"type": "Point", "coordinates": [row.lon, row.lat]}
    return {
        "type": "Feature",
        "id": row.cluster_id,
        "geometry": geometry,
        "properties": dict(zip(_NAMES, _cells(row), strict=True)),
    }
