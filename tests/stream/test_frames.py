"""Frames, schemas and registries that are odd or broken. test_registry.py has the real registry."""

import json
import random
import ssl
from decimal import Decimal
from io import BytesIO
from typing import get_args
from urllib.parse import unquote, urlsplit

import fastavro
import msgspec
import pytest
from google.protobuf.wrappers_pb2 import BytesValue
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec import inspect

from sameplace.cli.options.kafka import RegistryOptions
from sameplace.core.answers import Answer, Merged, Rejected
from sameplace.core.errors import SameplaceError, StreamError
from sameplace.core.events import decode_event
from sameplace.kafka.codec import reader_for
from sameplace.kafka.messages.inputs import inputs_of
from sameplace.kafka.registry import answers
from sameplace.kafka.registry.avro import AvroReader
from sameplace.kafka.registry.client import RegistryClient
from sameplace.kafka.registry.serialization import RegistrySerialization
from sameplace.kafka.serialization import PLAIN_JSON, BadMessage, DecoderUnavailable
from tests.support.http_stub import HttpStub
from tests.support.memory_worker import ReadingWorker

TLS = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
ENDLESS = b"\xfe\xff\xff\xff\x0f"  # a count of two billion
MILLIONS = b"\x80\x80\x80\x08"  # of eight million, which fastavro alone would take


class Registry(HttpStub):
    """Holds whatever it is given, valid or not."""

    def __init__(self):
        super().__init__(self._reply)
        self.schemas = {}
        self.formats = RegistrySerialization(RegistryClient(self.url, None, TLS), answers_in_avro=False)

    def _reply(self, request, _):
        found = self.schemas.get(unquote(urlsplit(request.path).path))
        return (200, found) if found else (404, {"error_code": 40403})

    def add(self, schema, format="AVRO", **references):
        """Returns the start of a frame."""
        id = len(self.schemas) + 1
        for name, other in references.items():
            self.schemas[f"/subjects/{name}/versions/1"] = other and {"schema": json.dumps(other)}
        self.schemas[f"/schemas/ids/{id}"] = {
            "schema": schema if isinstance(schema, str) else json.dumps(schema),
            "schemaType": format,
            "references": [{"name": name, "subject": name, "version": 1} for name in references],
        }
        return id.to_bytes(5)

    def read(self, frame):
        return json.loads(self.formats.value_as_json(frame, "topic"))

    def cause(self, frame):
        try:
            event = decode_event(self.formats.value_as_json(frame, "topic"), "id")
        except BadMessage as bad:
            return bad.cause
        return event.cause if isinstance(event, Rejected) else None


@pytest.fixture
def registry():
    with Registry() as stub:
        yield stub


def record(name, /, **fields):
    return {"type": "record", "name": name, "fields": [{"name": key, "type": kind} for key, kind in fields.items()]}


def array(items):
    return {"type": "array", "items": items}


def avro(schema, value):
    fastavro.schemaless_writer(stream := BytesIO(), schema, value)
    return stream.getvalue()


def field(number, content):
    """A Protobuf field that holds text or a message."""
    return bytes([number << 3 | 2]) + BytesValue(value=content).SerializeToString()[1:]


