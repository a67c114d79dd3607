"""The overview and the dead letters in Chromium, for a simulated group whose every figure is known."""

import re
import signal

import pytest
from playwright.sync_api import expect

from sameplace.core.events import decode_event
from sameplace.core.storage.notices import Notice
from sameplace.engine.housekeeping import rebuild_figures
from sameplace.monitoring import reporter
from sameplace.stores import open_store
from sameplace.web.api import backend
from tests.support.browser import assert_usable, card, on_each_screen, refresh
from tests.support.engines import assign, engine_on
from tests.support.group import Group
from tests.support.web import server_on

pytestmark = on_each_screen
LONG = "14 Llanfairpwllgwyngyllgogerychwyrndrobwllllantysiliogogogoch Memorial Boulevard North, Dover, DE 19901"


@pytest.fixture
def group(engine, monkeypatch):
    monkeypatch.setattr(reporter, "SAVE_SECONDS", 3600)  # the server's own saves would race with the test's clock
    return Group(engine, monkeypatch)


@pytest.fixture
def visit(page, group, api):
    page.clock.install()
    return lambda name: page.goto(f"{api.url}/#/{name}")


def figure(page, name):
    return page.locator(".figure", has=page.get_by_text(name, exact=True))


def point_at(plot, share, screen):
    position = {"x": share * plot.bounding_box()["width"], "y": 60}
    (plot.tap if screen == "phone" else plot.hover)(position=position)


def test_a_day_of_several_workers_is_read_by_pointer_and_keyboard(page, screen, group, visit):
    one, two, events = group.worker("one", {0: 1}), group.worker("two", {1: 2}), [group.joined] * 150
    group.run(12 * 3600, one, two, every=300, notices=events)
    group.run(6 * 3600, one, two, group.worker("three", {2: 4}), every=300, notices=events, latency=305)
    group.now += 2 * 3600
    group.run(4 * 3600 - 300, group.worker("four", {0: 0, 1: 0, 2: 0}), every=300, notices=events)
    visit("overview/24h")
    ticks = ["08:00Fri 15 Jan", "20:00", "08:00Sat 16 Jan"]
    expect(card(page, "Throughput").locator(".x span")).to_have_text(ticks)

    tip = page.locator(".tip")
    point_at(card(page, "Throughput").get_by_role("slider"), 24.5 / 96, screen)
    expect(tip).to_contain_text("Fri 15 Jan 14:00–14:15events/s: 1unplaced: 0")
    point_at(card(page, "Latency").get_by_role("slider"), 68.5 / 96, screen)
    expect(tip).to_contain_text("Sat 16 Jan 01:00–01:15p99: 5.08 min")
    assert_usable(page)

    page.mouse.move(0, 0)
    page.get_by_role("link", name="Day").focus()
    for key in ("Tab", "Home", *["PageUp"] * 6):
        page.keyboard.press(key)
    expect(tip).to_contain_text("Fri 15 Jan 23:00–23:15events/s: 1.5")
    for key in ("End", "PageDown", "PageDown", "ArrowRight"):
        page.keyboard.press(key)
    expect(page.locator(":focus")).to_have_attribute("aria-valuetext", re.compile("^Sat 16 Jan 03:00.*s: unknown"))


def test_a_new_streams_day_shows_its_one_point_at_the_true_rate(page, group, visit):
    group.now += 600
    group.run(100, group.worker("one", {0: 0}), every=5, notices=[group.joined] * 15)
    visit("overview/24h")
    chart = card(page, "Throughput")
    expect(chart.get_by_role("slider")).to_have_attribute("aria-valuetext", re.compile("08:00–08:15, events/s: 3,"))
    dot = chart.locator(".teal .dots")
    is_painted = "(dot) => dot.isPointInStroke(dot.getPointAtLength(0))"
    assert dot.get_attribute("d") == "M87.5,0h0" and dot.evaluate(is_painted)
    assert chart.locator(".teal .area").bounding_box()["width"] > 50


