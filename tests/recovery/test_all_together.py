"""Seeded runs of events, decisions, expiry and registers in one store, which is reindexed, restored and replayed."""

from collections import Counter
from contextlib import suppress
from random import Random

import pytest

from sameplace.core.answers import Assigned, Removed
from sameplace.core.clusters.members import members_of
from sameplace.core.errors import SameplaceError, StoreRefused
from sameplace.core.ids import public_id
from sameplace.engine.operators import decision_log, operations
from sameplace.engine.portions import Portions
from sameplace.engine.questions import queries
from sameplace.engine.questions.places import places
from sameplace.engine.reindex import reindex
from sameplace.engine.retention.expiry import expire
from sameplace.engine.retention.policy import erase_place
from tests.support.ageing import DAY, with_retention
from tests.support.engines import delete, dump, fields, ids, put, restored
from tests.support.memory_worker import MemoryLog, Worker
from tests.support.registers import refresh

IDS = [f"order-{letter}" for letter in "abcdefghij"]
SPELLINGS = ["Alder St|Dover|19901", "ALDER STREET|Dover", "Adler St|Dover|19901"]


class Run:
    def __init__(self, seed):
        self.dice, self.worker = Random(seed), Worker(MemoryLog())
        self.worker.recover()
        self.engine = with_retention(self.worker.engine)
        self.told = {}  # each stored record's latest answer
        self.entries = {}

    def step(self):
        dice, engine = self.dice, self.engine
        some = dice.sample(sorted(self.told), min(3, len(self.told)))
        first, second = (self.told[dice.choice(some)].cluster_id if some else "" for _ in range(2))
        together = [id for id in some if self.told[id].cluster_id == first]
        log = decision_log.decisions(engine, most=4)
        address = fields(f"{dice.randint(1, 3)}|{dice.choice(SPELLINGS)}") | {"unit": dice.choice(["", "1", "2"])}
        steps = [
            *[lambda: [put(engine, dice.choice(IDS), address)]] * 6,
            lambda: dice.choice([delete, operations.erase])(engine, [dice.choice(IDS)]),
            lambda: operations.merge(engine, first, second),
            lambda: operations.split(engine, first, together),
            lambda: operations.move(engine, together, second),
            *[lambda: operations.undo(engine, dice.choice(log).id) if log else []] * 2,
            lambda: self.let_days_pass(dice.choice([11, 31])),
            lambda: [erase_place(engine, dice.choice(ids(self.told[some[0]])))] if some else [],
            lambda: self.load_register({f"entry-{dice.randint(1, 3)}": address}),
            lambda: reindex(engine) and [],
        ]
        try:
            answers = dice.choice(steps)()
        except SameplaceError as error:
            assert not isinstance(error, StoreRefused)
            return
        for answer in answers or ():
            if isinstance(answer, Assigned):
                self.told[answer.id] = answer
            elif isinstance(answer, Removed):
                self.told.pop(answer.id, None)

    def load_register(self, entries):
        self.entries = entries
        return refresh(self.engine, entries)

    def let_days_pass(self, days):
        self.engine.clock.now += days * DAY
        expire(self.engine)
        stored = self.engine.view().records.existing(IDS)
        self.told = {id: answer for id, answer in self.told.items() if id in stored}

    def check(self, engine):
        """Return what every copy of the store must agree on."""
        tables, tx = dump(engine.store), engine.view()
        assert not [id for id in IDS if id not in self.told and id in repr(tables)]
        assert {id: ids(queries.record(engine, id)) for id in self.told} == {id: ids(a) for id, a in self.told.items()}
        records, leaders = tx.records.existing(list(tables["records"])), tx.leaders.existing(list(tables["leaders"]))
        listed = Counter((id, member) for id, leader in leaders.items() for member in members_of(tx, id, leader))
        assert listed == Counter((record.leader, id) for id, record in records.items())
        table = {row.cluster_id: (row.records, row.units) for rows in places(engine) for row in rows}
        stats = queries.stats(engine)
        assert (stats.places, stats.records, stats.units) == (len(table), len(self.told), len(tables["units"]))
        assert stats.kept_addresses == len(records) - len(self.told)
        assert table.keys() == {public_id(record.cluster) for record in records.values()}
        log = [(one.id, one.records, one.record_ids, one.undone_by) for one in decision_log.decisions(engine, most=999)]
        return table, log, {public_id(unit.id) for unit in tx.units.existing(list(tables["units"])).values()}

    def replayed(self):
        self.worker.send_outbox()
        worker = Worker(self.worker.log)
        worker.engine.clock = self.engine.clock
        worker.recover()
        if self.entries:
            refresh(worker.engine, self.entries)
        operations.finish_merges(worker.engine)
        expire(worker.engine)
        return worker.engine


@pytest.mark.parametrize("seed", [0, 1, 2, 3, 4, 12, 25, 30])  # in most, expired records take a unit id through a merge
def test_every_copy_of_the_store_agrees_with_the_answers(seed, monkeypatch):
    if seed % 2:  # as after conflicts
        monkeypatch.setattr(operations, "Portions", lambda items, _=None: Portions(items, 1))
    run = Run(seed)
    for _ in range(60):
        run.step()
        expected = run.check(run.engine)
    assert run.check(restored(run.engine)) == expected
    assert run.check(run.replayed()) == expected
    delete(run.engine, IDS)
    for cluster in expected[0]:
        with suppress(SameplaceError):
            erase_place(run.engine, cluster)
    left = {table for table, rows in dump(run.engine.store).items() if rows}
    assert left <= {"notes", "links", "blocks", "decisions", "histories", "merged_units", "register_a", "register_b"}
