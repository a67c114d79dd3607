"""`serve` and `schema`, and the option that says where a server listens."""

import dataclasses
from typing import Annotated, Literal

import typer

from sameplace.cli.options import kafka
from sameplace.cli.options.common import EngineOptions, setting
from sameplace.cli.options.topics import InputTopics
from sameplace.cli.printing import print_json
from sameplace.cli.registers import RegisterOptions
from sameplace.core.answers import Answer
from sameplace.core.errors import SameplaceError
from sameplace.core.events import Event
from sameplace.web.listener import Listener
from sameplace.web.tokens import read_tokens

_HTTP_HELP = (
    "HOST:PORT of the dashboard, API and metrics, or `off`. By default 127.0.0.1:8080, or a free port if that is taken."
    " Any host but loopback needs SAMEPLACE_HTTP_TOKEN, or named tokens in SAMEPLACE_HTTP_TOKENS."
)


@dataclasses.dataclass(frozen=True)
class HttpOptions:
    http: Annotated[str | None, setting("http", _HTTP_HELP)] = None

    def listener(self) -> Listener | None:
        if self.http is None:
            return Listener("127.0.0.1", 8080, read_tokens(), may_move=True)
        return None if self.http.lower() == "off" else Listener.parse(self.http, read_tokens())


def serve(options: EngineOptions, http: HttpOptions, against: RegisterOptions) -> None:
    """Serve the dashboard and the HTTP API for a store, with no Kafka. Workers may use the store meanwhile.

    Examples:

    sameplace serve --state places.db
    sameplace serve --register points.csv
    """
    from sameplace import signals
    from sameplace.monitoring.logs import configure_logs
    from sameplace.web.server import serve_alone

    if (listener := http.listener()) is None:
        raise SameplaceError("`serve` has nothing to do with --http off")
    if against.register and options.state:
        raise SameplaceError("--register is for a store in memory: load this one's with `sameplace register FILE`")
    configure_logs()
    with options.open(create=bool(options.state or against.register)) as engine:
        if against.register:
            against.load_into(engine, against.register)
        signals.run(serve_alone(engine, listener))


def schema(
    of: Annotated[
        Literal["event", "answer", "dead-letter", "answer-avro", "openapi", "asyncapi"],
        typer.Argument(help="What to describe."),
    ],
    topics: InputTopics,
    output_topic: kafka.OutputTopic = kafka.OUTPUT_TOPIC,
    dead_letter_topic: kafka.DeadLetterTopic = kafka.DEAD_LETTER_TOPIC,
) -> None:
    """Print a message's JSON Schema, the answers' Avro schema, or the OpenAPI or AsyncAPI document."""
    from sameplace.kafka.asyncapi import asyncapi
    from sameplace.kafka.dead_letters import DeadLetter
    from sameplace.kafka.registry import answers
    from sameplace.web.api.schemas import json_schema, openapi

    match of:
        case "answer-avro":
            print_json(answers.SCHEMA)
        case "asyncapi":
            print_json(asyncapi(topics.names, output_topic, dead_letter_topic))
        case "openapi":
            print_json(openapi())
        case _:
            print_json(json_schema({"event": Event, "answer": Answer, "dead-letter": DeadLetter}[of]))
