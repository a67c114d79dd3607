"""The messages that real Debezium wrote in `make test-debezium`, and changes of them that it did not."""

import json

import pytest

from sameplace.core.updates import UNAVAILABLE
from sameplace.engine.reading.address_reader import AddressReader
from tests.debezium.forms import FIELDS, FOLDER, FORMS, TABLES, recorded, records_of
from tests.support.memory_worker import ReadingWorker, reader_of, record_of

ROW = {"id": 1, "name": "Ana", "line1": "8 Mill Lane", "line2": "Flat 2", "town": "Bath", "zip": "BA1 1AA"}
TEXT = {"address": "8 Mill Lane, Flat 2", "city": "Bath", "postcode": "BA1 1AA"}


def change(op, after=None, before=None, key=None):
    return key or {"id": 1}, {"before": before, "after": after, "source": {"table": "t"}, "op": op, "ts_ms": 1}


def with_row(fields=None, row=ROW):
    worker = ReadingWorker(fields, "debezium")
    worker.read(*change("c", row))
    return worker


@pytest.mark.parametrize("in_one_batch", [True, False])
@pytest.mark.parametrize("form", FORMS)
def test_the_store_ends_equal_to_the_tables(form, in_one_batch):
    worker, notices = ReadingWorker(), []
    for kind in (*TABLES, "heartbeat", "transaction", "message"):
        worker.reader = reader_of(FIELDS.get(kind), "debezium", kind)
        messages = [(one["key"], one["value"]) for one in recorded() if (one["form"], one["kind"]) == (form, kind)]
        assert messages
        for batch in [messages] if in_one_batch else [[one] for one in messages]:
            notices += worker.notices_of(batch)

    assert worker.stored() == records_of(json.loads((FOLDER / "tables.json").read_text()))
    rejects = [one.answer.reason for one in notices if one.original]
    assert len(rejects) == (0 if form.startswith("flat") else 1) and all("truncated" in one for one in rejects)
    assert [one.answer.id for one in notices].count("customers:1") == 1  # not again for its new name


def test_the_recording_holds_the_marker_in_an_address_and_in_a_list():
    values = "".join(one["value"] or "" for one in recorded())
    assert f'"line1":"{UNAVAILABLE}"' in values and f'"stops":"{UNAVAILABLE}"' in values


@pytest.mark.parametrize("form", FORMS)
def test_without_the_flag_no_marker_or_deleted_row_is_stored(form):
    worker = ReadingWorker(FIELDS["customers"])
    messages = [(one["key"], one["value"]) for one in recorded() if (one["form"], one["kind"]) == (form, "customers")]
    rejects = [one.answer for one in worker.notices_of(messages) if one.original]
    assert any("--envelope debezium" in one.reason for one in rejects)
    assert UNAVAILABLE not in json.dumps(worker.stored())


def test_an_update_that_leaves_the_address_alone_is_neither_parsed_nor_answered(monkeypatch):
    worker = with_row({"address": "line1+line2", "city": "town", "postcode": "zip"})
    parsed, real = [], AddressReader._read
    monkeypatch.setattr(AddressReader, "_read", lambda self, sources: parsed.extend(sources) or real(self, sources))
    assert worker.read(*change("u", ROW | {"name": "Anna"})) == []
    assert parsed == []
    assert "unchanged" in worker.read(*change("r", ROW))[0].reason  # a new snapshot is answered


def test_a_change_and_its_reversal_in_one_batch_both_count():
    worker = with_row()
    assert len(worker.notices_of([change("u", ROW | {"line1": "9 Mill Lane"}), change("u", ROW)])) == 2
    assert worker.stored() == {"1": TEXT}


@pytest.mark.parametrize("fields", [None, {"address": "line1+line2", "city": "town", "postcode": "zip"}])
@pytest.mark.parametrize("marked", [["line1"], ["line2"], ["town"], ["zip"], ["line1", "line2", "town", "zip"]])
def test_the_marker_never_replaces_an_address(fields, marked):
    worker = with_row(fields)
    assert worker.read(*change("u", ROW | dict.fromkeys(marked, UNAVAILABLE))) == []
    assert worker.stored() == {"1": TEXT}


