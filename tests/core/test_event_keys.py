"""Events under other names for their keys."""

import json

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sameplace.core import event_keys
from sameplace.core.events import Event, convert_event, decode_event
from sameplace.kafka.messages.field_map import FieldMap
from tests.files.running import sameplace
from tests.files.samples import json_lines

MAIN = {"address": "12 Main St"}
TWO_TOWNS = [MAIN | {"town": "Salem", "zip": "01970"}, MAIN | {"City": "Austin", "zip": 73301}]


def fields_of(event):
    return {key: value for key, value in msgspec.to_builtins(event).items() if key in Event.__struct_fields__}


@pytest.mark.parametrize(
    ("others", "read"),
    [
        (
            {"Town": "Salem", "postalCode": 1970.0, "state": "MA"},
            {"city": "Salem", "postcode": "1970", "province": "MA"},
        ),
        ({"city": None, "town": "Salem", "country_code": "US"}, {"city": "Salem", "country": "US"}),
        ({"city": "Salem", "town": "Austin"}, {"city": "Salem"}),
        ({"suburb": "Kew", "town": "Salem"}, {"city": "Salem"}),
        ({"address_line_2": "Apt 4", "address_city": "Salem"}, {"address": "12 Main St, Apt 4", "city": "Salem"}),
        ({"state": "shipped", "Number": 7, "no": 8, "name": "Ann", "region": "eu-west-1", "cap": 100}, {}),
        ({"billing_city": "Austin", "customer_zip": "73301", "Street": "Oak St"}, {"postcode": "73301"}),
        ({"c/o": "Acme 2", "co": "7", "DOM": 31, "stat": "no", "suite": "checkout", "postal": "USPS"}, {}),
        ({"CP": 69002}, {"postcode": "69002"}),
        ({"billing_address": "3 Oak St", "billing_city": "Austin", "town": "Salem"}, {"city": "Salem"}),
        ({"ID": 7, "Record ID": 8, "part_of": "order-7"}, {}),
        ({"part_of": 17}, {}),
        ({"part_of": {"order": 7}, "town": "Salem"}, {"city": "Salem"}),
        ({"part_of": "x" * 1001}, {}),
        ({"CITY1": "Salem", "CITY2": "North", "Huisnr": 12}, {"city": "Salem", "number": "12"}),
        ({"town": {"name": "Salem"}, "flat": True, "zip": "9" * 1001, "land": "arable"}, {}),
    ],
)
def test_only_clear_keys_are_read(others, read):
    assert fields_of(convert_event(MAIN | others, "key")) == {"id": "key"} | MAIN | read


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        ({"Straße": "Amselweg", "Nr": 5, "Ort": "Bonn"}, {"street": "Amselweg", "number": "5", "city": "Bonn"}),
        ({"ulice": "Úzká", "cp": 12, "co": 4, "stat": "CZ"}, {"street": "Úzká", "number": "12/4", "country": "CZ"}),
        ({"street": "Úzká", "č.p.": 12}, {"street": "Úzká", "number": "12"}),
        ({"shipping_address": "12 Main St", "shipping_city": "Salem", "billing_city": "X"}, MAIN | {"city": "Salem"}),
        ({"shipping_address": "12 Main St", "billing_address": "3 Oak St", "city": "Salem"}, {"city": "Salem"}),
    ],
)
def test_the_address_itself_may_have_another_name(theirs, ours):
    assert fields_of(convert_event(theirs, "key")) == {"id": "key"} | ours


@pytest.mark.parametrize(
    ("path", "theirs"),
    [
        ("to", {"to": "12 Main St, Apt 4", "town": "Salem"}),
        (
            "ship_address",
            {"ship_address": "12 Main St", "ship_address2": "Apt 4", "ship_city": "Salem", "bill_city": "X"},
        ),
        ("to.line1", {"town": "X", "to": {"id": 5, "line1": "12 Main St", "line2": "Apt 4", "town": "Salem"}}),
    ],
)
def test_keys_beside_a_mapped_address_are_read(path, theirs):
    event = decode_event(FieldMap({"address": path}).apply(json.dumps(theirs).encode()), "key")
    assert fields_of(event) == {"id": "key", "address": "12 Main St, Apt 4", "city": "Salem"}


def test_files_and_questions_keep_the_towns_apart(tmp_path):
    with_meta = [event | {"meta": 1} for event in TWO_TOWNS]
    for name, content in [("a.jsonl", json_lines(TWO_TOWNS)), ("b.json", json.dumps(with_meta))]:
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        assert "2 places" in sameplace("cluster", tmp_path / name).err
    assert b"different places" in sameplace("explain", *map(json.dumps, TWO_TOWNS)).out


def test_long_sets_of_keys_are_not_cached():
    before = event_keys._cached_plans.cache_info().misses
    assert convert_event(TWO_TOWNS[0] | {f"key{n}": 1 for n in range(3000)}, "key").city == "Salem"
    assert event_keys._cached_plans.cache_info().misses == before


@settings(max_examples=300, derandomize=True, deadline=None)
@given(
    st.dictionaries(
        st.sampled_from(
            ["town", "Zip", "state", "Nr", "apt", "Street", "line2", "ID", "City 2", "Land", "", "#", "sameplace_x"]
        ),
        st.sampled_from([None, "", "Ohio", "x" * 1001, 5, 1.5, 10**30, True, [], {}]),
    )
)
def test_other_keys_neither_spoil_an_event_nor_overrule_its_own(others):
    event = convert_event({"id": 7, "city": "Salem"} | MAIN | others, "key")
    assert (event.id, event.city) == ("7", "Salem") and event.address.startswith("12 Main St")
