"""The log of operators' decisions, undoing them, and refusing those that are stale."""

import json
import shutil
from datetime import UTC, datetime
from pathlib import Path
from unittest.mock import Mock

import pytest

from sameplace.core.clusters import mending
from sameplace.core.errors import NotFound, SameplaceError, StaleDecision
from sameplace.core.ids import stored_id
from sameplace.core.storage.store import Change
from sameplace.engine.operators import decision_log, operations
from sameplace.engine.operators.decision_log import decision_behind, decisions, stamps
from sameplace.engine.operators.operations import Operator, keep_apart, merge, move, split, undo, unmerge
from sameplace.engine.portions import Portions
from sameplace.engine.questions import queries
from sameplace.engine.questions.merge_preview import merge_preview
from sameplace.engine.reindex import reindex
from sameplace.stores import open_store
from tests.support.engines import assign, delete, dump, engine_on, fields, ids, put, restored
from tests.support.memory_worker import MemoryLog, Worker
from tests.support.registers import switch_to

ALDER, BIRCH, QUINCE = fields("9|Alder St|Dover"), fields("4|Birch St|Dover"), fields("2|Quince Rd|Dover")
ANNA = Operator("anna", "ticket 7")


def flat(address, unit):
    return address | {"unit": unit}


def where(engine, *record_ids):
    return [ids(queries.record(engine, id)) for id in record_ids]


def pairs(engine):
    return [(one.first.cluster_id, one.second.cluster_id, one.record_id) for one in queries.review_list(engine)]


@pytest.fixture
def springfield(engine):
    """A vague address, and the two places that it may be."""
    lines = ("12|Main St|Springfield|62701|IL", "12|Main St|Springfield|01103|MA", "12|Main St|Springfield")
    return [put(engine, id, fields(line)).cluster_id for id, line in zip(("west", "east", "vague"), lines, strict=True)]


def test_each_decision_is_logged_with_who_when_and_why(engine):
    a, _, _, b, c = (put(engine, *one) for one in zip("axybc", [ALDER] * 3 + [BIRCH, QUINCE], strict=True))
    start = datetime.now(UTC)
    keep_apart(engine, b.cluster_id, c.cluster_id, ANNA)
    new = split(engine, a.cluster_id, ["x"], ANNA)[0].cluster_id
    move(engine, ["y"], c.cluster_id, ANNA)
    merge(engine, a.cluster_id, b.cluster_id, ANNA)
    operations.erase(engine, ["a", "a", "never stored"], ANNA)
    log = decisions(engine)
    assert [(one.decision, one.cluster_id, one.other_cluster_id, one.records, one.record_ids) for one in log] == [
        ("erase", b.cluster_id, None, 1, []),
        ("merge", a.cluster_id, b.cluster_id, 0, []),
        ("move", a.cluster_id, c.cluster_id, 1, ["y"]),
        ("split", a.cluster_id, new, 1, ["x"]),
        ("keep_apart", b.cluster_id, c.cluster_id, 0, []),
    ]
    assert all((one.actor, one.reason) == ("anna", "ticket 7") and start < one.time < datetime.now(UTC) for one in log)
    assert decisions(engine, most=2) + decisions(engine, after=log[1].id) == log
    assert decisions(engine, a.cluster_id) == decisions(engine, b.cluster_id) == log  # though no record of `a` is left
    assert decisions(engine, c.cluster_id, 1, log[2].id) == [log[4]]
    assert [decisions(engine, record_id=id) for id in "ayb"] == [[log[0]], [log[2]], []]
    assert decisions(restored(engine)) == log


def test_an_erasure_is_logged_without_its_text_or_id_and_cannot_be_undone(engine):
    gone = put(engine, "anna@example.org", flat(ALDER, "77Z"))
    put(engine, "nowhere", "n/a")
    merge(engine, gone.cluster_id, put(engine, "b", BIRCH).cluster_id)
    operations.erase(engine, ["anna@example.org", "nowhere", "b"])
    assert not any(word in repr(dump(engine.store)).lower() for word in ("alder", "77z", "example.org"))
    assert [one.records for one in decisions(engine, gone.cluster_id)] == [2, 0]
    [unplaced] = decisions(engine, record_id="nowhere")
    with pytest.raises(SameplaceError, match="erasure cannot be undone"):
        undo(engine, unplaced.id)


