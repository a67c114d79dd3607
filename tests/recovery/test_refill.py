"""What a worker says when a cluster has lost a node's data, and the answer log cannot refill it."""

import pytest

from sameplace.core.errors import ShardLost
from sameplace.recovery.refill import empty_for_refill
from tests.support.memory_worker import MemoryLog, Worker
from tests.support.workload import event_at


def test_a_log_that_has_lost_its_start_gets_advice_that_works_on_a_broken_store():
    worker = Worker(MemoryLog())
    worker.recover()
    worker.answer([event_at(f"r{place}", place) for place in range(10)])
    worker.log.firsts = {0: 1, 1: 1}
    with pytest.raises(ShardLost, match=r"does not reach back.*latest files, or delete the store's keys") as refusal:
        empty_for_refill(worker.engine.store, worker.log, ShardLost("lost"), (), None)
    assert "--accept-loss" not in str(refusal.value)
