"""A real schema registry, and Confluent's own serialisers."""

import json
import subprocess
import sys
from base64 import b64decode, b64encode
from decimal import Decimal
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest
import redis
import trustme
from confluent_kafka.schema_registry import Schema, SchemaReference, SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroDeserializer, AvroSerializer
from confluent_kafka.schema_registry.json_schema import JSONSerializer
from confluent_kafka.schema_registry.protobuf import ProtobufSerializer
from confluent_kafka.serialization import SerializationContext
from google.protobuf import descriptor_pb2, message_factory

import sameplace
from scripts.servers import HOST, RegistryServer
from tests.debezium.forms import FIELDS, FOLDER, TABLES, recorded, records_of
from tests.support.http_stub import HttpStub
from tests.support.waiting import wait_until
from tests.support.web import client_of

MAIN, OAK, PASSWORD = "12 Main Street", "7 Oak Avenue", "s3cret:with@signs"
MAPPING = ("--field", "id=order_id", "--field", "address=ship_to.line", "--field", "city=ship_to.town")

PLACE_PROTO = 'syntax = "proto3"; package shop; message Place { string line = 1; string town = 2; }'
ORDER_PROTO = """
syntax = "proto3";
package shop;
import "place.proto";
import "google/protobuf/timestamp.proto";
message Key { string id = 1; }
message Order { string order_id = 1; Place ship_to = 2; google.protobuf.Timestamp meta = 3; int32 number = 4; %s }
"""


@pytest.fixture(scope="module")
def registry(tmp_path_factory):
    with RegistryServer(tmp_path_factory.mktemp("registry")) as server:
        server.client = SchemaRegistryClient({"url": server.url})
        yield server


def record(name, **fields):
    fields = [{"name": key, "type": kind} for key, kind in fields.items()]
    return json.dumps({"type": "record", "name": name, "fields": fields})


def proto_classes(folder, more_fields):
    (folder / "place.proto").write_text(PLACE_PROTO)
    (folder / "order.proto").write_text(ORDER_PROTO % more_fields)
    protoc = [sys.executable, "-m", "grpc_tools.protoc", "-I.", "--include_imports", "-oset", "order.proto"]
    subprocess.run(protoc, cwd=folder, check=True)
    return message_factory.GetMessages(descriptor_pb2.FileDescriptorSet.FromString((folder / "set").read_bytes()).file)


def order(id, line=MAIN, **more):
    return {"order_id": id, "ship_to": {"line": line, "town": "Dover"}, **more}


def test_all_three_formats_are_read_as_their_schemas_change(registry, pipeline, tmp_path):
    client = registry.client

    def written(serializer, value, part="value"):
        return serializer(value, SerializationContext(type(serializer).__name__, part))

    client.register_schema("place", Schema(record("Place", line="string", town="string"), "AVRO"))
    place = [SchemaReference("Place", "place", 1)]
    avro_1 = AvroSerializer(client, Schema(record("Order", order_id="string", ship_to="Place"), "AVRO", place))
    schema_2 = record("Order", unit=["null", "int"], ship_to="Place", order_id="string")
    avro_2, avro_key = AvroSerializer(client, Schema(schema_2, "AVRO", place)), AvroSerializer(client, '"string"')
    json_schema = {"$schema": "http://json-schema.org/draft-07/schema#", "title": "Order", "type": "object"}
    json_1 = JSONSerializer(json.dumps(json_schema), client)
    json_2 = JSONSerializer(json.dumps(json_schema | {"properties": {"unit": {"type": "integer"}}}), client)
    first, second = (proto_classes(tmp_path, more)["shop.Order"] for more in ("", "optional int32 unit = 5;"))
    proto_1, proto_2 = ProtobufSerializer(first, client), ProtobufSerializer(second, client)
    # Java's serialisers register text, where Python's register a descriptor.
    client.register_schema("place-text", Schema(PLACE_PROTO, "PROTOBUF"))
    as_text = Schema(ORDER_PROTO % "", "PROTOBUF", [SchemaReference("place.proto", "place-text", 1)])
    text_frame = client.register_schema("order-text", as_text).to_bytes(5)

    worker = pipeline.start_worker("--schema-registry", registry.url, *MAPPING)
    before = [
        written(avro_1, order("avro-1")),
        written(json_1, order("json-1")),
        written(proto_1, first(**order("proto-1", meta={"seconds": 60}))),
        text_frame + written(proto_1, first(**order("text-1")))[5:],
        json.dumps(order("plain-1")).encode(),
    ]
    gone = written(avro_key, "gone", "key")
    pipeline.send_raw([*((None, value) for value in before), (gone, written(avro_1, order("", OAK)))])
    pipeline.drain(worker)
    assert pipeline.current()["gone"]["type"] == "assigned"
    after = [
        written(avro_2, order("avro-2", unit=4)),
        written(json_2, order("json-2", unit=4)),
        written(proto_2, second(**order("proto-2", unit=4))),
        written(avro_1, order("late-1")),
    ]
    pipeline.send_raw([*((None, value) for value in after), (gone, None)])
    pipeline.drain(worker)

    answers = pipeline.current()
    assert not pipeline.letters()
    assert answers.pop("gone")["previous_cluster_id"] and len(answers) == 9
    assert len({answer["cluster_id"] for answer in answers.values()}) == 1
    assert all(answer["components"].get("unit") == (None, "4")[id[-1] == "2"] for id, answer in answers.items())
    assert answers["proto-1"]["meta"] == "1970-01-01T00:01:00Z"


