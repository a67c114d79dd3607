import pytest

from tests.engine.conftest import store  # noqa: F401


@pytest.fixture(params=["sqlite", "redis", "cluster"])
def state(request, tmp_path):
    return str(tmp_path / "state.db") if request.param == "sqlite" else request.getfixturevalue(f"{request.param}_url")
