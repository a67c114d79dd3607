"""Both stores against one simple model, under adds, corrections, deletes, merges, splits and new registers."""

import itertools

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule, run_state_machine_as_test

from sameplace.core.answers import Assigned
from sameplace.core.errors import NotFound
from sameplace.engine import operations, queries
from sameplace.recovery import backup
from sameplace.stores import open_store
from tests.support.engines import engine_on, fields, ids, put
from tests.support.registers import announced, switch_to

IDS = st.sampled_from("abcdefgh")
NUMBERS = st.integers(1, 3)  # each is a place; the spellings below never matter
SPELLINGS = st.sampled_from(["Alder St|Dover|19901", "ALDER STREET|Dover", "Alder St|Dovre|19901"])
UNITS = st.sampled_from(["", "1", "2"])
REGISTERS = st.dictionaries(st.tuples(NUMBERS, st.sampled_from(["", "1"])), st.sampled_from("xy"), min_size=1)


class Machine(RuleBasedStateMachine):
    """The model is the table that a consumer keeps: each record's latest answer, with the place that it named."""

    def __init__(self, store):
        super().__init__()
        self.engine = engine_on(store)
        self.rows, self.numbers, self.units = {}, {}, {}
        self.seen, self.merged_into, self.version = set(), {}, 0
        self.entries, self.is_refreshing = {}, False

    def apply(self, answers):
        for answer in answers:
            assert answer.version > self.version
            self.version = answer.version
            if isinstance(answer, Assigned):
                self.rows[answer.id] = answer
                self.seen.add(answer.cluster_id)

    def members(self, cluster):
        return sorted(id for id, row in self.rows.items() if row.cluster_id == cluster)

    def clusters(self):
        # In order of their records, as the ids themselves are random.
        return list(dict.fromkeys(row.cluster_id for _, row in sorted(self.rows.items())))

    @rule(id=IDS, number=NUMBERS, spelling=SPELLINGS, unit=UNITS)
    def add_or_correct(self, id, number, spelling, unit):
        homes = {row.cluster_id for other, row in self.rows.items() if self.numbers[other] == number}
        others = {row.cluster_id for other, row in self.rows.items() if self.numbers[other] == number and other != id}
        before = self.rows.get(id)
        answer = put(self.engine, id, fields(f"{number}|{spelling}") | {"unit": unit})
        if answer.created:
            assert answer.cluster_id not in self.seen
            assert len(others) != 1 or len(homes) > 1, "one cluster fits, so it is joined"
        else:
            assert answer.cluster_id in homes
        assert answer.previous_cluster_id in (None, before and before.cluster_id)
        self.numbers[id], self.units[id] = number, unit
        assert answer.register_id == self.entry_of(id)
        self.apply([answer])

    @rule(id=IDS)
    def delete(self, id):
        [answer] = operations.erase(self.engine, [id])
        before = self.rows.pop(id, None)
        assert answer.previous_cluster_id == (before and before.cluster_id)
        self.apply([answer])

    @precondition(lambda self: len(self.clusters()) > 1)
    @rule(data=st.data())
    def merge(self, data):
        first, second, *_ = data.draw(st.permutations(range(len(self.clusters()))))
        merged, kept = self.clusters()[first], self.clusters()[second]
        together = sorted(self.members(merged) + self.members(kept))
        self.apply(operations.merge(self.engine, merged, kept))
        self.merged_into = {old: kept if new == merged else new for old, new in self.merged_into.items()} | {
            merged: kept
        }
        assert self.members(kept) == together

    @rule(id=IDS)
    def split(self, id):
        if id in self.rows and len(self.members(self.rows[id].cluster_id)) > 1:
            answers = operations.split(self.engine, self.rows[id].cluster_id, [id])
            assert answers[0].cluster_id not in self.seen
            self.apply(answers)
            assert self.members(answers[0].cluster_id) == [id]

    def entry_of(self, id):
        return self.entries.get((self.numbers[id], self.units[id])) or self.entries.get((self.numbers[id], ""))

    @rule(register=REGISTERS)
    def switch_register(self, register):
        self.entries = {(number, unit): f"{name}-{number}-{unit}" for (number, unit), name in register.items()}
        lines = {id: fields(f"{n}|Alder Street|Dover|19901") | {"unit": unit} for (n, unit), id in self.entries.items()}
        switch_to(self.engine, lines)
        self.is_refreshing = True

    @precondition(lambda self: self.is_refreshing)
    @rule()
    def finish_refresh(self):
        due = {id: self.entry_of(id) for id, row in self.rows.items() if row.register_id != self.entry_of(id)}
        answers = announced(self.engine)
        assert {answer.id: answer.register_id for answer in answers} == due
        assert all(ids(answer) == ids(self.rows[answer.id]) for answer in answers)
        self.apply(answers)
        self.is_refreshing = False

    @invariant()
    def the_store_agrees(self):
        self.check(self.engine)
        assert all(queries.record(self.engine, id).register_id == row.register_id for id, row in self.rows.items())
        assert self.is_refreshing or all(row.register_id == self.entry_of(id) for id, row in self.rows.items())

    def check(self, engine):
        for cluster in self.clusters():
            members = queries.show(engine, cluster).members
            expected = [(id, cluster, self.rows[id].unit_id) for id in self.members(cluster)]
            assert sorted((member.id, member.cluster_id, member.unit_id) for member in members) == expected
        units = {(row.cluster_id, self.units[id], row.unit_id) for id, row in self.rows.items()}
        assert len(units) == len({unit[:2] for unit in units}) == len({unit[2] for unit in units})
        counts = engine.store.counts()
        assert [counts.get(name, 0) for name in ("records", "places", "units")] == [
            len(self.rows),
            len(self.clusters()),
            sum(bool(unit[1]) for unit in units),
        ]
        for old in self.seen.difference(self.clusters()):
            try:
                today = queries.show(engine, old).cluster_id
            except NotFound:
                today = None
            assert today == (self.merged_into.get(old) if self.merged_into.get(old) in self.clusters() else None)

    def teardown(self):
        if self.rows and "Sqlite" in type(self.engine.store).__name__:
            with engine_on(open_store(None)) as restored:
                backup.restore(restored, b"".join(backup.export(self.engine)).splitlines())
                self.check(restored)
                assert all(queries.record(restored, id).register_id == self.entry_of(id) for id in self.rows)
        self.engine.close()


def test_the_store_follows_the_model(state):
    names = (f"run-{number}" for number in itertools.count())

    def fresh_store():
        return open_store(state, next(names)) if "://" in state else open_store(None)

    quick = settings(
        derandomize=True,
        deadline=None,
        max_examples=40,
        stateful_step_count=30,
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(lambda: Machine(fresh_store()), settings=quick)