def test_avro_types_become_what_their_json_would_hold(registry):
    schema = record(
        "shop.Order",
        id={"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2},
        until={"type": "long", "logicalType": "timestamp-micros"},
        to=["null", record("To", kind={"type": "enum", "name": "Kind", "symbols": ["HOME"]})],
        stops=array("To"),
        tags={"type": "map", "values": ["null", "shop.Kind"]},
        blob="bytes",
    )
    same = {"until": 2**63 - 1, "to": {"kind": "HOME"}, "stops": [{"kind": "HOME"}], "tags": {"a": "HOME", "b": None}}
    payload = avro(schema, same | {"id": Decimal(17), "blob": b"\xff"})
    schema["fields"][2]["default"] = "of the wrong type"
    assert registry.read(registry.add(schema) + payload) == same | {"id": "17", "blob": "/w=="}


def test_avro_references_may_define_one_type_twice(registry):
    town = record("Town", name="string")
    start = registry.add(record("Order", a="A", b="B"), A=record("A", town=town), B=record("B", town=town))
    assert registry.read(start + b"\2x\2y") == {"a": {"town": {"name": "x"}}, "b": {"town": {"name": "y"}}}


def doubling(levels):
    schema = record("L0")
    for level in range(1, levels):
        schema = record(f"L{level}", a=schema, b=f"L{level - 1}")
    return schema


@pytest.mark.parametrize(
    ("schema", "payload", "cause"),
    [
        (array("null"), MILLIONS, "too_large"),
        (array({"type": "null"}), MILLIONS, "too_large"),
        (array(record("Empty")), MILLIONS, "too_large"),
        (array("null"), ENDLESS, "bad_frame"),
        (doubling(50), b"", "too_large"),
        (array(record("Wide", **{"x" * 5000: "boolean"})), avro("long", 9000) + bytes(9001), "too_large"),
        (array({"type": "enum", "name": "E", "symbols": ["x" * 5000]}), avro("long", 9000) + bytes(9001), "too_large"),
        (record("Big", address="string"), avro("string", "x" * 70_000), "too_large"),
        (record("Huge", address="string"), avro("string", "x" * 2_000_000), "too_large"),
        (array("long"), ENDLESS, "bad_frame"),
        ({"type": "map", "values": "null"}, ENDLESS, "bad_frame"),
        (record("Text", address="string"), ENDLESS + b"x", "bad_frame"),
        (record("Text", address="string"), b"\2x and more", "bad_frame"),
        (record("Text", address="string"), b"\2\xff", "bad_frame"),
        (record("Node", next=["null", "Node"]), b"\2" * 500_000, "too_deep"),
        (record("Tree", children=array("Tree")), b"\2" * 500_000, "too_deep"),
        (record("Loop", next="Loop"), b"", "too_deep"),
        (record("Node", address="string", meta=["null", "Node"]), b"\2x\2" * 63 + b"\2x\0", None),
        (record("Order", to="Missing"), b"", "unknown_schema"),
        ("{", b"", "unknown_schema"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_avro_past_a_limit_or_broken_is_refused(registry, schema, payload, cause):
    assert registry.cause(registry.add(schema) + payload) == cause


PROTO = """
syntax = "proto3";
package shop;
import "google/protobuf/any.proto";
import "google/protobuf/wrappers.proto";
import "google/type/postal_address.proto";
import "confluent/meta.proto";
import "confluent/type/decimal.proto";
message Order {
  string address = 1 [(confluent.field_meta) = {params: [{key: "a", value: "b"}]}];
  Order meta = 2;
  int64 id = 3;
  optional int32 unit = 4;
  map<string, string> tags = 5;
  repeated NotesEntry notes = 6;
  google.protobuf.StringValue city = 7;
  google.protobuf.Any extra = 8;
  google.type.PostalAddress ship_to = 9;
  confluent.type.Decimal price = 10;
  message NotesEntry { option map_entry = true; string key = 1; string value = 2; }
  message Key { int64 id = 1; }
}
"""


@pytest.mark.full
def test_protobuf_given_as_text_is_read_with_its_well_known_types_and_defaults(registry):
    start, entry = registry.add(PROTO, "PROTOBUF"), field(1, b"k") + field(2, b"v")
    payload = b"\x20\0" + field(5, entry) + field(6, entry) + field(7, field(1, b"Dover"))
    payload += (
        field(8, field(1, b"x/Unknown")) + field(9, field(4, b"19901")) + field(10, field(1, b"\x7d") + b"\x18\1")
    )
    read = registry.read(start + b"\0" + payload)
    assert (read.pop("address"), read.pop("id"), read["extra"].pop("value")) == (None, None, None)
    read["ship_to"] = {name: value for name, value in read["ship_to"].items() if value is not None}
    assert read == {
        **{"unit": 0, "tags": {"k": "v"}, "notes": {"k": "v"}, "city": "Dover", "price": "12.5"},
        **{"extra": {"type_url": "x/Unknown"}, "ship_to": {"postal_code": "19901"}},
    }
    assert registry.formats.key_as_text(start + b"\4\0\2", "topic") == '{"id":0}'

    def nested(levels):
        return field(1, b"x") + (field(2, nested(levels - 1)) if levels > 1 else b"")

    assert [registry.cause(start + b"\0" + nested(n)) for n in (64, 65, 200)] == [None, "too_deep", "too_deep"]
    for broken in (b"", b"\2\2", b"\1", ENDLESS, b"\0\x0a\5x"):
        assert registry.cause(start + broken) == "bad_frame"
    assert registry.cause(registry.add('import "other.proto";', "PROTOBUF") + b"\0") == "unknown_schema"

    dice = random.Random(1)
    for _ in range(3000):
        damaged = bytes(dice.randrange(256) if dice.random() < 0.05 else byte for byte in b"\0" + payload)
        assert registry.cause(start + damaged) in (None, "bad_frame", "incomplete")


@pytest.mark.full
def test_a_protobuf_list_that_is_emptied_erases_its_records(registry):
    start = registry.add('syntax = "proto3"; message Trip { string id = 1; repeated string stops = 2; }', "PROTOBUF")
    worker, trip = ReadingWorker(), start + b"\0" + field(1, b"7")
    worker.reader = reader_for(inputs_of(["addresses"], ["stop.address=stops.*"])[0], registry.formats)
    worker.read(None, trip + field(2, b"8 Mill Lane, Bath"))
    assert [(one.id, one.reason) for one in worker.read(None, trip)] == [("7#stop.0", "erased")]


def test_damaged_avro_is_a_dead_letter_and_never_a_crash(registry):
    price = {"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2}
    schema = record("Order", address="string", meta=array(["null", "double", price, record("In", n="long")]))
    start, payload = registry.add(schema), avro(schema, {"address": "x", "meta": [None, 1.5, Decimal(2), {"n": 9}]})
    assert {registry.cause((start + payload)[:end]) for end in range(1, 5 + len(payload))} == {"bad_frame"}
    dice = random.Random(1)
    damaged = (bytes(dice.randrange(256) if dice.random() < 0.1 else byte for byte in payload) for _ in range(5000))
    assert {registry.cause(start + one) for one in damaged} == {None, "bad_frame"}


def test_json_is_read_without_fetching_what_its_schema_refers_to(registry):
    with Registry() as other:
        start = registry.add({"$ref": f"{other.url}/address.json"}, "JSON", missing=None)
        assert registry.read(start + b'{"address": "x"}') == {"address": "x"}
        assert not other.paths
    assert registry.formats.key_as_text(start + b'"a-1"', "topic") == "a-1"
    assert registry.cause(start + b"[" * 100 + b"]" * 100) == "too_deep"
    assert registry.cause(start + b'{"addr') == "not_json"


def test_a_flood_with_an_unknown_id_is_not_passed_on_to_the_registry(registry):
    assert {registry.cause(b"\0\0\0\0\7x") for _ in range(100)} == {"unknown_schema"}
    assert registry.cause(b"\0\xff\0\0\7x") == "unknown_schema"
    assert len(registry.paths) < 5
    with pytest.raises(BadMessage, match="schema 1 refers to Town, which is not in the registry"):
        registry.read(registry.add(record("Order", town="Town"), Town=None))


@pytest.mark.parametrize(
    ("status", "body", "cause"),
    [
        (401, {"error_code": 40101}, "refused the login"),
        (403, b"", "refused the login"),
        (404, {"error_code": 404}, "check the URL"),
        (404, b"<html>", "check the URL"),
        (200, b"<html>\xff", "check the URL"),
        (302, b"", "check the URL"),
        (429, b"", "HTTP 429"),
        (500, {"error_code": 50001}, "HTTP 500"),
    ],
)
def test_only_the_registry_saying_so_makes_a_schema_unknown(registry, status, body, cause):
    frame = registry.add('"string"') + b"\2x"
    with HttpStub(lambda *_: (status, body, ("Location", f"{registry.url}/schemas/ids/1"))) as front:
        formats = RegistryOptions(front.url.replace("//", "//me:s3cret@")).serialization()
        with pytest.raises(DecoderUnavailable, match=cause) as outage:
            formats.decode(frame, "topic", False)
    assert "s3cret" not in str(outage.value) and not registry.paths


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"schema_registry": "registry.example:8081"}, "starts with https://"),
        ({"schema_registry_username": "me"}, "need --schema-registry URL"),
        ({"schema_registry": "http://127.0.0.1", "schema_registry_username": "me"}, "REGISTRY_PASSWORD"),
        ({"schema_registry": "http://127.0.0.1", "schema_registry_ca_file": "ca.pem"}, "starts with https://"),
    ],
)
def test_incomplete_settings_are_refused(options, cause):
    with pytest.raises(SameplaceError, match=cause):
        RegistryOptions(**options).serialization()


def test_a_bearer_token_is_sent_and_its_file_is_read_anew(monkeypatch, tmp_path):
    def reply(request, _):
        is_right = request.headers["Authorization"] == "Bearer s3cret"
        return (200, {"schema": '"string"'}) if is_right else (401, {"error_code": 401})

    (token := tmp_path / "token").write_text("first")
    monkeypatch.setenv("SAMEPLACE_SCHEMA_REGISTRY_TOKEN_FILE", str(token))
    with HttpStub(reply) as front:
        formats, key = RegistryOptions(front.url).serialization(), (1).to_bytes(5) + avro("string", "17")
        for text, cause in (("old-s3cret", "refused the login"), ("s3cret\nmore", "HTTP does not allow")):
            token.write_text(text)
            with pytest.raises(DecoderUnavailable, match=cause) as paused:
                formats.key_as_text(key, "topic")
            assert "s3cret" not in str(paused.value)
        token.write_text("s3cret\n")
        assert formats.key_as_text(key, "topic") == "17"


def test_answers_in_avro_cannot_be_replayed_without_the_registry():
    with pytest.raises(StreamError, match="set --schema-registry"):
        PLAIN_JSON.answer_as_json(answers.encode(Merged("a", "b", 1), (1).to_bytes(5)))


def test_a_small_binary_number_is_not_a_frame():
    assert PLAIN_JSON.decode((17).to_bytes(8), "topic", True) == (17).to_bytes(8)


def values_of(kind):
    match kind:
        case inspect.StructType():
            fields = {one.name: values_of(one.type) for one in kind.fields}
            required = {one.name: fields.pop(one.name) for one in kind.fields if one.required}
            return st.fixed_dictionaries(required, optional=fields).map(lambda values: kind.cls(**values))
        case inspect.UnionType():
            return st.one_of(*map(values_of, kind.types))
        case inspect.LiteralType():
            return st.sampled_from(kind.values)
        case inspect.DictType():
            return st.dictionaries(values_of(kind.key_type), values_of(kind.value_type), max_size=2)
        case inspect.ListType():
            return st.lists(values_of(kind.item_type), max_size=2)
    return {
        inspect.NoneType: st.none(),
        inspect.BoolType: st.booleans(),
        inspect.IntType: st.integers(-(2**63), 2**63 - 1),
        inspect.FloatType: st.floats(-180, 180),
        inspect.StrType: st.text(max_size=3) | st.integers(0, 300).map("é".__mul__),
        inspect.RawType: st.sampled_from([b"null", b'""', b'{"a": [1e400, "\xc3\xa9"]}']).map(msgspec.Raw),
    }[type(kind)]


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.one_of(values_of(inspect.type_info(kind)) for kind in get_args(Answer) if kind is not Rejected))
def test_every_answer_comes_back_from_avro_as_the_same_json(answer):
    read = AvroReader(answers.SCHEMA_TEXT, {})
    assert answers.as_json(read(answers.encode(answer, b""))) == PLAIN_JSON.encode_answer(answer)


def test_answers_of_another_release_are_read_and_other_records_stop_a_recovery(registry):
    answer = Merged("c1", "c2", 7)
    later = answers.SCHEMA | {"fields": [*answers.SCHEMA["fields"], {"name": "new", "type": "string"}]}
    frame = registry.add(later) + answers.encode(answer, b"") + b"\2x"
    assert registry.formats.answer_as_json(frame) == PLAIN_JSON.encode_answer(answer)
    for foreign in (registry.add(record("Order", id="string")) + b"\2x", b"\0\0\0\0\x09"):
        with pytest.raises(StreamError, match="must be the one that it was written with"):
            registry.formats.answer_as_json(foreign)