def test_beside_the_marker_other_columns_still_change():
    worker = with_row(row=ROW | {"line2": None})
    worker.read(*change("u", ROW | {"line1": UNAVAILABLE, "zip": "BA2 2BB"}))
    assert worker.stored() == {"1": TEXT | {"postcode": "BA2 2BB"}}

    [unclear] = worker.read(*change("u", ROW | {"line1": UNAVAILABLE, "line2": "Flat 3"}))
    [unknown] = worker.read(*change("c", ROW | {"line1": UNAVAILABLE}, key={"id": 2}))
    assert all("REPLICA IDENTITY FULL" in one.reason for one in (unclear, unknown))
    assert worker.stored() == {"1": TEXT | {"postcode": "BA2 2BB"}}


def test_a_marked_json_column_keeps_the_keys_that_were_read_beside_the_address():
    worker = with_row({"address": "to.line1"}, {"id": 1, "to": json.dumps(ROW)})
    assert worker.read(*change("u", {"id": 1, "to": UNAVAILABLE})) == []
    assert worker.stored() == {"1": TEXT}


@pytest.mark.parametrize("nothing", [None, ""])
def test_emptied_columns_erase_the_record_and_a_row_without_an_address_is_no_fault(nothing):
    worker, empty = with_row(), ROW | dict.fromkeys(["line1", "line2", "town", "zip"], nothing)
    assert [one.reason for one in worker.read(*change("u", empty))] == ["erased"]
    assert worker.read(*change("c", empty)) == []


def test_a_large_column_and_columns_named_like_our_keys_do_no_harm():
    worker = ReadingWorker(None, "debezium")
    [answer] = worker.read(
        *change("c", ROW | {"id": "other", "op": "delete", "meta": "secret", "notes": "x" * 200_000})
    )
    assert worker.stored() == {"1": TEXT} and not answer.meta


def test_a_table_without_a_key_is_named_by_its_id_column():
    worker = ReadingWorker({"id": "name"}, "debezium")
    worker.read(None, change("c", ROW)[1])
    assert worker.stored() == {"Ana": TEXT}
    worker.read(None, change("d", before=ROW)[1])
    assert worker.stored() == {}


@pytest.mark.parametrize(
    ("fields", "message", "cause", "words"),
    [
        ({"address": "lien1"}, change("u", {"id": 1, "line1": "x"}), "incomplete", "`lien1`"),
        ({"address": "lien1"}, change("u", ROW), "incomplete", "`lien1`"),
        (None, change("u", {"id": 1, "name": "x"}), "incomplete", "--field"),
        ({"id": "name"}, change("c", ROW), "incomplete", "message.key.columns"),
        (None, (None, change("d", before={"name": "x"})[1]), "incomplete", "give the table a key"),
        (None, change("u", {"ship_address": "x", "bill_address": "y"}), "incomplete", "--field"),
        (None, change("u", ROW | {"a": json.loads("[" * 70 + "]" * 70)}), "too_deep", "64"),
        (None, change("u"), "incomplete", "`after`"),
        (None, change("x", ROW), "wrong_type", "`op`"),
        (None, change("c", [1]), "wrong_type", "objects"),
        ({"number": "no"}, change("c", ROW | {"no": "DA=="}), "wrong_type", "decimal.handling.mode"),
        (None, ("1", b'{"op": "c", "after": {'), "not_json", "JSON"),
        (None, ("1", b'{"op": "c", "after": {"a": "\xff"}}'), "not_utf8", "UTF-8"),
        (None, ("1", b'{"op": "c", "after": {"a": ' + b"[" * 9000 + b"]" * 9000 + b"}}"), "too_deep", "64"),
        (None, change("c", ROW | {"notes": "x" * 2**20}), "too_large", "1 MB"),
        (None, change("c", ROW | {"line1": "x" * 1001}), "too_long", "`address`"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_change_is_rejected_with_its_cause(fields, message, cause, words):
    rejected = reader_of(fields, "debezium").read(record_of(*message))
    assert (rejected.cause, words in rejected.reason) == (cause, True), rejected
