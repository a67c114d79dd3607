"""Exports: a store's records, ids and decisions as JSON Lines, free of keys and of either store's layout."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from itertools import islice

import msgspec
from msgspec.structs import replace

from sameplace.core.clusters import history, review
from sameplace.core.clusters.merges import restore_link
from sameplace.core.clusters.replay import prefetch, put_back
from sameplace.core.clusters.unit_ids import unit_id_of, unit_key
from sameplace.core.clusters.unmerging import reserve_again
from sameplace.core.errors import SameplaceError, StoreRefused, StoreUnavailable
from sameplace.core.events import Source, text_of
from sameplace.core.field_names import POINT_FIELDS
from sameplace.core.ids import ID_BYTES, ids_in, public_id, stored_id
from sameplace.core.register.rows import Entry
from sameplace.core.storage.notices import decode_notices, encode_notices, payload_as_json, shift_versions
from sameplace.core.storage.rows import FORMAT, Record, RegisterStamp
from sameplace.core.storage.setup import Setup, retention_of, setup_of, with_setup
from sameplace.core.storage.store import KEY_TYPES, Change
from sameplace.core.storage.transaction import Transaction, transact, unpack_decision, unpack_doubt, unpack_record
from sameplace.engine.engine import BATCH_SIZE, Engine
from sameplace.engine.housekeeping import rebuild_figures
from sameplace.engine.keys_version import REDACTED
from sameplace.engine.operators.decision_log import entry_of
from sameplace.engine.questions.review_list import upgrade_list
from sameplace.engine.reading.redaction import redacted_records
from sameplace.engine.register import loading, refresh
from sameplace.engine.register.stored import doors_in
from sameplace.engine.reindex import PROGRESS_NOTE
from sameplace.recovery.checkpoint import renew_instance_id
from sameplace.recovery.export_lines import (
    DecisionLine,
    EndLine,
    EntryLine,
    HeaderLine,
    Line,
    MergedUnitsLine,
    NoteLine,
    PairLine,
    RecordLine,
    RedirectLine,
    RegisterLine,
    UndeliveredLine,
)
from sameplace.stores.register_index import RegisterIndex

_OWN_NOTES = (PROGRESS_NOTE, loading.LOAD_NOTE, refresh.REFRESH_NOTE)  # they mean nothing in another store
_encode_lines = msgspec.json.Encoder().encode_lines
_decode_line = msgspec.json.Decoder(Line).decode


def export(engine: Engine) -> Iterator[bytes]:
    """Chunks of whole lines. Workers may run meanwhile: the output topic's tail then makes the export exact."""
    store = engine.store
    # Progress is read before the version, and both before the records, so that neither runs ahead of what follows.
    notes = [
        NoteLine(name, value) for rows in store.scan("notes") for name, value in rows.items() if name not in _OWN_NOTES
    ]
    head = store.head()
    setup = setup_of(head)
    if setup is None or setup.restoring:
        raise StoreRefused("the store is empty or half restored: there is nothing to export")
    is_redacted = setup.keys.endswith(REDACTED)
    header = HeaderLine(FORMAT, setup.method, head.version, setup.announces, setup.retention, is_redacted)
    yield _encode_lines([header, *notes])
    yield from _exported_decisions(engine) if setup.format > 1 else ()
    yield from _exported_register(engine, setup)
    for key in store.outbox_keys():
        if entry := store.read_outbox(key):
            yield _encode_lines([UndeliveredLine(key, entry[0], payload_as_json(entry[1]))])
    count = 0
    # Kept addresses have a later scan of their own, which finds that of a record that expired during the first.
    for are_kept in (False, True) if setup.retention else (False,):
        for rows in store.scan("records"):
            records = {id: record for id, row in rows.items() if bool((record := unpack_record(row)).kept) == are_kept}
            count += len(records)
            yield _encode_lines(_exported(engine, records))
    for rows in store.scan("links"):
        yield _encode_lines([RedirectLine(public_id(a), public_id(b)) for a, b in rows.items() if len(b) == ID_BYTES])
    for rows in store.scan("review") if setup.format > 1 else ():
        pairs = [review.pair_of(key, unpack_doubt(row)) for key, row in rows.items()]
        yield _encode_lines(
            [PairLine(p.kind, p.score, public_id(p.first), public_id(p.second), p.record_id) for p in pairs]
        )
    if (now := store.head()).version < head.version or now.epoch_id != head.epoch_id:
        raise StoreUnavailable(
            "the store was restarted or recovered during the export, which may lack rows: run it again"
        )
    yield _encode_lines([EndLine(count)])


