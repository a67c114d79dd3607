from types import SimpleNamespace

from sameplace.recovery import lease
from sameplace.stores import open_store
from tests.support.engines import engine_on


def test_a_holder_whose_steps_are_slow_gets_to_keep_the_lease(monkeypatch):
    clock = SimpleNamespace(now=1)
    monkeypatch.setattr(lease, "time", SimpleNamespace(monotonic=lambda: clock.now))
    engine = engine_on(open_store(None))
    first, second = lease.RecoveryLease(engine), lease.RecoveryLease(engine)
    assert first.hold() and not second.hold()
    clock.now += 15
    assert second.hold() and not first.hold()
    clock.now += 15
    assert not first.hold() and second.hold()
