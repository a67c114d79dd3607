"""A cluster's records and a store's places, a page at a time. A filtered page may be short, and still have a next."""

from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice

from msgspec import Struct

from sameplace.core.addresses.text import fold
from sameplace.core.clusters.members import members_on_page
from sameplace.core.clusters.merges import leaders_of
from sameplace.core.display.leader_address import address_of
from sameplace.core.errors import NotFound
from sameplace.core.events import text_of
from sameplace.core.ids import ID_BYTES
from sameplace.core.register.rows import line_of
from sameplace.core.storage.rows import Record
from sameplace.core.storage.transaction import Transaction
from sameplace.engine.engine import Engine
from sameplace.engine.questions import queries
from sameplace.engine.questions.results import ClusterSummary, RecordInfo
from sameplace.engine.register import questions

_ENOUGH_MEMBERS = 100
_PLACES_A_PAGE = 50
_MOST_LOOKED_AT = 2000  # rows for one page, which bounds its time whatever the filter
_MOST_ENTRIES = 5


class MemberPage(Struct):
    members: list[RecordInfo]
    cursor: str | None  # null on the last page
    seen: dict[str, str]  # for a decision about them


class PlacePage(Struct):
    places: list[ClusterSummary]
    cursor: str | None


class RegisterEntry(Struct):
    register_id: str
    address: str  # as the register has it
    columns: dict[str, str]


def members(engine: Engine, cluster_or_unit_id: str, text: str = "", cursor: str = "") -> MemberPage:
    """Whole pages of the member lists, so that no record is missed while the cluster changes. One may come twice."""
    (tx, seen), has_words = queries.stamped(engine, [cluster_or_unit_id]), word_filter(text)

    def is_wanted(id: str, record: Record) -> bool:
        return not record.kept and has_words(id, *text_of(record.source).values())

    found, following = _records(tx, cluster_or_unit_id, cursor, is_wanted)
    return MemberPage(queries.record_infos(engine, tx, found), following, seen)


def _records(
    tx: Transaction, cluster_or_unit_id: str, cursor: str, is_wanted: Callable[[str, Record], bool]
) -> tuple[dict[str, Record], str | None]:
    """One page, and the cursor of the next."""
    cluster, unit_id = queries.resolved(tx, cluster_or_unit_id)
    unit = (tx.links[unit_id] or b"")[ID_BYTES:].decode() if unit_id != cluster else None
    leaders, start = leaders_of(tx, cluster), _position(cursor)
    pages = [(id, page) for id in sorted(leaders) for page in range(leaders[id].pages) if (id, page) >= start]
    found: dict[str, Record] = {}
    looked_at = 0
    while pages and len(found) < _ENOUGH_MEMBERS and looked_at < _MOST_LOOKED_AT:
        records = tx.records.existing(members_on_page(tx, *pages.pop(0)))
        looked_at += len(records)
        for id, record in records.items():
            if unit in (None, record.unit) and is_wanted(id, record):
                found[id] = record
    return found, _cursor(*pages[0]) if pages else None


def places(engine: Engine, text: str = "", cursor: str = "") -> PlacePage:
    """In the store's own order."""
    tx, has_words = engine.view(), word_filter(text)
    rows, most = _leaders_from(engine, *_position(cursor)), _MOST_LOOKED_AT if text.strip() else 4 * _PLACES_A_PAGE
    some = list(islice(rows, most + 1))
    leaders = tx.leaders.existing([id for id, _ in some])
    found: list[bytes] = []
    for looked_at, (id, position) in enumerate(some):
        if len(found) == _PLACES_A_PAGE or looked_at == most:
            return PlacePage(queries.summaries(tx, found), _cursor(*position))
        if (leader := leaders.get(id)) and not leader.merged_into and has_words(address_of(leader), leader.label):
            found.append(id)
    return PlacePage(queries.summaries(tx, found), None)


def register_entries(engine: Engine, cluster_or_unit_id: str) -> list[RegisterEntry]:
    """The commonest among the first page of its records and kept addresses."""
    tx = engine.view()
    found, _ = _records(tx, cluster_or_unit_id, "", lambda *_: True)
    counts = Counter(record.register_id for record in found.values() if record.register_id)
    ids = [id for id, _ in counts.most_common(_MOST_ENTRIES)]
    entries = questions.entries(engine, ids) if ids else {}
    names = questions.kept_columns(engine) if entries else ()
    return [
        RegisterEntry(id, line_of(entry.source), dict(zip(names, entry.columns, strict=False)))
        for id in ids
        if (entry := entries.get(id))
    ]


def word_filter(text: str) -> Callable[..., bool]:
    """Whether some texts hold all the words of this one, whatever their case, accents and punctuation."""
    words = fold(text).split()
    return lambda *texts: not words or all(map(fold(" ".join(texts)).__contains__, words))


def _leaders_from(engine: Engine, after: bytes, skip: int) -> Iterator[tuple[bytes, tuple[bytes, int]]]:
    """Each with its position: the end of the chunk before, and a count of rows. Only a first chunk is repeatable."""
    while ids := list(next(engine.store.scan("leaders", after or None), ())):
        yield from ((id, (after, number)) for number, id in islice(enumerate(ids), skip, None))
        after, skip = ids[-1], 0


def _cursor(key: bytes, number: int) -> str:
    return f"{key.hex()}-{number:08x}"


def _position(cursor: str) -> tuple[bytes, int]:
    key, _, number = cursor.partition("-")
    try:
        return bytes.fromhex(key), int.from_bytes(bytes.fromhex(number)[:4])
    except ValueError:
        raise NotFound("not the cursor of a page") from None