def restore(engine: Engine, lines: Iterable[bytes]) -> int:
    """Fill an empty store from an export, and return the number of records.

    The store is refused until this has ended. One that workers used then awaits the tail of their output topic.
    """
    entries = _entries(lines)
    header = next(entries, None)
    if not isinstance(header, HeaderLine):
        raise SameplaceError("not a sameplace export: its first line is not a header")
    if header.format > FORMAT:
        raise SameplaceError(
            f"the export has format {header.format} and this release reads {FORMAT}: upgrade sameplace"
        )
    if header.method != engine.settings.method:
        raise SameplaceError(f"the export was made with --method {header.method}: restore it with that method")
    if header.redacted and not engine.settings.redact:
        raise SameplaceError("the export is of a store that keeps personal data out: restore it with --redact")
    _begin_restore(engine, header)
    count, end, register = 0, None, RegisterLine(0, "", ())
    with closing(RegisterIndex()) as index:
        while batch := list(islice(entries, BATCH_SIZE)):
            count += _restore_batch(engine, batch)
            register = next((line for line in batch if isinstance(line, RegisterLine)), register)
            loading.add_entries(index, [_entry(line) for line in batch if isinstance(line, EntryLine)], engine.read)
            end = batch[-1]
        if end != EndLine(count):
            raise SameplaceError(
                "the export is cut short: its last line is missing. Run restore again with a whole one"
            )
        stamp = RegisterStamp(register.loaded, register.digest)
        if index.spellings:
            loading.put_back(engine.store, index, stamp, register.columns)
        elif stamp.time:
            transact(engine.store, refresh.ask_for_refresh)
    transact(engine.store, renew_instance_id)
    transact(engine.store, reserve_again)
    transact(engine.store, lambda tx: upgrade_list(engine.method, tx))
    rebuild_figures(engine.store)
    head = engine.store.head()
    setup = setup_of(head) or Setup(FORMAT, header.method, engine.keys_version)
    done = with_setup(head, replace(setup, announces=header.announces, restoring=False, stamp=stamp))
    engine.store.commit(Change(head, new_head=replace(done, epoch_id=None, version=header.version)))
    refresh.finish_unless_announced(engine)
    return count - engine.store.counts().get("kept", 0)


def _exported_decisions(engine: Engine) -> Iterator[bytes]:
    """They come before the records, as `put_back` asks whether a cluster was ever unmerged."""
    for rows in engine.store.scan("merged_units"):
        yield _encode_lines(
            [MergedUnitsLine(public_id(id), list(map(public_id, ids_in(row)))) for id, row in rows.items()]
        )
    for rows in engine.store.scan("decisions"):
        yield _encode_lines([DecisionLine(entry_of(one), one) for one in map(unpack_decision, rows.values())])


def _exported_register(engine: Engine, setup: Setup) -> Iterator[bytes]:
    held = setup.register
    if setup.stamp.time:
        yield _encode_lines([RegisterLine(setup.stamp.time, setup.stamp.digest, held.columns if held else ())])
    if held:
        for doors in doors_in(engine.store, held):
            entries = ((door.row, door.entry, door.entry.source) for door in doors)
            yield _encode_lines([EntryLine(e.id, row, text_of(s), s.lat, s.lon, e.columns) for row, e, s in entries])
        if not (now := setup_of(engine.store.head())) or (now.stamp, now.held) != (setup.stamp, held):
            raise StoreRefused("the register was refreshed during the export: run it again")


def _entry(line: EntryLine) -> tuple[int, Entry]:
    return line.row, Entry(line.id, _source(line), line.columns)


def _exported(engine: Engine, records: dict[str, Record]) -> list[RecordLine]:
    tx = engine.view()
    tx.units.fetch(unit_key(record.cluster, record.unit) for record in records.values() if record.unit)
    return [
        RecordLine(
            record_id,
            text_of(record.source),
            public_id(record.cluster) if record.leader else None,
            public_id(unit_id) if (unit_id := unit_id_of(tx, record)) != record.cluster else None,
            record.unit,
            public_id(record.leader) if record.merged_into else None,
            record.pinned,
            record.parent,
            record.takes_text,
            record.register_id,
            record.source.lat,
            record.source.lon,
            record.time,
            record.kept,
        )
        for record_id, record in records.items()
    ]


