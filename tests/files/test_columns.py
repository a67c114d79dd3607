import pytest

from sameplace.core.errors import SameplaceError
from sameplace.files.columns.recognition import recognise
from tests.files.running import sameplace
from tests.files.samples import delimited, json_lines


def used(header, **chosen):
    names = header.split(",")
    layout = recognise(
        names, {field: list(filter(None, name.split("+"))) for field, name in chosen.items()}, lambda _: []
    )
    return {field: "+".join(names[index] for index in columns) for field, columns in layout.items()}


@pytest.mark.parametrize(
    ("header", "fields"),
    [
        ("ID,ADDRESS,Town,State,Zip Code,Country", "id address city province postcode country"),
        ("Ulice,Číslo popisné,Obec,PSČ,Stát", "street number city postcode country"),
        ("Straße,Hausnummer,PLZ,Ort,Land", "street number postcode city country"),
        ("Adresse,Code postal,Ville,Pays", "address postcode city country"),
        ("Улица,Дом,Квартира,Город,Индекс", "street number unit city postcode"),
        ("streetAddress,postal_code,City/Town,country_code", "address postcode city country"),
        ("Property Address (full),Property City,Zip", "address city postcode"),
        ("Ship Address,ShipToCity,Ship-to ZIP", "address city postcode"),
        ("Address,Town / Suburb,Post/Zip Code", "address city postcode"),
        ("Address 1,City 1,Zip 1", "address city postcode"),
        ("Billing Street,Street #,City", "street number city"),
        ("Dirección,CP,Ciudad", "address postcode city"),
        ("ulice,cp,obec,stat", "street number city country"),
        ("Rue,N°,Ville", "street number city"),
        ("Lieferadresse,Lieferort", "address city"),
        ("customer_street,customer_city", "street city"),
        ("BillingStreet,BillingCity,BillingPostalCode", "street city postcode"),
    ],
)
def test_usual_names_are_recognised(header, fields):
    assert used(header) == dict(zip(fields.split(), header.split(","), strict=True))


def test_other_addresses_and_numbers_are_left_alone():
    header = "Customer ID,E-mail address,IP Address,Phone number,Order state,Birth city,Line,Unit price,Address,Zip"
    assert used("c/o,CO,DOM,Stat,Address") == {"address": "Address"}
    assert used(header) == {"address": "Address", "postcode": "Zip"}


def test_our_own_output_keeps_its_id_column(read):
    [event] = read("out.csv", "id,address,cluster_id,record_id\n7,1 Elm St,c,web:7\n", ids=True)
    assert event["id"] == "7"


def test_a_usual_name_outranks_a_vague_one():
    assert used("address,Region,State,Country code,Country") == {
        "address": "address",
        "province": "State",
        "country": "Country",
    }


def test_address_lines_are_joined_in_order(read):
    table = "Address Line 2,address_line_1,Address3\nFlat 2,1 Elm St,Kew\n,2 Elm St,\n"
    assert read("a.csv", table) == [{"address": "1 Elm St, Flat 2, Kew"}, {"address": "2 Elm St"}]


def test_a_second_line_follows_the_street():
    assert used("Street,Address 2") == {"street": "Street+Address 2"}


def test_a_number_keeps_its_second_part(read):
    table = "straat,huisnummer,toevoeging\nDam,12,A\nDam,1200,46\nDam,3,\n"
    assert [event["number"] for event in read("a.csv", table)] == ["12A", "1200/46", "3"]


@pytest.mark.parametrize(
    ("header", "message"),
    [
        (
            "Billing address,Shipping address",
            "'Billing address', 'Shipping address'.*--column address=\"Billing address\"",
        ),
        ("address,City,Town", "'City', 'Town' could be the city.*--column city="),
        ("address,address", "--column address=1"),
        ("name,where", "'name', 'where'.*--column address=NAME"),
    ],
)
def test_doubt_lists_the_columns_and_the_flag(header, message):
    with pytest.raises(SameplaceError, match=message):
        used(header)


def test_choosing_one_of_two_addresses_takes_its_own_town():
    header = "id,Billing address,Billing city,Billing zip,Shipping address,Shipping city,Country"
    assert used(header, address="shipping_address") == {
        "id": "id",
        "address": "Shipping address",
        "city": "Shipping city",
    }


