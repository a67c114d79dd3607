"""Raw lines through the parser and the matcher, to whole answers."""

import json
from unicodedata import normalize

import msgspec
import pytest

from sameplace.core.addresses.normaliser import Normaliser
from sameplace.core.errors import SameplaceError
from sameplace.core.events import Event, decode_event
from sameplace.core.settings import Settings
from sameplace.engine.engine import Engine
from sameplace.stores import open_store
from tests.support.engines import assign, event, fields, grouping


def test_the_answer_has_the_promised_shape(engine):
    raw = [
        b'{"id": 17, "address": "Vinohradska 46, byt 3, Praha 2", "country": "CZ"}',
        '{"id": "18", "address": "Vinohradská 1200/46", "city": "Prague", "postcode": "120 00", "country": "Czechia",'
        '"meta": {"a": [1]}}'.encode(),
    ]
    first, second = json.loads(msgspec.json.encode(engine.assign([decode_event(line, "") for line in raw])))
    assert (first["id"], first["created"], "meta" in first) == ("17", True, False)
    assert first["unit_id"] != first["cluster_id"]
    assert 0.75 < second.pop("score") < 1 and second.pop("reason") and second.pop("model")
    assert second == {
        "type": "assigned",
        "id": "18",
        "cluster_id": first["cluster_id"],
        "unit_id": first["cluster_id"],
        "created": False,
        "level": "building",
        "leader": "Vinohradska 46, Praha 2, CZ",
        "components": {
            "street": "Vinohradská",
            "number": "1200/46",
            "city": "Prague",
            "postcode": "120 00",
            "country": "Czechia",
        },
        "country": "CZ",
        "previous_cluster_id": None,
        "cause": "event",
        "version": first["version"] + 1,
        "address": "Vinohradska 46, 120 00 Praha 2, CZ",
        "register_id": None,
        "schema": 1,
        "meta": {"a": [1]},
    }


@pytest.mark.parametrize(
    ("country", "lines", "clusters", "units"),
    [
        (
            "US",
            [
                "40 Alder St Apt 4B, Dover DE",
                "40 Alder Street #4b, Dover",
                "40 Alder St Apt 5, Dover",
                "40 Alder St, Dover",
            ],
            [0, 0, 0, 0],
            [0, 0, 1, 2],
        ),
        (
            "AU",
            ["5/12 Wattle St, Perth WA", "Unit 5, 12 Wattle Street, Perth", "12/5 Wattle St, Perth"],
            [0, 0, 1],
            [0, 0, 1],
        ),
        (
            "GB",
            ["Flat B, 24 Kent Road, Ely CB7 4AA", "24 B Kent Road, Ely CB7 4AA", "Flat C, 24 Kent Road, Ely CB7 4AA"],
            [0, 0, 0],
            [0, 0, 1],
        ),
        (
            "GB",
            ["Rose Cottage, Fen Lane, Ely CB7 4AA", "ROSE COTTAGE, ELY, CB7 4AA", "Ivy Cottage, Fen Lane, Ely CB7 4AA"],
            [0, 0, 1],
            [0, 0, 1],
        ),
        ("US", ["PO Box 12, Dover DE 19903", "P.O. Box 12 Dover DE", "PO Box 12, Salem OR"], [0, 0, 1], [0, 0, 1]),
    ],
)
def test_units_named_houses_and_boxes(memory, country, lines, clusters, units):
    answers = assign(memory, *lines, country=country)
    assert (grouping(answers), grouping(answers, "unit_id")) == (clusters, units)


def test_levels_and_text_that_names_no_place(memory):
    lines = ["Slezská 3, Brno", "Slezská, 602 00 Brno", "P.O. Box 5, 602 00 Brno", "Praha", "n/a", "", "😀"]
    answers = assign(memory, *lines, country="CZ")
    assert [getattr(answer, "level", None) for answer in answers] == ["building", "street", "po_box", *[None] * 4]
    assert grouping(answers) == [0, 1, 2, *[None] * 4]


def test_a_leader_holds_nothing_but_the_place(memory):
    [answer] = assign(memory, "c/o Bergfunk GmbH, Oderweg 5, 2. OG, 50667 Köln (bitte klingeln)", country="DE")
    assert answer.leader == "Oderweg 5, Köln, DE"


def test_fields_win_over_the_text_and_a_street_may_hold_its_number(memory):
    answers = assign(
        memory,
        "9 Alder St, Dover, DE 19901",
        {"address": "9 Alder St, Salem", "city": "Dover"},
        {"street": "9 Alder Street Apt 2", "city": "Dover"},
        {"street": "9 Alder Street", "number": 9, "postcode": 19901},
    )
    assert grouping(answers) == [0, 0, 0, 0]
    assert answers[2].components["unit"] == "Apt 2"


