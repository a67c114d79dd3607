import pytest

from sameplace.core.errors import NotFound
from sameplace.engine.operators import operations
from sameplace.engine.questions import browsing, pairs, queries
from sameplace.stores import open_store
from tests.support.engines import assign, counting, engine_on, event

MAIN = "12 Main Street, Dover, DE 19901"


@pytest.fixture(params=["sqlite", "redis"])
def engine(request):
    with engine_on(open_store(request.getfixturevalue("redis_url") if request.param == "redis" else None)) as engine:
        yield engine


def pages_of(read):
    pages = [read("")]
    while pages[-1].cursor:
        pages.append(read(pages[-1].cursor))
    return pages


def test_every_place_comes_once_and_a_merged_one_never(engine):
    ids = [one.cluster_id for one in assign(engine, *(f"{number} Oak Road, Dover, DE" for number in range(1, 2103)))]
    operations.merge(engine, ids.pop(), ids[0])
    listed = [place for page in pages_of(lambda after: browsing.places(engine, "", after)) for place in page.places]
    assert sorted(place.cluster_id for place in listed) == sorted(ids)
    filtered = pages_of(lambda after: browsing.places(engine, "OAK 1234", after))
    assert (len(filtered), [place.cluster_id for page in filtered for place in page.places]) == (2, [ids[1233]])


def test_no_member_is_missed_while_the_cluster_grows_and_shrinks(engine):
    answers = assign(engine, *[MAIN] * 700, "7 Oak Road, Dover, DE")
    cluster = answers[0].cluster_id
    operations.merge(engine, answers[-1].cluster_id, cluster)

    def read(after):
        page = browsing.members(engine, cluster, "", after)
        operations.erase(engine, [page.members[-1].id])
        assign(engine, *[MAIN] * 100)
        return page

    assert {member.id for page in pages_of(read) for member in page.members} >= {answer.id for answer in answers}


def test_a_filter_that_finds_nothing_reads_a_bounded_number_of_rows(engine):
    cluster = engine.assign([event(MAIN) for _ in range(6000)])[0].cluster_id
    cost = counting(engine)
    page = browsing.members(engine, cluster, "nothing")
    assert (page.members, page.cursor is not None, cost["rows"] < 3000) == ([], True, True)


def test_a_filtered_review_list_gives_each_pair_once(engine):
    assign(engine, *(f"{n} Mill Road, {end}" for n in range(1, 301) for end in ("Dover, DE", "Salem, OR", "")))
    for text, count in (("salem", 300), ("salem 299", 1)):
        pages = pages_of(lambda after, text=text: pairs.likeliest(engine, "doubt", text, after))
        ids = [pair.record.id for page in pages for pair in page.pairs]
        assert len(ids) == len(set(ids)) == count


def test_a_record_that_was_merged_is_compared_with_its_cluster_once(engine):
    kept, merged = assign(engine, MAIN, MAIN.replace("Street", "Court"))
    operations.merge(engine, merged.cluster_id, kept.cluster_id)
    for found in (
        queries.why(engine, kept.id),
        queries.why(engine, merged.id),
        queries.lookup_one(engine, event(MAIN)),
    ):
        assert [(match.cluster_id, match.score > 0) for match in found.candidates] == [(kept.cluster_id, True)]


@pytest.mark.parametrize("cursor", ["x", "00-x", "--1"])
def test_a_wrong_cursor_is_refused(engine, cursor):
    with pytest.raises(NotFound, match="cursor"):
        browsing.places(engine, "", cursor)