def test_columns_are_chosen_by_name_or_number_or_turned_off():
    assert used("id,a,b,street,zip", address="a+3", id="") == {"address": "a+b", "postcode": "zip"}
    with pytest.raises(SameplaceError, match="no column 'c' among 'a', 'b'"):
        used("a,b", address="c")
    with pytest.raises(SameplaceError, match="no field 'zip'"):
        used("address,b", zip="b")


def test_a_column_named_no_is_a_house_number_only_where_it_can_be(read):
    assert read("a.csv", "Street,No.\nElm St,1\nElm St,2\n")[1] == {"street": "Elm St", "number": "2"}
    assert read("a.csv", "No.,Street\n1,7 Elm St\n2,7 Elm St\n")[1] == {"street": "7 Elm St"}
    with pytest.raises(SameplaceError, match="may or may not be part of the address"):
        read("a.csv", "No.,Street\n5012,7 Elm St\n880,7 Elm St\n")


def test_the_summary_names_the_columns_and_the_title_rows(save):
    path = save("a.csv", delimited([["Orders"], ["Ship to", "PLZ"], ["Lindenstraße 7", "81545"]]))
    result = sameplace("cluster", path, "--column", "address=ship to")
    assert result.rows[0]["status"] == "assigned"
    assert "Left out above the header: 1 title row.\nColumns used: address = Ship to, postcode = PLZ." in result.err


def test_a_key_that_only_later_lines_have_is_read(read):
    rows = [{"Address": "1 Elm St"}] * 4 + [{"Address": "1 Elm St", "Town": "Dover"}]
    assert read("a.jsonl", json_lines(rows))[-1]["city"] == "Dover"


@pytest.mark.parametrize(
    ("header", "rows", "flags"),
    [
        (
            "pstl_cd,cty_nm,cntry_cd",
            ["10115,Berlin,DE", "80331,München,DE"],
            'city="cty_nm" --column postcode="pstl_cd"',
        ),
        ("c2,c3", ["10115,Berlin", "80331,München"], 'city="c3" --column postcode="c2"'),
        ("Name,Where", ["Ann,Kleinmachnow", "Bob,Bad Homburg"], 'city="Where"'),
        ("City,x", [",SW1A 1AA", ",BA1 2QP"], 'postcode="x"'),
        (
            "Billing City,Billing Zip",
            ["Bonn,53111", "Kiel,24103"],
            'city="Billing City" --column postcode="Billing Zip"',
        ),
        ("zip,cty_nm", ["10115,Berlin", ",Bonn"], 'city="cty_nm"'),
        ("city,delivery_town", ["Berlin,", ",Bonn"], 'city="city" --column city="delivery_town"'),
        ("x", ['"Salem, MA 01970"', '"Austin, TX 73301"'], 'city="x"'),
        ("Wo", ["10115 Berlin", "80331 München"], 'city="Wo"'),
        ("loc", ["berlin", "bonn"], 'city="loc"'),
    ],
)
def test_an_unread_column_of_towns_or_postcodes_stops_the_run(read, header, rows, flags):
    table = "\n".join([f"address_line_1,{header}", *(f"Hauptstraße 5,{row}" for row in rows)])
    with pytest.raises(SameplaceError, match=f"give --column {flags} if so"):
        read("a.csv", table)
    assert len(read("a.csv", table, columns={"city": [], "postcode": []})) == 2


@pytest.mark.parametrize(
    "table",
    [
        "Address,Depot,Code\n12 Main St Salem MA,Boston,10115\n3 Oak St Austin TX,Dallas,80331\n",
        "Address,Name,Order no,Status,Row\n12 Main St,Ann,10115,Active,1000\n3 Oak St,Bob,80331,Closed,1001\n",
        "Address,place,Permit,Zip verified\n12 Main St,60150,10233,yes\n3 Oak St,69370,10877,no\n",
    ],
)
def test_columns_that_only_look_like_towns_do_not(read, table):
    assert [list(event) for event in read("a.csv", table)] == [["address"]] * 2


