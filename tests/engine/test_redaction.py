import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

from sameplace.cli import app
from sameplace.core.errors import SameplaceError, StoreRefused
from sameplace.core.events import Source, text_of
from sameplace.core.settings import Settings
from sameplace.core.updates import UNAVAILABLE
from sameplace.engine.engine import Engine
from sameplace.engine.operators import operations
from sameplace.engine.questions import queries
from sameplace.engine.reading.redaction import redacted
from sameplace.engine.reindex import reindex
from sameplace.recovery import backup
from sameplace.stores import open_store
from tests.support.engines import assign, counting, dump, engine_on, event, ids, put
from tests.support.memory_worker import ReadingWorker

REDACT = Settings(redact=True)
HIGH = "12 High Street, Bath BA1 5AQ"
TYPED = f"Mrs Ann Quill, {HIGH}, 07700 900123"
PERSONAL = re.compile("quill|900123|porter", re.IGNORECASE)


def redacting(store):
    engine = Engine(store, REDACT)
    engine.read = engine_on(store).read
    return engine


def left_of(memory, text):
    source = Source(**text) if isinstance(text, dict) else Source(text)
    return " | ".join(text_of(redacted([source], memory.read)[0][0]).values())


@pytest.mark.parametrize(
    ("text", "left"),
    [
        (TYPED, HIGH),
        ("12 High Street (leave with Mrs Patel next door), Bath BA1 5AQ", HIGH),
        (f"Acme Ltd, Attn: Ann Lee, {HIGH}, +44 7700 900123", f"Acme Ltd, {HIGH}"),
        ("Mrs Ann Lee, Flat 3, Mill House, Fen Lane, Ely", "Flat 3, Mill House, Fen Lane, Ely"),
        ("Smith Family, 3 Rose Cottages, High Street, Ely", "3 Rose Cottages, High Street, Ely"),
        ("John Smith 12 Main St Apt 4 Dover DE 19901 call 302-555-0142", "12 Main St Apt 4 Dover DE 19901"),
        ("Tom Field, PO Box 12, Dover DE 19901-1234", "PO Box 12, Dover DE 19901-1234"),
        ("Jan Novák, Vinohradská 46, byt 3, Praha 2, tel. 777 123 456", "Vinohradská 46, byt 3, Praha 2"),
        ("Rua Augusta 1500, São Paulo SP 01310-100, (11) 91234-5678", "Rua Augusta 1500, São Paulo SP 01310-100"),
        ("张伟 13812345678 北京市朝阳区建国路88号", "北京市朝阳区建国路88号"),
        ("Ann Lee 07700 900123", ""),
        ("Helen Marsh, Ely", "Ely"),
        ({"street": "Ann Lee, 12 High St", "city": "Bath"}, "12 High St | Bath"),
        ({"address": "Ann Lee", "street": "12 High St", "city": "Bath"}, "12 High St | Bath"),
        ({"street": "12 High St", "unit": "c/o Ann Lee", "city": "Bath, ann@example.com"}, "12 High St | Bath"),
    ],
)
def test_people_contacts_and_notes_are_cut(memory, text, left):
    assert left_of(memory, text) == left


@pytest.mark.parametrize(
    "text",
    [
        "Holly Mount, Fen Lane, Ely CB7 4AA",
        "Tesco, Fen Lane, Ely CB7 4AA",
        "14, TAIR GRAWEN, BRECON ROAD, MERTHYR TYDFIL, CF47 8PP",
        "1 Main St, Boston 02134-1234",
        "北海道札幌市 060-0001 1-2-3",
        "No fixed abode",
        "Locker AB12345678901, 12 High Street, Bath",
        {"street": "Victor Hugo", "number": "12", "city": "Paris"},
        {"street": "High St", "number": "12", "unit": "Top left", "city": "Bath"},
    ],
)
def test_the_place_stays_whole(memory, text):
    assert left_of(memory, text) == (" | ".join(text.values()) if isinstance(text, dict) else text)


PIECES = [
    "Mrs Ann Lee",
    "c/o Tom Fry",
    "12",
    "High St",
    "Flat 3",
    "Mill House",
    "Ely",
    "(ring twice)",
    "07700 900123",
]
LINES = st.builds(str.join, st.sampled_from([", ", " ", "\n"]), st.lists(st.sampled_from(PIECES), max_size=6))


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.builds(Source, address=LINES, street=LINES, unit=LINES))
def test_what_is_left_reads_as_it_was_matched_and_is_cut_no_further(source):
    read = engine_on(open_store(None)).read
    left, readings = redacted([source], read)
    assert read(left) == readings
    assert redacted(left, read)[0] == left


