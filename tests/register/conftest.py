from tests.engine.conftest import engine, memory, state, store  # noqa: F401
