"""People, placeholders and lockers, from raw lines to whole answers."""

import pytest

from sameplace.core.addresses.countries import rules_of
from sameplace.core.addresses.roles import with_roles
from sameplace_parser import Subpart
from tests.support.engines import assign, grouping


@pytest.mark.parametrize(
    ("country", "address"),
    [
        ("GB", "Helen Marsh, Fen Lane, Ely CB7 4AA"),
        ("GB", "Helen Marsh, Rose Cottage, Fen Lane, Ely CB7 4AA"),
        ("GB", "MRS H MARSH ROSE COTTAGE FEN LANE ELY CB7 4AA"),
        ("GB", "Rose Cottage, c/o Helen Marsh, Fen Lane, Ely CB7 4AA"),
        ("US", "Helen Marsh, Dover, DE 19901"),
        ("GB", "Helen Marsh, Ely CB7 4AA"),
        ("GB", {"street": "Helen Marsh, Rose Cottage, Fen Lane", "city": "Ely", "postcode": "CB7 4AA"}),
        ("GB", {"street": "c/o Helen Marsh", "city": "Ely", "postcode": "CB7 4AA"}),
        ("GB", {"address": "Helen Marsh, Fen Lane", "city": "Ely", "postcode": "CB7 4AA"}),
        ("DE", "Helen Marsh, Oderweg, 50667 Köln"),
        ("US", "Helen Marsh, Alder Street, Dover, DE 19901"),
    ],
)
def test_a_person_is_in_the_components_and_in_no_leader(memory, country, address):
    [answer] = assign(memory, address, country=country)
    assert "marsh" in answer.components["name"].lower()
    assert "marsh" not in getattr(answer, "leader", "").lower()


def test_a_house_is_the_same_whoever_lives_in_it(memory):
    names = ["Mr P Grant, Ivy Cottage", "Ivy Cottage", "Susan Price, Ivy Cottage", "Mr P Grant, Mill House"]
    answers = assign(memory, *(f"{name}, Fen Lane, Ely CB7 4AA" for name in names), country="GB")
    assert grouping(answers) == [0, 0, 0, 1]


@pytest.mark.parametrize(
    ("country", "address"),
    [
        ("US", "Address not known, Dover, DE 19901"),
        ("US", "SAME AS SHIPPING DOVER DE 19901"),
        ("US", "asdf qwer, Dover, DE 19901"),
        ("US", {"street": "Same as above", "city": "Dover", "postcode": "19901"}),
        ("GB", "No fixed abode, Ely CB7 4AA"),
        ("DE", "Unbekannt 1, 50667 Köln"),
        ("DE", {"street": "ohne festen Wohnsitz", "city": "Köln", "postcode": "50667"}),
        ("FR", "Adresse inconnue, 21000 Dijon"),
        ("ES", "Sin domicilio fijo, 41001 Sevilla"),
        ("IT", "Senza fissa dimora, 20121 Milano"),
        ("BR", "Endereço não informado, Maringá - PR"),
        ("RU", "Москва, адрес не указан"),
    ],
)
def test_no_address_at_all_is_unplaced(memory, country, address):
    assert grouping(assign(memory, address, country=country)) == [None]


def test_a_placeholder_in_mid_line_changes_nothing(memory):
    answers = assign(memory, "9 Alder St, Dover, DE", "9 Alder St, N/A, Dover, DE", "9 Alder St, null, null, Dover, DE")
    assert grouping(answers, "unit_id") == [0, 0, 0]


def test_a_locker_is_told_by_its_whole_code_and_is_no_po_box(memory):
    boxes = ["Packstation 126", "Postnummer 90417733, Packstation 126", "Packstation 162", "Postfach 126"]
    boxes.append("DHL Packstation Nr. 126")
    assert grouping(assign(memory, *(f"{box}, 50667 Köln" for box in boxes), country="DE")) == [0, 0, 1, 2, 0]
    codes = ["GDA07N", "GDY07N", "GDA07N"]
    assert grouping(assign(memory, *(f"Paczkomat {code}, 80-180 Gdańsk" for code in codes), country="PL")) == [0, 1, 0]


def test_houses_named_like_people_stay_apart(memory):
    names = ["Ivy Dene", "Holly Bank", "Glen Rosa", "Ivy Dene"]
    assert grouping(assign(memory, *(f"{name}, Fen Lane, Ely CB7 4AA" for name in names), country="GB")) == [0, 1, 2, 0]


def test_a_stand_is_a_place_of_its_township(memory):
    stands = ["Stand 2281, Soshanguve", "STAND 2281 SOSHANGUVE", "Stand 2282, Soshanguve", "Stand 2281, Mamelodi"]
    assert grouping(assign(memory, *stands, country="ZA")) == [0, 0, 1, 2]


def test_a_name_is_never_stitched_from_scattered_words():
    subparts = [
        Subpart("name", "firm", "Acme Trading Company", 0, 20),
        Subpart("name", "building", "Mill House", 30, 40),
        Subpart("name", "estate", "Fen Park", 42, 50),
    ]
    parts = with_roles({"name": "all three", "street": "Fen Lane"}, subparts, rules_of("GB"), False)
    assert (parts["name"], parts["district"]) == ("Mill House", "Fen Park")
