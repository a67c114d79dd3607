"""An operator's merges and splits, and the review list."""

import pytest

from sameplace.core.answers import Merged, Split
from sameplace.core.clusters import announcing, mending
from sameplace.core.errors import NotFound, SameplaceError
from sameplace.core.ids import stored_id
from sameplace.engine.operators import operations
from sameplace.engine.questions import queries
from tests.support.engines import assign, dump, fields, put

ALDER, QUINCE = fields("9|Alder St|Dover"), fields("2|Quince Rd|Dover")


def test_a_merge_answers_for_each_moved_record_and_outranks_the_matcher(engine):
    a, b = put(engine, "a", ALDER), put(engine, "b", QUINCE)
    merged, moved = operations.merge(engine, a.cluster_id, b.cluster_id)
    assert merged == Merged(a.cluster_id, b.cluster_id, b.version + 1, 1, "merge", merged.decision_id)
    assert (moved.id, moved.cause, moved.version) == ("a", "merged", b.version + 2)
    assert (moved.cluster_id, moved.previous_cluster_id, moved.leader) == (b.cluster_id, a.cluster_id, b.leader)
    assert put(engine, "c", ALDER).cluster_id == b.cluster_id
    assert queries.show(engine, a.cluster_id).records == 3
    assert queries.stats(engine).places == 1
    assert operations.merge(engine, b.cluster_id, a.cluster_id) == []


def test_merged_unit_ids_still_resolve(engine):
    shared, own = put(engine, "a1", ALDER | {"unit": "1"}), put(engine, "a2", ALDER | {"unit": "2"})
    kept = put(engine, "b1", QUINCE | {"unit": "Apt 1"})
    _, *moved = operations.merge(engine, shared.cluster_id, kept.cluster_id)
    assert {answer.id: answer.unit_id for answer in moved} == {"a1": kept.unit_id, "a2": own.unit_id}
    assert {queries.show(engine, unit.unit_id).cluster_id for unit in (shared, own, kept)} == {kept.cluster_id}
    assert queries.stats(engine).units == 2


def test_a_merged_cluster_outlives_the_members_that_it_began_with(engine):
    a, b = put(engine, "a", ALDER), put(engine, "b", QUINCE)
    operations.merge(engine, a.cluster_id, b.cluster_id)
    operations.erase(engine, ["b"])
    assert (queries.show(engine, b.cluster_id).leader, put(engine, "c", ALDER).cluster_id) == (a.leader, b.cluster_id)
    operations.erase(engine, ["a", "c"])
    assert queries.stats(engine).places == 0
    with pytest.raises(NotFound):
        queries.show(engine, a.cluster_id)


def test_a_merge_that_was_cut_short_is_announced_in_chunks_later(engine):
    members, kept = assign(engine, *[ALDER] * 2500), put(engine, "b", QUINCE)
    ids = stored_id(members[0].cluster_id), stored_id(kept.cluster_id)
    engine.transact(lambda tx: mending.merge(engine.clusters(tx), *ids, operations.Operator()))
    first_chunk = engine.transact(lambda tx: announcing.announce_moves(engine.decider(tx), engine.view()))
    assert 0 < len(first_chunk) < len(members)
    assert assign(engine, *[ALDER] * 2500)[-1].cluster_id == kept.cluster_id
    announced = [notice.answer for notice in first_chunk] + operations.finish_merges(engine)
    assert sorted(answer.id for answer in announced) == sorted(member.id for member in members)


def test_a_split_pins_its_records_and_draws_their_spelling(engine):
    a, _ = put(engine, "a", fields("9|Chestnut St|Dover")), put(engine, "b", fields("9|Chetsnut St|Dover"))
    split, moved = operations.split(engine, a.cluster_id, ["b"])
    assert isinstance(split, Split) and split.id == a.cluster_id != split.cluster_id
    assert (moved.cluster_id, moved.previous_cluster_id, moved.cause) == (split.cluster_id, a.cluster_id, "split")
    assert put(engine, "c", fields("9|Chetsnut St|Dover")).cluster_id == split.cluster_id
    assert put(engine, "d", fields("9|Chestnut St|Dover")).cluster_id == a.cluster_id
    assert put(engine, "b", fields("9|Chestnut Street|Dover")).cluster_id == split.cluster_id
    assert queries.review_list(engine) == []


def test_splitting_identical_lines_does_not_make_each_later_one_found_a_cluster(engine):
    a, _ = put(engine, "a", ALDER), put(engine, "b", ALDER)
    operations.split(engine, a.cluster_id, ["b"])
    assert {answer.cluster_id for answer in assign(engine, ALDER, ALDER)} == {a.cluster_id}


def test_a_split_outlasts_corrections_on_its_other_side_and_a_rebuilt_leader(engine):
    a, _, _ = put(engine, "a", ALDER), put(engine, "b", ALDER), put(engine, "c", ALDER)
    operations.split(engine, a.cluster_id, ["b"])
    operations.erase(engine, ["a"])
    assert put(engine, "c", fields("9|Alder Street|Dover")).cluster_id == a.cluster_id
    assert put(engine, "d", ALDER).cluster_id == a.cluster_id


def test_wrong_operations_change_nothing(engine):
    a, _ = put(engine, "a", ALDER), put(engine, "b", QUINCE)
    before = dump(engine.store)
    with pytest.raises(NotFound, match="not in the cluster"):
        operations.split(engine, a.cluster_id, ["b"])
    with pytest.raises(SameplaceError, match="at least one must stay"):
        operations.split(engine, a.cluster_id, ["a"])
    with pytest.raises(NotFound, match="no cluster"):
        operations.merge(engine, a.cluster_id, "p" + "0" * 24)
    with pytest.raises(NotFound, match="24 hexadecimal"):
        operations.merge(engine, a.cluster_id, "b")
    assert dump(engine.store) == before


def test_a_reviewed_pair_leaves_the_list(engine):
    street, avenue, doubt = assign(engine, ALDER, fields("9|Alder Ave|Dover"), fields("9|Alder|Dover"))
    operations.keep_apart(engine, avenue.cluster_id, doubt.cluster_id)
    assert [pair.second.cluster_id for pair in queries.review_list(engine)] == [street.cluster_id]
    operations.merge(engine, doubt.cluster_id, street.cluster_id)
    assert queries.review_list(engine) == []


@pytest.mark.parametrize("swept", [1, 99])
def test_a_merge_answers_for_the_records_that_a_sweep_announced(engine, monkeypatch, swept):
    monkeypatch.setattr(announcing, "_PAGES_A_COMMIT", 1)
    first, second, kept = (
        put(engine, "a", ALDER),
        put(engine, "b", fields("4|Birch St|Dover")),
        put(engine, "c", QUINCE),
    )
    operations.merge(engine, first.cluster_id, second.cluster_id)
    finish, worker = operations.finish_merges, engine.on(engine.store)

    def after_a_sweep(engine):
        for _ in range(swept):
            worker.transact(lambda tx: tx.announce(announcing.announce_moves(worker.decider(tx), worker.view())))
        return finish(engine)

    monkeypatch.setattr(operations, "finish_merges", after_a_sweep)
    merged, *moved = operations.merge(engine, second.cluster_id, kept.cluster_id)
    assert sorted((a.id, a.cause, a.previous_cluster_id, a.cluster_id) for a in moved) == [
        (id, "merged", second.cluster_id, kept.cluster_id) for id in "ab"
    ]
    assert all(merged.version < answer.version <= engine.store.head().version for answer in moved)
