"""Inserts, and the further rows of one id."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sameplace.core.clusters.replay import apply_notices
from sameplace.core.events import Event
from sameplace.engine.deciding import decide
from sameplace.engine.engine import IdTaken
from sameplace.engine.operators import operations
from sameplace.engine.questions import queries
from sameplace.recovery import backup
from sameplace.stores import open_store
from tests.support.engines import dump, engine_on, put


def row(id, number=1, op="insert"):
    parent, is_part, _ = id.partition("#")
    return Event(id, f"{number} Elm St, Dover", "US", op=op, part_of=parent if is_part else None)


def ids(engine):
    return set(dump(engine.store, ["records"])["records"])


def test_an_insert_that_loses_a_race_replaces_nothing(engine, monkeypatch):
    commit = engine.store.commit

    def after_a_rival(change):
        monkeypatch.undo()
        put(engine_on(engine.store), "1", "7 Oak St, Salem")
        return commit(change)

    put(engine, "other", "n/a")
    monkeypatch.setattr(engine.store, "commit", after_a_rival)
    with pytest.raises(IdTaken):
        engine.assign_prepared(engine.prepare([row("1"), row("2")]), stop_if_taken=True)
    assert ids(engine) == {"other", "1"}
    assert engine.assign([row("1")])[0].cause == "id_taken"
    assert queries.record(engine, "1").source["address"] == "7 Oak St, Salem"


def test_parts_outlast_a_merge_a_split_a_gap_and_a_restore(engine):
    answers = engine.assign([row("17"), row("17#2"), row("17#3"), row("17#4", 2), row("18", 3)])
    operations.split(engine, answers[0].cluster_id, ["17#3"])
    operations.merge(engine, answers[3].cluster_id, answers[4].cluster_id)
    operations.erase(engine, ["17#2"])
    with engine_on(open_store(None)) as copy:
        backup.restore(copy, b"".join(backup.export(engine)).splitlines())
        for one in (engine, copy):
            assert {answer.id for answer in operations.erase(one, ["17"])} == {"17", "17#3", "17#4"}
            assert ids(one) == {"18"} and b"17" not in b"".join(dump(one.store)["members"].values())


def test_unmarked_numbered_ids_are_named_until_their_table_is_run_again(memory):
    for id in ("17", "17#2", "17#5", "17#9"):
        put(memory, id, "1 Elm St, Dover")
    assert operations.erase(memory, ["17"])[0].reason.endswith("still stored: 17#2, 17#5, 17#9")
    memory.assign([row("17#2"), row("17#5"), row("17#9")])
    assert len(operations.erase(memory, ["17"])) == 4 and not ids(memory)


def test_a_delete_gets_one_answer_from_assign(memory):
    answers = memory.assign([row("17"), row("17#2"), Event("17", op="delete"), row("18")])
    assert [answer.id for answer in answers] == ["17", "17#2", "17", "18"] and ids(memory) == {"18"}


STEPS = st.tuples(
    st.sampled_from(["a", "a#2", "a#3", "b"]), st.integers(1, 2), st.sampled_from(["insert", "upsert", "delete", "own"])
)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.lists(STEPS, min_size=1, max_size=6), max_size=3), st.booleans())
def test_the_store_its_answers_and_its_replay_agree_with_a_dict(batches, loses_answers_of_parts):
    model, notices = {}, []
    with engine_on(open_store(None)) as engine, engine_on(open_store(None)) as copy:
        for batch in batches:
            events = [Event(id, f"{n} Elm St, Dover", "US") if op == "own" else row(id, n, op) for id, n, op in batch]
            decide(engine.decider(tx := engine.view()), engine.prepare(events), ())
            tx.commit()
            notices += tx.notices
            for event in events:
                text, parent = model.get(event.id, (None, None))
                if event.op == "delete":
                    model = {id: value for id, value in model.items() if event.id not in (id, value[1])}
                elif text == event.address:
                    model[event.id] = text, event.part_of or parent
                elif text is None or event.op != "insert":
                    model[event.id] = event.address, event.part_of
        latest = {n.answer.id: type(n.answer).__name__ for n in notices if hasattr(n.answer, "version")}
        assert ids(engine) == set(model) == {id for id, kind in latest.items() if kind != "Removed"}
        sent = [n for n in notices if not (loses_answers_of_parts and getattr(n.answer, "part_of", None))]
        copy.transact(lambda tx: apply_notices(copy.clusters(tx), sent))
        for one in (engine, copy):
            operations.erase(one, ["a"])
            assert ids(one) == {id for id, (_, parent) in model.items() if "a" not in (id, parent)}
