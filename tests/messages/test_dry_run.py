"""What a dry run shows. `tests/stream/test_topics.py` runs the command on a broker."""

import tomllib

from sameplace.kafka.messages.inputs import inputs_of
from sameplace.kafka.serialization import PLAIN_JSON
from sameplace.stores import open_store
from sameplace.stream.dry_run import preview
from tests.docs.pages import recipe
from tests.support.engines import engine_on
from tests.support.memory_worker import record_of


def shown(fields, messages, envelope="none"):
    [settings] = inputs_of(["addresses"], [f"{field}={path}" for field, path in fields.items()], [envelope])
    return preview(engine_on(open_store(None)), settings, PLAIN_JSON, [record_of(*one) for one in messages])


def test_it_shows_the_text_and_names_the_paths_that_fit_no_message():
    order = {"order": {"number": 17}, "ship_to": {"lines": ["8 Mill Lane", "Bath"]}, "bill_to": {"flat": 4}}
    found = shown(tomllib.loads(recipe("messages.md", "names.toml"))["field"], [("17", order), ("17", None)])
    stored, deleted = found.lines
    [record] = stored["records"]
    assert (record["id"], record["text"]) == ("17", {"address": "8 Mill Lane, Bath"})
    assert record["components"]["number"] == "8" and record["placed"]
    assert (deleted["action"], deleted["id"]) == ("delete", "17")
    assert found.unused_paths == ["bill_to.text", "ship_to.flat"]


def test_it_shows_what_only_the_parser_would_reject_and_what_is_skipped():
    stops = [{"line": "8 Mill Lane", "cty_nm": "Bath"}]
    fields = {"stop.address": "stops.*.line", "stop.postcode": "stops.*.zip"}
    found = shown(fields, [("1", {"op": "c", "after": {"stops": stops}}), ("x", {"ts_ms": 1})], "debezium")
    assert [(line["action"], line.get("cause")) for line in found.lines] == [("reject", "unread_town"), ("skip", None)]
    assert found.unused_paths == ["stops.*.zip"]


def test_it_counts_the_messages_whose_tombstone_would_miss():
    order = {"id": 9, "address": "8 Mill Lane, Bath"}
    messages = [({"customer": 7}, order), ({"id": 9}, order), (None, order)]
    assert [shown(fields, messages).other_keys for fields in ({}, {"id": ""})] == [1, 0]
