import json

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator
from openapi_spec_validator import validate
from typer.testing import CliRunner

from sameplace.cli import app
from sameplace.core.answers import Answer
from sameplace.core.events import Event, decode_event
from sameplace.web.api.handlers import ENDPOINTS
from sameplace.web.api.schemas import json_schema
from scripts.servers import ROOT
from tests.support.registers import switch_to
from tests.support.web import vague_and_two

EVENT_SCHEMA = Draft202012Validator(json_schema(Event))
MAIN, OAK = "12 Main Street Apt 4, Dover, DE 19901", "7 Oak Avenue, Dover, DE 19901"


@pytest.mark.parametrize("name", ["event", "answer", "dead-letter"])
def test_the_published_schemas_are_current(name):
    schema = json.loads(CliRunner().invoke(app, ["schema", name]).stdout)
    Draft202012Validator.check_schema(schema)
    path = f"docs/schemas/{name}.json"
    assert json.loads((ROOT / path).read_bytes()) == schema, f"run: sameplace schema {name} > {path}"


@settings(max_examples=300, derandomize=True, deadline=None)
@given(
    st.dictionaries(
        st.sampled_from([*Event.__struct_fields__, "other"]),
        st.sampled_from([None, "", "text", "x" * 1001, "delete", "upsert", 5, 1.5, True, [], {}]),
        max_size=3,
    )
)
def test_the_event_schema_and_the_decoder_agree(event):
    decoded = decode_event(msgspec.json.encode(event), "key", fallback_names_record=True)
    assert EVENT_SCHEMA.is_valid(event) == isinstance(decoded, Event)


def test_every_operation_answers_as_the_openapi_document_says(api, engine):
    switch_to(engine, {"main": MAIN})
    document = api.get("/openapi.json")
    validate(document)
    main, oak, *_ = (answer["cluster_id"] for answer in api.assign(a=MAIN, b=OAK, c=MAIN, d=MAIN, e=MAIN))
    vague_and_two(api)
    apart = api.post("/v1/keep-apart", {"first": main, "second": oak})
    queries = {"/v1/compare": f"?first={main}&second={oak}", "/v1/merge-preview": f"?merged={main}&kept={oak}"}
    events = [{"address": MAIN, "meta": [1]}, {"address": "n/a"}, {"id": "c", "op": "delete"}, {}]
    calls = [
        *(
            ("POST", f"/v1/{name}", body)
            for name in ("parse", "lookup", "match", "assign")
            for body in (events, events[0])
        ),
        ("POST", "/v1/explain", {"first": MAIN, "second": {"address": OAK}}),
        ("POST", "/v1/find", {"text": "a"}),
        ("POST", "/v1/neighbours", {"address": MAIN.replace("12", "14")}),
        ("POST", "/v1/places", {}),
        ("POST", "/v1/members", {"id": main, "text": "main"}),
        *(("POST", "/v1/pairs", {"order": order}) for order in ("likeliest", "instructive")),
        ("POST", "/v1/undo", {"decision_id": apart["decision_id"]}),
        ("POST", "/v1/keep-apart", {"first": main, "second": oak}),
        ("POST", "/v1/merge", {"merged": oak, "kept": main, "reason": "one door"}),
        ("POST", "/v1/unmerge", {"merged": oak}),
        ("POST", "/v1/split", {"cluster_id": main, "record_ids": ["d"]}),
        ("POST", "/v1/move", {"record_ids": ["e"], "to": oak}),
        *(("GET", endpoint.path, None) for endpoint in ENDPOINTS if endpoint.method == "GET"),
        ("POST", "/v1/erase", {"record_ids": ["e"]}),
        ("DELETE", "/v1/records/{id}", None),
    ]
    assert {call[:2] for call in calls} == {(endpoint.method, endpoint.path) for endpoint in ENDPOINTS}

    def check(value, part):
        schema = part["content"]["application/json"]["schema"]
        Draft202012Validator(schema | {"components": document["components"]}).validate(value)

    answer_schema = Draft202012Validator(json_schema(Answer))
    for method, path, body in calls:
        operation = document["paths"][path][method.lower()]
        reply = api.send(method, path.format(id=main if "clusters" in path else "a") + queries.get(path, ""), body)
        assert reply.status == 200, path
        check(reply.json, operation["responses"]["200"])
        if isinstance(body, dict):
            check(body, operation["requestBody"])
        if path in ("/v1/assign", "/v1/merge", "/v1/split") and isinstance(reply.json, list):
            for answer in reply.json:
                answer_schema.validate(answer)
