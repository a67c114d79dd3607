"""One address a place: on answers, and in the table of places."""

import json

import pandas as pd
import pytest

from sameplace import api
from sameplace.core.addresses.countries import country_codes
from sameplace.core.display.layout import MOST_LABEL_LINES, Address
from sameplace.core.display.spelling import proper_case
from sameplace.engine.operators import operations
from sameplace.engine.questions.places import places
from tests.files.running import sameplace
from tests.support.engines import assign, dump, fields, put, restored


def rows_of(engine):
    return [row for rows in places(engine) for row in rows]


@pytest.mark.parametrize(
    ("typed", "address"),
    [
        ("5 RUE VIOLETTE, 84000 AVIGNON", "5 Rue Violette, 84000 Avignon, FR"),
        ("Landsberger Str. 10, 80339 Monachium", "Landsberger Str. 10, 80339 München, DE"),
        ("Vinohradská 46, 12000 Prague 2", "Vinohradská 46, 120 00 Praha 2, CZ"),
        ("Mr John Smith, Flat 3, 12 high street, oxford ox1 4ab", "12 High Street, Oxford, OX1 4AB, GB"),
        ("Acme Ltd, 3 Rose Cottages, High Street, Thame", "3 Rose Cottages, High Street, Thame, GB"),
        ("Jane Doe, Mill Lane, Bibury GL7 5NP", "Mill Lane, Bibury, GL7 5NP, GB"),
        ("Rose Cottage, Edinburgh EH5 3AB", "Rose Cottage, Edinburgh, EH5 3AB, GB"),
        ("Albert Place, 13, Edinburgh", "13 Albert Place, Edinburgh, GB"),
        ("RR 2 BOX 152, CANTON OH 44730", "RR 2 Box 152, Canton, OH 44730, US"),
        ("4 Main Street, Londonderry BT47 6AB", "4 Main Street, Londonderry, BT47 6AB, GB"),
        ("Müller GmbH, z.Hd. Frau Schmidt, Hauptstr. 5, 10115 Berlin", "Hauptstr. 5, 10115 Berlin, DE"),
        ("5/12 George St, Sydney NSW 2000", "12 George St, Sydney NSW 2000, AU"),
        ("ul. Długa 9/27, 00238 Warsaw", "ul. Długa 9, 00-238 Warszawa, PL"),
        ("PO BOX 12, DOVER DELAWARE 19901", "PO Box 12, Dover, DE 19901, US"),
        ("Bahnhofstrasse 1, 8001 Zurich", "Bahnhofstrasse 1, 8001 Zürich, CH"),
        ("9 Bishan Pl #03-01, Singapore 579837", "9 Bishan Pl, Singapore 579837, SG"),
        ("г. Санкт-Петербург, НЕВСКИЙ ПР., д. 28, кв. 5", "Невский пр., д. 28, Санкт-Петербург, RU"),
    ],
)
def test_an_address_is_clean_and_in_its_countrys_order(memory, typed, address):
    (answer,) = assign(memory, typed, country=address[-2:])
    assert answer.address == rows_of(memory)[0].address == address


@pytest.mark.parametrize(
    ("typed", "address"),
    [
        ("5 Pine St, Seattle WA", "5 Pine St, Seattle, WA, US"),
        ("5 Pine St, Seattle WA 98101", "5 Pine St, Seattle, WA 98101, US"),
        ("4 Main Street, Manchester NH", "4 Main Street, Manchester, NH, US"),
        ("44 Hay St, Perth WA", "44 Hay St, Perth WA, AU"),
        ("44 York St, Albany WA 6330", "44 York St, Albany WA 6330, AU"),
        ("4 Church Lane, Little Snoring, Fakenham NR21 0HZ", "4 Church Lane, Little Snoring, Fakenham, NR21 0HZ, GB"),
    ],
)
def test_the_table_has_the_country_and_the_village_that_the_post_needs(memory, typed, address):
    assign(memory, typed, country=None)
    assert rows_of(memory)[0].address == address


def test_a_street_before_its_number_is_no_building(memory):
    lines = "13 Albert Place, Edinburgh", "Albert Place, 13, Edinburgh", "Albert Place, 14, Edinburgh"
    assert [one.created for one in assign(memory, *lines, country="GB")] == [True, False, True]