def _entries(lines: Iterable[bytes]) -> Iterator[Line]:
    for number, line in enumerate(lines, 1):
        try:
            if line.strip():
                yield _decode_line(line)
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise SameplaceError(f"line {number} is not part of a sameplace export: {error}") from None


def _begin_restore(engine: Engine, header: HeaderLine) -> None:
    store, head = engine.store, engine.store.head()
    setup, counts = setup_of(head), store.counts()
    cut_short = setup is not None and setup.restoring
    if not cut_short and any(counts.values()):
        raise StoreRefused("the store already holds records: restore into an empty one")
    if not cut_short and setup and setup.register:
        raise StoreRefused(
            "the store holds a register: restore into an empty one, or run `sameplace register --remove`"
        )
    if not cut_short and (own := retention_of(head)) and own.seconds != (header.retention and header.retention.seconds):
        raise StoreRefused("the store has another retention than the export: restore into a new one, and set it then")
    locked = with_setup(
        head, Setup(FORMAT, header.method, engine.keys_version, restoring=True, retention=header.retention)
    )
    store.commit(Change(head, counts={name: -count for name, count in counts.items()}, new_head=locked))
    if setup:
        for table in KEY_TYPES:
            store.clear(table)
        store.delivered(store.outbox_keys())


def _restore_batch(engine: Engine, batch: Sequence[Line]) -> int:
    lines = [line for line in batch if isinstance(line, RecordLine)]
    records = [_stored(line) for line in lines]
    if engine.settings.redact:
        records = redacted_records(records, engine.read)
    readings = engine.read([record.source for record in records])

    def work(tx: Transaction) -> None:
        clusters = engine.clusters(tx)
        prefetch(clusters, {line.id: record for line, record in zip(lines, records, strict=True)}, readings)
        for note in (line for line in batch if isinstance(line, NoteLine)):
            tx.notes.put(note.name, note.value)
        history.log_published(tx, [line.row for line in batch if isinstance(line, DecisionLine)])
        for units in (line for line in batch if isinstance(line, MergedUnitsLine)):
            tx.merged_units.put(stored_id(units.cluster_id), b"".join(map(stored_id, units.unit_ids)))
        for line, record, reading in zip(lines, records, readings, strict=True):
            put_back(clusters, line.id, record, reading, stored_id(line.unit_id) if line.unit_id else None)
        for link in (line for line in batch if isinstance(line, RedirectLine)):
            restore_link(clusters, stored_id(link.old_id), stored_id(link.new_id))
        _restore_pairs(tx, [line for line in batch if isinstance(line, PairLine)])

    transact(engine.store, work)
    for entry in (line for line in batch if isinstance(line, UndeliveredLine)):
        head = engine.store.head()
        notices = shift_versions(decode_notices(entry.notices), entry.version - head.version)
        engine.store.commit(Change(head, outbox=(entry.key, encode_notices(notices))))
    return len(lines)


def _restore_pairs(tx: Transaction, lines: Sequence[PairLine]) -> None:
    """An export that was taken beside workers may name records and clusters that it lacks."""
    records = tx.records.existing([line.record_id for line in lines if line.record_id])
    for line in lines:
        first, record = stored_id(line.first), records.get(line.record_id)
        record_id = line.record_id if record and record.leader == first else ""
        review.list_for_review(tx, review.Pair(line.kind, line.score, first, stored_id(line.second), record_id))
    review.tidy(tx, list(tx.doubts.appends))


def _source(line: RecordLine | EntryLine) -> Source:
    if unknown := line.source.keys() - (set(Source.__struct_fields__) - set(POINT_FIELDS)):
        raise SameplaceError(f"a record of the export has the unknown field {min(unknown)!r}")
    return Source(**line.source, lat=line.lat, lon=line.lon)


def _stored(line: RecordLine) -> Record:
    cluster = stored_id(line.cluster_id) if line.cluster_id else b""
    leader, merged_into = (stored_id(line.merged_from), cluster) if line.merged_from else (cluster, b"")
    return Record(
        leader,
        _source(line),
        line.unit,
        merged_into,
        line.pinned,
        line.part_of,
        line.takes_text,
        line.register_id,
        line.time,
        line.kept,
    )
