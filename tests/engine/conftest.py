import pytest

from sameplace.stores import open_store
from tests.support.engines import engine_on


@pytest.fixture(params=["sqlite", "redis"])
def state(request, tmp_path):
    """An empty store of each kind, as `--state` names it."""
    return request.getfixturevalue("redis_url") if request.param == "redis" else str(tmp_path / "state.db")


@pytest.fixture
def store(state):
    store = open_store(state)
    yield store
    store.close()


@pytest.fixture
def engine(store):
    return engine_on(store)


@pytest.fixture
def memory():
    """For tests of matching, which no store has a say in."""
    with engine_on(open_store(None)) as engine:
        yield engine
