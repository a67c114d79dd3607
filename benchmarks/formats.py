"""What an event costs a worker in each of a schema registry's formats, beside plain JSON.

    python -m benchmarks.formats EVENTS.jsonl [--rounds 3]

Each figure is the least of its rounds, and leaves out the worker's start.
"""

import json
import tempfile
from collections.abc import Callable
from pathlib import Path

from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroSerializer
from confluent_kafka.schema_registry.protobuf import ProtobufSerializer
from confluent_kafka.serialization import SerializationContext
from google.protobuf.descriptor_pb2 import FieldDescriptorProto, FileDescriptorProto
from google.protobuf.message_factory import GetMessages

from benchmarks import backlog
from benchmarks.timing import argument_parser, print_header, print_row, usage
from scripts.servers import RedisServer, RegistryServer
from tests.support.pipeline import Pipeline

FIELDS = ("id", "address", "country", "street", "number", "unit", "city", "postcode")
VALUE = SerializationContext("events", "value")

Writer = Callable[[dict[str, str]], bytes]


def writers(registry: SchemaRegistryClient) -> tuple[Writer, Writer]:
    """For Avro, and for Protobuf."""
    fields = [{"name": name, "type": ["null", "string"], "default": None} for name in FIELDS]
    avro = AvroSerializer(registry, json.dumps({"type": "record", "name": "Event", "fields": fields}))
    file = FileDescriptorProto(name="event.proto", package="bench", syntax="proto3")
    message = file.message_type.add(name="Event")
    for number, name in enumerate(FIELDS, 1):
        message.field.add(name=name, number=number, type=FieldDescriptorProto.TYPE_STRING)
    proto_event = GetMessages([file])["bench.Event"]
    protobuf = ProtobufSerializer(proto_event, registry)
    other_topic = SerializationContext("proto-events", "value")
    return lambda event: avro(event, VALUE), lambda event: protobuf(proto_event(**event), other_topic)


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
        avro, protobuf = writers(SchemaRegistryClient({"url": registry.url}))
        framed = ["--schema-registry", registry.url]
        runs = {
            "plain JSON": (lambda event: json.dumps(event).encode(), []),
            "Avro": (avro, framed),
            "Avro, with answers in Avro": (avro, [*framed, "--answer-format", "avro"]),
            "Protobuf": (protobuf, framed),
        }
        messages = {name: [(one["id"].encode(), write(one)) for one in events] for name, (write, _) in runs.items()}
        rounds = [
            {name: cpu_seconds(kafka.brokers, messages[name], flags) for name, (_, flags) in runs.items()}
            for _ in range(options.rounds)
        ]
    least = {name: min(costs[name] for costs in rounds) for name in runs}
    print_header("events in", "a worker's CPU µs an event", "beside plain JSON")
    for name, seconds in least.items():
        print_row(name, f"{1e6 * seconds / len(events):.0f}", f"{seconds / least['plain JSON']:.2f}")


if __name__ == "__main__":
    main()
