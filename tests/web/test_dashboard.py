"""The dashboard in Chromium, served by a real worker."""

import json
import re
from contextlib import closing
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest
from playwright.sync_api import expect

from sameplace.core.clusters.review import Pair, list_for_review
from sameplace.core.ids import stored_id
from sameplace.stores import open_store
from scripts.servers import HOST, RedisServer
from tests.support.browser import agree, button, card, search
from tests.support.engines import engine_on
from tests.support.pipeline import Pipeline
from tests.support.waiting import wait_until
from tests.support.web import start_worker

MARKUP = '<img src=x onerror="document.title=1"><b>bold</b>'
ORDERS = {
    "order-1": "12 Main Street, Dover, DE 19901",
    "order-2": "12 Main St Apt 4, Dover DE",
    "order-3": "12 MAIN STREET DOVER DE 19901",
    "order-4": "n/a",
}


@pytest.fixture(scope="module")
def stream(brokers, tmp_path_factory):
    folder = tmp_path_factory.mktemp("dashboard")
    with RedisServer(folder) as redis, Pipeline(brokers, redis.url, folder, partitions=2) as pipeline:
        yield pipeline


@pytest.fixture(scope="module")
def worker(stream):
    worker = start_worker(stream)
    events = [{"id": id, "address": address, "country": "US"} for id, address in ORDERS.items()]
    events.append({"id": "broken", "address": 12})
    stream.send_raw((b"one partition", json.dumps(event).encode()) for event in events)
    wait_until(lambda: worker.get("/v1/dead-letters"), "the events' figures")
    return worker


def list_pair(stream, kind, clusters):
    with engine_on(open_store(stream.state)) as engine:
        engine.transact(lambda tx: list_for_review(tx, Pair(kind, 1.0, *map(stored_id, clusters))))
    return clusters


def published(stream, **wanted):
    return wait_until(lambda: [a for a in stream.answers() if wanted.items() <= a.items()], "the answer in Kafka")


def test_the_overview_shows_health_and_follows_the_stream(page, stream, worker):
    page.goto(worker.url)
    expect(page.locator("#health")).to_contain_text("Healthy1 worker on 2 partitions")
    expect(page.locator(".note")).to_contain_text("One replica only")
    expect(card(page, "Rejects by cause")).to_contain_text("wrong type1")
    expect(card(page, "Countries")).to_contain_text("United States")

    stream.send([{"id": "later", "address": "Korunní 8, Praha", "country": "CZ"}])
    expect(card(page, "Countries")).to_contain_text("Czechia1")
    for title in ("Throughput", "Lag", "Latency", "New against joined", "Store size"):
        expect(card(page, title).locator("path.line").first).to_have_attribute("d", re.compile(r"^M[\d.]+,[\d.]+L"))
    card(page, "Store size").locator(".plot").hover()
    expect(page.locator(".tip")).to_contain_text("in use")
    expect(card(page, "Scores").locator("li")).to_have_count(8)

    page.get_by_role("link", name="Day").click()
    card(page, "Largest clusters").get_by_role("link", name="12 Main").click()
    expect(card(page, "Records")).to_contain_text("order-3")


def test_trying_an_address_shows_its_parse_and_evidence_and_stores_nothing(page, worker):
    records = worker.get("/v1/stats")["records"]
    page.goto(f"{worker.url}/#/try")
    page.get_by_label("Address", exact=True).fill("12 Main St, Dover, DE 19901")
    expect(page.locator(".banner")).to_contain_text("Would join")
    expect(page.locator(".part", has_text="street").locator("mark")).to_have_text("Main St")
    colours = page.locator("mark").evaluate_all("marks => marks.map(mark => getComputedStyle(mark).backgroundColor)")
    assert len(set(colours)) == len(colours) == 5
    expect(page.locator(".candidate")).to_contain_text("same street")
    page.get_by_label("Address", exact=True).fill("12 Mian St, Dover, DE 19901")
    expect(page.locator(".candidate th").last).to_have_text("Share")
    expect(page.locator(".candidate tr", has_text="Mian St").locator("td").last).to_have_text(
        re.compile(r"^-\d\.\d\d$")
    )

    page.get_by_label("Address", exact=True).fill("🏠🏠 97 Main St, Dover, DE 19901")
    expect(page.locator(".banner")).not_to_contain_text("Would join")
    expect(page.locator("mark").last).to_have_text("19901")  # an emoji is one code point, and two in JavaScript
    assert worker.get("/v1/stats")["records"] == records


