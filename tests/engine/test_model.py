"""Both stores against one simple model, under adds, corrections, deletes, operators' decisions and new registers."""

import itertools

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule, run_state_machine_as_test

from sameplace.core.answers import Assigned, Merged, Split
from sameplace.core.errors import NotFound, SameplaceError
from sameplace.engine.operators import decision_log, operations
from sameplace.engine.questions import queries
from sameplace.stores import open_store
from tests.support.engines import dump, engine_on, fields, ids, put, restored
from tests.support.memory_worker import MemoryLog, Worker
from tests.support.registers import announced, switch_to

IDS = st.sampled_from("abcdefgh")
NUMBERS = st.integers(1, 3)  # each is a place; the spellings below never matter
SPELLINGS = st.sampled_from(["Alder St|Dover|19901", "ALDER STREET|Dover", "Alder St|Dovre|19901"])
UNITS = st.sampled_from(["", "1", "2"])
REGISTERS = st.dictionaries(st.tuples(NUMBERS, st.sampled_from(["", "1"])), st.sampled_from("xy"), min_size=1)


class Machine(RuleBasedStateMachine):
    """The model is the table that a consumer keeps: each record's latest answer, with the place that it named."""

    def __init__(self, engine):
        super().__init__()
        self.engine = engine
        self.undoable = []  # the latest decisions, each with the ids that records had before it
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
            elif isinstance(answer, Merged):
                self.merged_into[answer.id] = answer.cluster_id
            elif isinstance(answer, Split):
                self.merged_into.pop(answer.cluster_id, None)

    def decide(self, answers):
        self.undoable.append((answers[0], {id: ids(row) for id, row in self.rows.items()}))
        self.apply(answers)

    def forget(self, id):
        """After an event, a unit that a split or a move emptied may have another id."""
        if any(isinstance(decision, Split) for decision, _ in self.undoable):
            self.undoable.clear()
        for _, before in self.undoable:
            before.pop(id, None)

    def today(self, cluster):
        return self.today(self.merged_into[cluster]) if cluster in self.merged_into else cluster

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
        self.forget(id)

    @rule(id=IDS)
    def delete(self, id):
        [answer] = operations.erase(self.engine, [id])
        before = self.rows.pop(id, None)
        assert answer.previous_cluster_id == (before and before.cluster_id)
        self.apply([answer])
        self.forget(id)

    @precondition(lambda self: len(self.clusters()) > 1)
    @rule(data=st.data())
    def merge(self, data):
        first, second, *_ = data.draw(st.permutations(range(len(self.clusters()))))
        merged, kept = self.clusters()[first], self.clusters()[second]
        together = sorted(self.members(merged) + self.members(kept))
        self.decide(operations.merge(self.engine, merged, kept))
        assert self.members(kept) == together

    @rule(id=IDS)
    def split(self, id):
        if id in self.rows and len(self.members(self.rows[id].cluster_id)) > 1:
            answers = operations.split(self.engine, self.rows[id].cluster_id, [id])
            assert answers[0].cluster_id not in self.seen
            self.decide(answers)
            assert self.members(answers[0].cluster_id) == [id]

    @precondition(lambda self: len(self.clusters()) > 1)
    @rule(data=st.data())
    def move(self, data):
        id = data.draw(st.sampled_from(sorted(self.rows)))
        others = [cluster for cluster in self.clusters() if cluster != self.rows[id].cluster_id]
        to = others[data.draw(st.integers(0, len(others) - 1))]
        together = sorted([*self.members(to), id])
        self.decide(operations.move(self.engine, [id], to))
        assert self.members(to) == together

    @precondition(lambda self: self.undoable)
    @rule()
    def undo_the_latest(self):
        decision, before = self.undoable.pop()
        try:
            self.apply(operations.undo(self.engine, decision.decision_id))
        except SameplaceError as error:
            assert "no record of" in str(error) or "no cluster" in str(error)
            assert decision.id not in {cluster for cluster, _ in before.values()}
            self.undoable.clear()
        else:
            assert {id: ids(self.rows[id]) for id in before} == before

    @precondition(lambda self: self.merged_into)
    @rule(data=st.data())
    def unmerge(self, data):
        merged = list(self.merged_into)[data.draw(st.integers(0, len(self.merged_into) - 1))]
        cluster = self.today(merged)
        together = self.members(cluster)
        if self.unless_refused(operations.unmerge, merged):
            assert self.members(merged) and sorted(self.members(merged) + self.members(cluster)) == together

    @rule(back=st.integers(0, 5))
    def undo_any(self, back):
        for entry in decision_log.decisions(self.engine)[back : back + 1]:
            if self.unless_refused(operations.undo, entry.id):
                assert decision_log.decision(self.engine, entry.id).undone_by

    def unless_refused(self, operation, id):
        version = self.engine.store.head().version
        try:
            self.apply(answers := operation(self.engine, id))
        except SameplaceError:
            assert self.engine.store.head().version == version
            return None
        self.undoable.clear()
        return answers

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
            assert today == (self.today(old) if self.today(old) in self.clusters() else None)

    def teardown(self):
        if self.rows and "Sqlite" in type(self.engine.store).__name__:
            with restored(self.engine) as copy:
                self.check(copy)
                assert all(queries.record(copy, id).register_id == self.entry_of(id) for id in self.rows)
        self.engine.close()


class Published(Machine):
    """A worker's store, which starts full and is now and then replaced by what its topic or its export gives."""

    switch_register = finish_refresh = None

    def __init__(self):
        self.worker = Worker(MemoryLog())
        self.worker.recover()
        super().__init__(self.worker.engine)
        for id, number, unit in zip("abcdefg", (1, 1, 2, 2, 3, 3, 1), ("1", "2", "1", "", "1", "2", ""), strict=True):
            self.add_or_correct(id, number, "Alder St|Dover|19901", unit)

    def kept(self, engine):
        units = dump(engine.store, ["merged_units"])["merged_units"]
        apart = {name for name in dump(engine.store, ["notes"])["notes"] if name.startswith("apart")}
        return decision_log.decisions(engine, most=1000), decision_log.stamps(engine, self.seen), units, apart

    @rule()
    def lose_the_store(self):
        self.worker.send_outbox()
        before, self.worker = self.kept(self.engine), Worker(self.worker.log)
        self.engine.close()
        self.worker.recover()
        self.engine = self.worker.engine
        self.apply(operations.finish_merges(self.engine))
        assert self.kept(self.engine) == before

    def teardown(self):
        with restored(self.engine) as copy:
            assert self.kept(copy) == self.kept(self.engine)
            assert dump(copy.store, ["links"]) == dump(self.engine.store, ["links"])
        operations.erase(self.engine, list(self.rows))
        left = dump(self.engine.store, ["leaders", "members", "units", "unit_counts", "addresses", "address_counts"])
        assert not any(left.values())
        self.engine.close()


def run(machine, examples):
    quick = settings(
        derandomize=True,
        deadline=None,
        max_examples=examples,
        stateful_step_count=30,
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(machine, settings=quick)


def test_the_store_follows_the_model(state):
    names = (f"run-{number}" for number in itertools.count())
    run(lambda: Machine(engine_on(open_store(state, next(names)) if "://" in state else open_store(None))), 40)


def test_a_cluster_store_follows_the_model(cluster_url):
    names = (f"run-{number}" for number in itertools.count())
    run(lambda: Machine(engine_on(open_store(cluster_url, next(names)))), 4)


def test_decisions_and_their_undoing_survive_the_loss_of_the_store():
    run(Published, 12)
