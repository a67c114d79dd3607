"""Guessed keys and columns never overrule the text, and an unread town never merges in silence."""

import json

import msgspec
import pytest

from sameplace import open_store
from sameplace.core.events import decode_event, text_of
from sameplace.engine.engine import Engine
from sameplace.files.batches import InputSettings
from sameplace.files.reader import open_input
from sameplace.kafka.messages.field_map import FieldMap
from sameplace.stores import open_store as open_bare_store
from tests.files.running import sameplace
from tests.files.samples import delimited, json_lines

MAIN = {"address": "12 Main St"}
WHOLE = "12 Main St, Salem, MA"


@pytest.fixture(scope="module")
def engine():
    with Engine(open_bare_store(None)) as engine:
        yield engine


@pytest.fixture(scope="module")
def places():
    with open_store() as places:
        yield places


def event_of(theirs, **paths):
    raw = json.dumps(theirs).encode()
    return decode_event(FieldMap(paths).apply(raw) if paths else raw, "key")


def stored(engine, event):
    return text_of(engine.prepare([event])[0][1])


def rows_of(path, **settings):
    with open_input(path, InputSettings(**settings), 100) as source:
        return [event for batch in source.batches for event in batch.events]


@pytest.mark.parametrize(
    ("address", "others", "read"),
    [
        ("Calle Mayor 5, Madrid", {"cp": "28013"}, {"postcode": "28013"}),
        ("12 rue Victor Hugo", {"CP": "69002"}, {"postcode": "69002"}),
        ("Via Roma 5, Milano", {"cap": "20121"}, {"postcode": "20121"}),
        ("3 Ash St, Salem", {"c/o": "Acme Ltd"}, {}),
        ("38 Main St, Salem", {"door_no": "4"}, {}),
        ("Hauptstraße 38", {"building_no": "B"}, {}),
        ("Main St, Salem", {"door_no": "4"}, {"number": "4"}),
        ("Hauptstraße, Berlin", {"house": "5"}, {"number": "5"}),
        ("18 Main St, Springfield, MA", {"region": "North"}, {}),
        ("18 Main St, Springfield, IL", {"state": "OK"}, {}),
        ("18 Main St, Springfield", {"state": "IL"}, {"province": "IL"}),
        ("MG Road 16, Pune", {"suburb": "Central"}, {"address": "MG Road 16, Central, Pune"}),
        ("12 George St", {"suburb": "Parramatta"}, {"city": "Parramatta"}),
        ("Bohumíra Šmerala 3773/19", {"village": "Prostějov"}, {"city": "Prostějov"}),
        ("Vor der Bahn", {"gemeinde": "Guben"}, {"city": "Guben"}),
        (WHOLE, {"pin_code": "482913"}, {}),
        (WHOLE, {"cap": 25000}, {}),
        (WHOLE, {"stat": "no"}, {}),
    ],
)
def test_a_guess_only_fills_in_what_the_text_lacks(engine, places, tmp_path, address, others, read):
    theirs, ours = {"address": address} | others, {"address": address} | read
    (tmp_path / "a.csv").write_text(delimited([list(theirs), list(theirs.values())]))
    (tmp_path / "a.jsonl").write_text(json_lines([{"Address": address} | others]))
    for event in (event_of(theirs), *rows_of(tmp_path / "a.csv"), *rows_of(tmp_path / "a.jsonl")):
        assert stored(engine, event) == ours
        assert stored(engine, decode_event(msgspec.json.encode(event), "")) == ours  # as `publish` sends it
    assert places.parse(theirs).components == places.parse(ours).components
    assert places.explain(theirs, ours).components[0] == places.explain(ours, ours).components[0]


@pytest.mark.parametrize("others", [{"town": "Reno", "zip": "89501"}, {"land": "no"}, {"town": "Salem", "state": "MA"}])
def test_an_events_clear_keys_do_not_overrule_or_repeat_its_text(engine, others):
    assert stored(engine, event_of({"address": WHOLE} | others)) == {"address": WHOLE}


@pytest.mark.parametrize("line", ["12 High Street, Newton", "660 Washington Ave, Storefront"])
@pytest.mark.parametrize("key", ["town", "City"])
def test_a_clear_town_is_read_beside_a_line_that_ends_in_a_name(engine, line, key):
    one, other = engine.assign([event_of({"id": town, "address": line, key: town}) for town in ("Leeds", "Bristol")])
    assert one.cluster_id != other.cluster_id


@pytest.mark.parametrize(
    "rows",
    [
        [("5 High St, Sydney", "Newtown"), ("5 High St, Sydney", "Bondi")],
        [("5 High St, Kensington Park", "Bath"), ("5 High St, Kensington Park", "Leeds")],
        [("MG Road 16, Pune", "Central"), ("MG Road 16, Bangalore", "Central")],
    ],
)
def test_a_suburb_and_the_town_in_the_text_both_tell_places_apart(engine, tmp_path, rows):
    (tmp_path / "a.csv").write_text(delimited([["Address", "Suburb"], *rows]))
    one, other = engine.assign(rows_of(tmp_path / "a.csv"))
    assert one.cluster_id != other.cluster_id


