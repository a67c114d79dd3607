import pytest

from sameplace.core.addresses.countries import country_codes, examples_of
from sameplace.engine.questions import queries, search
from sameplace.stores import open_store
from tests.support.engines import assign, engine_on, event


@pytest.fixture
def engine():
    with engine_on(open_store(None)) as engine:
        yield engine


def found(engine, text):
    return [cluster.cluster_id for cluster in search.find(engine, text).clusters]


def test_each_countrys_addresses_are_found_without_it_and_by_their_titles(engine):
    texts = [
        (text, code) for code in sorted(country_codes()) for pair in examples_of(code).same[:1] for text in pair[1:]
    ]
    answers = engine.assign([event(*one) for one in texts])
    assert len(texts) > 50
    missed = []
    for (text, _), answer in zip(texts, answers, strict=True):
        titles = queries.show(engine, answer.cluster_id, 0)
        missed += [one for one in (text, titles.leader, titles.address) if answer.cluster_id not in found(engine, one)]
    assert missed == []


@pytest.mark.parametrize("country", ["RU", "KZ", "AQ"])
def test_an_address_is_found_in_a_country_that_its_text_does_not_suggest(engine, country):
    (answer,) = assign(engine, "Мясная ул., 11", country=country)
    assert found(engine, "Мясная ул., 11") == [answer.cluster_id]


def test_a_record_of_fields_is_found_as_its_row_shows_it(engine):
    (answer,) = assign(engine, {"street": "Hofgut Neuhof", "postcode": "63303", "city": "Dreieich"}, country="DE")
    assert found(engine, "Hofgut Neuhof, 63303, Dreieich, DE") == [answer.cluster_id]


def test_a_vague_text_finds_all_that_it_fits_and_an_exact_one_only_its_own(engine):
    texts = [f"12 Main Street, Springfield, {area}" for area in ("IL 62701", "MA 01103")]
    ids = [answer.cluster_id for answer in assign(engine, *texts)]
    assert sorted(found(engine, "12 main st springfield")) == sorted(ids)
    assert [found(engine, text) for text in texts] == [ids[:1], ids[1:]]
    assert found(engine, "14 Main Street, Springfield") == found(engine, "") == []


def test_neighbours_are_of_the_same_street_and_town_and_the_nearest_comes_first(engine):
    others = "447 Oak Street, Dover, DE", "449 Elm Street, Salem, OR"
    assign(engine, *(f"{number} Elm Street, Dover, DE" for number in (3, 9001, 100, 445)), *others)
    matches = search.neighbours(engine, event("447 Elm Street, Dover, DE"))
    assert [match.leader.partition(",")[0] for match in matches] == [f"{n} Elm Street" for n in (445, 3, 9001)]
