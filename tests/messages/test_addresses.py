"""Several addresses in a message, and paths that fall back."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sameplace.core.errors import SameplaceError
from sameplace.core.events import Event, source_of, text_of
from sameplace.kafka.codec import reader_for
from sameplace.kafka.messages.address_map import AddressMap
from sameplace.kafka.messages.inputs import inputs_of
from sameplace.kafka.serialization import PLAIN_JSON
from tests.support.memory_worker import ReadingWorker, reader_of, record_of

FIELDS = {"id": "no", "ship.address": "ship.line", "bill.address": "bill.line", "stops.address": "stops.*.line"}
BATH, BRISTOL, ELY = ({"line": "8 Mill Lane", "town": town} for town in ("Bath", "Bristol", "Ely"))
ORDER = {"no": 17, "ship": BATH, "bill": BRISTOL, "stops": [ELY, BATH], "meta": {"trace": 1}}


def towns(worker):
    return {id: text["city"] for id, text in worker.stored().items()}


@pytest.fixture
def worker():
    worker = ReadingWorker(FIELDS)
    answers = worker.read("17", ORDER)
    assert towns(worker) == {"17#ship": "Bath", "17#bill": "Bristol", "17#stops.0": "Ely", "17#stops.1": "Bath"}
    assert [json.loads(bytes(one.meta)) for one in answers] == [{"trace": 1}] * 4
    assert answers[0].cluster_id == answers[3].cluster_id != answers[1].cluster_id
    return worker


@pytest.mark.parametrize("gone", [{"bill": None}, {}, {"bill": {}}, {"bill": {"line": ""}}, {"bill": {"line": " "}}])
def test_a_shorter_list_and_a_missing_address_remove_those_that_are_gone(worker, gone):
    answers = worker.read("17", {"no": 17, "ship": BATH, "stops": [ELY]} | gone)
    assert [(one.id, one.part_of) for one in answers[2:]] == [("17#bill", "17"), ("17#stops.1", "17")]
    assert towns(worker) == {"17#ship": "Bath", "17#stops.0": "Ely"}


@pytest.mark.parametrize("value", [None, {"no": 17, "op": "delete"}, {"no": 17, "ship": None, "stops": []}])
def test_a_delete_removes_them_all(worker, value):
    assert [one.part_of for one in worker.read({"no": 17}, value)] == ["17"] * 4
    assert worker.stored() == {}


def test_an_address_beside_a_blank_line_is_not_erased(worker):
    beside = {"address_line_2": "3 Quay Road"}
    answers = worker.read("17", ORDER | {"bill": {"line": None, "town": "Bristol"} | beside})
    assert answers[1].components == {"number": "3", "street": "Quay Road", "city": "Bristol"}
    worker.read("17", ORDER | {"bill": None} | beside)
    assert "17#bill" not in worker.stored()


@pytest.mark.parametrize(("line", "second"), [("line1", "line2"), ("street", "address2"), ("ship_line1", "ship_line2")])
def test_a_blank_line_in_a_flat_row_takes_no_line_of_the_other_address(line, second):
    worker = ReadingWorker({"ship.address": line, "bill.address": "bill_line1"})
    worker.read("1", {line: "The Barn", second: "8 Mill Lane", "city": "Bath", "bill_line1": None})
    worker.read("2", {line: None, "bill_line1": "The Barn", "bill_line2": "8 Mill Lane", "bill_city": "Bath"})
    assert worker.stored().keys() == {"1#ship", "2#bill"}


def test_a_message_leaves_the_parts_that_its_mapping_does_not_name(worker):
    worker.engine.assign([Event(id="17#2", part_of="17", address="1 High Street", city="Ely")])
    worker.read("17", {"no": 17, "ship": BATH})
    assert worker.stored().keys() == {"17#ship", "17#2"}


@pytest.mark.parametrize(
    ("change", "cause", "words"),
    [
        ({"bill": {"line": 5}}, "wrong_type", "in `bill`"),
        ({"bill": {"lien": "3 Quay Road"}}, "incomplete", "`bill.line`"),
        ({"bill": "3 Quay Road"}, "incomplete", "`bill.line`"),
        ({"bill": {"line": "3 Quay Road", "cty_nm": "Bristol"}}, "unread_town", "cty_nm"),
        ({"stops": {"line": "x"}}, "wrong_type", "not a list"),
        ({"stops": [ELY, {"line": "x" * 1001}]}, "too_long", "in `stops.1`"),
        ({"stops": [ELY] * 1001}, "too_large", "1,000 addresses"),
        ({"stops": [ELY] * 100, "meta": "m" * 20_000}, "too_large", "1 MB"),
        ({"more": json.loads("[" * 70 + "]" * 70)}, "too_deep", "64"),
        ({"op": "insert"}, "id_taken", "other text"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_one_bad_address_rejects_the_whole_message(worker, change, cause, words):
    before = worker.stored()
    [rejected] = worker.read("17", ORDER | {"ship": ELY} | change)
    assert (rejected.cause, words in rejected.reason) == (cause, True), rejected
    assert worker.stored() == before


def test_a_message_that_no_path_fits_erases_nothing(worker):
    [rejected] = worker.read("17", {"no": 17, "status": "paid"})
    assert "`ship.line`, `bill.line`, `stops`" in rejected.reason and len(worker.stored()) == 4
    for message in (ORDER, {"city": "Bath"}):
        assert "`to.line`" in reader_of({"address": "to.line"}).read(record_of("17", message)).reason


def test_items_can_have_ids_and_share_a_field():
    worker = ReadingWorker({"stop.address": "stops.*.line", "stop.id": "stops.*.no", "country": "land"}, source="tms")
    stops = [ELY | {"no": "a#"}, BATH | {"no": 2}]
    worker.read("r", {"land": "GB", "stops": stops})
    assert [(one.id, one.reason[:9]) for one in worker.read("r", {"land": "GB", "stops": stops[1:]})] == [
        ("tms:r#stop.2", "unchanged"),
        ("tms:r#stop.a%23", "erased"),
    ]
    assert worker.stored() == {"tms:r#stop.2": {"address": "8 Mill Lane", "city": "Bath", "country": "GB"}}
    assert "same id" in worker.read("r", {"stops": stops * 2})[0].reason


def texts(fields, value):
    outcome = reader_of(fields).read(record_of("k", value))
    return [text_of(source_of(event)) for event in getattr(outcome, "events", [outcome])]


def test_a_list_of_texts_and_a_flat_row_keep_their_addresses_apart():
    assert texts({"s.address": "stops.*"}, {"town": "Ely", "stops": ["a", None, "b"]}) == [
        {"address": "a"},
        {"address": "b"},
    ]
    row = {"ship_address": "a", "ship_city": "Ely", "bill_address": "b", "bill_city": "Bath", "bill_zip": "BA1 1AA"}
    assert texts({"ship.address": "ship_address", "bill.address": "bill_address"}, row) == [
        {"address": "a", "city": "Ely"},
        {"address": "b", "city": "Bath", "postcode": "BA1 1AA"},
    ]


@pytest.mark.parametrize(
    ("ship", "text"),
    [
        (None, {"address": "b", "unit": "4", "city": "Bath"}),
        ({"line": "", "flat": "9", "town": "Ely"}, {"address": "b", "unit": "4", "city": "Bath"}),
        ({"line": "a", "flat": None, "town": "Ely"}, {"address": "a", "city": "Ely"}),
    ],
)
def test_a_path_falls_back_and_never_mixes_two_addresses(ship, text):
    fields = {"address": "ship.line | bill.line", "unit": "ship.flat | bill.flat"}
    assert texts(fields, {"ship": ship, "bill": {"line": "b", "flat": "4", "town": "Bath"}}) == [text]


@pytest.mark.parametrize(
    "names", ["line1 city flat bill_line1 bill_city bill_flat", "shipLine shipCity shipFlat billLine billCity billFlat"]
)
def test_mapped_columns_fall_back_with_their_line(names):
    line, city, flat, other_line, other_city, other_flat = columns = names.split()
    fields = {"address": f"{line} | {other_line}", "city": f"{city} | {other_city}", "unit": f"{flat} | {other_flat}"}
    rows = [None, "Ely", "9", "b", "Bath", None], ["a", "Ely", None, "b", "Bath", "4"]
    found = [texts(fields, dict(zip(columns, row, strict=True))) for row in rows]
    assert found == [[{"address": "b", "city": "Bath"}], [{"address": "a", "city": "Ely"}]]


HOME = {"line2": "Flat 2", "city": "Bath", "postcode": "BA1 1AA", "lat": 51.38, "lon": -2.36}


@pytest.mark.parametrize(
    ("line", "city"),
    [
        ("billing_line1", "billing_city"),
        ("bill_to_line_1", "bill_to_town"),
        ("billingLine1", "billingCity"),
        ("BillingLine1", "BillingCity"),
        ("BILLING_LINE1", "BILLING_CITY"),
        ("billing_text", "billing_city"),
        ("billing_address", "billing_city"),
    ],
)
def test_a_prefixed_line_of_any_name_gets_nothing_of_the_plain_address(line, city):
    row, billing = HOME | {line: "9 High St", city: "York"}, {"address": "9 High St", "city": "York"}
    home, bill = (
        reader_of({"home.address": "line1", "bill.address": line}).read(record_of("k", row | {"line1": "a"})).events
    )
    assert (home.address, home.city) == ("a, Flat 2", "Bath")
    fallen_back = reader_of({"address": f"line1 | {line}"}).read(record_of("k", row | {"line1": None}))
    alone = reader_of({"address": line}).read(record_of("k", row | {"line1": "a"}))
    for event in (bill, fallen_back, alone):
        assert text_of(source_of(event)) == billing and not source_of(event).point


def test_a_prefixed_second_line_is_read_and_a_fallback_with_no_town_shares_the_plain_one():
    row = {"ship_line1": "a", "ship_line2": "Flat 3", "ship_city": "Ely", "bill_line2": "x"}
    assert texts({"address": "ship_line1"}, row) == [{"address": "a, Flat 3", "city": "Ely"}]
    for city in ("city", "town"):
        assert texts({"address": "line1 | free_text"}, {"free_text": "a", city: "Ely"}) == [
            {"address": "a", "city": "Ely"}
        ]
    row = HOME | {"line1": None, "bill": {"line": "b", "town": "York"}}
    for path in ("line1 | bill.line", "bill.line"):
        assert texts({"address": path}, row) == [{"address": "b", "city": "York"}]
    row = {"city": "Bath", "address": {"line": "b", "town": "York"}}  # the root has no line of its own
    assert texts({"address": "address.line"}, row) == [{"address": "b", "city": "Bath"}]


def test_a_field_falls_back_on_its_own():
    fields = {"id": "no | ref", "address": "l1 + l2 | text", "city": "a | b"}
    event = reader_of(fields).read(record_of("k", {"ref": 5, "l1": None, "l2": "x", "text": "y", "b": "Ely"}))
    assert (event.id, event.address, event.city) == ("5", "x", "Ely")


def test_a_batch_of_many_addresses_is_cut_between_messages():
    worker = ReadingWorker(FIELDS)
    notices = worker.notices_of([(str(n), ORDER | {"no": n}) for n in range(5)], most_addresses=6)
    assert len(notices) == 20
    assert len(worker.engine.store.outbox_keys()) == 3


@pytest.mark.parametrize(
    ("paths", "words"),
    [
        ({"address": "stops.*.line"}, "need a name"),
        ({"address": "a", "bill.address": "b"}, "each needs a name"),
        ({"bill.city": "b"}, "bill.address or bill.street"),
        ({"bill.adress": "b"}, "no field 'adress'"),
        ({"a#b.address": "b"}, "cannot name"),
        ({"s.address": "a.*.b.*"}, "one list"),
        ({"s.address": "a.*.line", "s.city": "b.*.town"}, "one list"),
        ({"s.address": "line", "s.city": "b.*.town"}, "must step through"),
        ({"s.address": "line", "s.id": "no"}, "whole message's"),
        ({"address": "a |"}, "needs a path"),
    ],
)
def test_a_wrong_mapping_is_refused(paths, words):
    with pytest.raises(SameplaceError, match=words):
        AddressMap(paths)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"sources": ["same"]}, "cannot collide"),
        ({"sources": ["a=", "b="]}, "cannot collide"),
        ({"sources": ["a=x:y"]}, "made of letters"),
        ({"fields": ["c:id=no"]}, "topic c, which is not"),
        ({"envelopes": ["a=maxwell"]}, "no envelope"),
    ],
)
def test_wrong_settings_of_several_topics_are_refused(options, words):
    with pytest.raises(SameplaceError, match=words):
        inputs_of(["a", "b"], **options)


def test_a_topic_without_a_source_cannot_name_the_records_of_another():
    bare, other = (reader_for(one, PLAIN_JSON) for one in inputs_of(["a", "b"], sources=["a="]))
    assert (bare.read(record_of("1", None)).id, other.read(record_of("1", None)).id) == ("1", "b:1")
    assert bare.read(record_of("b:1", None)).cause == "id_taken"


NAMES = "no id op ship bill stops line town after before source schema payload scale value __deleted meta 0"
names = st.sampled_from(NAMES.split())
scalars = st.sampled_from(
    [None, "", "c", "d", "u", "AQ==", "[1", '{"line": 1}', "__debezium_unavailable_value", 1.5, 7]
)
anything = st.recursive(
    scalars, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(names, inner), max_leaves=8
)


@settings(derandomize=True, deadline=None, max_examples=200)
@given(anything, anything)
def test_any_message_is_read_or_rejected(key, value):
    for envelope in ("none", "debezium"):
        for fields in (None, FIELDS, {"id": "no+id", "address": "ship.line + bill | stops.0"}):
            for wrapped in (value, {"op": "u", "after": value, "source": {}}, {"schema": key, "payload": value}):
                outcome = reader_of(fields, envelope).read(record_of(key, wrapped))
                assert isinstance(outcome.id, str)
