"""Which entry an address gets."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sameplace.engine.questions.places import places
from sameplace.engine.register import questions
from sameplace.stores import open_store
from tests.support.engines import counting, engine_on, event, fields
from tests.support.registers import switch_to

ENTRIES = {
    "US": {
        "12": "12 Alder Street, Dover, DE 19901",
        "16": "16 Alder Street, Dover, DE 19901",
        "21-23": "21-23 Alder Street, Dover, DE 19901",
        "30-38": "30-38 Alder Street, Dover, DE 19901",
        "carlton": "140 Carlton Avenue, Dover, DE 19901",
        "charlton": "142 Charlton Avenue, Dover, DE 19901",
        "north": "5 North Main Street, Dover, DE 19901",
        "main-dover": "7 Main Street, Dover, DE 19901",
        "main-salem": "7 Main Street, Salem, OR 97301",
        "west": "9 Elm Street, West Hartford, CT 06107",
        "tower": "900 Pennsylvania Avenue, Dover, DE 19901",
        "tower-4": "900 Pennsylvania Avenue Apt 4, Dover, DE 19901",
    },
    "GB": {
        "flat-1": "Flat 1, 10 Quarry Road, Leeds LS6 2AB",
        "flat-2": "Flat 2, 10 Quarry Road, Leeds LS6 2AB",
        "b": "Flat B, 24 Quarry Road, Leeds LS6 2AB",
        "rose": "Rose Cottage, Mill Lane, Otley LS21 1AA",
        "north-3": "3 Albert Street, Headingley, Leeds LS6 4XY",
        "district": "7 Cumberland Street, Pimlico, London SW1V 3EL",
        "south-5": "5 Albert Street, Beeston, Leeds LS11 7QR",
    },
    "RU": {
        "a": "г. Санкт-Петербург, улица Марата, дом 10, литера А",
        "b": "г. Санкт-Петербург, улица Марата, дом 10, литера Б",
        "only": "г. Санкт-Петербург, улица Марата, дом 14, литера В",
        "k2": "г. Санкт-Петербург, улица Марата, дом 20, корпус 2",
    },
}


@pytest.fixture(scope="module")
def registers():
    engines = {country: engine_on(open_store(None)) for country in ENTRIES}
    for country, engine in engines.items():
        switch_to(engine, ENTRIES[country], country)
    return engines


def match(engine, address, country="US"):
    return questions.match(engine, [event(address, country)])[0]


@pytest.mark.parametrize(
    ("country", "address", "entry"),
    [
        ("US", "12 ALDER ST, DOVER", "12"),
        ("US", "12 Alder St 19901", "12"),
        ("US", "12 Adler Street, Dover, DE 19901", "12"),
        ("US", "12 Alder Street, Dover, DE 19904", "12"),
        ("US", "12 Alder Street Apt 9, Dover, DE 19901", "12"),
        ("US", "14 Alder Street, Dover, DE 19901", None),
        ("US", "12A Alder Street, Dover, DE 19901", None),
        ("US", "12 Birch Street, Dover, DE 19901", None),
        ("US", "12 Alder Street, Salem, OR 97301", None),
        ("US", "12 Alder Street, Boston", None),
        ("US", "12 Alder Street, Eastwick", None),
        ("US", "9 Elm Street, Hartford, CT", None),
        ("US", "12 Alder Street, East Dover, DE", None),
        ("US", "Alder Street, Dover, DE 19901", None),
        ("US", "21 Alder Street, Dover, DE 19901", "21-23"),
        ("US", "23 Alder Street, Dover, DE 19901", "21-23"),
        ("US", "34 Alder Street, Dover, DE 19901", "30-38"),
        ("US", "33 Alder Street, Dover, DE 19901", None),
        ("US", "142 Carlton Avenue, Dover, DE 19901", None),
        ("US", "5 South Main Street, Dover, DE 19901", None),
        ("US", "7 Main Street", None),
        ("US", "7 Main Street, Salem", "main-salem"),
        ("US", "900 Pensylvania Ave, Dover, DE", "tower"),
        ("US", "900 Pennsylvania Ave #4, Dover, DE", "tower-4"),
        ("US", "900 Pennsylvania Ave #5, Dover, DE", "tower"),
        ("GB", "Apartment 2, 10 Quarry Rd, LS6 2AB", "flat-2"),
        ("GB", "Flat 3, 10 Quarry Road, Leeds LS6 2AB", None),
        ("GB", "10 Quarry Road, Leeds LS6 2AB", None),
        ("GB", "24B Quarry Road, Leeds LS6 2AB", "b"),
        ("GB", "24C Quarry Road, Leeds LS6 2AB", None),
        ("GB", "Rose Cottage, Otley, LS21 1AA", "rose"),
        ("GB", "Ivy Cottage, Mill Lane, Otley LS21 1AA", None),
        ("GB", "3 Albert Street, Leeds LS11 7QR", None),
        ("GB", "7 Cumberland Street, London SW1V 4NB", "district"),
        ("RU", "Марата ул., 10", "a"),
        ("RU", "Марата ул., 10Б", "b"),
        ("RU", "Марата ул., 14", "only"),
        ("RU", "Марата ул., 20к3", None),
    ],
)
def test_an_address_gets_its_entry_or_none(registers, country, address, entry):
    assert match(registers[country], address, country).register_id == entry


@pytest.mark.parametrize(
    ("numbers", "typed", "entry"),
    [
        (["21", "23"], "21-23", None),
        (["21", "23"], "21 & 23", None),
        (["21", "23"], "21-25", None),
        (["19-21", "21-23"], "21", None),
        (["21", "23", "21-23"], "21-23", "21-23"),
        (["21", "23", "21-23"], "23", "23"),
        (["21", "25"], "21-23", "21"),
    ],
)
def test_a_range_that_covers_two_entries_is_neither(memory, numbers, typed, entry):
    switch_to(memory, {number: f"{number} Alder Street, Dover, DE 19901" for number in numbers})
    assert match(memory, f"{typed} Alder Street, Dover, DE 19901").register_id == entry


def test_no_match_has_its_reason_and_the_nearest_miss(registers):
    lacking = match(registers["US"], "17 Alder Street, Dover, DE 19901")
    assert (lacking.reason, lacking.nearest.register_id) == ("the register has the street, but not this number", "16")
    tie = match(registers["US"], "7 Main Street")
    assert "several entries fit" in tie.reason
    assert {tie.nearest.register_id, tie.runners_up[0].register_id} == {"main-dover", "main-salem"}
    assert match(registers["US"], "hello").nearest is None


@pytest.mark.parametrize(
    ("country", "entry", "line"),
    [
        ("DE", "21|Lindenstraße|München|81545", "Lindenstraße 21, 81545 München"),
        ("US", "12|ALDER ST|Dover|19901|DE", "12 ALDER ST, Dover, DE 19901"),
    ],
)
def test_an_entry_in_columns_is_shown_in_its_countrys_order(memory, country, entry, line):
    switch_to(memory, {"a": fields(entry)}, country)
    assert match(memory, line, country).address == line


def test_coordinates_break_a_tie_and_veto(memory):
    dover, salem = {"lat": 39.158, "lon": -75.524}, {"lat": 44.942, "lon": -123.035}
    entries = {"dover": {"address": "7 Main St, Dover, DE", **dover}, "salem": {"address": "7 Main St, Salem", **salem}}
    switch_to(memory, entries)
    found = match(memory, {"address": "7 Main St", **salem})
    assert (found.register_id, found.lat, found.lon) == ("salem", 44.942, -123.035)
    assert match(memory, {"address": "7 Main St, Dover, DE", **salem}).register_id is None
    assert match(memory, {"address": "7 Main St, Dover, DE", "lat": 0, "lon": 0}).register_id == "dover"


def test_a_centre_that_the_register_gives_to_several_addresses_breaks_no_tie_and_centres_no_place(memory):
    centre, own = {"lat": 39.158, "lon": -75.524}, {"lat": 39.188, "lon": -75.524}
    entries = {"st": {"address": "7 Elm St, Dover", **centre}, "ct": {"address": "7 Elm Ct, Dover", **own}}
    switch_to(memory, entries)
    assert match(memory, {"address": "7 Elm, Dover", **centre}).register_id == "st"
    switch_to(memory, entries | {"oak": {"address": "2 Oak St, Dover", **centre}})
    assert match(memory, {"address": "7 Elm, Dover", **centre}).register_id is None
    assert match(memory, {"address": "2 Oak St, Dover", **own}).lat == centre["lat"]
    memory.assign([event("2 Oak St, Dover")])
    assert [(row.register_id, row.lat) for rows in places(memory) for row in rows] == [("oak", None)]


def test_spellings_of_one_entry_are_no_rivals_and_twins_are(memory):
    lines = ["1 Elm St, Dover", "1 Elm Street, Dover, DE 19901", "2 Oak St, Dover"]
    twins = [("x", "9 Ash St, Dover"), ("y", "9 ASH STREET, DOVER")]
    report = switch_to(memory, [*(("corner", line) for line in lines), *twins, ("z", "call first")])
    assert [match(memory, line).register_id for line in (*lines, "9 Ash St, Dover")] == ["corner"] * 3 + [None]
    assert report.entries == 3
    assert [[one.rows for one in kind.first] for kind in (report.repeated_ids, report.twins, report.left_out)] == [
        [[1, 2, 3]],
        [[4, 5]],
        [[6]],
    ]


def test_crowded_keys_still_find_each_entry_and_read_few_rows(memory):
    names = [
        f"{a}{b}{c}wood".title() for a in "bdfgklmprt" for b in "aeiou" for c in ("ck", "lt", "mp", "nd", "rs", "x")
    ]
    switch_to(memory, {name: f"1 {name} Road, Dover, DE 19901" for name in names})
    cost = counting(memory)
    found = questions.match(memory, [event(f"1 {name} Rd, Dover") for name in names])
    assert [one.register_id for one in found] == names
    cost.clear()
    assert match(memory, f"1 {names[7]} Rd, Dover").register_id == names[7]
    assert cost["rows"] < len(names) / 5


@settings(derandomize=True, deadline=None, max_examples=15)
@given(st.permutations(list(ENTRIES["US"].items())), st.integers(1, 12))
def test_an_entry_finds_itself_in_any_order_and_never_another(entries, kept):
    engine = engine_on(open_store(None))
    switch_to(engine, entries[:kept])
    found = [one.register_id for one in questions.match(engine, [event(address) for _, address in entries])]
    assert found[:kept] == [id for id, _ in entries[:kept]]
    assert all(
        id is None or (own, id) == ("tower-4", "tower")
        for (own, _), id in zip(entries[kept:], found[kept:], strict=True)
    )