@pytest.mark.parametrize(("who", "why"), [("x" * 101, ""), ("", "x" * 501), ("", "\udcff")])
def test_an_actor_and_a_reason_are_short_text(who, why):
    with pytest.raises(SameplaceError, match=r"actor has 101|reason has 501|not UTF-8"):
        Operator(who, why)


def reindexed(engine):
    reindex(engine)
    return engine


@pytest.mark.parametrize("meanwhile", [lambda engine: engine, restored, reindexed])
@pytest.mark.parametrize("order", ["ab", "ba"])
def test_a_chain_of_merges_is_undone_in_any_order_with_the_records_that_came_since(memory, order, meanwhile):
    places = {"a": ALDER, "b": BIRCH, "c": QUINCE}
    units = {"a": "123", "b": "14", "c": "12"}
    first = {name + unit: put(memory, name + unit, flat(places[name], unit)) for name in places for unit in units[name]}
    merge(memory, first["a1"].cluster_id, first["b1"].cluster_id)
    merge(memory, first["b1"].cluster_id, first["c1"].cluster_id)
    for name, unit in ("a1", "a4", "c3"):
        put(memory, f"new-{name}{unit}", flat(places[name], unit))
    engine, told = meanwhile(memory), {}
    for name in order:
        decision, *moved = unmerge(engine, first[name + "1"].cluster_id)
        told |= {answer.id: ids(answer) for answer in moved}
        assert (decision.decision, {answer.cause for answer in moved}) == ("unmerge", {"split"})
        assert where(engine, name + "1") == [ids(first[name + "1"])]
    assert where(engine, *first) == list(map(ids, first.values()))
    assert where(engine, *told) == list(told.values())
    assert told.keys() == {"a1", "a2", "a3", "b1", "b4", "new-a1", "new-a4", "new-c3"}
    assert told["new-a1"] == ids(first["a1"])
    assert (told["new-a4"][0], told["new-c3"][0]) == (first["a1"].cluster_id, first["c1"].cluster_id)
    assert {told["new-a4"][1], told["new-c3"][1]}.isdisjoint(answer.unit_id for answer in first.values())
    for (name, unit), answer in first.items():
        assert queries.show(engine, answer.unit_id).cluster_id == answer.cluster_id
        assert ids(assign(engine, flat(places[name], unit))[0]) == ids(answer)
    assert (queries.stats(engine).places, queries.stats(engine).units) == (3, 9)


def test_a_unit_that_two_merged_clusters_shared_goes_back_to_both(memory):
    a, b, c = put(memory, "a", flat(ALDER, "1")), put(memory, "b", flat(BIRCH, "1")), put(memory, "c", QUINCE)
    merge(memory, a.cluster_id, c.cluster_id)
    merge(memory, b.cluster_id, c.cluster_id)
    assert {answer.id: ids(answer) for answer in unmerge(memory, a.cluster_id)[1:]} == {
        "a": ids(a),
        "b": (c.cluster_id, b.unit_id),
    }


@pytest.mark.parametrize("meanwhile", [lambda engine: engine, restored])
def test_an_unmerge_that_was_cut_short_gives_events_the_old_ids_and_is_finished_later(memory, meanwhile):
    a, b = put(memory, "a", flat(ALDER, "1")), put(memory, "b", flat(BIRCH, "1"))
    merge(memory, a.cluster_id, b.cluster_id)
    memory.transact(lambda tx: mending.unmerge(memory.clusters(tx), stored_id(a.cluster_id), ANNA))
    engine = meanwhile(memory)
    assert ids(put(engine, "since", flat(ALDER, "1"))) == ids(a)
    assert [(answer.id, ids(answer)) for answer in operations.finish_merges(engine)] == [("a", ids(a))]
    assert where(engine, "b") == [ids(b)]