def test_unreadable_frames_are_dead_letters_that_republish_sends_unchanged(registry, pipeline):
    def written(schema, value, part):
        return AvroSerializer(registry.client, schema)(value, SerializationContext(pipeline.input, part))

    kept, gone = (written('"string"', id, "key") for id in ("kept", "gone"))
    value = written(record("Event", address="string"), {"address": f"{MAIN}, Dover"}, "value")
    sent = [(kept, value), (gone, value), (gone, None), (b"short", value[:-3]), (b"unknown", b"\0\0\1\0\0\xff")]
    sent.append((b"\0\0\1\0\0 is a binary key", json.dumps({"id": "own", "address": f"{OAK}, Dover"}).encode()))
    pipeline.send_raw(sent)
    pipeline.drain(worker := pipeline.start_worker())
    worker.stop()
    assert ["set --schema-registry" in letter["reason"] for letter in pipeline.letters()] == [True] * 5

    pipeline.run("republish", "-", stdin=pipeline.run("tail", "--dead-letters", "--from-beginning", "--no-follow"))
    messages = [(one.key, one.value) for one in pipeline.records(pipeline.input)]
    assert [messages.count(message) for message in sent] == [2, 2, 2, 2, 2, 1]
    pipeline.drain(pipeline.start_worker("--schema-registry", registry.url))
    types = {id: answer["type"] for id, answer in pipeline.current().items()}
    assert types == {"kept": "assigned", "gone": "removed", "own": "assigned"}
    letters = {letter["id"]: letter for letter in pipeline.letters() if letter["cause"] != "needs_registry"}
    assert {id: one["cause"] for id, one in letters.items()} == {"short": "bad_frame", "unknown": "unknown_schema"}
    assert "schema 65536 is not in the registry" in letters["unknown"]["reason"]
    assert b64decode(letters["unknown"]["original_base64"]) == sent[4][1]


def avro_type(connect, defined):
    """The Avro type for one of Kafka Connect's."""
    kind = {"int16": "int", "int32": "int", "int64": "long"}.get(connect["type"], connect["type"])
    if kind == "struct":
        kind = connect["name"].replace("-", "_")
        if kind not in defined:
            defined.add(kind)
            fields = [{"name": one["field"], "type": avro_type(one, defined)} for one in connect["fields"]]
            kind = {"type": "record", "name": kind, "fields": fields}
    elif connect.get("name", "").endswith(".Decimal"):
        kind = {"type": kind, "logicalType": "decimal", "precision": 64, "scale": int(connect["parameters"]["scale"])}
    return ["null", kind] if connect["optional"] else kind


def avro_value(connect, value):
    if value is not None and connect["type"] == "struct":
        return {one["field"]: avro_value(one, value[one["field"]]) for one in connect["fields"]}
    if value is None or connect["type"] != "bytes":
        return value
    if scale := connect.get("parameters", {}).get("scale"):
        return Decimal(int.from_bytes(b64decode(value), signed=True)).scaleb(-int(scale))
    return b64decode(value)


def test_debezium_in_avro_is_shown_by_a_dry_run_and_leaves_the_store_equal_to_the_tables(registry, pipeline):
    def in_avro(text, part):
        schema, payload = (json.loads(text)[name] for name in ("schema", "payload"))
        write = AvroSerializer(registry.client, json.dumps(avro_type(schema, set())))
        return write(avro_value(schema, payload), SerializationContext(pipeline.input, part))

    options = ["--schema-registry", registry.url, "--envelope", "debezium"]
    topics = {table: f"{pipeline.group}-{table}" for table in TABLES}
    pipeline.partitions = 1  # a TRUNCATE has no key
    for table, pipeline.input in topics.items():
        messages = [one for one in recorded() if (one["form"], one["kind"]) == ("wrapped", table)]
        parts = ("key", "value")
        pipeline.send_raw([[one[part] and in_avro(one[part], part) for part in parts] for one in messages])
        options += [f"--input-topic={pipeline.input}", f"--input-source={pipeline.input}={table}"]
        options += [f"--field={pipeline.input}:{name}={path}" for name, path in FIELDS.get(table, {}).items()]

    expected = records_of(json.loads((FOLDER / "tables.json").read_text()))
    shown = map(json.loads, pipeline.run("worker", "--dry-run", "--last", 1000, *options).splitlines())
    assert {one["id"] for line in shown for one in line.get("records", ())} >= expected.keys()
    worker = pipeline.start_worker(*options)
    for pipeline.input in topics.values():
        pipeline.drain(worker)
    assert pipeline.stored() == expected
    assert ["truncated" in letter["reason"] for letter in pipeline.letters()] == [True]


