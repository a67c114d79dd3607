"""Erasing from a large cluster: what it costs, counted in rows and texts, and what the leader knows afterwards."""

import random

import pytest

from sameplace.core.ids import stored_id
from sameplace.engine.operators import operations
from sameplace.engine.questions import queries
from sameplace.stores import open_store
from tests.support.engines import assign, counting, dump, engine_on, fields, put

PLAIN, FULL = fields("1|Chestnut St|Dover"), fields("1|Chestnut St|Dover|19901|DE")


def test_one_erasure_does_not_parse_a_large_cluster(memory):
    first, *_ = assign(memory, FULL, *[PLAIN] * 6000)
    cost = counting(memory)
    operations.erase(memory, [first.id])
    assert cost["texts"] < 500 and cost["rows"] < 600  # those who joined while it was small, once
    assert queries.show(memory, first.cluster_id).known["postcode"] == []

    for change in (lambda: operations.erase(memory, ["a"]), lambda: put(memory, "a", PLAIN)):
        put(memory, "a", FULL)
        cost.clear()
        change()
        assert cost["texts"] < 20 and cost["rows"] < 150


def test_always_erasing_the_teacher_costs_no_more_in_a_larger_cluster():
    def mean_cost(size):
        with engine_on(open_store(None)) as engine:
            cluster = stored_id(assign(engine, *([FULL] + [PLAIN] * 19) * (size // 20))[0].cluster_id)
            cost = counting(engine)
            for _ in range(size // 20):
                leader = engine.view().leaders[cluster]
                assert leader.postcodes == ("19901",)
                operations.erase(engine, [leader.teachers[-1]])
            assert engine.view().leaders[cluster].postcodes == ()
            return cost.total() / (size // 20)

    assert mean_cost(6000) <= mean_cost(600)


@pytest.mark.parametrize("seed", range(3))
def test_a_leader_knows_just_what_its_remaining_members_know(memory, seed):
    rng = random.Random(seed)
    rare = [FULL, fields("1|Chestnut St|Dover|19904"), fields("1|Chetsnut St|Dover")] * 3
    addresses = [PLAIN] * 6000 + rare
    rng.shuffle(addresses)
    answers = assign(memory, PLAIN, *addresses)[1:]
    left = {answer.id: address for answer, address in zip(answers, addresses, strict=True) if address != PLAIN}
    for id in list(left):
        operations.erase(memory, [id])
        del left[id]
        known = queries.show(memory, answers[0].cluster_id, 1).known
        assert set(known["postcode"]) == {address["postcode"] for address in left.values() if "postcode" in address}
        assert len(known["street"]) == len({address["street"] for address in (PLAIN, *left.values())})
    assert b"chetsnut" not in repr(dump(memory.store)).lower().encode()