def test_a_cluster_is_found_by_address_or_id_and_says_why(page, worker):
    cluster = worker.get("/v1/records/order-1")["cluster_id"]
    for text in ("12 main st, dover de", cluster, "order-2"):
        page.goto(f"{worker.url}/#/review")
        search(page, text)
        expect(page).to_have_url(f"{worker.url}/#/cluster/{cluster}")
        expect(card(page, "Records")).to_contain_text(ORDERS["order-2"])
    expect(page.locator(".marked")).to_contain_text("order-2")
    expect(page.locator(".candidate")).to_contain_text("its cluster")

    search(page, "order-4")
    expect(page.locator("main .banner")).to_contain_text("The record order-4 is in no cluster")
    search(page, "99 Nowhere Road, Dover, DE")
    expect(page.locator("main .banner")).to_contain_text("Would found a new place")
    page.goto(f"{worker.url}/#/cluster/nonsense")
    expect(page.locator("main .banner")).to_contain_text("not a cluster or unit id")


def test_a_dead_letter_is_listed_with_its_cause_and_place(page, stream, worker):
    (letter,) = stream.letters()
    page.goto(f"{worker.url}/#/dead-letters")
    where = [str(letter[key]) for key in ("topic", "partition", "offset")]
    expect(page.get_by_role("cell")).to_have_text([re.compile(r"\d"), "wrong type", re.compile("^address has"), *where])


def test_html_in_an_address_or_an_id_stays_text_on_every_page(page, stream, worker):
    def shows_markup_as_text(part):
        expect(part).to_contain_text("<img src=x")
        assert (page.locator("main img, main b:text-is('bold')").count(), page.title()) == (0, "sameplace")

    fields = {"street": "Oak Road", "number": "3", "city": f"Dover {MARKUP}", "country": "US"}
    stream.send([{"id": f"{MARKUP}/{number}", **fields} for number in range(2)])
    (answer,) = published(stream, id=f"{MARKUP}/1")
    other = worker.assign(other="4 Oak Road, Dover, DE")[0]["cluster_id"]
    list_pair(stream, "twin", [answer["cluster_id"], other])

    page.goto(f"{worker.url}/#/review")
    shows_markup_as_text(page.locator(".pair", has_text="twin"))
    search(page, f"{MARKUP}/1")
    shows_markup_as_text(page.locator("h1", has_text="Oak Road"))
    shows_markup_as_text(page.locator(".marked"))
    shows_markup_as_text(page.locator(".candidate").first)
    page.get_by_label(f"Select {MARKUP}/1").check()
    button(page, "Split off selected").click()
    agree(page, "Split", MARKUP)
    expect(page.locator(".log q")).to_have_text(MARKUP)
    page.get_by_role("link", name="Places").click()
    shows_markup_as_text(page.locator(".places"))
    page.get_by_role("link", name="Try an address").click()
    page.get_by_label("Address", exact=True).fill(f"3 Oak Road {MARKUP}, Dover")
    expect(page.locator(".parse")).to_contain_text("onerror")
    assert (page.locator("main img, main b").count(), page.title()) == (0, "sameplace")


def test_another_sites_page_can_neither_read_nor_change(browser, worker, tmp_path):
    attempts = """async (url) => {
        const body = JSON.stringify({id: "planted", address: "1 Other Street, Dover, DE"});
        const json = {"Content-Type": "application/json"};
        const outcome = (request) => request.then((reply) => reply.text(), () => "");
        return Promise.all([
            fetch(`${url}/v1/records/order-1`),
            fetch(`${url}/v1/assign`, {method: "POST", body, headers: json}),
            fetch(`${url}/v1/assign`, {method: "POST", body, mode: "no-cors"}),
        ].map(outcome));
    }"""
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer((HOST, 0), handler) as site, closing(browser.new_page()) as page:
        Thread(target=site.serve_forever, daemon=True).start()
        page.goto(f"http://{HOST}:{site.server_port}")
        read = page.evaluate(attempts, worker.url)
        site.shutdown()
        assert read == ["", "", ""]
        assert worker.send("GET", "/v1/records/planted").status == 404

        page.goto(worker.url)  # the same script does work from our own page
        assert "Main Street" in page.evaluate(attempts, worker.url)[0]
