"""Chromium, and the checks that every page of the dashboard must pass."""

import os
import shutil
from contextlib import closing, contextmanager

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

from scripts.servers import HOST
from tests.support.waiting import PATIENCE_SECONDS

_OFFLINE = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
SCREENS = {
    "desktop": {"viewport": {"width": 1280, "height": 800}},
    "phone": {"viewport": {"width": 390, "height": 844}, "has_touch": True, "is_mobile": True},
}

on_each_screen = pytest.mark.parametrize("screen", SCREENS)

# Text that is cut off or off the screen, outside the tables that scroll and the names that end in an ellipsis.
_OVERFLOWING = """(width) => [...document.querySelectorAll("body *:not(.scroll *, .name *, svg *)")].filter((node) => {
    const box = node.getBoundingClientRect();
    const frame = node.parentElement.closest(".card")?.getBoundingClientRect() ?? {left: 0, right: width};
    return box.width > 1 && (box.left < frame.left - 1 || box.right > frame.right + 1);
}).map((node) => node.outerHTML.slice(0, 80))"""


@contextmanager
def chromium():
    """The one on PATH, or the program that CHROMIUM names."""
    program = os.environ.get("CHROMIUM") or shutil.which("chromium")
    assert program, "chromium is not on PATH"
    expect.set_options(timeout=1000 * PATIENCE_SECONDS)
    with sync_playwright() as tool, closing(tool.chromium.launch(executable_path=program, args=_OFFLINE)) as browser:
        yield browser


@contextmanager
def watched_page(browser, screen):
    """Fails the test on a script error, a breach of the page's policy, or a request to another host."""
    with closing(browser.new_context(locale="en-GB", timezone_id="UTC", **SCREENS[screen])) as context:
        context.set_default_timeout(1000 * PATIENCE_SECONDS)
        page, faults = context.new_page(), []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
        page.on("request", lambda request: request.url.startswith(f"http://{HOST}:") or faults.append(request.url))
        yield page
        assert faults == []


def assert_usable(page):
    """What is on the screen fits its width, and passes axe-core's rules: WCAG A and AA, and its best practices."""
    assert page.evaluate(_OVERFLOWING, page.viewport_size["width"]) == []
    results = Axe().run(page, options={"resultTypes": ["violations"], "preload": 0})
    assert not results.violations_count, results.generate_report()


def card(page, title):
    return page.get_by_role("region", name=title, exact=True)


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def choose(page, text):
    """The one cluster that a dialog finds for the text."""
    page.get_by_label("Address or id").fill(text)
    page.keyboard.press("Enter")
    page.locator("dialog .choice").click()


def agree(page, verb, reason=""):
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("Reason").fill(reason)
    button(dialog, verb).click()


def search(page, text):
    page.get_by_role("searchbox").fill(text)
    page.keyboard.press("Enter")


def sign_in(page, token):
    page.get_by_label("Token").fill(token)
    page.keyboard.press("Enter")


def refresh(page):
    """Brings on a live page's next request. It needs `page.clock.install()` before the page is opened."""
    with page.expect_response(lambda response: "/v1/" in response.url):
        page.clock.fast_forward(2000)
