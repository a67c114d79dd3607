"""A name that the parser takes for part of an address stays out of other records' answers."""

import pytest

from sameplace.core.events import Event

NAMED = [
    ("CZ", "Tariq Haddad Korunní 812/14, 120 00 Praha 2", "Korunní 812/14, 120 00 Praha 2", "Haddad"),
    ("DE", "Kwame Boateng Kantstr. 80, Seitenflügel, 10627 Berlin", "Kantstr. 80, 10627 Berlin", "Boateng"),
    ("IT", "Via Verdi 14/A, Parma, Rose Whitfield", "Via Verdi 14/A, Parma", "Whitfield"),
    ("GB", "19 Victoria Road, Leicester, Rose Whitfield", "19 Victoria Road, Leicester", "Rose"),
    ("AR", "Obispo Trejo 742, Córdoba, Ana Ferreira", "Obispo Trejo 742, Córdoba", "Ferreira"),
    ("GB", "James Hall, 12 Fen Lane, Ely, CB7 4AA", "12 Fen Lane, Ely, CB7 4AA", "James"),
]


def answers(engine, country, *lines):
    return engine.assign([Event(id=str(id), address=line, country=country) for id, line in enumerate(lines)])


@pytest.mark.parametrize(("country", "named", "plain", "name"), NAMED)
def test_a_name_in_the_first_record_is_not_shown_to_later_ones(memory, country, named, plain, name):
    first, *later = answers(memory, country, named, plain, plain)
    later += memory.assign([Event(id="1", address=plain, country=country)])
    assert {answer.cluster_id for answer in later} == {first.cluster_id}
    assert not [answer for answer in later if name in f"{answer.leader} {answer.address} {answer.reason}"]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Via Giuseppe Garibaldi 14, 43121 Parma", "Via Garibaldi 14, 43121"),
        ("Via Oberdanelli 14, 43121 Parma", "Via Oberdaneli 14, Parma"),
    ],
)
def test_words_that_the_table_or_the_record_has_are_shown(memory, first, second):
    founder, joiner = answers(memory, "IT", first, second)
    assert (joiner.leader, joiner.address) == (founder.leader, founder.address)