@pytest.mark.parametrize(
    ("country", "text"),
    [
        ("FR", "Rue de l'Église"),
        ("FR", "Boulogne-sur-Mer"),
        ("FR", "Avenue Henri IV"),
        ("GB", "St Mary's Road"),
        ("IE", "O'Connell Street"),
        ("US", "NW 5th St"),
        ("US", "McAllen"),
        ("US", "Avenue D"),
        ("NL", "IJmuiden"),
        ("DE", "Am Markt"),
        ("TR", "İstiklal Caddesi"),
    ],
)
def test_capitals_are_put_back(country, text):
    assert proper_case(text.upper().replace("STIKLAL CADDESI", "STİKLAL CADDESİ"), country) == text


@pytest.mark.parametrize("street", ["Street 1", "улица 1"])
def test_every_country_shows_the_street_and_postcode_and_no_stray_punctuation(street):
    for country in (*country_codes(), "", "AQ"):
        full = Address(street, "District", "Town", "Province", "12345", country)
        assert street in full.one_line() and "12345" in full.one_line()
        assert len(full.label_lines()) <= MOST_LABEL_LINES
        for line in Address(street, "", "", "", "", country).label_lines():
            assert line and line == line.strip(" ,-/〒")


def test_answers_take_each_part_from_the_record_that_knew_it_and_lose_it_with_that_record(engine):
    put(engine, "a", fields("12|ALDER|Dover"))
    assert put(engine, "b", fields("12|Alder Street|Dover")).address == "12 Alder Street, Dover, US"
    assert put(engine, "c", fields("12|Alder St|Dover|19901|DE")).address == "12 Alder Street, Dover, DE 19901, US"
    assert rows_of(restored(engine))[0].address == "12 Alder Street, Dover, DE 19901, US"
    operations.erase(engine, ["b", "c"])
    assert put(engine, "d", fields("12|ALDER|Dover")).address == "12 Alder, Dover, US"
    assert "19901" not in repr(dump(engine.store))


def test_the_table_takes_the_spelling_of_the_most_and_their_accents(memory):
    streets = ["Vinohradksa", "VINOHRADSKA", "vinohradska", "Vinohradská"]
    assign(memory, *(fields(f"46|{street}|Praha|12000") for street in streets), country="CZ")
    (row,) = rows_of(memory)
    assert (row.records, row.label) == (4, ["Vinohradská 46", "120 00 Praha", "CZECHIA"])


@pytest.mark.parametrize(
    ("lines", "address"),
    [
        (["46|Vinohradksa|Praha", "46|Vinohradska|Praha"], "Vinohradska 46, Praha, CZ"),
        (["46|VINOHRADSKA|Praha", "46|Vinohradská|Praha"], "Vinohradská 46, Praha, CZ"),
        (["46|Kvasnikovska|Praha", *["46|Kvasnikovksa|Praha"] * 2], "Kvasnikovksa 46, Praha, CZ"),
        ([*["46|Kvasnikovska|Praha"] * 3, *["46|Kvasnikovksa|Praha"] * 2], "Kvasnikovska 46, Praha, CZ"),
        (["46|Hlavni|Olomuoc|77900", *["46|Hlavni|Olomouc|77900"] * 2], "Hlavni 46, 779 00 Olomouc, CZ"),
        (["46|Hlavni|Olomouc|77901", *["46|Hlavni|Olomouc|77900"] * 2], "Hlavni 46, 779 00 Olomouc, CZ"),
    ],
)
@pytest.mark.parametrize("one_by_one", [True, False])
def test_answers_come_to_the_address_that_the_table_has(memory, lines, address, one_by_one):
    batches = [[line] for line in lines] if one_by_one else [lines]
    last = [assign(memory, *map(fields, batch), country="CZ") for batch in batches][-1][-1]
    assert last.address == rows_of(memory)[0].address == address
    assert assign(memory, fields(lines[0]), country="CZ")[0].cluster_id == last.cluster_id


def test_answers_and_the_table_count_abbreviated_streets_alike(memory):
    lines = [f"Rua Dr Julio {name}, 255, Valenca, RJ, 27600-000" for name in ("Xaiver", "Xaiver", *["Xavier"] * 3)]
    last = assign(memory, *lines, country="BR")[-1]
    assert "Xavier" in last.address and [row.address for row in rows_of(memory)] == [last.address]


