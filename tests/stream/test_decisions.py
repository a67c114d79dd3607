"""Decisions that are made beside a running worker reach the output topic, and come back from it."""

import json

import redis
from jsonschema import Draft202012Validator

import sameplace
from scripts.servers import ROOT
from tests.support.waiting import wait_until

ADDRESSES = {
    "west": "12 Main St Apt 1, Springfield, IL 62701, USA",
    "east": "12 Main St Apt 1, Springfield, MA 01103, USA",
    "vague": "12 Main St Apt 1, Springfield, USA",
    **dict.fromkeys(("stays", "split", "moved", "erased"), "9 Alder St, Dover, DE, USA"),
}


def test_decisions_survive_a_wipe_of_redis(pipeline, private_redis):
    worker = pipeline.start_worker()
    with sameplace.open_store(private_redis.url) as places:
        worker.wait_for("running")
        first = {id: places.assign(address, id) for id, address in ADDRESSES.items()}
        west, east, vague, alder = (first[id].cluster_id for id in ("west", "east", "vague", "stays"))
        places.keep_apart(vague, east, actor="anna", reason="another postcode")
        places.undo(places.keep_apart(vague, west)[0].decision_id)
        places.merge(west, alder)
        places.unmerge(west)
        places.split(alder, "split")
        places.move("moved", west)
        places.merge(east, alder)
        last = places.erase("erased", reason="asked for")
        log, pairs, seen = places.decisions(), places.review(), places.stamps(west, alder)
        wait_until(
            lambda: (
                len({answer["version"] for answer in pipeline.answers()}) == last.version - first["west"].version + 1
            )
        )

    with redis.Redis.from_url(private_redis.url) as client:
        client.flushall()
    pipeline.send([{"id": "later", "address": ADDRESSES["west"]}])
    pipeline.drain(worker)

    with sameplace.open_store(private_redis.url) as places:
        assert len(log) == 9 and places.decisions() == log
        assert [(pair.first.cluster_id, pair.second.cluster_id) for pair in pairs] == [(vague, west)]
        assert [pair.cursor for pair in places.review()] == [pairs[0].cursor]
        assert sorted(member.id for member in places.show(west).members) == ["later", "moved", "west"]
        assert places.unmerge(east, seen=seen)[1].unit_id == first["east"].unit_id
    assert pipeline.current()["later"]["unit_id"] == first["west"].unit_id
    schema = Draft202012Validator(json.loads((ROOT / "docs/schemas/answer.json").read_bytes()))
    for answer in pipeline.answers():  # and nothing that a consumer of release 0.1.0 does not know
        schema.validate(answer)
        assert answer["type"] in ("assigned", "removed", "merged", "split")
        assert answer.get("cause", "event") in ("event", "merged", "split")