def test_a_row_keeps_a_guessed_column_that_agrees_with_its_text(engine, tmp_path):
    (tmp_path / "a.csv").write_text(f'Address,Suburb,State\n"{WHOLE}",Salem,Massachusetts\n')
    (row,) = rows_of(tmp_path / "a.csv")
    assert stored(engine, row) == {"address": WHOLE, "city": "Salem", "province": "Massachusetts"}


@pytest.mark.parametrize(
    "theirs",
    [
        {"order": {"number": "1001", "unit": "kg", "address": WHOLE}},
        {"order": {"country": {"code": "US"}, "address": WHOLE}},
        {"town": "Reno", "zip": "89501", "order": {"address": WHOLE}},
    ],
)
def test_keys_around_a_mapped_address_do_not_overrule_it(engine, theirs):
    assert stored(engine, event_of(theirs, address="order.address")) == {"address": WHOLE}


@pytest.mark.parametrize(
    "others",
    [
        {"postcode": None, "shipping_city": "Salem"},
        {"postcode": "", "Billing City": "Salem"},
        {"city": None, "cty_nm": "Salem"},
        {"city": "", "zip": "N/A", "cty_nm": "Salem"},
        {"mail_city": "Salem", "mail_zip": "01970"},
        {"shipping_address": "12 Main St", "shipping_city": "Salem"},
        *({key: "Salem"} for key in ("SHIPCITY", "deliverycity", "gemeente", "admin_area_2")),
        {"location": "Salem 01970"},
        {"cityStateZip": "Salem, MA 01970"},
        {"customer": {"location": {"city": "Salem"}}},
        {"town": {"name": "Salem"}},
    ],
    ids=str,
)
def test_an_address_with_no_town_is_rejected_beside_a_key_that_may_hold_one(engine, places, others):
    short, whole = engine.assign([event_of(MAIN | others), event_of({"address": WHOLE} | others)])
    assert (short.cause, whole.cause) == ("unread_town", "event")
    assert places.assign_many([MAIN | others])[0].cause == "unread_town"


@pytest.mark.parametrize(
    "others",
    [
        {"zip_verified": False, "attachment": {"zip": "a.zip"}, "capacity": "large", "place": "6015"},
        {"cty_nm": "", "birth_city": "Austin", "location": "49.3,17.4"},
        {"billing": {"street": "3 Oak St", "city": "Austin"}},
        {"meta": {"cty_nm": "Salem"}},
    ],
)
def test_other_keys_reject_nothing(engine, places, others):
    assert engine.assign([event_of(MAIN | others)])[0].cause == places.assign(MAIN | others).cause == "event"


def test_a_customers_city_is_that_of_the_only_address(places):
    for others in ({"customer_city": "Salem"}, {"Customer City": "Salem", "postcode": None}):
        assert places.assign(MAIN | others).components["city"] == "Salem"


def test_only_an_empty_path_turns_the_check_off(engine):
    theirs = {"to": {"line1": "12 Main St", "town": "Salem"}}
    events = [event_of(theirs, address="to.line1", city=path) for path in ("to.twon", "")]
    assert [answer.cause for answer in engine.assign(events)] == ["unread_town", "event"]


def test_a_town_that_comes_late_in_a_table_rejects_its_rows(engine, tmp_path):
    rows = [["address", "location", "x"], *[["3 Oak St", "", ""]] * 300]
    (tmp_path / "a.csv").write_text(delimited([*rows, ["12 Main St", "salem", ""], ["12 Main St", "", "Austin"]]))
    causes = [answer.cause for answer in engine.assign(rows_of(tmp_path / "a.csv")[-3:])]
    assert causes == ["event", "unread_town", "unread_town"]


@pytest.mark.parametrize(("name", "key"), [("a.json", "address"), ("a.jsonl", "Street Address")])
def test_a_town_inside_an_object_stops_a_table(tmp_path, name, key):
    items = [{key: "12 Main St", "location": {"city": town}} for town in ("Salem", "Austin")]
    (tmp_path / name).write_text(json_lines(items) if name == "a.jsonl" else json.dumps(items))
    sameplace("cluster", tmp_path / name).fails_with("'location' may or may not")


def test_a_ditto_in_words_is_no_town(tmp_path):
    (tmp_path / "a.csv").write_text("Address,City\n12 Main St,Salem\n5 Oak St,do.\n7 Oak St,Ditto\n")
    assert ["ditto mark" in getattr(row, "reason", "") for row in rows_of(tmp_path / "a.csv")] == [False, True, True]