def test_a_state_that_is_no_province_is_not_read(read):
    assert read("a.json", '[{"address": "1 Elm St", "state": "shipped"}]') == [{"address": "1 Elm St"}]
    assert read("a.json", '[{"address": "1 Elm St", "state": "Ohio"}]')[0]["province"] == "Ohio"


@pytest.mark.parametrize(
    ("header", "field", "name", "columns"),
    [
        ("Billing Address1,Billing Address2,Shipping Address1,Shipping Address2", "address", "3", "3+4"),
        ("Billing Address1,Billing Address2,Shipping Address1,Shipping Address2", "address", "3+", "3"),
        ("dlv_ln_1,dlv_ln_2,inv_ln_1,inv_ln_2", "address", "1", "1+2"),
        ("straat,huisnummer,toevoeging", "number", "2", "2+3"),
        ("Address 1,City 1,Address 2,City 2", "address", "1", "1"),
    ],
)
def test_a_chosen_column_brings_those_that_continue_it(header, field, name, columns):
    names = header.split(",")
    layout = recognise(names, {field: name.split("+")}, lambda _: [])
    assert "+".join(str(index + 1) for index in layout[field]) == columns


def test_a_numbered_address_takes_the_town_of_its_number():
    assert used("Address 1,City 1,Address 2,City 2", address="Address 2") == {"address": "Address 2", "city": "City 2"}


def test_a_web_forms_second_line_is_read():
    assert used("Street Address,Street Address Line 2") == {"address": "Street Address+Street Address Line 2"}


def test_streets_with_no_numbers_beside_a_column_of_them_stop_the_run(read):
    table = "Row,Street,Building,City\n1,Mill Lane,12,Bath\n2,Mill Lane,14a,Bath\n"
    with pytest.raises(SameplaceError, match='--column number="Building" if so'):
        read("a.csv", table)
    assert read("a.csv", table, columns={"number": ["Building"]})[1]["number"] == "14a"
    assert read("a.csv", table, columns={"number": []})[1] == {"street": "Mill Lane", "city": "Bath"}


@pytest.mark.parametrize("numbers", [("5", "1207"), ("5", "6"), ("1205/5", "1207/7")])
def test_cp_is_the_house_number_where_the_streets_lack_one(read, numbers):
    table = "Street;CP;City\n" + "".join(f"Nádražní;{number};Brno\n" for number in numbers)
    assert read("a.csv", table) == [{"street": "Nádražní", "number": number, "city": "Brno"} for number in numbers]


def test_cp_is_not_taken_for_a_house_number_where_it_may_be_a_postcode(read):
    assert read("a.csv", "Rue;CP\nrue Haute;75001\nrue Haute;75002\n")[0]["postcode"] == "75001"
    assert read("a.csv", "Rue;CP\nrue Haute 5;1000\n")[0]["postcode"] == "1000"
    with pytest.raises(SameplaceError, match="'CP' may hold house numbers or postcodes"):
        read("a.csv", "Rue;CP\nrue Haute;1000\n")
    assert read("a.csv", "Rue;CP\nrue Haute;1000\n", columns={"postcode": ["CP"]})[0]["postcode"] == "1000"


def test_a_second_town_column_does_not_make_a_second_address():
    assert used("STREET,HOUSE_NUM1,CITY1,CITY2") == {"street": "STREET", "number": "HOUSE_NUM1", "city": "CITY1"}


def test_customers_names_are_not_taken_for_towns(read):
    events = read("a.csv", "Kunde;Straße\nMeier;Hauptstraße 5\nMeier;Hauptstraße 7\n")
    assert events == [{"street": "Hauptstraße 5"}, {"street": "Hauptstraße 7"}]


def test_a_table_with_no_header_loses_no_row(save):
    arguments = "cluster", save("a.csv", "Ann;12 Elm St;Dover\nBob;14 Elm St;Dover\n"), "--column", "address=2"
    sameplace(*arguments).fails_with("--no-header")
    sameplace(*arguments, "--no-header").fails_with('--column city="column_3"')
    rows = sameplace(*arguments, "--no-header", "--column", "city=3", "--to", "jsonl").answers
    assert [row["column_1"] for row in rows] == ["Ann", "Bob"]