@pytest.mark.parametrize("empty", ["N/A", "-", "0", "null", " "])
def test_a_placeholder_in_a_field_does_not_win_over_the_text(memory, empty):
    lines = ["12 Alder St, Reno, NV", "14 Alder St, Reno, NV", "12 Alder St, Dayton, OH"]
    blanks = dict.fromkeys(("street", "number", "unit", "city", "postcode"), empty)
    answers = assign(memory, *lines, *({"address": line} | blanks for line in lines))
    assert grouping(answers) == grouping(answers, "unit_id") == [0, 1, 2] * 2


def test_po_boxes_keep_their_letters_and_parts():
    boxes = ["PO Box 12", "PO Box 12A", "PO Box 12B", "Private Bag 12", "RR 1 Box 23", "RR 12 Box 3", "Box 1 23"]
    places = [Normaliser(Settings()).place({"po_box": box, "city": "Dover"}, "US", True, False) for box in boxes]
    assert len({place.number for place in places}) == len(boxes)


def test_the_country_comes_from_the_field_then_the_text_then_the_default_then_the_parser(memory):
    line = "Annenstraße 2, 8020 Graz"
    events = [
        event(f"{line}, Austria", "CH"),
        event(f"{line}, Austria", None),
        event(line, None),
        event(line, "Narnia"),
    ]
    with Engine(open_store(None), Settings(country="Germany")) as engine:
        answers = engine.assign(events)
    assert [answer.country for answer in answers] == ["CH", "AT", "DE", "DE"]
    assert ["not recognised" in answer.reason for answer in answers] == [False, False, False, True]
    assert memory.assign([Event(id="1", address="Slezská 3, 120 00 Praha 2")])[0].country == "CZ"


@pytest.mark.parametrize(
    ("settings", "first", "second"),
    [
        (Settings(abbreviations={"HBW": "Harbour Bay Walk"}), "5|HBW|Dover", "5|Harbour Bay Walk|Dover"),
        (Settings(town_aliases={"Wheel Works": "Detroit"}), "5|Alder St|Wheel Works", "5|Alder St|Detroit"),
        (Settings(threshold=0.02), "5|Mill Lane|Dover", "5|Hill Lane|Dover"),
        (Settings(weights={"street": 0.2}), "5|Mill Lane|Dover", "5|Hill Lane|Dover"),
        (Settings(method="jaro-winkler", threshold=0.9), "132|Alder St|Dover", "137|Alder St|Dover"),
    ],
)
def test_each_setting_joins_a_pair_that_the_defaults_keep_apart(memory, settings, first, second):
    assert grouping(assign(memory, fields(first), fields(second))) == [0, 1]
    with Engine(open_store(None), settings) as engine:
        assert grouping(assign(engine, fields(first), fields(second))) == [0, 0]


def test_no_setting_outweighs_a_veto():
    settings = Settings(threshold=0.01, weights=dict.fromkeys(("number", "street", "town", "postcode"), 0))
    with Engine(open_store(None), settings) as engine:
        assert grouping(assign(engine, fields("12|Alder St|Dover"), fields("12A|Alder St|Dover"))) == [0, 1]


def test_jaro_winkler_blocks_on_the_towns_first_letters_and_takes_the_first_close_leader(store):
    with Engine(store, Settings(method="jaro-winkler", threshold=0.9)) as engine:
        addresses = ["5|Alder St|Dover", "5|Quince Rd|Dover", "5|Adler St|Dovre", "5|Alder St|Rover"]
        assert grouping(assign(engine, *map(fields, addresses))) == [0, 1, 0, 2]


@pytest.mark.parametrize(
    "wrong", [{"threshold": 0}, {"weights": {"colour": 1}}, {"method": "magic"}, {"country": "Oz"}]
)
def test_wrong_settings_are_refused(wrong):
    with pytest.raises(SameplaceError):
        Engine(open_store(None), Settings(**wrong))


@pytest.mark.parametrize(
    ("country", "line"),
    [
        ("FR", "Hélène Véréçay, 12 rue de l'Évêché, 13002 Marseille"),
        ("CZ", "Žofie Křížová, Příčná 12, byt 3, Ústí nad Labem"),
        ("VN", "25 Đường Nguyễn Huệ, Phường Bến Nghé, Quận 1, Hồ Chí Minh"),
        ("KR", "서울특별시 강남구 테헤란로 152"),
    ],
)
def test_decomposed_accents_are_read_as_composed_ones(memory, country, line):
    first, second = assign(memory, line, normalize("NFD", line), country=country)
    assert (second.components, second.unit_id, second.score) == (first.components, first.unit_id, 1)
