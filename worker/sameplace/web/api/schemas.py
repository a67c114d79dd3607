"""JSON Schemas of events and answers, and the OpenAPI document, all made from the code's own types."""

import inspect
from collections.abc import Callable
from importlib.metadata import version
from typing import Any, get_args

import msgspec

from sameplace.core.answers import Rejected
from sameplace.core.events import Event
from sameplace.web.api.endpoint import Endpoint, PostedEvents
from sameplace.web.api.handlers import ENDPOINTS
from sameplace.web.api.replies import Problem
from sameplace.web.api.requests import MAX_EVENTS

Schema = dict[str, Any]

_DIALECT = "https://json-schema.org/draft/2020-12/schema"
_COMPONENT = "#/components/schemas/{name}"
_PROBES = {
    "/healthz": "Say whether the process works. It fails only when a restart would help.",
    "/readyz": "Say whether a worker is deciding events, or a server can use its store.",
    "/metrics": "Give Prometheus metrics.",
}


def json_schema(shape: Any) -> Schema:
    (root,), definitions = msgspec.json.schema_components([shape])
    return {"$schema": _DIALECT, **root, "$defs": _with_event_rules(definitions)}


def component_schemas(shapes: list[Any]) -> dict[str, Schema]:
    return _with_event_rules(msgspec.json.schema_components(shapes, ref_template=_COMPONENT)[1])


def openapi() -> Schema:
    components: dict[str, Schema] = {}

    def schema_of(shape: Any) -> Schema:
        (schema,), definitions = msgspec.json.schema_components([shape], ref_template=_COMPONENT)
        components.update(definitions)
        return schema

    paths: dict[str, Schema] = {path: {"get": _probe(path)} for path in _PROBES}
    for endpoint in ENDPOINTS:
        paths.setdefault(endpoint.path, {})[endpoint.method.lower()] = _operation(endpoint, schema_of)
    return {
        "openapi": "3.1.0",
        "info": {"title": "sameplace", "version": version("sameplace")},
        "paths": paths,
        "security": [{"token": []}, {}],
        "components": {
            "schemas": _with_event_rules(components),
            "securitySchemes": {
                "token": {"type": "http", "scheme": "bearer", "description": "Needed unless the server has no token."}
            },
        },
    }


def _operation(endpoint: Endpoint, schema_of: Callable[[Any], Schema]) -> Schema:
    problem = schema_of(Problem)
    responses = {"default": _json(problem, "The request failed.")}
    operation: Schema = {"operationId": endpoint.work.__name__, "summary": inspect.getdoc(endpoint.work)}
    operation["description"] = f"Needs the role `{endpoint.least_role}`."
    if endpoint.asked == PostedEvents:
        # msgspec describes a union only of tagged types, so each kind of result is described alone.
        results = {"anyOf": [schema_of(shape) for shape in get_args(get_args(endpoint.returns)[0])]}
        operation["requestBody"] = {"required": True, **_json(_one_or_many(schema_of(Event)), "One event, or many.")}
        responses["200"] = _json(_one_or_many(results), "One result, or one for each event in order.")
        responses["422"] = _json({"anyOf": [schema_of(Rejected), problem]}, "The one event is not valid.")
        return operation | {"responses": responses}
    if endpoint.method == "POST":
        operation["requestBody"] = {"required": True, **_json(schema_of(endpoint.asked), "What to do.")}
    else:
        operation["parameters"] = _parameters(endpoint)
    responses["200"] = _json(schema_of(endpoint.returns), "The result.")
    return operation | {"responses": responses}


def _parameters(endpoint: Endpoint) -> list[Schema]:
    shape = msgspec.json.schema(endpoint.asked)["$defs"][endpoint.asked.__name__]
    in_path = {name: f"{{{name}}}" in endpoint.path for name in shape["properties"]}
    required = shape["required"]
    return [
        {"name": name, "in": "path" if in_path[name] else "query", "required": name in required, "schema": schema}
        for name, schema in shape["properties"].items()
    ]


def _probe(path: str) -> Schema:
    text = {"content": {"text/plain": {"schema": {"type": "string"}}}}
    operation = {"operationId": path[1:], "summary": _PROBES[path], "responses": {"200": {"description": "", **text}}}
    if path == "/metrics":
        return operation
    responses = {"200": {"description": "Yes.", **text}, "503": {"description": "No.", **text}}
    return operation | {"responses": responses, "security": []}


def _json(schema: Schema, description: str) -> Schema:
    return {"description": description, "content": {"application/json": {"schema": schema}}}


def _one_or_many(schema: Schema) -> Schema:
    return {"anyOf": [schema, {"type": "array", "items": schema, "maxItems": MAX_EVENTS}]}


def _with_event_rules(definitions: dict[str, Schema]) -> dict[str, Schema]:
    """Adds what the type cannot say: an event is a delete, or has some part of an address."""
    if event := definitions.get(Event.__name__):
        del event["additionalProperties"]  # `decode_event` deals with other keys
        event["properties"]["part_of"] = {"description": "The id that this one is a further row of. Else ignored."}
        parts = ("address", "street", "number", "city", "postcode")
        event["anyOf"] = [
            {"required": ["op"], "properties": {"op": {"const": "delete"}}},
            *({"required": [part], "properties": {part: {"not": {"type": "null"}}}} for part in parts),
        ]
    return definitions