def test_repeats_corrections_and_erasure_work_on_what_is_left(store):
    engine = redacting(store)
    first, neighbour = put(engine, "a", TYPED, "GB"), put(engine, "b", f"Mr Bob Quill, {HIGH}", "GB")
    again = put(engine, "a", f"{HIGH}, leave with the porter", "GB")
    unplaced = put(engine, "c", "Mrs Ann Quill, 07700 900123", "GB")
    assert ids(first) == ids(neighbour) == ids(again) and again.reason.startswith("unchanged")
    moved = put(engine, "a", "Mrs Ann Quill, 7 Oak Road, Ely", "GB")
    assert moved.previous_cluster_id == first.cluster_id != moved.cluster_id
    found = queries.lookup_one(engine, event(TYPED, "GB"))
    assert found.cluster_id == first.cluster_id and unplaced.cluster_id is None
    assert not PERSONAL.search(repr([first, again, unplaced, moved, found, dump(store), list(backup.export(engine))]))
    operations.erase(engine, ["a", "b", "c"])
    assert not any(dump(store, ["records", "leaders", "addresses", "address_counts"]).values())


def test_a_store_holds_to_the_setting_until_reindex_which_cuts_its_texts(engine):
    before = put(engine, "a", TYPED, "GB")
    with pytest.raises(StoreRefused, match="reindex --redact"):
        put(strict := redacting(engine.store), "b", TYPED, "GB")
    reindex(strict)
    assert not PERSONAL.search(repr(dump(engine.store)))
    after = put(strict, "a", TYPED, "GB")
    assert ids(after) == ids(before) and after.reason.startswith("unchanged")
    with pytest.raises(StoreRefused, match="give --redact"):
        put(engine, "b", TYPED, "GB")


def test_earlier_answers_and_exports_are_cut_as_they_are_put_back():
    earlier = ReadingWorker()
    earlier.read("a", {"address": TYPED})
    earlier.send_outbox()
    backup.restore(copy := redacting(open_store(None)), b"".join(backup.export(earlier.engine)).splitlines())
    assert copy.view().records["a"].source == Source(HIGH)
    assert ReadingWorker(log=earlier.log, settings=REDACT).stored() == {"a": {"address": HIGH}}


def test_a_name_that_is_all_that_tells_the_house_stays_but_no_care_of_line():
    engine, street = redacting(open_store(None)), "High Street, Oxford OX1 4AA"
    for id, name in enumerate(("John Lewis", "Robert Dyas", "c/o john smith")):
        put(engine, str(id), f"{name}, {street}", "GB")
    texts = [engine.view().records[id].source.address for id in "012"]
    assert texts == [f"John Lewis, {street}", f"Robert Dyas, {street}", street]


def test_the_export_of_a_redacted_store_is_restored_only_with_the_setting():
    put(source := redacting(open_store(None)), "a", TYPED, "GB")
    lines = b"".join(backup.export(source)).splitlines()
    with pytest.raises(SameplaceError, match="restore it with --redact"):
        backup.restore(engine_on(open_store(None)), lines)
    assert backup.restore(redacting(open_store(None)), lines) == 1


def test_a_worker_publishes_nothing_personal_and_recovers_from_that():
    worker = ReadingWorker({"home.address": "home"}, "debezium", settings=REDACT)
    assert worker.read("1", {"op": "c", "after": {"home": TYPED}})
    assert not worker.read("1", {"op": "u", "after": {"home": f"{HIGH}, leave with the porter"}})
    assert not PERSONAL.search(repr(list(backup.export(worker.engine))))
    worker.send_outbox()
    assert "High Street" in repr(worker.log.partitions) and not PERSONAL.search(repr(worker.log.partitions))
    assert ReadingWorker(log=worker.log, settings=REDACT).records() == worker.records()


def test_a_cut_text_is_not_taken_for_an_unchanged_large_column():
    worker, row = ReadingWorker({"address": "a+b"}, "debezium", settings=REDACT), {"a": "Mrs Ann Lee, 12 High Street"}
    worker.read("1", {"op": "c", "after": row | {"b": "leave with the porter"}})
    assert worker.read("1", {"op": "u", "after": row | {"b": UNAVAILABLE}})[0].cause == "incomplete"
    assert worker.stored() == {"1": {"address": "12 High Street"}}


def test_a_dead_letter_is_purged_from_the_stores_files(tmp_path):
    worker = ReadingWorker(settings=REDACT, state=tmp_path / "state.db")
    worker.read("1", {"address": [TYPED] * 500})
    worker.send_outbox()
    assert queries.stats(worker.engine).erased_text
    worker.engine.close()
    assert not any(b"Quill" in file.read_bytes() for file in tmp_path.iterdir())


def test_a_text_with_nothing_to_cut_is_read_once():
    cost = counting(engine := redacting(open_store(None)))
    assign(engine, HIGH, country="GB")
    assert cost["texts"] == 1


def test_it_is_a_flag_a_variable_and_a_config_key(tmp_path):
    (file := tmp_path / "events.jsonl").write_text(json.dumps({"id": "a", "address": TYPED}))
    (config := tmp_path / "on.toml").write_text("redact = true")
    ways = [([], {}), (["--redact"], {}), ([], {"SAMEPLACE_REDACT": "1"}), (["--config", str(config)], {})]
    shown = [CliRunner().invoke(app, ["cluster", str(file), *flags], env=env).stdout for flags, env in ways]
    assert [("High Street" in one, "Quill" in one) for one in shown] == [(True, True)] + [(True, False)] * 3