def test_what_cannot_be_unmerged_is_refused_with_the_cause(memory):
    a, b = put(memory, "a", flat(ALDER, "1")), put(memory, "b", flat(BIRCH, "1"))
    merge(memory, a.cluster_id, b.cluster_id)
    for id, cause in ((b.cluster_id, "not merged"), (a.unit_id, "a unit's id"), ("p" + "0" * 24, "no cluster")):
        with pytest.raises(SameplaceError, match=cause):
            unmerge(memory, id)
    operations.erase(memory, ["a"])
    with pytest.raises(SameplaceError, match="no record of"):
        unmerge(memory, a.cluster_id)


def test_a_merge_of_the_release_is_undone(tmp_path):
    folder = Path(__file__).parents[1] / "release" / "sqlite"
    first = json.loads((folder / "expected.json").read_bytes())["first"]
    with engine_on(open_store(shutil.copy(folder / "places.db", tmp_path))) as engine:
        unmerge(reindexed(engine), first["corner"]["cluster_id"])
        names = ("house", "flat-1", "flat-2", "corner", "corner-flat-1", "corner-flat-9")
        assert where(engine, *names) == [(first[name]["cluster_id"], first[name]["unit_id"]) for name in names]


def test_an_unlogged_merge_is_refused_where_a_unit_id_may_be_from_either_side(memory):
    a, b = put(memory, "a", flat(ALDER, "1")), put(memory, "b", BIRCH)
    merge(memory, a.cluster_id, b.cluster_id)
    put(memory, "since", flat(BIRCH, "1"))
    logged = dump(memory.store, ["decisions", "histories", "merged_units"])
    memory.store.commit(Change(memory.store.head(), deletes={table: list(rows) for table, rows in logged.items()}))
    with pytest.raises(SameplaceError, match=r"release 0.1.0.*which side"):
        unmerge(memory, a.cluster_id)


def test_a_moved_record_draws_its_address_and_teaches_its_new_cluster_nothing(engine):
    typo = fields("9|Chetsnut St|Dover")
    stays, moved, to = put(engine, "a", fields("9|Chestnut St|Dover")), put(engine, "b", typo), put(engine, "c", QUINCE)
    assert moved.cluster_id == stays.cluster_id
    decision, answer = move(engine, ["b"], to.cluster_id)
    assert (decision.id, decision.cluster_id) == (answer.previous_cluster_id, answer.cluster_id)
    assert (answer.cluster_id, answer.cause, answer.leader) == (to.cluster_id, "split", to.leader)
    later = assign(engine, typo, fields("9|Chestnut Street|Dover"), fields("9|Quince Rd|Dover"))
    assert [one.cluster_id for one in later[:2]] == [to.cluster_id, stays.cluster_id] and later[2].created
    assert move(engine, ["b"], to.cluster_id) == []
    assert {one.id: one.cluster_id for one in undo(engine, decision.decision_id)[1:]} == {
        "b": stays.cluster_id,
        later[0].id: stays.cluster_id,
    }
    assert assign(engine, typo)[0].cluster_id == stays.cluster_id and not queries.record(engine, "b").pinned


def test_moving_all_records_of_a_cluster_merges_it(memory):
    a, b = put(memory, "a", ALDER), put(memory, "b", BIRCH)
    assert move(memory, ["a"], b.cluster_id)[0].decision == "merge"
    assert queries.show(memory, a.cluster_id).cluster_id == b.cluster_id


def test_undoing_a_split_gives_back_the_unit_id_and_can_be_undone(memory):
    a, b = put(memory, "a", ALDER), put(memory, "b", flat(ALDER, "2"))
    decision, parted = split(memory, a.cluster_id, ["b"])
    undone, back = undo(memory, decision.decision_id)
    assert ids(back) == ids(b) and not queries.record(memory, "b").pinned
    assert {queries.show(memory, id).cluster_id for id in ids(parted)} == {a.cluster_id}
    with pytest.raises(StaleDecision, match=f"undone already, by {undone.decision_id}"):
        undo(memory, decision.decision_id)
    assert undo(memory, undone.decision_id)[1].cluster_id != a.cluster_id


def test_undoing_a_split_does_not_drag_in_what_was_merged_since(memory):
    a, _, c = put(memory, "a", ALDER), put(memory, "b", ALDER), put(memory, "c", QUINCE)
    decision, _ = split(memory, a.cluster_id, ["b"])
    merge(memory, c.cluster_id, decision.cluster_id)
    with pytest.raises(StaleDecision, match="undo that first"):
        undo(memory, decision.decision_id)