def test_the_verdict_follows_partitions_and_outcomes(page, group, visit):
    worker, health = group.worker("one", {}), page.locator("#health")
    group.run(5, worker, busy=False)
    visit("overview")
    expect(health).to_contain_text("Needs attentionNo worker owns a partition")

    worker.lag({0: 0})
    group.run(10, worker, notices=[group.unplaced])
    refresh(page)
    expect(health).to_contain_text("Needs attention10 of the latest 10 events named no place")
    expect(figure(page, "Unplaced")).to_contain_text("100%")

    group.run(600, worker, every=60, notices=group.notices[-1:])
    refresh(page)
    expect(health).to_contain_text("Needs attention6 of the latest 6 events were rejected")
    group.run(70, worker, every=5, notices=[group.joined])
    refresh(page)
    expect(health).to_have_text("Healthy1 worker on 1 partition")


def test_a_hung_redis_is_named_and_no_verdict_outlives_its_figures(page, private_redis, monkeypatch):
    monkeypatch.setattr(backend, "STORE_SECONDS", 1)
    page.clock.install()
    with engine_on(open_store(private_redis.url)) as engine, server_on(engine) as server:
        group = Group(engine, monkeypatch)
        group.run(5, group.worker("one", {0: 0}))
        page.goto(server.url)
        expect(page.locator("#health")).to_contain_text("Healthy")
        expect(page.locator(".age")).to_contain_text(re.compile(r"^Figures of .*, \d s old"))
        private_redis.process.send_signal(signal.SIGSTOP)
        try:
            refresh(page)
            expect(page.get_by_role("alert")).to_contain_text("the store (Redis or SQLite) gave no answer")
            expect(page.locator("main")).not_to_contain_text("Healthy")
            expect(card(page, "Workers")).to_contain_text("was running")
            page.clock.fast_forward(180_000)
            expect(page.locator(".age")).to_contain_text("3 min old")
        finally:
            private_redis.process.send_signal(signal.SIGCONT)
        expect(page.locator("#health")).to_contain_text("Healthy")

    page.clock.fast_forward(2000)
    expect(page.get_by_role("alert")).to_contain_text("the server does not answer")
    assert_usable(page)


def test_a_refresh_keeps_scrolling_and_focus_and_a_long_address_fits(page, screen, group, visit):
    assign(group.engine, LONG, LONG)
    rebuild_figures(group.engine.store)
    worker = group.worker("sameplace-worker-7d9f8b6c5d-x2k4q", {0: 0})
    group.run(20, worker)
    visit("overview")
    table = card(page, "Workers").get_by_role("group")
    table.focus()
    scrolled = table.evaluate("(table) => (table.scrollLeft = 90, table.scrollLeft)")
    assert scrolled == (90 if screen == "phone" else 0)
    assert table.locator("code").first.bounding_box()["width"] > 200

    worker.unreplicated(["orders"])  # adds a note above
    group.run(5, worker, group.worker("another", {1: 0}))
    refresh(page)
    expect(table.locator("tbody tr")).to_have_count(2)
    expect(table).to_be_focused()
    assert table.evaluate("(table) => table.scrollLeft") == scrolled

    links = card(page, "Largest clusters").get_by_role("link")
    expect(links).to_have_text([re.compile("12 Main"), re.compile("Llanfair")])
    links.last.focus()
    assign(group.engine, *[LONG] * 30)
    rebuild_figures(group.engine.store)
    refresh(page)
    expect(links.first).to_contain_text("Llanfair")
    expect(links.first).to_be_focused()
    assert_usable(page)


def test_dead_letters_say_what_was_wrong_and_where_the_rest_are(page, group, visit):
    worker, values = group.worker("one", {0: 0}), [b"{}"] * 60 + [b"12 Main Street, Dover", b""]
    rejects = [Notice(decode_event(raw, "key"), position=("orders@0a1b2c3d:3", n)) for n, raw in enumerate(values)]
    group.run(1, worker, notices=rejects)
    visit("dead-letters")
    rows = page.locator("tbody tr")
    expect(rows).to_have_count(50)
    expect(page.locator("main header")).to_contain_text(re.compile("only the latest 50 .* tail --dead-letters"))
    expect(rows.nth(0)).to_contain_text("it is empty")
    expect(rows.nth(1)).to_contain_text("it is plain text")
    assert_usable(page)

    rows.nth(1).locator(".prose").select_text()
    group.run(1, worker, notices=group.notices[-1:])
    refresh(page)
    expect(rows.nth(2)).to_contain_text("it is plain text")
    assert "it is plain text" in page.evaluate("getSelection().toString()")