def test_a_spelling_that_won_the_vote_goes_with_its_records(memory):
    for id, street in zip("abc", ["Alderwick", "Adlerwick", "Adlerwick"], strict=True):
        answer = put(memory, id, fields(f"12|{street} St|Dover|19901"))
    assert "Adlerwick" in answer.address
    operations.erase(memory, ["b", "c"])
    assert "dlerwick" not in repr(dump(memory.store))


def test_neither_agreeing_records_nor_a_lasting_minority_keep_a_vote_going(memory):
    usual, typo = fields("12|Alderwick St|Dover|19901"), fields("12|Adlerwick St|Dover|19901")
    for line in [usual] * 9 + [typo] * 5:
        assign(memory, line)
    before = dump(memory.store, ["leaders"])
    assert {assign(memory, line)[0].address for line in (usual, typo)} == {"12 Alderwick St, Dover 19901, US"}
    assert dump(memory.store, ["leaders"]) == before


def test_moved_records_count_and_have_no_say_in_the_address(memory):
    *moved, _, to = assign(memory, *["12 Main St, Dover"] * 3, "1200 Quince Rd, Salem")
    operations.move(memory, [answer.id for answer in moved], to.cluster_id)
    assert [(row.address, row.records) for row in rows_of(memory) if row.cluster_id == to.cluster_id] == [
        ("1200 Quince Rd, Salem, US", 3)
    ]


def test_a_merged_place_is_one_row_whose_number_belongs_to_its_street(engine):
    lines = ["12 Alder St Apt 1, Dover", "12 Alder St Apt 2, Dover", "1200 Quince Rd, Dover"]
    first, _, corner = assign(engine, *lines)
    operations.merge(engine, corner.cluster_id, first.cluster_id)
    before = engine.store.head()
    (row,) = rows_of(engine)
    assert (row.address, row.records, row.units) == ("12 Alder St, Dover, US", 3, 2)
    assert engine.store.head() == before


@pytest.fixture
def stored(tmp_path):
    rows = ["12 Alder St;Dover;39,1582;-75,5243", "12 Alder Street;Dover;;", "4 Quince Rd;Salem;n/a;x"]
    (tmp_path / "in.csv").write_text("\n".join(["Address;City;Latitude;Longitude", *rows]))
    assert sameplace("cluster", tmp_path / "in.csv", "--country", "US", "--state", tmp_path / "s.db").code == 0
    return tmp_path / "s.db"


@pytest.mark.parametrize("name", ["csv", "csv.gz", "parquet", "xlsx", "jsonl"])
def test_the_command_writes_any_table(stored, name):
    out = stored.with_name(f"out.{name}")
    assert sameplace("places", "--state", stored, "-o", out).code == 0
    readers = {"parquet": pd.read_parquet, "xlsx": pd.read_excel, "jsonl": lambda path: pd.read_json(path, lines=True)}
    row = readers.get(name, pd.read_csv)(out).sort_values("records").iloc[-1]
    assert list(row[["address", "records", "lat", "label_2"]]) == ["12 Alder Street, Dover, US", 2, 39.1582, "Dover"]


def test_an_unknown_ending_is_refused_with_geojson_among_the_choices(stored):
    result = sameplace("places", "--state", stored, "-o", stored.with_name("out.kml"))
    assert result.code == 1 and ".json, .jsonl or .geojson, or --to" in result.err


def test_geojson_python_and_a_file_by_itself_agree(stored):
    features = json.loads(sameplace("places", "--state", stored, "--to", "geojson").out)["features"]
    found = {one["properties"]["address"]: one["geometry"] and one["geometry"]["coordinates"] for one in features}
    assert found == {"12 Alder Street, Dover, US": [-75.5243, 39.1582], "4 Quince Rd, Salem, US": None}
    with api.open_store(stored) as store:
        assert {row.address: row.lon and [row.lon, row.lat] for row in store.places()} == found
    rows = sameplace("cluster", stored.with_name("in.csv"), "--country", "US", "--places", "--to", "jsonl").answers
    assert {row["address"]: row["lon"] and [row["lon"], row["lat"]] for row in rows} == found


def test_a_phone_number_in_the_street_field_is_no_district(memory):
    assign(memory, {"street": "20 Elm Road, 07700 900123", "city": "Leeds", "postcode": "LS6 1AB"}, country="GB")
    assert rows_of(memory)[0].address == "20 Elm Road, Leeds, LS6 1AB, GB"
