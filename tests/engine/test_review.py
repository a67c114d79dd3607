"""The review list: its order, its pages, its upkeep and the sweep."""

import pytest

from sameplace.core.clusters import review
from sameplace.core.errors import NotFound
from sameplace.core.ids import stored_id
from sameplace.core.settings import Settings
from sameplace.engine.engine import Engine
from sameplace.engine.operators import operations
from sameplace.engine.questions import queries
from sameplace.engine.questions.review_list import sweep
from sameplace.stores import open_store
from tests.support.engines import assign, counting, dump, engine_on, event, fields, put, restored

CHESTNUT, TYPO = fields("9|Chestnut St|Dover"), fields("9|Chetsnut St|Dover")
LIST = ("review", "doubts")


@pytest.fixture
def strict(store):
    """A typo is a near miss here."""
    return Engine(store, Settings(threshold=1))


def places(engine, count):
    return [stored_id(a.cluster_id) for a in assign(engine, *(fields(f"{n + 1}|Alder St|Dover") for n in range(count)))]


def list_pairs(engine, pairs):
    engine.transact(lambda tx: [review.list_for_review(tx, pair) for pair in pairs])


def is_empty(engine):
    return not any(dump(engine.store, LIST).values()) and not engine.store.review_keys(b"", 1)


def test_a_near_miss_is_listed_with_its_score_and_its_record(strict):
    known = put(strict, "a", CHESTNUT)
    score = queries.lookup_one(strict, event(TYPO)).candidates[0].score
    typo = put(strict, "b", TYPO)
    [pair] = queries.review_list(strict)
    assert (pair.kind, pair.score, pair.record_id) == ("near", round(score, 3), "b")
    assert (pair.first.cluster_id, pair.second.cluster_id) == (typo.cluster_id, known.cluster_id)
    assert queries.review_list(restored(strict)) == [pair]


def test_a_correction_that_leaves_the_doubt_leaves_the_pair(strict):
    put(strict, "a", CHESTNUT)
    for text in (TYPO, TYPO | {"street": "CHETSNUT STREET"}, TYPO | {"province": "DE"}):
        put(strict, "b", text)
        assert [pair.kind for pair in queries.review_list(strict)] == ["near"]


def test_a_pair_outlives_the_record_that_raised_it_but_does_not_name_it(strict):
    for id, text in (("a", CHESTNUT), ("secret", TYPO), ("c", TYPO)):
        put(strict, id, text)
    operations.erase(strict, ["secret"])
    assert [pair.record_id for pair in queries.review_list(strict)] == [None]
    assert "secret" not in repr(dump(strict.store))


@pytest.mark.parametrize(
    "settle",
    [
        lambda engine, a, b: operations.erase(engine, ["a"]),
        lambda engine, a, b: operations.erase(engine, ["b"]),
        lambda engine, a, b: put(engine, "b", CHESTNUT),
        operations.merge,
        operations.keep_apart,
        lambda engine, a, b: operations.merge(engine, b, a),
        lambda engine, a, b: operations.keep_apart(engine, b, a),
    ],
)
def test_a_settled_pair_leaves_the_store_and_no_sweep_brings_it_back(strict, settle):
    clusters = [put(strict, id, text).cluster_id for id, text in (("a", CHESTNUT), ("b", TYPO))]
    assert not is_empty(strict)
    settle(strict, *clusters)
    assert is_empty(strict) and sweep(strict) == 0 and is_empty(strict)


def test_a_long_list_is_whole_ranked_and_read_a_page_at_a_time(engine):
    ids = places(engine, 1501)
    list_pairs(engine, [review.Pair("near", n * 7 % 900 / 1000, ids[n], ids[n + 1]) for n in range(1500)])
    cost = counting(engine)
    pairs = queries.review_list(engine, 100)
    assert cost["rows"] < 1200
    while page := queries.review_list(engine, 333, pairs[-1].cursor):
        pairs += page
    assert [pair.score for pair in pairs] == sorted((n * 7 % 900 / 1000 for n in range(1500)), reverse=True)
    with pytest.raises(NotFound, match="cursor"):
        queries.review_list(engine, 100, "page 2")


def test_tidying_leaves_a_leader_its_best_pairs_each_once(engine):
    hub, *others = places(engine, 151)
    list_pairs(engine, [review.Pair("near", n / 1000, other, hub) for n, other in enumerate(others)] * 2)
    list_pairs(engine, [review.Pair("bridge", 0.9, hub, others[-1])])
    engine.transact(lambda tx: review.tidy(tx, [hub]))
    scores = [round(pair.score * 1000) for pair in queries.review_list(engine, 1000)]
    assert scores == [900, *range(148, 49, -1)]
    assert len(engine.store.review_keys(b"", 1000)) == len(dump(engine.store)["doubts"]) - 1 == 100


def test_workers_tidy_what_they_list(state):
    with engine_on(open_store(state)) as engine:
        assign(engine, fields("9|Alder St|Dover"), fields("9|Alder Ave|Dover"))
        hub, other = dump(engine.store)["leaders"]
        pairs = [review.Pair("near", score, hub, other) for score in (0.5, 0.6)]
        tx = engine.transact(lambda tx: [review.list_for_review(tx, pair) for pair in pairs] and tx)
        engine._housekeeping.after_commit(tx)
    with engine_on(open_store(state)) as engine:
        assert list(dump(engine.store)["review"]) == [pairs[1].key]


def test_listing_pairs_of_one_cluster_makes_no_conflict(engine):
    hub, *others = places(engine, 3)
    views = [engine.view() for _ in others]
    for tx, other in zip(views, others, strict=True):
        review.list_for_review(tx, review.Pair("near", 0.5, other, hub))
    for tx in views:
        tx.commit()
    assert len(queries.review_list(engine)) == 2


def test_a_sweep_finds_what_nearly_fits_and_what_fits_under_its_own_threshold(strict):
    answers = assign(strict, CHESTNUT, TYPO, fields("2|Quince Rd|Dover"))
    for engine, kind in ((strict, "near"), (engine_on(strict.store), "twin")):
        for table in LIST:
            engine.store.clear(table)
        assert is_empty(engine) and (sweep(engine), sweep(engine)) == (1, 0)
        [pair] = queries.review_list(engine)
        assert pair.kind == kind
        assert {pair.first.cluster_id, pair.second.cluster_id} == {answer.cluster_id for answer in answers[:2]}


def test_a_pair_stays_apart_when_one_of_its_clusters_is_merged_into_a_third(strict):
    known, typo, third = (answer.cluster_id for answer in assign(strict, CHESTNUT, TYPO, fields("2|Quince Rd|Dover")))
    operations.keep_apart(strict, third, known)
    operations.merge(strict, third, typo)
    assert sweep(strict) == 0 and is_empty(strict)
