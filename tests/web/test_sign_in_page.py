"""Signing in and out, what each role is offered, and what Try remembers, in Chromium."""

import re

import pytest
from playwright.sync_api import expect

from sameplace.core.clusters.review import Pair, list_for_review
from sameplace.core.ids import stored_id
from tests.support.browser import assert_usable, card, on_each_screen, search, sign_in
from tests.support.web import NAMED_TOKENS, TOKEN, server_on

pytestmark = on_each_screen
MAIN = "12 Main Street, Dover, DE 19901"


@pytest.fixture
def locked(engine):
    with server_on(engine, TOKEN, named=NAMED_TOKENS.values()) as server:
        yield server


def test_nothing_can_be_typed_before_signing_in_or_is_left_after_signing_out(page, locked):
    line = page.get_by_label("Address", exact=True)
    page.goto(f"{locked.url}/#/try")
    expect(page.get_by_label("Token")).to_be_focused()
    expect(page.locator("input:visible")).to_have_count(1)
    sign_in(page, "not-the-right-token")
    expect(page.get_by_role("alert")).to_have_text("Wrong token")
    assert_usable(page)

    sign_in(page, NAMED_TOKENS["read"].secret)
    expect(page.locator("#caller")).to_have_text("ritareadSign out")
    line.fill(MAIN)
    page.get_by_role("link", name="Review").click()
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_label("Token")).to_be_focused()
    expect(page.get_by_role("alert")).to_have_count(0)
    assert (page.evaluate("sessionStorage.length"), page.context.cookies()) == (0, [])
    page.go_back()
    sign_in(page, TOKEN)
    expect(page.locator("#caller")).to_contain_text("adminmend")
    expect(line).to_have_value("")


def test_a_token_that_is_withdrawn_midway_takes_no_typing_into_its_field(page, locked):
    page.goto(f"{locked.url}/#/try")
    sign_in(page, TOKEN)
    line = page.get_by_label("Address", exact=True)
    expect(line).to_be_focused()
    page.evaluate("sessionStorage.setItem('sameplace-token', 'one-that-the-server-has-dropped')")
    line.fill("12 Main")
    expect(page.get_by_role("alert")).to_contain_text("Signed out")
    page.keyboard.type(" Street")
    expect(page.get_by_label("Token")).to_have_value("")
    sign_in(page, TOKEN)
    expect(line).to_have_value("12 Main")


def test_only_a_mender_is_offered_decisions(page, engine, locked):
    records = {"order-2027-000001": MAIN, "order-2027-000002": MAIN, "other": "12 Main Court, Dover, DE"}
    first, _, second = (answer["cluster_id"] for answer in locked.assign(**records))
    engine.transact(lambda tx: list_for_review(tx, Pair("near", 0.7, stored_id(first), stored_id(second))))
    for role, offered in (("assign", 0), ("mend", 1)):
        page.goto(f"{locked.url}/#/review")
        sign_in(page, NAMED_TOKENS[role].secret)
        expect(page.locator(".pair")).to_be_visible()
        assert page.locator(".pair button").count() == 2 * offered
        search(page, first)
        expect(card(page, "Records")).to_contain_text("order-2027-000001")
        assert page.get_by_role("button", name="Split off").count() == offered
        assert page.get_by_role("button", name=re.compile("Merge|Move|Erase")).count() == 3 * offered
        assert page.get_by_role("checkbox").count() == 2 * offered
        assert page.locator("td > code").first.bounding_box()["height"] < 24  # on one line
        if offered:
            assert_usable(page)
        page.get_by_role("button", name="Sign out").click()
        expect(page.get_by_label("Token")).to_be_visible()


def test_try_drops_the_heading_of_a_search_and_keeps_its_text_on_back(page, api):
    api.assign(order=MAIN)
    line, title = page.get_by_label("Address", exact=True), page.locator("h1")
    page.goto(f"{api.url}/#/try")
    expect(page.locator("#caller")).to_be_hidden()
    for text in ("99 Nowhere Road, Dover, DE", "98 Nowhere Road, Dover, DE"):
        search(page, text)
        expect(line).to_have_value(text)
    expect(title).to_have_text("No cluster has that id or address")
    line.fill("12 Main St, Dover")
    page.get_by_label("Country").fill("US")
    expect(title).to_have_text("Try an address")

    page.locator(".banner", has_text="Would join").get_by_role("link").click()
    expect(card(page, "Records")).to_be_visible()
    page.go_back()
    expect(page.locator(".banner")).to_contain_text("Would join")
    assert (line.input_value(), page.get_by_label("Country").input_value()) == ("12 Main St, Dover", "US")
    assert "Main" not in page.evaluate("JSON.stringify([history.state, location.href, sessionStorage])")
    assert_usable(page)
    page.go_back()
    expect(line).to_have_value("99 Nowhere Road, Dover, DE")
