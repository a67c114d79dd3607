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
