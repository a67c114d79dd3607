import json

import pytest
from jsonschema import Draft7Validator
from typer.testing import CliRunner

import sameplace
from sameplace.cli import app
from sameplace.kafka.serialization import PLAIN_JSON
from scripts.servers import ROOT


def printed(*arguments):
    return json.loads(CliRunner().invoke(app, ["schema", *arguments]).stdout)


@pytest.mark.parametrize(("name", "file"), [("asyncapi", "asyncapi.json"), ("answer-avro", "answer.avsc")])
def test_the_published_documents_are_current(name, file):
    path = f"docs/schemas/{file}"
    assert json.loads((ROOT / path).read_bytes()) == printed(name), f"run: sameplace schema {name} > {path}"


@pytest.mark.full
def test_the_document_is_valid_asyncapi():
    official = Draft7Validator(json.loads((ROOT / ".services/asyncapi-specs/3.0.0.json").read_bytes()))
    document = printed("asyncapi", "--input-topic", "orders,shop.customers")
    official.validate(document)
    document["components"]["schemas"]["Event"]["type"] = "address"
    assert not official.is_valid(document)


def test_each_real_message_fits_one_message_of_its_channel():
    document = printed("asyncapi", "--input-topic", "orders", "--input-topic", "shop.customers")
    assert [document["channels"][name]["address"] for name in ("events", "events2")] == ["orders", "shop.customers"]

    def fitting(channel, value):
        messages = document["channels"][channel]["messages"]
        schemas = {name: one["payload"] | {"components": document["components"]} for name, one in messages.items()}
        return [name for name, schema in schemas.items() if Draft7Validator(schema).is_valid(value)]

    assert (fitting("events", {"address": "9 Alder St, Dover"}), fitting("events", {"address": 5})) == (["Event"], [])
    with sameplace.open_store() as places:
        for answer in (places.assign("9 Alder St, Dover"), places.assign("n/a")):
            assert fitting("answers", json.loads(PLAIN_JSON.encode_answer(answer))) == [type(answer).__name__]
