"""Turning a register's entries into its rows, in a temporary SQLite file, so that memory stays flat."""

import sqlite3
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby
from operator import itemgetter
from threading import Lock

import msgspec
from msgspec import Raw
from msgspec.structs import astuple
from xxhash import xxh3_64_intdigest

from sameplace.core.addresses.place import Place
from sameplace.core.errors import SameplaceError
from sameplace.core.matching.leaders import new_leader
from sameplace.core.matching.point_keys import is_of_an_area
from sameplace.core.register import keys
from sameplace.core.register.comparison import with_house_name
from sameplace.core.register.rows import Door, Entry, line_of
from sameplace.core.storage.transaction import pack

_MOST_IN_BLOCK = 500  # where its key cannot be narrowed any more
_MOST_IN_SAMPLE = 100
_ROWS_A_CHUNK = 5000
_SETUP = """
PRAGMA journal_mode = OFF; PRAGMA cache_size = -16384;
CREATE TABLE doors (site INTEGER, unit TEXT, id TEXT, row INTEGER, leader BLOB, door BLOB);
CREATE TABLE points (key INTEGER, id TEXT, number TEXT, street TEXT);
CREATE TABLE items (key INTEGER, item TEXT);
CREATE TABLE rows (key INTEGER PRIMARY KEY, value BLOB);
BEGIN
"""
_REPEATED = """
CREATE TABLE repeated AS SELECT id, group_concat(row) AS rows, min(row) AS first, count(*) - 1 AS further
FROM doors GROUP BY id HAVING count(*) > 1
"""
_TWINS = """
SELECT json_group_array(json_array(row, id)) FROM doors WHERE site IN (SELECT site FROM shared)
GROUP BY site, unit HAVING count(DISTINCT id) > 1 ORDER BY min(row)
"""
_STAND_INS = """
INSERT INTO items SELECT key, ? FROM points WHERE key IN (SELECT key FROM points GROUP BY key HAVING count(*) > 1)
GROUP BY key HAVING is_of_an_area(
    min(count(DISTINCT id), count(DISTINCT number || '|' || street)), count(DISTINCT number), count(DISTINCT street)
)
"""
_BLOCKS = f"""
INSERT INTO rows SELECT key, iif(count(*) > {keys.MOST_ITEMS}, NULL, CAST(group_concat(item, char(10)) AS BLOB))
FROM (SELECT key, item FROM items GROUP BY key, item ORDER BY key, item) GROUP BY key
"""
_CROWDED = """
CREATE TABLE crowded AS SELECT key, item FROM items WHERE key IN (SELECT key FROM rows WHERE value IS NULL)
GROUP BY key, item ORDER BY key, item
"""


class _Unlabelled(Place, gc=False):
    """An entry is shown by its own line, and a label would cost a fifth of the indexing."""

    def label(self) -> str:
        return ""