@pytest.mark.parametrize("decide", [merge, keep_apart])
def test_an_undone_decision_puts_its_pair_back_on_the_review_list(engine, springfield, decide):
    west, _, vague = springfield
    before = pairs(engine)
    decision = decide(engine, vague, west)[0]
    assert len(pairs(engine)) == len(before) - 1
    undone = undo(engine, decision.decision_id)[0]
    assert pairs(engine) == before
    assert [(one.undoes, one.undone_by) for one in decisions(engine)] == [
        (decision.decision_id, None),
        (None, undone.decision_id),
    ]


def test_a_stale_page_neither_joins_both_places_nor_keeps_a_merged_pair_apart(engine, springfield):
    west, east, vague = springfield
    seen = stamps(engine, springfield)
    merge(engine, vague, west, ANNA, seen)
    before = dump(engine.store)
    for decide, other in ((merge, east), (keep_apart, west), (keep_apart, east)):
        with pytest.raises(StaleDecision, match="a merge by anna has changed the cluster"):
            decide(engine, vague, other, ANNA, {id: seen[id] for id in (vague, other)})
    assert dump(engine.store) == before


def test_a_pair_is_decided_once_and_the_next_pair_stays_open(engine, springfield):
    west, east, vague = springfield
    seen = stamps(engine, springfield)
    keep_apart(engine, vague, west, ANNA, seen)
    for decide in (keep_apart, merge):
        with pytest.raises(StaleDecision, match="no longer open"):
            decide(engine, vague, west, ANNA, seen)
    assert pairs(engine) == [(vague, east, "vague")]
    assert merge(engine, vague, east, ANNA, seen)


@pytest.mark.parametrize("change", [lambda e, a, b: split(e, a, ["x"]), lambda e, a, b: move(e, ["x"], b)])
def test_a_split_or_a_move_makes_a_stamp_stale_and_events_do_not(memory, change):
    a, b = put(memory, "a", ALDER).cluster_id, put(memory, "b", BIRCH).cluster_id
    seen = stamps(memory, [a])
    for id in "xyz":
        put(memory, id, ALDER)
    operations.erase(memory, ["z"])
    assert stamps(memory, [a]) == seen
    change(memory, a, b)
    with pytest.raises(StaleDecision):
        split(memory, a, ["y"], ANNA, seen)
    with pytest.raises(StaleDecision, match="never had that stamp"):
        split(memory, a, ["y"], ANNA, {a: "1"})


def test_the_stamp_is_checked_in_the_commit_itself(engine, springfield, monkeypatch):
    _, east, vague = springfield
    seen, commit = stamps(engine, springfield), engine.store.commit

    def after_a_rival(change):
        monkeypatch.undo()
        keep_apart(engine.on(engine.store), vague, east)
        return commit(change)

    monkeypatch.setattr(engine.store, "commit", after_a_rival)
    with pytest.raises(StaleDecision):
        merge(engine, vague, east, ANNA, seen)


def test_records_that_join_before_every_commit_hold_up_no_merge_or_unmerge(engine, monkeypatch):
    a, b = put(engine, "a", ALDER).cluster_id, put(engine, "b", BIRCH).cluster_id
    commit, worker, tries = engine.store.commit, engine.on(engine.store), []

    def after_a_batch(change):
        tries.append(change)
        assert len(tries) <= 4
        with monkeypatch.context() as patch:
            patch.setattr(engine.store, "commit", commit)
            put(worker, f"a{len(tries)}", ALDER), put(worker, f"b{len(tries)}", BIRCH)
        return commit(change)

    monkeypatch.setattr(engine.store, "commit", after_a_batch)
    merge(engine, a, b, ANNA, stamps(engine, [a, b]))
    unmerge(engine, a, ANNA, stamps(engine, [b]))
    assert {member.id: member.cluster_id for member in queries.show(engine, a).members} == dict.fromkeys(
        ("a", "a1", "a2", "a3", "a4"), a
    )


