"""Which record a Kafka key names."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sameplace.kafka.messages.keys import KeyReader
from tests.support.memory_worker import ReadingWorker, reader_of, record_of

BATH = {"address": "8 Mill Lane, Bath"}
DECIMAL = {
    "type": "bytes",
    "name": "org.apache.kafka.connect.data.Decimal",
    "parameters": {"scale": "2"},
    "field": "n",
}
KEYS_OF_ONE = [
    "1",
    '"1"',
    {"id": 1},
    {"customer_no": "1"},
    "Struct{id=1}",
    {"schema": {"type": "struct", "fields": []}, "payload": {"id": 1}},
    {"schema": {"type": "int32"}, "payload": 1},
    {"schema": {"type": "struct", "fields": [DECIMAL]}, "payload": {"n": "ZA=="}},
    {"n": {"scale": 0, "value": "AQ=="}},
]


@pytest.mark.parametrize("envelope", ["none", "debezium"])
@pytest.mark.parametrize("key", KEYS_OF_ONE, ids=str)
def test_a_structured_key_names_its_record(key, envelope):
    worker = ReadingWorker(envelope=envelope)
    for value in (BATH, BATH | {"id": 1}):
        worker.read(key, value)
        assert worker.stored() == {"1": BATH}
        assert [(one.id, one.reason) for one in worker.read(key, None)] == [("1", "erased")]


@pytest.mark.parametrize(
    ("fields", "value", "record_id"),
    [(None, {}, "7:uk"), (None, {"id": 7}, "7"), ({"id": "shop+id"}, {"shop": "uk", "id": 7}, "uk, 7")],
)
def test_a_tombstone_with_a_composite_key_erases_what_its_events_stored(fields, value, record_id):
    worker = ReadingWorker(fields)
    worker.read({"shop": "uk", "id": 7}, BATH | value)
    assert worker.stored() == {record_id: BATH}
    worker.read({"id": 7, "shop": "uk"}, None)
    assert worker.stored() == {}


def test_a_record_that_the_first_release_stored_under_a_whole_key_keeps_that_id():
    worker, key = ReadingWorker(), '{"id":1}'
    worker.read(None, BATH | {"id": key})
    worker.read(key, {"address": "3 Quay Road, Bristol"})
    assert worker.stored() == {key: {"address": "3 Quay Road, Bristol"}}
    worker.read(key, None)
    assert worker.stored() == {}


@pytest.mark.parametrize("key", ["{not json", "{}", '"open', "Struct{}", "[1]", '{"a":' * 200])
def test_other_text_is_the_id_as_it_is(key):
    assert reader_of().read(record_of(key, BATH)).id == key


values = st.tuples(*[st.text(":%3A1", min_size=1, max_size=3)] * 2)


@settings(derandomize=True, deadline=None)
@given(values, values)
def test_two_composite_keys_name_two_records(one, other):
    ids = {KeyReader().id_in(f'{{"a": "{a}", "b": "{b}"}}') for a, b in (one, other)}
    assert len(ids) == len({one, other})
