"""Decisions that are made in Chromium while two workers decide events."""

from playwright.sync_api import expect

from tests.support import redis_faults
from tests.support.browser import agree, button, card, choose, search, sign_in
from tests.support.waiting import wait_until
from tests.support.web import TOKEN, start_worker, vague_and_two

RECORDS = ("vague", "west-1", "west-2", "east-1", "east-2", "oak")


def test_they_reach_the_output_topic_and_survive_a_wipe_of_redis(page, pipeline, private_redis):
    pipeline.start_worker("--session-timeout", 60)
    worker = start_worker(pipeline, TOKEN)
    vague, west, east = vague_and_two(worker)
    oak = worker.assign(oak="7 Oak Avenue, Dover, DE")[0]["cluster_id"]
    streets = iter(("Ash", "Elm", "Fir", "Yew", "Bay", "Box", "Fig"))

    def decide(verb, reason):
        street = next(streets)
        pipeline.send({"id": f"{street}{n}", "address": f"{n} {street} Road, Salem, OR"} for n in range(1, 200))
        agree(page, verb, reason)

    page.goto(f"{worker.url}/#/review")
    sign_in(page, TOKEN)
    button(page.locator(".pair", has_text="01103"), "Keep apart").click()
    button(page.locator(".pair", has_text="62701"), "Merge").click()
    decide("Merge", "rang them")
    expect(page.locator(".settled")).to_have_count(2)
    search(page, east)
    page.get_by_label("Select east-2").check()
    button(page, "Move…").click()
    choose(page, oak)
    decide("Move", "forwarded")
    expect(card(page, "Decisions")).to_contain_text("forwarded")
    search(page, west)
    page.get_by_label("Select west-2").check()
    button(page, "Erase…").click()
    decide("Erase", "request 12")
    expect(card(page, "Decisions")).to_contain_text("request 12")
    page.get_by_label("Select west-1").check()
    button(page, "Split off selected").click()
    decide("Split", "a slip")
    button(card(page, "Decisions").get_by_role("listitem").filter(has_text="a slip"), "Undo").click()
    decide("Undo", "put back")
    expect(card(page, "Decisions")).to_contain_text("put back")

    expected = {"vague": west, "west-1": west, "west-2": None, "east-1": east, "east-2": oak, "oak": oak}
    log = worker.get("/v1/decisions")
    assert [entry["decision"] for entry in log] == ["undo_split", "split", "erase", "move", "merge", "keep_apart"]
    assert {entry["actor"] for entry in log} == {"admin"}
    pipeline.drain(*pipeline.workers)
    wait_until(lambda: not worker.get("/v1/stats")["undelivered_batches"], "the outbox to empty")
    table, records = pipeline.current(), worker.get("/v1/stats")["records"]
    assert {id: table[id].get("cluster_id") for id in RECORDS} == expected

    redis_faults.wipe(private_redis)
    pipeline.send([{"id": "later", "address": "12 Main Street, Springfield", "country": "US"}])
    wait_until(lambda: worker.send("GET", "/v1/stats").json.get("records") == records + 1, "the recovery")
    assert {id: worker.send("GET", f"/v1/records/{id}").json.get("cluster_id") for id in RECORDS} == expected
    assert (worker.get("/v1/decisions"), worker.get("/v1/records/later")["cluster_id"]) == (log, west)

    page.reload()
    expect(card(page, "Decisions")).to_contain_text("rang them")
    button(page, "Unmerge").click()
    decide("Unmerge", "after all")
    wait_until(lambda: pipeline.current()["later"]["cluster_id"] == vague, "the unmerge in Kafka")