def test_a_preview_gives_the_records_and_the_vetoes(memory):
    west, east = assign(memory, fields("12|Main St|Springfield|62701|IL"), fields("14|Main St|Springfield|62701|IL"))
    preview = merge_preview(memory, west.cluster_id, east.cluster_id)
    assert (preview.records, preview.record_ids, preview.kept_apart) == (1, [west.id], False)
    assert [(veto.field, veto.ours, veto.theirs) for veto in preview.vetoes] == [("number", "12", ["14"])]
    keep_apart(memory, west.cluster_id, east.cluster_id)
    with pytest.raises(StaleDecision):
        merge(memory, west.cluster_id, east.cluster_id, ANNA, preview.seen)
    preview = merge_preview(memory, west.cluster_id, east.cluster_id)
    assert preview.kept_apart and merge(memory, west.cluster_id, east.cluster_id, ANNA, preview.seen)


def test_a_record_names_the_decision_that_put_it_where_it_is(memory):
    a, _, _, b = (put(memory, *one) for one in zip("axyb", [ALDER] * 3 + [BIRCH], strict=True))
    made = {
        "x": split(memory, a.cluster_id, ["x"])[0].decision_id,
        "y": move(memory, ["y"], b.cluster_id)[0].decision_id,
        "a": merge(memory, a.cluster_id, b.cluster_id)[0].decision_id,
    }
    assert {id: decision_behind(memory, id).id for id in made} == made
    for decision_id in reversed(made.values()):
        undo(memory, decision_id)
    assert [decision_behind(memory, id) for id in "axyb"] == [None] * 4
    with pytest.raises(NotFound):
        decision_log.decision(memory, "d" + "0" * 40)


@pytest.mark.parametrize("meanwhile", [lambda engine: engine, restored])
@pytest.mark.parametrize("erase", [operations.erase, delete])
def test_an_erasure_takes_the_id_out_of_every_earlier_entry(engine, erase, meanwhile):
    gone = "anna@example.org"
    a, _, _, b = (put(engine, *one) for one in zip(["a", gone, "y", "b"], [ALDER] * 3 + [BIRCH], strict=True))
    undo(engine, split(engine, a.cluster_id, [gone, "y"])[0].decision_id)
    undone = undo(engine, move(engine, [gone], b.cluster_id)[0].decision_id)[0]
    put(engine, gone, QUINCE)  # nothing on the record now says that it was ever moved
    engine = meanwhile(engine)
    erase(engine, [gone])
    assert gone not in repr(dump(engine.store))
    log = [one for one in decisions(engine) if one.decision != "erase"]
    assert [(one.records, one.record_ids) for one in log] == [(1, []), (1, []), (2, ["y"]), (2, ["y"])]
    assert [answer.id for answer in undo(engine, log[2].id)[1:]] == ["y"]
    with pytest.raises(StaleDecision, match="all been erased"):
        undo(engine, undone.decision_id)


def test_a_replay_forgets_an_erased_id_and_keeps_it_in_a_later_split():
    worker = Worker(MemoryLog())
    worker.recover()
    cluster = put(worker.engine, "a", ALDER).cluster_id
    for _ in range(2):
        delete(worker.engine, ["x"])
        put(worker.engine, "x", flat(ALDER, "1"))
        split(worker.engine, cluster, ["x"])
    worker.send_outbox()
    (again := Worker(worker.log)).recover()
    assert [one.record_ids for one in decisions(again.engine)] == [["x"], []]
    assert decisions(again.engine) == decisions(worker.engine)


def test_the_merged_ids_are_those_that_were_once_a_clusters(memory):
    a, _, _, b = (put(memory, *one) for one in zip("axyb", [ALDER] * 3 + [BIRCH], strict=True))
    move(memory, ["x"], b.cluster_id)
    merge(memory, parted := split(memory, a.cluster_id, ["y"])[0].cluster_id, b.cluster_id)
    assert queries.show(memory, b.cluster_id).merged_ids == [parted]


