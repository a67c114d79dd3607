"""Under any changes, expiry too, and with vague addresses: repeats keep their ids, and erasure leaves nothing."""

import itertools

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule, run_state_machine_as_test

from sameplace.core.answers import Assigned
from sameplace.core.clusters.replay import apply_notices
from sameplace.core.clusters.unit_ids import resolve
from sameplace.core.events import Event
from sameplace.core.ids import public_id, stored_id
from sameplace.core.settings import Settings
from sameplace.core.storage.notices import Notice
from sameplace.core.storage.retention import RetentionStamp
from sameplace.core.storage.setup import retention_of
from sameplace.engine.engine import Engine
from sameplace.engine.operators import operations
from sameplace.engine.questions import queries
from sameplace.engine.reindex import reindex
from sameplace.engine.retention.policy import erase_place
from sameplace.recovery.expired import ExpiredBefore, recall_retention
from sameplace.stores import open_store
from tests.engine.test_properties import QUICK
from tests.support.ageing import AGE, after, with_retention
from tests.support.engines import dump, engine_on, event, ids, put, restored

IDS = st.sampled_from([f"record-{letter}" for letter in "abcdefghij"])
ADDRESSES = st.fixed_dictionaries(
    {
        "number": st.just("21"),
        "street": st.sampled_from(["Chestnut St", "CHESTNUT STREET", "Chestnut", "Chestnut Ave"]),
        "city": st.sampled_from(["Dover", "Capital City"]),
    },
    optional={"postcode": st.sampled_from(["19901", "97301"]), "unit": st.sampled_from(["1", "Apt 1", "2"])},
)


class Machine(RuleBasedStateMachine):
    def __init__(self, store, word_lists):
        super().__init__()
        self.word_lists, self.engine = word_lists, with_retention(word_lists[0].on(store))
        self.texts, self.ids, self.split_off, self.log = {}, {}, set(), []
        self.times, self.expired = {}, set()  # an expired record stays in `texts` and `ids` under a new name

    def apply(self, answers):
        records = self.engine.view().records
        stamp = RetentionStamp(retention_of(self.engine.store.head()), int(self.engine.clock()))
        self.log += [Notice(answer, records[answer.id], retention=stamp) for answer in answers]
        self.ids |= {answer.id: ids(answer) for answer in answers if isinstance(answer, Assigned)}

    def allowed(self, address):
        """Where its exact text is or, failing that or after a split, where its normalised address is."""
        tasks = self.engine.prepare([event(text) for text in (address, *self.texts.values())])
        key, *keys = (reading.key for _, _, reading in tasks)
        alike = [id for id, other in zip(self.texts, keys, strict=True) if other == key]
        same = [id for id in alike if self.texts[id] == address and id not in self.split_off]
        if self.split_off and self.expired.issuperset(same):  # a split takes a text from expired records
            same = []
        return {self.ids[id] for id in same or alike}

    @rule(id=IDS, address=ADDRESSES)
    def add_or_correct(self, id, address):
        allowed, before = self.allowed(address), self.ids.get(id)
        answer = put(self.engine, id, address)
        is_held_back = self.split_off and before and answer.cluster_id == before[0]
        assert not allowed or ids(answer) in allowed or is_held_back
        self.texts[id], self.times[id] = address, self.engine.clock()
        self.apply([answer])

    @rule(id=IDS)
    def erase(self, id):
        self.apply(self.engine.assign([Event(id=id, op="delete")]))
        self.texts.pop(id, None)
        self.ids.pop(id, None)
        assert id not in repr(dump(self.engine.store))

    @rule(days=st.sampled_from([11, 31]))
    def let_time_pass(self, days):
        count = after(self.engine, days)
        due = [id for id in self.texts if id not in self.expired and self.times[id] <= self.engine.clock() - AGE]
        assert count == len(due)
        for id in due:
            assert id not in repr(dump(self.engine.store))
            self.expired.add(name := f"expired-{len(self.expired)}")
            self.texts[name], self.ids[name] = self.texts.pop(id), self.ids.pop(id)
            if id in self.split_off:
                self.split_off.add(name)

    @rule(first=IDS, second=IDS)
    def merge(self, first, second):
        if first in self.ids and second in self.ids:
            self.apply(operations.merge(self.engine, self.ids[first][0], self.ids[second][0]))
            for name in self.expired:  # they get no answer, but their ids lead on
                self.ids[name] = tuple(map(public_id, resolve(self.engine.view(), stored_id(self.ids[name][1]))))

    @rule(id=IDS)
    def split(self, id):
        if id in self.ids and [cluster for cluster, _ in self.ids.values()].count(self.ids[id][0]) > 1:
            self.apply(operations.split(self.engine, self.ids[id][0], [id]))
            self.split_off.add(id)

    @precondition(lambda self: len(self.texts) > 2)
    @rule()
    def reindex_with_other_word_lists(self):
        self.word_lists = self.word_lists[::-1]
        self.word_lists[0].clock = self.engine.clock
        self.engine = self.word_lists[0].on(self.engine.store)
        reindex(self.engine)

    @invariant()
    def repeats_would_keep_their_ids(self):
        self.check(self.engine)

    def check(self, engine):
        texts = list(self.texts.values())
        for text, found in zip(texts, queries.lookup(engine, list(map(event, texts))), strict=True):
            assert ids(found) in self.allowed(text)

    def replay(self, engine, tx):
        clusters = engine.clusters(tx)
        apply_notices(clusters, self.log, ExpiredBefore(clusters, engine.read, self.log))
        recall_retention(tx, self.log)

    def teardown(self):
        if self.texts:
            recovered = self.engine.on(open_store(None))
            recovered.transact(lambda tx: self.replay(recovered, tx))
            for engine in (recovered, restored(self.engine), self.engine):
                self.check(engine)
                operations.erase(engine, list(self.texts))
                for cluster in {self.ids[name][0] for name in self.expired}:
                    erase_place(engine, cluster)
                left = {table for table, rows in dump(engine.store).items() if rows}
                assert left <= {"notes", "links", "blocks", "decisions", "histories", "merged_units"}
                assert not engine.store.review_keys(b"", 1)
                assert b"chestnut" not in repr(dump(engine.store)).lower().encode()
        self.engine.close()


def test_repeats_keep_their_ids_and_erasure_leaves_nothing(state):
    names = (f"run-{number}" for number in itertools.count())
    word_lists = engine_on(open_store(None)), Engine(open_store(None), Settings(town_aliases={"Dover": "Capital City"}))

    def machine():
        return Machine(open_store(state, next(names)) if "://" in state else open_store(None), word_lists)

    examples = 6 if "://" in state else 40
    run_state_machine_as_test(machine, settings=settings(QUICK, max_examples=examples, stateful_step_count=40))
