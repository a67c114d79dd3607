"""Review in Chromium."""

import re

import pytest
from playwright.sync_api import expect

from sameplace.evaluation.decisions import decisions_in
from tests.support.browser import agree, assert_usable, button, card, on_each_screen
from tests.support.web import vague_and_two

pytestmark = on_each_screen


@pytest.fixture
def review(page, api):
    def open_on(tab=page):
        tab.goto(f"{api.url}/#/review")
        expect(tab.locator(".pair").first).to_be_focused()
        return tab

    return open_on


def pair(page, text):
    return page.locator(".pair, .settled").filter(has=page.locator(".side", has_text=text))


def logged(api):
    return [(entry["decision"], entry["reason"]) for entry in reversed(api.get("/v1/decisions"))]


def test_a_pair_shows_both_places_their_differences_its_cause_and_its_points(page, api, review):
    bare = "12 Main Street, Springfield"
    events = [
        {"id": "il", "address": f"{bare}, IL 62701", "lat": 39.8017, "lon": -89.6436},
        {"id": "il-2", "address": "12 Main St, Springfield IL 62701", "lat": 39.8021, "lon": -89.6436},
        {"id": "ma", "address": f"{bare}, MA 01103"},
        {"id": "bare", "address": bare},
    ]
    api.post("/v1/assign", [event | {"country": "US"} for event in events])
    review()
    illinois = pair(page, "62701")
    expect(illinois.locator(".side a")).to_have_text([f"{bare}, US", f"{bare}, IL 62701, US"])
    expect(illinois.locator(".side mark")).to_have_text(["IL", "62701"])
    expect(illinois.locator(".side li").last).to_have_text("12 Main St, Springfield IL 62701, US")
    expect(illinois.locator(".cause")).to_have_text(f"Raised by bare {bare}, US")
    row = illinois.locator("tr", has_text="62701").locator("td")
    expect(row).to_have_text(["postcode", "–", "62701", re.compile("postcode missing")])
    south, north = (illinois.locator(".points rect").nth(index).bounding_box() for index in (0, 1))
    assert (north["x"], north["y"] < south["y"] - 50) == (south["x"], True)
    expect(illinois.locator(".points text")).to_have_text("10 m")
    expect(pair(page, "01103").locator(".points")).to_have_count(0)
    assert_usable(page)


def test_a_merge_against_a_veto_must_be_ticked_off(page, api, review):
    _, _, east = vague_and_two(api)
    review()
    button(pair(page, "62701"), "Merge").click()
    expect(page.get_by_role("dialog")).to_contain_text("1 record of 12 Main Street, Springfield, US will move to")
    expect(page.get_by_role("dialog").get_by_role("checkbox")).to_have_count(0)
    agree(page, "Merge")

    other = pair(page, "01103")
    expect(other.locator("tr", has_text="province")).to_contain_text("ILMAveto")
    button(other, "Merge").click()
    dialog = page.get_by_role("dialog")
    expect(dialog.locator(".banner", has_text="provinces")).to_have_text("Vetodifferent provinces: MA against IL")
    page.keyboard.press("Enter")
    assert_usable(page)
    assert logged(api) == [("merge", "")]
    dialog.get_by_label("Merge all the same").check()
    agree(page, "Merge", "one lobby")
    expect(other.get_by_role("status")).to_have_text("Merged")
    assert api.get(f"/v1/clusters/{east}")["records"] == 5


def test_a_decision_on_a_stale_page_is_refused(page, api, review):
    known = {f"{code}-{copy}": f"1900 Broadway, New York, NY {code}" for code in (10023, 10065) for copy in "ab"}
    west, _, east, _, vague = (answer["cluster_id"] for answer in api.assign(**known, vague="1900 Broadway"))
    second, third = (review(page.context.new_page()) for _ in range(2))
    button(pair(second, "10065"), "Merge").click()
    expect(second.get_by_role("dialog")).to_contain_text("1 record of")
    button(pair(review(), "10023"), "Merge").click()
    agree(page, "Merge")
    expect(page.locator(".settled")).to_contain_text("Merged")

    agree(second, "Merge")
    expect(pair(second, "10065")).to_contain_text("Changed since you saw it")
    expect(pair(second, "10065").locator(".side a").first).to_contain_text("10023")
    button(pair(third, "10023"), "Keep apart").click()
    expect(pair(third, "10023").get_by_role("status")).to_have_text("One cluster now")
    expect(third.locator("#notice")).to_contain_text("Not done")
    button(pair(third, "10065"), "Merge").click()
    expect(pair(third, "10065")).to_contain_text("has been merged since you saw it")
    assert logged(api) == [("merge", "")]
    assert [api.get(f"/v1/clusters/{id}")["cluster_id"] for id in (vague, east)] == [west, east]


