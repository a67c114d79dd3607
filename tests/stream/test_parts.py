"""The parts that need no server."""

import json
from types import SimpleNamespace

import pytest
from aiokafka.partitioner import DefaultPartitioner
from hypothesis import given, settings
from hypothesis import strategies as st

from sameplace.core.answers import Rejected
from sameplace.core.errors import SameplaceError
from sameplace.core.events import Event, decode_event
from sameplace.core.storage.transaction import pack
from sameplace.kafka.dead_letters import dead_letter, events_of_letters, original_of
from sameplace.kafka.messages.field_map import FieldMap
from sameplace.kafka.sender import partition_of
from sameplace.monitoring.reject_alarm import RejectAlarm
from sameplace.secret import read_secret
from sameplace.stores.redis.urls import connect

seeded = settings(derandomize=True, deadline=None)


@seeded
@given(st.binary(max_size=40), st.integers(1, 100))
def test_keys_are_partitioned_as_by_other_clients(key, partitions):
    everywhere = list(range(partitions))
    assert partition_of(key, partitions) == DefaultPartitioner()(key, everywhere, everywhere)


def letter_of(key, value):
    record = SimpleNamespace(key=key, value=value, headers=())
    return dead_letter(Rejected("id", "why", "not_json"), ("topic@id:3", 17), pack(original_of(record)))


@seeded
@given(st.none() | st.binary(), st.binary() | st.text().map(str.encode))
def test_a_dead_letter_gives_back_the_very_bytes(key, value):
    assert events_of_letters([letter_of(key, value)]) == {"topic": [(key, value, [])]}


def test_the_dead_letter_of_a_tombstone_gives_back_a_tombstone():
    assert events_of_letters([letter_of(b"key", None)]) == {"topic": [(b"key", None, [])]}


@pytest.mark.parametrize("value", [None, b"x" * 950_000], ids=["value taken out", "truncated"])
def test_a_dead_letter_without_a_whole_event_is_not_published_again(value):
    with pytest.raises(SameplaceError, match="line 1 does not hold a whole event"):
        events_of_letters([letter_of(b"key", value).replace(b'"tombstone":true,', b"")])


def mapped(paths, theirs):
    raw = theirs if isinstance(theirs, bytes) else json.dumps(theirs).encode()
    return decode_event(FieldMap(paths).apply(raw), "fallback")


@pytest.mark.parametrize(
    ("paths", "theirs", "ours"),
    [
        ({"city": "to.town"}, {"id": "a", "to": {"town": "Brno"}}, {"id": "a", "city": "Brno"}),
        ({"city": "to.town"}, {"to.town": "Brno"}, {"city": "Brno"}),
        ({"city": "to.1"}, {"to": ["Kounicova 1", "Brno"]}, {"city": "Brno"}),
        ({"city": "address.town"}, {"address": {"town": "Brno"}}, {"city": "Brno"}),
        ({"address": "a + b + c + d"}, {"a": "Kounicova", "b": 1, "c": None}, {"address": "Kounicova, 1"}),
        ({"city": "to.town"}, {"to": None, "address": "x"}, {"address": "x"}),
        ({"id": "no", "op": "action"}, {"no": 5, "action": "delete"}, {"id": "5", "op": "delete"}),
    ],
)
def test_fields_are_mapped(paths, theirs, ours):
    assert mapped(paths, theirs) == Event(**{"id": "fallback"} | ours)


@pytest.mark.parametrize(
    ("theirs", "cause"),
    [
        (b'{"to": {"a": ', "not_json"),
        (b'{"to": {"a": "\xff"}}', "not_utf8"),
        (b'{"to": ' + b"[" * 9000 + b"]" * 9000 + b"}", "too_deep"),
        ({"to": {"a": "x"}, "more": "x" * 1_100_000}, "too_large"),
        ({"to": {"a": {"nested": 1}}}, "wrong_type"),
        ({"to": "flat"}, "incomplete"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_mapped_event_is_rejected_with_its_real_cause(theirs, cause):
    assert mapped({"address": "to.a+to.b"}, theirs).cause == cause


def test_the_alarm_is_for_a_flood_and_ends_a_minute_after_it():
    alarm = RejectAlarm(0.1)
    alarm.count(0, events=50, rejects=50)
    assert not alarm.is_raised(0)
    alarm.count(1, events=5000, rejects=100)
    assert not alarm.is_raised(1)
    alarm.count(30, events=1000, rejects=1000)
    assert alarm.is_raised(89)
    assert not alarm.is_raised(91)


@pytest.mark.parametrize(
    "url",
    [
        "redis://:12/hidden@127.0.0.1",
        "redis://:12#hidden@127.0.0.1",
        "redis://:hidden@127.0.0.1/one",
        "redis://:hidden@a..b",
        "redis://127.0.0.1?password=hidden",
        "redis://:hidden@127.0.0.1?ssl_ca_certs=ca.pem",
        "redis+sentinel://:hidden@127.0.0.1",
    ],
)
def test_a_wrong_state_url_is_refused_without_showing_its_password(url):
    with pytest.raises(SameplaceError, match="state URL") as refusal:
        connect(url)
    assert "hidden" not in str(refusal.value)


def test_a_secret_has_one_source(monkeypatch, tmp_path):
    monkeypatch.setenv("SAMEPLACE_EXAMPLE_FILE", str(tmp_path / "missing"))
    with pytest.raises(SameplaceError, match="cannot read the file"):
        read_secret("EXAMPLE")
    monkeypatch.setenv("SAMEPLACE_EXAMPLE", "value")
    with pytest.raises(SameplaceError, match="not both"):
        read_secret("EXAMPLE")
