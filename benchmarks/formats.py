"""What an event costs a worker in a schema registry's formats and as Debezium's change event, beside plain JSON.

    python -m benchmarks.formats EVENTS.jsonl [--rounds 3]

Each figure is the median of its rounds, and leaves out the worker's start. For Debezium, the events take the place of
the row in an insert that it really wrote, under the schema of its eight columns.
"""

import json
import tempfile
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from statistics import mean, median

from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroSerializer
from confluent_kafka.schema_registry.protobuf import ProtobufSerializer
from confluent_kafka.serialization import SerializationContext
from google.protobuf.descriptor_pb2 import FieldDescriptorProto, FileDescriptorProto
from google.protobuf.message_factory import GetMessages

from benchmarks import backlog
from benchmarks.timing import argument_parser, print_header, print_row, usage
from scripts.servers import RedisServer, RegistryServer
from tests.debezium.forms import recorded
from tests.support.pipeline import Pipeline

FIELDS = ("id", "address", "country", "street", "number", "unit", "city", "postcode")
VALUE = SerializationContext("events", "value")

Writer = Callable[[dict], bytes]
Run = tuple[Writer, Writer, list[str]]  # for keys, for values, and the worker's options


def _key(event: dict) -> bytes:
    return event["id"].encode()


def _json(value: object) -> bytes:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode()


def registry_runs(url: str) -> dict[str, Run]:
    registry = SchemaRegistryClient({"url": url})
    fields = [{"name": name, "type": ["null", "string"], "default": None} for name in FIELDS]
    avro = AvroSerializer(registry, json.dumps({"type": "record", "name": "Event", "fields": fields}))
    file = FileDescriptorProto(name="event.proto", package="bench", syntax="proto3")
    message = file.message_type.add(name="Event")
    for number, name in enumerate(FIELDS, 1):
        message.field.add(name=name, number=number, type=FieldDescriptorProto.TYPE_STRING)
    proto_event = GetMessages([file])["bench.Event"]
    protobuf = ProtobufSerializer(proto_event, registry)
    other_topic, framed = SerializationContext("proto-events", "value"), ["--schema-registry", url]
    return {
        "Avro": (_key, lambda event: avro(event, VALUE), framed),
        "Avro, with answers in Avro": (_key, lambda event: avro(event, VALUE), [*framed, "--answer-format", "avro"]),
        "Protobuf": (_key, lambda event: protobuf(proto_event(**event), other_topic), framed),
    }


def debezium_runs() -> dict[str, Run]:
    insert = next(one for one in recorded() if one["form"] == "wrapped" and '"op":"c"' in (one["value"] or ""))
    key, value, nulls = json.loads(insert["key"]), json.loads(insert["value"]), dict.fromkeys(FIELDS)

    def bare_key(event: dict) -> bytes:
        return _json({"id": event["id"]})

    def envelope(event: dict) -> dict:
        return value["payload"] | {"after": nulls | event}

    flag = ["--envelope", "debezium"]
    return {
        "Debezium, flattened": (bare_key, lambda event: _json(nulls | event | {"__deleted": "false"}), flag),
        "Debezium": (bare_key, lambda event: _json(envelope(event)), flag),
        "Debezium, with schemas": (
            lambda event: _json(key | {"payload": {"id": event["id"]}}),
            lambda event: _json(value | {"payload": envelope(event)}),
            flag,
        ),
    }


def cpu_seconds(brokers: str, messages: list[tuple[bytes, bytes]], options: list[str]) -> float:
    with (
        tempfile.TemporaryDirectory() as folder,
        RedisServer(Path(folder, "redis")) as redis,
        Pipeline(brokers, redis.url, Path(folder), backlog.PARTITIONS) as pipeline,
    ):
        worker = pipeline.start_worker(*backlog.WORKER_OPTIONS, *options)
        worker.wait_for("running")
        worker.pause()
        before = usage(worker.process.pid).cpu_seconds
        pipeline.send_raw(messages)
        worker.resume()
        pipeline.drain(worker)
        spent = usage(worker.process.pid).cpu_seconds - before
        assert sum(pipeline.end_offsets(pipeline.output).values()) == len(messages), "some events got no answer"
    return spent


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    events = [json.loads(line) for line in options.file.read_bytes().splitlines()]
    events = [{name: str(event[name]) for name in FIELDS if event.get(name)} for event in events]
    with tempfile.TemporaryDirectory() as folder, RegistryServer(Path(folder)) as registry, backlog.broker() as kafka:
        runs = {"plain JSON": (_key, _json, []), **registry_runs(registry.url), **debezium_runs()}
        messages = {name: [(key(one), value(one)) for one in events] for name, (key, value, _) in runs.items()}
        print_header("events in", "a worker's CPU µs an event", "beside plain JSON")

        def cost(name: str) -> float:
            return 1e6 * cpu_seconds(kafka.brokers, messages[name], runs[name][2]) / len(events)

        # A shared machine changes speed within minutes, so each run is set against the plain ones on either side.
        plain, *others = runs
        plains = [cost(plain)]
        for name in others:
            plains, costs = plains[-1:], []
            for _ in range(options.rounds):
                costs.append(cost(name))
                plains.append(cost(plain))
            ratios = [one / mean(around) for one, around in zip(costs, pairwise(plains), strict=True)]
            print_row(name, f"{median(costs):.0f}", f"{median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})")


if __name__ == "__main__":
    main()