def test_undo_is_refused_after_anothers_decision_but_not_after_the_pages_own(page, api, review):
    _, west, _ = vague_and_two(api)
    review()
    apart, merged = pair(page, "01103"), pair(page, "62701")
    button(apart, "Keep apart").click()
    expect(apart.get_by_role("status")).to_have_text("Kept apart")
    button(merged, "Merge").click()
    agree(page, "Merge")
    expect(merged.get_by_role("status")).to_have_text("Merged")
    button(apart, "Undo").click()
    with page.expect_request(lambda request: "/compare" in request.url and west in request.url) as new_stamps:
        agree(page, "Undo")
    assert new_stamps.value.response().ok
    expect(button(apart, "Keep apart")).to_be_visible()

    api.post("/v1/split", {"cluster_id": west, "record_ids": ["west-2"]})
    button(page, "Undo").click()
    agree(page, "Undo")
    expect(page.locator(".settled")).to_contain_text("Changed since you saw ita split by local")
    assert [kind for kind, _ in logged(api)] == ["keep_apart", "merge", "undo_keep_apart", "split"]


def test_a_double_click_or_a_second_key_makes_one_decision(page, api, review):
    vague_and_two(api)
    review()
    keep = button(page.locator(".pair").first, "Keep apart")
    keep.scroll_into_view_if_needed()
    box, height = keep.bounding_box(), page.locator(".pair").first.bounding_box()["height"]
    page.mouse.move(box["x"] + 5, box["y"] + 5)
    for count in (1, 2):  # the page has time to change between the two
        page.mouse.down(click_count=count)
        page.mouse.up(click_count=count)
        expect(page.locator(".settled")).to_have_count(1)
    assert page.locator(".settled").bounding_box()["height"] == pytest.approx(height, abs=1)
    page.locator(".settled").press("a")
    button(page.locator(".pair"), "Merge").dblclick()
    button(page.get_by_role("dialog"), "Cancel").click()
    assert logged(api) == [("keep_apart", "")]


def test_the_list_is_worked_by_keyboard_and_its_labels_reach_tune(page, api, engine, review):
    vague_and_two(api)
    review()
    estimate, cards, keys = card(page, "Estimated accuracy"), page.locator(".pair, .settled"), page.keyboard
    expect(estimate).to_contain_text("No labels yet")
    keys.type("rmajor road\na")
    expect(cards.first.get_by_role("status")).to_have_text("Kept apart")
    expect(estimate).to_contain_text("1 label:")
    keys.type("jm")
    expect(page.get_by_role("dialog").get_by_label("Reason")).to_be_focused()
    keys.type("rang them\n")
    expect(estimate).to_contain_text(re.compile(r"2 labels: .* 50%.* join 1 of 1 different pairs \(95% .* miss 0 of 1"))
    assert [label.is_same for label in decisions_in(engine)] == [True, False]
    assert_usable(page)

    keys.press("u")
    agree(page, "Undo")
    expect(page.locator(".pair")).to_be_focused()
    expect(estimate).to_contain_text("1 label:")
    keys.press("k")
    expect(cards.first).to_be_focused()
    assert logged(api) == [("keep_apart", "major road"), ("merge", "rang them"), ("unmerge", "")]


def test_the_list_is_ranked_paged_and_filtered(page, api, review):
    for number in range(1, 23):
        api.assign(**{f"{number}{end}": f"{number} Mill Road, {end}" for end in ("Dover, DE", "Salem, OR", "")})
    api.assign(a="7 Miller Road, Austin, TX", b="7 Milner Road, Austin, TX")
    scores = [f"score {one['score']:.2f}" for one in api.get("/v1/review")]
    review()
    shown = page.locator(".pair > p > b")
    expect(shown).to_have_text(scores[:20])
    page.locator(".pair").last.press("j")
    expect(shown).to_have_count(40)
    button(page, "Show more").click()
    expect(shown).to_have_text(scores)

    page.get_by_label("Filter pairs").fill("salem 17")
    expect(page.locator(".cause")).to_have_text([re.compile("17 Mill Road")])
    page.get_by_label("Kind").select_option("near")
    expect(page.locator(".more")).to_contain_text("Nothing to review")
    page.get_by_label("Filter pairs").fill("")
    expect(page.locator(".cause")).to_have_text([re.compile("Milner")])
    page.get_by_label("Kind").select_option("")
    page.get_by_label("Order").select_option("instructive")
    expect(shown).to_have_count(20)
    expect(page.locator(".cause", has_text="Milner")).to_be_visible()  # the last by score, and the only one of its sort
