import doctest

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sameplace.core.addresses import boxes, country_names, text, units
from sameplace.core.addresses.areas import read_postcode
from sameplace.core.addresses.countries import country_codes, rules_of
from sameplace.core.addresses.country_names import country_code
from sameplace.core.addresses.normaliser import Normaliser
from sameplace.core.addresses.numbers import offered_numbers, read_number
from sameplace.core.addresses.streets import Street, read_street
from sameplace.core.addresses.units import read_unit
from sameplace.core.addresses.vocabulary import standard_vocabulary
from sameplace.core.settings import Settings
from sameplace_parser import LABELS

NORMALISER = Normaliser(Settings())
COUNTRIES = sorted(country_codes() | {""})


@pytest.mark.parametrize("module", [boxes, country_names, text, units])
def test_the_examples_in_docstrings_hold(module):
    result = doctest.testmod(module)
    assert result.attempted and not result.failed


@pytest.mark.parametrize(
    ("name", "code"),
    [
        *[(name, "CZ") for name in ("cz", "CZE", "Czechia", "Czech Republic", "Česko", "Tschechien", "ČR", "Чехия")],
        *[(name, "GB") for name in ("UK", "england", "United Kingdom", "Royaume-Uni")],
        ("Deutschland", "DE"),
        ("España", "ES"),
        ("日本", "JP"),
        ("NA", "NA"),
        ("n/a", ""),
        ("Narnia", ""),
    ],
)
def test_country_names_give_iso_codes(name, code):
    assert country_code(name) == code


@pytest.mark.parametrize(
    ("country", "typed", "form", "unit"),
    [
        ("DE", "Nr. 12 a", "12a", ""),
        ("DE", "118 – 122", "118-122", ""),
        ("CZ", "č.p. 1200/46", "1200/46", ""),
        ("FR", "6 B", "6bis", ""),
        ("IT", "27/C", "27c", ""),
        ("US", "1333-45", "1333-1345", ""),
        ("US", "12 1/2", "12half", ""),
        ("US", "41-25", "4125", ""),
        ("US", "3-112", "3.112", ""),
        ("ES", "km 12", "km12", ""),
        ("DE", "24/26", "24-26", ""),
        ("DE", "24/2", "24.2", ""),
        ("KR", "12-15", "12.15", ""),
        ("US", "007", "7", ""),
        ("US", "N6W23001", "n6w23001", ""),
        ("AU", "5/12", "12", "5"),
        ("CA", "3-305", "305", "3"),
        ("PL", "9/27", "9", "27"),
        ("NL", "12-III", "12", "3"),
        ("NL", "12-14", "12-14", ""),
        ("GB", "24 B", "24~b", "b"),
        ("RU", "73к2", "73k2", ""),
        ("RU", "дом 73, корпус 1, литера А", "73~k1~a", ""),
        ("RU", "д. 20, литера Б", "20b", ""),
        ("JP", "２丁目６番３１号", "2.6.31", ""),
        ("TH", "๑๕๘", "158", ""),
        ("ES", "s/n", "", ""),
    ],
)
def test_house_numbers_follow_their_countrys_rules(country, typed, form, unit):
    number = read_number(typed, rules_of(country))
    assert (number.form, number.unit) == (form, unit)


@pytest.mark.parametrize(
    ("language", "spellings", "street"),
    [
        ("en", ["E 73rd St", "EAST 73 STREET", "East Seventy-Third St."], Street("73", "street", "e")),
        ("en", ["St Paul St W", "Saint Paul Street West"], Street("saint paul", "street", "w")),
        ("en", ["N Street NW"], Street("n", "street", "nw")),
        ("en", ["Avenue N", "AVE N"], Street("n", "avenue")),
        ("en", ["North Street", "North Stret"], Street("north", "street")),
        (
            "de",
            ["Jülicher Straße", "Juelicherstr.", "JULICHER STRASSE", "Jülicherstrsase"],
            Street("julicher", "strasse"),
        ),
        ("fr", ["bd du Mal Juin", "Boulevard Maréchal-Juin"], Street("marechal juin", "boulevard")),
        ("it", ["Via XXV Aprile", "V. 25 aprile"], Street("25 aprile", "via")),
        ("ru", ["пр-т Тореза", "Тореза проспект", "prospekt Toreza"], Street("toreza", "prospekt")),
    ],
)
def test_spellings_of_a_street_read_alike(language, spellings, street):
    assert {read_street(typed, standard_vocabulary(language)) for typed in spellings} == {street}


def test_a_number_offers_few_readings_however_long_it_is():
    assert len(offered_numbers(read_number("5" + " к1" * 300, rules_of("RU")).form)) <= 8


def test_units_read_alike_however_written_and_apart_when_they_differ():
    groups = [
        ["Apt 4B", "#4b", "Unit 4-B", "4º B", "piso 4, puerta B"],
        ["Suite 2", "byt 2", "кв. 2", "m. 2", "Flat 02"],
        ["2nd Floor", "Floor 2", "Second fl.", "2. OG"],
        ["2. tv", "2 tv"],
        ["2. th"],
        ["Apt 1-12"],
        ["Apt 11-2"],
        ["Bldg 2"],
        ["Stiege 2, Top 5"],
        ["2. Stock, Top 5"],
        ["Apt M"],
    ]
    readings = [{read_unit(typed) for typed in group} for group in groups]
    assert all(len(reading) == 1 for reading in readings), readings
    assert len(set.union(*readings)) == len(groups)


@pytest.mark.parametrize(
    ("country", "typed", "postcode"),
    [
        ("US", "14620-3116", "14620"),
        ("US", "2139", "02139"),
        ("DE", "D-50667", "50667"),
        ("GB", "eh91hf", "eh9 1hf"),
        ("CZ", "00000", ""),
    ],
)
def test_postcodes_are_canonical(country, typed, postcode):
    assert read_postcode(typed, rules_of(country)) == postcode


@pytest.mark.parametrize(
    "components",
    [
        {"city": "Praha"},
        {"street": "n/a"},
        {"street": "Same as above", "city": "Leeds"},
        {"number": "12"},
        {"name": "Acme Ltd", "city": "Leeds"},
        {"name": "John Smith", "city": "Leeds"},
        {"unit": "3"},
        {},
    ],
)
def test_components_that_name_no_place(components):
    assert NORMALISER.place(components, "GB", True, False) is None


def test_a_label_holds_no_firm_unit_or_note():
    typed = {
        "name": "c/o Acme Ltd",
        "street": "High St",
        "number": "3",
        "unit": "Flat 2",
        "note": "ring",
        "city": "Ely",
    }
    assert NORMALISER.place(typed, "GB", True, False).label() == "3 High St, Ely, GB"


@settings(derandomize=True, deadline=None, max_examples=600)
@given(
    st.dictionaries(st.sampled_from(LABELS), st.text(max_size=12) | st.text("0123 /-~aAкБ.½十段²", max_size=10)),
    st.sampled_from(COUNTRIES),
    st.booleans(),
)
def test_any_components_give_a_place_or_none(components, country, number_leads):
    place = NORMALISER.place(components, country, True, number_leads)
    assert place is None or (place.label() and (place.number or place.street or place.house))