class RegisterIndex:
    """`add` all entries, then `finish`. The file has no name, and goes when this is closed."""

    def __init__(self) -> None:
        self._db = sqlite3.connect("", isolation_level=None, check_same_thread=False)
        self._db.executescript(_SETUP)
        self._db.create_function("is_of_an_area", 3, is_of_an_area)
        self._fetching = Lock()
        self.entries = self.spellings = 0
        self.checksum = 0  # of the entries, in any order

    def add(self, rows: Sequence[tuple[int, Entry, Place]]) -> None:
        """Each has its row's number in the user's file."""
        doors, items, points, sites, streets = [], [], [], set(), set()
        for number, entry, read in rows:
            place = with_house_name(read)
            site, leader = keys.site_key(place), None
            if site not in sites:
                sites.add(site)
                leader = pack(new_leader(_Unlabelled(*astuple(place)), ""))
                end = keys.pack_item("", site)
                items += [(key, text + end) for key, text in keys.probes_of(place, line_of(entry.source))]
                if place.street:
                    items.append((street := keys.numbers_key(place), place.stems[0] + end))
                    if street not in streets:
                        streets.add(street)
                        item = keys.pack_item(keys.street_form(place), street)
                        items += [(key, item) for key in keys.street_keys(place)]
            if place.point:
                points.append((keys.stand_in_key(place.point), entry.id, place.number, place.street))
            door = pack(Door(entry, place.unit, place.components.get("postcode", ""), number))
            doors.append((site, place.unit, entry.id, number, leader, door))
            self.checksum += xxh3_64_intdigest(pack(entry))
        self.spellings += len(rows)
        with _disk_errors():
            self._db.executemany("INSERT INTO doors VALUES (?, ?, ?, ?, ?, ?)", doors)
            self._db.executemany("INSERT INTO items VALUES (?, ?)", items)
            self._db.executemany("INSERT INTO points VALUES (?, ?, ?, ?)", points)

    def finish(self) -> None:
        with _disk_errors():
            self._db.execute("CREATE TABLE shared (site INTEGER PRIMARY KEY)")
            self._db.execute(_REPEATED)
            self.entries = self.spellings - int(self._db.execute("SELECT total(further) FROM repeated").fetchone()[0])
            self._db.executemany("INSERT INTO rows VALUES (?, ?)", self._sites())
            self._db.execute(_STAND_INS, [keys.pack_item("", 0)])
            for depth in range(keys.DEPTH + 1):
                self._db.execute(_BLOCKS)
                self._db.execute(_CROWDED)
                self._db.execute("DELETE FROM items")
                self._narrow(depth)
                self._db.execute("DROP TABLE crowded")

    def repeated_ids(self) -> Iterator[list[tuple[int, str]]]:
        """For each id that several rows have, their numbers with that id."""
        for id, rows in self._db.execute("SELECT id, rows FROM repeated ORDER BY first"):
            yield sorted((int(row), id) for row in rows.split(","))

    def twins(self) -> Iterator[list[tuple[int, str]]]:
        """For each address that several ids have, the numbers and ids of its rows."""
        for (rows,) in self._db.execute(_TWINS):
            yield sorted(msgspec.json.decode(rows, type=list[tuple[int, str]]))

    def fetch(self, wanted: Collection[int]) -> dict[int, bytes]:
        query = "SELECT rows.key, rows.value FROM json_each(?) AS asked CROSS JOIN rows ON rows.key = asked.value"
        with self._fetching:
            return dict(self._db.execute(query, [msgspec.json.encode(sorted(wanted)).decode()]))

    def chunks(self) -> Iterator[dict[int, bytes]]:
        rows = self._db.execute("SELECT key, value FROM rows")
        while chunk := rows.fetchmany(_ROWS_A_CHUNK):
            yield dict(chunk)
        # Only a store is asked for an entry by its id. Each leads to the site of its first row.
        rows = self._db.execute("SELECT id, site, min(row) FROM doors GROUP BY id")
        while chunk := rows.fetchmany(_ROWS_A_CHUNK):
            yield {keys.key_of(id, keys.ID): keys.pack_item("", site).encode() for id, site, _ in chunk}

    def close(self) -> None:
        self._db.close()

    def _sites(self) -> Iterator[tuple[int, bytes]]:
        for site, group in groupby(self._db.execute("SELECT site, leader, door FROM doors ORDER BY 1, row"), _KEY):
            rows = list(group)
            if len(rows) > 1:
                self._db.execute("INSERT INTO shared VALUES (?)", [site])
            yield site, pack((Raw(next(row[1] for row in rows if row[1])), [Raw(row[2]) for row in rows]))

    def _narrow(self, depth: int) -> None:
        for key, group in groupby(self._db.execute("SELECT key, item FROM crowded"), _KEY):
            items = (item for _, item in group)
            if key & 3 == keys.SAMPLE:
                value = keys.pack_block(_thinned(items, _MOST_IN_SAMPLE))
            elif depth == keys.DEPTH:
                value = keys.pack_block(_thinned(items, _MOST_IN_BLOCK))
            else:
                value = keys.CROWDED
                narrowed = ((one, item) for item in items for one in keys.narrower(key, item.split("\t")[0], depth))
                self._db.executemany("INSERT INTO items VALUES (?, ?)", narrowed)
            self._db.execute("UPDATE rows SET value = ? WHERE key = ?", (value, key))


_KEY = itemgetter(0)


def _thinned(items: Iterator[str], most: int) -> list[str]:
    """Evenly spread."""
    kept: list[str] = []
    step = 1
    for position, item in enumerate(items):
        if position % step == 0:
            kept.append(item)
            if len(kept) > most:
                kept, step = kept[::2], 2 * step
    return kept


@contextmanager
def _disk_errors() -> Iterator[None]:
    try:
        yield
    except sqlite3.OperationalError as error:
        raise SameplaceError(f"cannot index the register in a temporary file (see TMPDIR): {error}") from None
