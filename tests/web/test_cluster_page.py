"""Search, the list of places and a cluster's page, in Chromium."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.ageing import after, with_retention
from tests.support.browser import agree, assert_usable, button, card, choose, on_each_screen, search
from tests.support.registers import switch_to
from tests.support.web import vague_and_two

pytestmark = on_each_screen
MAIN, OAK = "12 Main Street, Dover, DE 19901", "7 Oak Avenue, Dover, DE 19901"


@pytest.fixture
def visit(page, api):
    return lambda name: page.goto(f"{api.url}/#/{name}")


def rows(page):
    return card(page, "Records").locator("td > code")


def test_records_are_moved_and_erased_and_the_log_undoes_a_move(page, api, visit):
    main, _, _, oak = (answer["cluster_id"] for answer in api.assign(a=MAIN, b=MAIN, c=f"Ann Lee, {MAIN}", d=OAK))
    visit(f"cluster/{main}")
    expect(button(page, "Erase…")).to_be_disabled()
    page.get_by_label("Select b").check()
    button(page, "Move…").click()
    choose(page, "7 oak ave dover")
    agree(page, "Move", "the corner door")
    expect(rows(page)).to_have_text(["a", "c"])
    page.get_by_label("Select c").check()
    button(page, "Erase…").click()
    expect(page.get_by_role("dialog")).to_contain_text("cannot be undone")
    assert_usable(page)
    agree(page, "Erase", "request 12")
    log = card(page, "Decisions").get_by_role("listitem")
    expect(log).to_have_text(
        [
            re.compile(r"Erased from this cluster1 recordlocal, .*\d: request 12$"),
            re.compile(f"Moved from this cluster to {oak}1 record: blocal, .*: the corner doorUndo"),
        ]
    )
    expect(page.locator("body")).not_to_contain_text("Ann Lee")
    assert_usable(page)

    search(page, "b")
    expect(page.locator(".details .banner")).to_contain_text(re.compile("an operator put it here.*the corner door"))
    button(log, "Undo").click()
    agree(page, "Undo")
    expect(rows(page)).to_have_text(["d"])
    expect(log.last).to_contain_text("undone")
    assert api.get("/v1/records/b")["cluster_id"] == main

    page.get_by_label("Select d").check()
    button(page, "Erase…").click()
    agree(page, "Erase")
    expect(page.locator("main")).to_contain_text("Nothing is left to show")


def test_a_merged_id_says_so_its_records_say_why_and_an_unmerge_gives_it_back(page, api, visit):
    main, court = (answer["cluster_id"] for answer in api.assign(a=MAIN, b=MAIN.replace("Street", "Court")))
    visit(f"cluster/{court}")
    button(page, "Merge into…").click()
    choose(page, "a")
    page.get_by_label("Merge all the same").check()
    agree(page, "Merge", "renamed in 2019")
    expect(rows(page)).to_have_count(2)

    visit("review")
    search(page, court.upper())
    expect(page.locator("main .banner")).to_have_text(f"Merged{court} now leads to this cluster.")
    search(page, "b")
    expect(page.locator(".details .banner")).to_contain_text(re.compile("an operator merged.*local, .*renamed in 2019"))
    expect(page.locator(".candidate .badge")).to_have_text(["its part of the cluster"])
    assert_usable(page)
    button(page, "Unmerge").click()
    agree(page, "Unmerge")
    expect(rows(page)).to_have_text(["a"])
    assert [api.get(f"/v1/clusters/{id}")["cluster_id"] for id in (main, court)] == [main, court]


@pytest.mark.parametrize(("label", "verb"), [("Split off selected", "Split"), ("Erase…", "Erase")])
def test_a_decision_on_a_stale_page_is_refused_and_the_page_renewed(page, api, visit, label, verb):
    main, _, oak = (answer["cluster_id"] for answer in api.assign(a=MAIN, b=MAIN, c=OAK))
    visit(f"cluster/{main}")
    page.get_by_label("Select b").check()
    api.post("/v1/merge", {"merged": oak, "kept": main})
    button(page, label).click()
    agree(page, verb)
    expect(page.locator("#notice")).to_contain_text("Not donea merge by local has changed the cluster")
    expect(rows(page)).to_have_count(3)
    assert api.get("/v1/records/b")["cluster_id"] == main


def test_the_last_record_of_a_place_with_kept_addresses_is_moved_and_the_place_stays(page, api, engine, visit):
    with_retention(engine)
    main = api.assign(a=MAIN)[0]["cluster_id"]
    after(engine, 31)
    _, oak = (answer["cluster_id"] for answer in api.assign(b=MAIN.replace(",", " Apt 4,", 1), c=OAK))
    visit(f"cluster/{main}")
    page.get_by_label("Select b").check()
    expect(button(page, "Split off selected")).to_be_enabled()
    button(page, "Move…").click()
    choose(page, "c")
    expect(page.get_by_role("dialog")).to_contain_text("Move 1 record?")
    agree(page, "Move")
    expect(card(page, "Decisions")).to_contain_text("Moved from this cluster")
    assert (api.get("/v1/records/b")["cluster_id"], api.assign(d=MAIN)[0]["cluster_id"]) == (oak, main)


def test_a_units_id_shows_that_unit_and_the_registers_entry(page, api, engine, visit):
    switch_to(engine, {"entry-12": MAIN})
    flat, _, _ = api.assign(a=MAIN.replace(",", " Apt 4,", 1), b=MAIN.replace(",", " Apt 5,", 1), c=MAIN)
    visit("review")
    search(page, flat["unit_id"])
    expect(page.locator("main .banner")).to_contain_text("Unit: Apt 4")
    expect(rows(page)).to_have_text(["a"])
    page.get_by_role("link", name="Show the whole place").click()
    expect(rows(page)).to_have_text(["a", "b", "c"])
    expect(card(page, "In the register").locator("dd")).to_have_text(["entry-12", MAIN])


def test_a_large_cluster_is_paged_to_its_end_and_filtered_and_keeps_its_ticks(page, api, visit):
    for start in (0, 600):
        answers = api.assign(**{f"r{number}": MAIN for number in range(start, start + 600)})
    api.assign(odd="12 Main St, Dover, Delaware")
    visit(f"cluster/{answers[0]['cluster_id']}")
    first = page.locator("td input").first
    first.check()
    while (more := card(page, "Records").locator(".more button")).is_visible():
        count = rows(page).count()
        more.click()
        expect(rows(page)).not_to_have_count(count)
    expect(rows(page)).to_have_count(1201)
    expect(first).to_be_checked()
    page.locator(".tools > input").fill("DELAWARE")
    expect(rows(page)).to_have_text(["odd"])
    first.check()
    button(page, "Split off selected").click()
    expect(page.get_by_role("dialog")).to_contain_text("Split off 2 records?")


def test_places_are_browsed_and_filtered(page, api, visit):
    api.assign(**{f"r{number}": f"{number} Oak Avenue, Dover, DE" for number in range(1, 61)}, main=MAIN)
    visit("places")
    links = page.locator("td a")
    expect(links).to_have_count(50)
    button(page, "Show more").click()
    expect(links).to_have_count(61)
    page.get_by_label("Filter places").fill("main 19901")
    expect(links).to_have_count(1)
    assert_usable(page)
    links.click()
    expect(page.locator("h1")).to_have_text(f"{MAIN}, US")
    page.go_back()
    expect(links).to_have_count(1)


def test_search_needs_no_country_and_lists_several_finds(page, api, visit):
    api.post("/v1/assign", {"id": "ru", "address": "Мясная ул., 11", "country": "RU"})
    vague_and_two(api)
    visit("review")
    search(page, "Мясная ул., 11")
    expect(rows(page)).to_have_text(["ru"])
    search(page, "12 Main Street, Springfield, US")
    expect(page.locator("h1")).to_have_text("3 clusters fit your search")
    assert_usable(page)
    page.get_by_role("link", name="01103").click()
    expect(rows(page)).to_have_text(["east-1", "east-2"])


def test_try_names_the_house_next_door_and_an_unplaced_record_can_be_erased(page, api, visit):
    api.assign(known="445 Elm Street, Dover, DE 19901", nowhere="n/a")
    visit("try")
    page.get_by_label("Address", exact=True).fill("447 Elm Street, Dover, DE 19901")
    expect(page.locator("main .banner")).to_contain_text("has 445 Elm Street, Dover, DE 19901, US: different numbers")
    expect(page.locator(".candidate tr", has_text="veto")).to_contain_text("447445")
    assert page.locator(".candidate .scroll").evaluate("table => table.scrollWidth <= table.clientWidth")
    assert_usable(page)
    search(page, "nowhere")
    button(page, "Erase…").click()
    agree(page, "Erase")
    expect(page.locator("#notice")).to_contain_text("Erased")
    assert api.send("GET", "/v1/records/nowhere").status == 404