def test_a_registry_that_is_down_or_refuses_the_login_pauses_the_worker(registry, pipeline, tmp_path):
    authority, logins = trustme.CA(), []
    authority.cert_pem.write_to_path(ca := tmp_path / "ca.pem")
    authority.issue_cert(HOST).private_key_and_cert_chain_pem.write_to_path(both_ends := tmp_path / "both-ends.pem")
    (password := tmp_path / "password").write_text("n0t-the-s3cret")

    def forward(request, _):
        if not logins:
            return 503, b""
        if request.headers["Authorization"] not in logins:
            return 401, {"error_code": 401}
        (connection := HTTPConnection(HOST, registry.port)).request("GET", request.path)
        with connection.getresponse() as reply:
            return reply.status, reply.read()

    with HttpStub(forward, both_ends, ca) as proxy:
        worker = pipeline.start_worker(
            *("--schema-registry", proxy.url + urlsplit(registry.url).path, "--schema-registry-username", "worker"),
            *("--schema-registry-ca-file", ca, "--schema-registry-cert-file", both_ends, "--http", f"{HOST}:0"),
            SAMEPLACE_SCHEMA_REGISTRY_PASSWORD_FILE=str(password),
        )
        api = client_of(worker)
        write = AvroSerializer(registry.client, record("Event", address="string"))
        pipeline.send_raw([(b"a", write({"address": f"{MAIN}, Dover"}, SerializationContext(pipeline.input, "value")))])
        assert "HTTP 503" in worker.wait_for("paused")["reason"]
        times_running = len(worker.logged("running"))
        logins.append("Basic " + b64encode(f"worker:{PASSWORD}".encode()).decode())
        wait_until(lambda: "refused the login" in worker.logged("paused")[-1]["reason"])
        assert [api.send("GET", path).status for path in ("/healthz", "/readyz")] == [200, 503]
        assert len(worker.logged("running")) == times_running

        password.write_text(PASSWORD)
        pipeline.drain(worker)
    assert pipeline.current().keys() == {"a"} and not pipeline.letters()
    assert "s3cret" not in worker.stderr


def test_answers_in_avro_are_read_by_confluents_deserialiser_and_refill_a_store(registry, pipeline, tmp_path):
    in_avro = ("--schema-registry", registry.url, "--answer-format", "avro")
    pipeline.send([{"id": "json", "address": f"{MAIN}, Dover"}])
    pipeline.drain(worker := pipeline.start_worker())
    worker.stop()
    events = [
        {"id": "avro", "address": f"{MAIN}, Dover", "meta": {"n": [1]}},
        {"id": "oak", "address": f"{OAK}, Dover"},
    ]
    pipeline.send([*events, {"id": "none", "address": "n/a"}, {"id": "json", "op": "delete"}])
    pipeline.drain(worker := pipeline.start_worker(*in_avro))
    worker.stop()

    read, context = AvroDeserializer(registry.client), SerializationContext(pipeline.output, "value")
    theirs = {
        one.key.decode(): read(one.value, context) for one in pipeline.records(pipeline.output) if not one.value[0]
    }
    assert {id: answer["type"] for id, answer in theirs.items()} == {
        **{"avro": "assigned", "oak": "assigned", "none": "unplaced", "json": "removed"}
    }
    assert json.loads(theirs["avro"]["meta"]) == {"n": [1]}
    assert registry.client.get_versions(f"{pipeline.output}-value") == [1]
    printed = pipeline.run("tail", "--from-beginning", "--no-follow", "--schema-registry", registry.url).splitlines()
    assert [answer["meta"] for answer in map(json.loads, printed) if answer["id"] == "avro"] == [{"n": [1]}]

    with redis.Redis.from_url(pipeline.state) as store:
        store.flushall()
    pipeline.send([{"id": "later", "address": f"{OAK}, Dover"}])
    pipeline.drain(worker := pipeline.start_worker("--schema-registry", registry.url))
    assert worker.wait_for("recovered")["answers"] == 5
    [later] = (json.loads(one.value) for one in pipeline.records(pipeline.output) if one.key == b"later")
    assert (later["cluster_id"], later["created"]) == (theirs["oak"]["cluster_id"], False)

    pipeline.run("restore", "--schema-registry", registry.url, "--state", tmp_path / "copy.db")
    with sameplace.open_store(tmp_path / "copy.db") as copy:
        assert copy.lookup(f"{MAIN}, Dover").cluster_id == theirs["avro"]["cluster_id"]