def test_a_large_split_a_move_and_their_undoing_get_through_in_a_busy_cluster(memory, monkeypatch):
    named = [f"x{number}" for number in range(20)]
    first = {id: put(memory, id, flat(ALDER, id[-1])) for id in named}
    a, b = put(memory, "a", ALDER).cluster_id, put(memory, "b", BIRCH).cluster_id
    commit, worker, tries = memory.store.commit, memory.on(memory.store), []

    def after_a_batch(change):
        """A worker's batch gets in before every commit of over four records."""
        if len(change.writes.get("records", ())) > 4:
            tries.append(change)
            assert len(tries) < 100
            with monkeypatch.context() as patch:
                patch.setattr(memory.store, "commit", commit)
                for joined in (ALDER, flat(ALDER, "9")):
                    put(worker, f"joined{len(tries)}{len(joined)}", joined)
        return commit(change)

    monkeypatch.setattr(memory.store, "commit", after_a_batch)
    for decide in (lambda: split(memory, a, named[:-1]), lambda: move(memory, named[:-1], b)):
        before = len(tries)
        decision, *moved = decide()
        assert len(tries) > before and [one.id for one in moved] == named[:-1]
        assert {cluster for cluster, _ in where(memory, *named[:-1])} == {decision.cluster_id}
        assert (entry := decision_log.decision(memory, decision.decision_id)).record_ids == named[:-1]
        assert entry.records == 19
        undo(memory, decision.decision_id)
        assert where(memory, *named) == list(map(ids, first.values()))


@pytest.mark.parametrize("is_swept", [False, True])
@pytest.mark.parametrize("kind", ["split", "move"])
def test_a_split_move_or_undo_that_was_killed_is_finished_by_repeating_it(kind, is_swept, monkeypatch):
    worker = Worker(MemoryLog())
    worker.recover()
    engine, named = worker.engine, [f"x{number}" for number in range(6)]
    first = [put(engine, id, flat(ALDER, id[-1])) for id in named]
    a, b = put(engine, "a", ALDER).cluster_id, put(engine, "b", BIRCH).cluster_id

    def decide(record_ids, seen=None):
        return split(engine, a, record_ids, ANNA, seen) if kind == "split" else move(engine, record_ids, b, ANNA, seen)

    def killed(work):
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(operations, "Portions", lambda items: Portions(items, 2))
            patch.setattr(Portions, "commit_rest", Mock(side_effect=KeyboardInterrupt))
            work()

    seen = stamps(engine, [a])
    killed(lambda: decide(named))
    with pytest.raises(NotFound):
        decide([*named[:-1], "a", "b"])
    with pytest.raises(StaleDecision):
        decide(named, seen)
    assert [answer.id for answer in decide(named)] == named[2:]
    [entry] = decisions(engine)
    assert (entry.records, entry.record_ids) == (6, named)
    assert {cluster for cluster, _ in where(engine, *named)} == {entry.other_cluster_id}
    killed(lambda: undo(engine, entry.id))
    if is_swept:
        operations.finish_merges(engine)
    assert [answer.id for answer in undo(engine, entry.id)] == named[2:]
    with pytest.raises(StaleDecision, match="undone already"):
        undo(engine, entry.id)
    worker.send_outbox()
    (again := Worker(worker.log)).recover()
    assert decisions(again.engine) == decisions(engine)
    assert where(again.engine, *named) == (now := where(engine, *named))
    assert [cluster for cluster, _ in now] == [a] * 6 and not any(queries.record(engine, id).pinned for id in named)
    assert now == list(map(ids, first)) or (kind == "move" and is_swept)  # the sweep has made their units anew


def test_a_decisions_answers_keep_the_registers_spelling(memory):
    switch_to(memory, {"p1": fields("9|Alder Street|Dover|19901|DE")})
    first, b = [put(memory, id, ALDER) for id in "axy"][-1], put(memory, "b", BIRCH)
    answers = split(memory, first.cluster_id, ["x"])[1:] + merge(memory, first.cluster_id, b.cluster_id)[1:]
    assert "19901" in first.address
    assert [(one.register_id, one.address) for one in answers] == [("p1", first.address)] * 3


@pytest.mark.parametrize("id", ["\udcff", "x" * 1001])
def test_what_cannot_be_a_records_id_is_refused(memory, id):
    cluster = put(memory, "a", ALDER).cluster_id
    for decide in (operations.erase, lambda e, ids: split(e, cluster, ids), lambda e, ids: move(e, ids, cluster)):
        with pytest.raises(SameplaceError, match="not a record's id"):
            decide(memory, ["a", id])
    assert where(memory, "a") == [(cluster, cluster)]
