"""What release 0.1.0 stored opens whole, by the steps of the changelog. `write_fixtures.py` says how it was made."""

import json
import re

import pytest

from tests.release.stored import Stored
from tests.support.pipeline import Pipeline
from tests.support.waiting import wait_until

SAME_AS = {
    "flat-2": "Lindenallee 7 Whg 2, Berlin 10115",
    "corner-flat-9": "Uferstr. 2, Whg. 9, 10115 Berlin",
    "stays": "AMSELWEG 3, 20095 HAMBURG",
    "corrected": "Hafenstr. 8, 28195 Bremen",
}


@pytest.fixture
def pipeline(brokers, redis_url, tmp_path):
    with Pipeline(brokers, redis_url, tmp_path, partitions=2) as pipeline:
        yield pipeline


def lines_of(export, *types):
    lines = [line for line in map(json.loads, export.splitlines()) if line["type"] in types]
    return sorted(lines, key=lambda line: line.get("id") or line["old_id"])


def ids_of(answer):
    return answer.get("cluster_id"), answer.get("unit_id", answer.get("cluster_id"))


def latest(answers):
    return {answer["id"]: answer for answer in sorted(answers, key=lambda answer: answer["version"])}


def without_new_keys(answer):
    """An answer that 0.1.0 left in its outbox has them empty."""
    return {key: value for key, value in answer.items() if value or key not in ("address", "register_id")}


def assert_goes_on(pipeline, stored, answers):
    """New addresses get the old ids, and the ids that a merge replaced still lead somewhere."""
    current = latest(answers)
    events = "".join(json.dumps({"id": f"new-{id}", "address": text}) + "\n" for id, text in SAME_AS.items())
    for id, line in zip(SAME_AS, pipeline.run("cluster", "-", stdin=events).splitlines(), strict=True):
        assert ids_of(json.loads(line)) == ids_of(current[id])
        assert json.loads(line)["version"] > max(answer["version"] for answer in answers)
    for old_id in ids_of(stored.first["corner-flat-1"]):
        assert json.loads(pipeline.run("show", old_id))["cluster_id"] == current["house"]["cluster_id"]


@pytest.mark.parametrize("source", ["store", "export"])
@pytest.mark.parametrize("kind", ["sqlite", "redis"])
def test_a_store_and_its_export_are_whole_and_their_outbox_is_sent(pipeline, tmp_path, kind, source):
    stored = Stored(kind)
    stored.lay_topics(pipeline)
    if kind == "sqlite":
        pipeline.state = tmp_path / "places.db"
    if source == "store":
        stored.lay_store(pipeline.state)
        assert lines_of(pipeline.run("export"), "record") == lines_of(stored.export(), "record")
        pipeline.run("reindex")
    else:
        pipeline.run("restore", "-", stdin=stored.export(), SAMEPLACE_BROKERS="")

    assert lines_of(pipeline.run("export"), "record", "redirect") == lines_of(stored.export(), "record", "redirect")
    assert (
        json.loads(pipeline.run("stats"))["largest"][0]["cluster_id"] == latest(stored.answers)["house"]["cluster_id"]
    )
    assert not re.search('"name":"(live:|largest)', pipeline.run("export"))
    [pair], [was] = map(json.loads, pipeline.run("review").splitlines()), stored.review
    assert [pair[side]["cluster_id"] for side in ("first", "second")] == [
        was[side]["cluster_id"] for side in ("first", "second")
    ]

    worker = pipeline.start_worker()
    wait_until(lambda: len(pipeline.answers()) >= len(stored.answers) and pipeline.letters(), "the outbox")
    pipeline.drain(worker)
    sent = {id: without_new_keys(answer) for id, answer in latest(pipeline.answers()).items()}
    assert sent == latest(stored.answers)
    assert [letter["original"] for letter in pipeline.letters()] == [letter["original"] for letter in stored.letters]
    assert_goes_on(pipeline, stored, stored.answers)


def test_a_store_moves_to_a_cluster_by_export_and_restore_and_its_workers_go_on(pipeline, cluster_url):
    stored = Stored("redis")
    stored.lay_topics(pipeline)
    stored.lay_store(pipeline.state)
    export = pipeline.run("export")

    pipeline.state = cluster_url
    pipeline.run("restore", "-", stdin=export)
    assert lines_of(pipeline.run("export"), "record", "redirect") == lines_of(stored.export(), "record", "redirect")

    worker = pipeline.start_worker()
    pipeline.send([{"id": f"sent-{id}", "address": text} for id, text in SAME_AS.items()])
    pipeline.drain(worker)
    wait_until(lambda: len(pipeline.answers()) >= len(stored.answers) + len(SAME_AS), "the outbox")
    now, before = pipeline.current(), latest(stored.answers)
    assert {id: without_new_keys(now[id]) for id in before} == before
    assert all(ids_of(now[f"sent-{id}"]) == ids_of(before[id]) for id in SAME_AS)


def test_an_output_topic_alone_refills_a_store(pipeline):
    stored = Stored("redis")
    stored.lay_topics(pipeline)
    published = pipeline.answers()

    pipeline.run("restore")

    records = {id: answer for id, answer in latest(published).items() if answer["type"] in ("assigned", "unplaced")}
    restored = lines_of(pipeline.run("export"), "record")
    assert {line["id"]: ids_of(line) for line in restored} == {id: ids_of(answer) for id, answer in records.items()}
    assert [line["id"] for line in restored if line.get("pinned")] == ["split-off"]
    assert json.loads(pipeline.run("stats"))["largest"][0]["records"] > 1
    assert_goes_on(pipeline, stored, published)
