import json

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sameplace.core.answers import Rejected
from sameplace.core.events import Event, convert_event, decode_event, source_of


@pytest.mark.parametrize(
    ("raw", "cause", "named"),
    [
        (b'{"address": "1 Main St"', "not_json", "JSON"),
        (b"", "not_json", "it is empty"),
        (b" \r\n", "not_json", "it is empty"),
        (b"1 Main St", "not_json", "plain text"),
        ("Main St 1, Plzeň".encode(), "not_json", "plain text"),
        (b'"Rose Cottage", Main St', "not_json", "plain text"),
        (b"\x00\x00\x00\x00\x07Main St", "not_json", "malformed"),
        (b'"1 Main St"', "wrong_type", "object"),
        (b'{"address": "\\ud800"}', "not_json", "JSON"),
        ('{"address": "Náměstí 1"}'.encode("cp1250"), "not_utf8", "UTF-8"),
        (b'{"address": "1 Main St", "meta": "\xff"}', "not_utf8", "UTF-8"),
        (b'["1 Main St"]', "wrong_type", "object"),
        (b'{"address": 12}', "wrong_type", "`address`"),
        (b'{"address": "1 Main St", "id": true}', "wrong_type", "`id`"),
        (b'{"address": "1 Main St", "op": "secret street"}', "wrong_type", "`op` must be"),
        (json.dumps({"address": "x" * 1001}).encode(), "too_long", "1,000 characters"),
        (json.dumps({"address": "1 Main St", "meta": "x" * 66_000}).encode(), "too_large", "64 kB"),
        (b'{"address": "1 Main St", "meta": ' + b"[" * 30_000 + b"]" * 30_000 + b"}", "too_deep", "64 levels"),
        (b'{"adress": "1 Main St"}', "incomplete", "`address`"),
        (b'{"op": "delete"}', "incomplete", "`id`"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_event_is_rejected_with_its_cause(raw, cause, named):
    rejected = decode_event(raw, "fallback")
    assert (rejected.id, rejected.cause) == ("fallback", cause)
    assert named in rejected.reason
    assert "Main St" not in rejected.reason and "secret" not in rejected.reason


def test_a_rejected_event_keeps_its_own_id_and_meta():
    rejected = decode_event(b'{"id": 7, "address": [], "meta": {"a": 1}}', "fallback")
    assert (rejected.id, bytes(rejected.meta)) == ("7", b'{"a": 1}')


def test_brackets_inside_text_are_not_nesting():
    event = decode_event(json.dumps({"address": '"[{' * 300, "meta": [[1]] * 200}).encode(), "x")
    assert isinstance(event, Event)


def test_numbers_become_text_and_unknown_keys_are_ignored():
    event = decode_event(b'\xef\xbb\xbf{"id": 0, "street": "Main St", "number": 5, "postcode": 2139, "x": {}}', "x")
    assert (event.id, source_of(event).number, source_of(event).postcode) == ("0", "5", "2139")


def test_meta_is_kept_exactly_but_on_one_line():
    event = decode_event(b'{"address": "", "meta": {\n"big": 12345678901234567890.10\r\n}}', "x")
    assert bytes(event.meta) == b'{"big": 12345678901234567890.10}'


def test_a_delete_may_rely_on_a_key_that_the_sender_chose():
    assert decode_event(b'{"op": "delete"}', "key", fallback_names_record=True).id == "key"


def test_python_values_that_json_cannot_hold_are_rejected():
    assert convert_event({"address": "\ud800"}, "x").cause == "not_utf8"
    assert convert_event({"address": object()}, "x").cause == "wrong_type"


@settings(derandomize=True, deadline=None)
@given(st.binary(max_size=200) | st.text().map(lambda text: f'{{"address": "{text}", "meta": {text}}}'.encode()))
def test_any_bytes_give_an_event_or_a_rejection_that_can_be_written(raw):
    result = decode_event(raw, "x")
    assert isinstance(result, Event | Rejected)
    assert json.loads(msgspec.json.encode(result))["id"] == "x"
