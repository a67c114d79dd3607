"""Operators' decisions over HTTP, and the labels that they make."""

import json

import pytest
from typer.testing import CliRunner

from sameplace.cli import app
from sameplace.evaluation import labelling
from sameplace.stores import open_store
from tests.support.engines import engine_on
from tests.support.web import NAMED_TOKENS, Client, server_on, vague_and_two


def test_every_kind_is_logged_under_the_tokens_name_with_its_reason(engine):
    with server_on(engine, named=NAMED_TOKENS.values()) as server:
        api = Client(server.port, NAMED_TOKENS["mend"].secret)
        vague, west, east = vague_and_two(api)
        apart = api.post("/v1/keep-apart", {"first": vague, "second": east, "reason": "0"})
        orders = {
            "undo": {"decision_id": apart["decision_id"]},
            "merge": {"merged": vague, "kept": west},
            "unmerge": {"merged": vague},
            "split": {"cluster_id": west, "record_ids": ["west-2"]},
            "move": {"record_ids": ["east-2"], "to": vague},
            "erase": {"record_ids": ["east-1"]},
        }
        for number, (name, order) in enumerate(orders.items(), 1):
            api.post(f"/v1/{name}", order | {"reason": str(number)})
        api.send("DELETE", "/v1/records/west-1")
        log = api.get("/v1/decisions")[::-1]
    assert [entry["reason"] for entry in log] == [*"0123456", ""]
    assert {entry["actor"] for entry in log} == {"mona"}
    assert [entry["decision"] for entry in log[-2:]] == ["erase", "erase"]


@pytest.mark.parametrize("name", ["merge", "keep-apart", "split", "move", "erase"])
def test_a_stale_decision_gets_409_and_a_fresh_one_is_made(api, name):
    vague, west, east = vague_and_two(api)
    compare = f"/v1/compare?first={west}&second={east}"
    seen = api.get(compare)["seen"]
    api.post("/v1/merge", {"merged": vague, "kept": west})
    sides = {"merged": west, "kept": east, "first": west, "second": east, "cluster_id": west, "to": east}
    order = sides | {"record_ids": ["west-1"]}
    assert api.send("POST", f"/v1/{name}", order | {"seen": seen}).status == 409
    assert len(api.get("/v1/decisions")) == 1
    api.post(f"/v1/{name}", order | {"seen": api.get(compare)["seen"]})
    assert len(api.get("/v1/decisions")) == 2


def test_the_estimate_and_tune_count_the_same_labels(tmp_path):
    with engine_on(open_store(str(tmp_path / "places.db"))) as engine, server_on(engine) as api:
        for number in range(1, 11):
            api.assign(
                **{f"{number}{street}": f"{number} {street} Road, Austin, TX" for street in ("Miller", "Milner")}
            )
        for number, pair in enumerate(api.post("/v1/pairs", {"order": "instructive"})["pairs"]):
            first, second = (pair["comparison"][side]["cluster_id"] for side in ("first", "second"))
            order = {"merged": first, "kept": second, "first": first, "second": second}
            api.post("/v1/merge" if number < 6 else "/v1/keep-apart", order)
            estimate = api.get("/v1/accuracy")
    assert (estimate["same"], estimate["different"], estimate["measures"]["split_off"]) == (6, 4, 6)
    options = "--state", tmp_path / "places.db", "-o", tmp_path / "tuned.toml", "--json"
    chosen = json.loads(CliRunner().invoke(app, ["tune", *map(str, options)]).stdout)["chosen"]
    assert [chosen["tuning"][key] + chosen["held_out"][key] for key in ("pairs", "split_off")] == [10, 6]


def test_a_label_makes_its_like_less_instructive(api):
    def best_kind():
        return api.post("/v1/pairs", {"order": "instructive"})["pairs"][0]["kind"]

    for number in range(1, 41):
        api.assign(**{f"{number}{end}": f"{number} Mill Road, {end}" for end in ("Dover, DE", "Salem, OR", "")})
        api.assign(**{f"{number}{street}": f"{number} {street} Road, Austin, TX" for street in ("Miller", "Milner")})
    before = best_kind()
    for pair in [pair for pair in api.get("/v1/review?limit=1000") if pair["kind"] == before][::-1][:30]:
        api.post("/v1/keep-apart", {side: pair[side]["cluster_id"] for side in ("first", "second")})
    api.get("/v1/accuracy")
    assert before != best_kind()
    assert before in {pair["kind"] for pair in api.get("/v1/review")}


def test_the_estimate_catches_up_in_steps_and_drops_what_is_undone_or_erased(api, monkeypatch):
    def counts():
        found = api.get("/v1/accuracy")
        return found["same"], found["different"], found["pending"]

    monkeypatch.setattr(labelling, "_JUDGED_AFTER_A_CHANGE", 1)
    vague, west, east = vague_and_two(api)
    api.post("/v1/keep-apart", {"first": vague, "second": east})
    (merge, _) = api.post("/v1/merge", {"merged": vague, "kept": west})
    assert [counts(), counts()] == [(1, 0, 1), (1, 1, 0)]
    api.post("/v1/undo", {"decision_id": merge["decision_id"]})
    assert counts() == (0, 1, 0)
    api.post("/v1/erase", {"record_ids": ["vague"]})
    assert counts() == (0, 0, 0)
