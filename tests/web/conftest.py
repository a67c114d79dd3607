import pytest

from sameplace.stores import open_store
from tests.support.engines import engine_on
from tests.support.web import server_on


@pytest.fixture
def engine():
    with engine_on(open_store(None)) as engine:
        yield engine


@pytest.fixture
def api(engine):
    with server_on(engine) as client:
        yield client


# Playwright is imported within the fixtures, as `make check` runs this folder without it.
@pytest.fixture(scope="module")
def browser():
    from tests.support.browser import chromium

    with chromium() as browser:
        yield browser


@pytest.fixture
def screen():
    """A test that is marked `on_each_screen` also runs on a phone."""
    return "desktop"


@pytest.fixture
def page(browser, screen):
    from tests.support.browser import watched_page

    with watched_page(browser, screen) as page:
        yield page
