"""Pairs of addresses, as fields, so that only the matcher is on trial. `test_lines.py` adds the parser."""

import pytest

from sameplace.engine.operators import operations
from sameplace.engine.questions import queries
from sameplace.stores import open_store
from tests.support.engines import assign, engine_on, event, fields, grouping

# country, then two addresses as number | street | town | postcode | province
SAME_PLACE = [
    ("CZ", "1200/46|Vinohradská|Praha 2|120 00", "46|Vinohradska|Prague"),
    ("CZ", "1200/46|Vinohradská|Praha", "1200|Vinohradská|Praha"),
    ("CZ", "7|V. Nezvala|Most|43401", "7|Víta Nezvala|Most"),
    ("CZ", "19|Úslavská|Plzeň|32600", "19|Úslavská|Olzeň|32600"),
    ("CZ", "311|Lipová||66441", "311|Lipová||66461"),
    ("US", "12|W Twenty-First St|Erie||PA", "12|West 21st Street|Erie|16502|Pennsylvania"),
    ("US", "9|St Marks Ave|Erie", "9|Saint Mark's Avenue|Erie"),
    ("US", "1333-45|W Alder St||60640", "1333|W. Alder||60640"),
    ("US", "40-46|Elbertson St|Queens|11373", "4046|Elbertson Street|Queens|11373"),
    ("US", "8|Chestnut Street|Dover|19901", "8|Chestnut Street|Dover|19904"),
    ("US", "8|Chestnut Street|Dover|19901|DE", "8|Chestnut Street|Dover|91109|DE"),
    ("US", "8|Chestnut Street|Lancaster", "8|Chetsnut St|Lancastre"),
    ("US", "8|Westend Ave|Dover", "8|West End Ave|Dover"),
    ("US", "8|Birch St Camp|Verde|86322", "8|Birch St|Camp Verde|86322"),
    ("CA", "15|Rue Crescent|Montréal", "15|Crescent St|Montreal"),
    ("DE", "5|Münchner Straße|Landsberg am Lech|86899", "5|Muenchnerstr.|Landsberg|86899"),
    ("DE", "5|Kasseler Str.|Niestetal|34266", "5|Kasseler Straße|Heiligenrode|34266"),
    ("DE", "5|Dr.-Hans-Böckler-Str.|Köln", "5|Hans-Böckler-Straße|Cologne"),
    ("IT", "3|Via Giuseppe Parini|Como", "3|V. Parini|Como"),
    ("IT", "3|Via G. Parini|Como", "3|Via Parini Giuseppe|Como"),
    ("FR", "4 bis|av. du 8 Mai 1945|Metz", "4B|Avenue du Huit Mai|Metz Cedex 1"),
    ("RU", "дом 73, корпус 1, литера А|улица Марата|г. Санкт-Петербург", "73к1|Marata ul.|Saint Petersburg"),
    ("RU", "20/24|Зайцева|Тверь", "д. 20|ул. Зайцева|Тверь"),
    ("JP", "2-1|西新宿4丁目|新宿区", "四丁目2番1号|西新宿|新宿区"),
    ("IT", "3|Via S. Zeno|Como", "3|Via San Zeno|Como"),
    ("IE", "8|Leeson Street Lower|Dublin 2", "8|Lower Leeson St|Dublin"),
    ("FR", "21|rue Royale / 22 rue Bodin|Lyon", "21|rue Royale|Lyon"),
    ("PL", "9|ul. Ludomira Różyckiego|Lębork|84-300", "9|Różyckiego|Lębork|84-300"),
    ("TW", "5|臺灣大道二段|臺中市", "5|台灣大道2段|台中市"),
    ("US", "60|Berry St|New York|11211", "60|Berry St|Brooklyn"),
    ("US", "60|Berry St|Ingham County|48864", "60|Berry St|Okemos|48864"),
    ("US", "1605|VFW Pkwy|Boston|02132", "1605|Veterans of Foreign Wars Parkway|Boston|02132"),
    ("US", "12|Pensylvania Ave|Dover", "12|Pennsylvania Ave|Dover"),
    ("SG", "418|TMPNS St 41||520418", "418|Tampines Street 41||520418"),
    ("FR", "7-9-11|rue Thiers|Lille|59000", "11|rue Thiers|Lille|59000"),
    ("CZ", "512|Nábřeží|Brušperk|73944", "512|Brušperk|Brušperk|73944"),
    ("RU", "дом 203, литера ЖД|набережная реки Фонтанки|Санкт-Петербург", "203ЖД|Фонтанки наб.|СПб"),
    ("RU", "39А|Невский пр.|Санкт-Петербург", "39|Невский проспект|Санкт-Петербург"),
    ("NL", "8||Utrecht|3511 AB", "8|Oudegracht||3511AB"),
]
DIFFERENT_PLACES = [
    ("CZ", "32|Drásov||66424", "37|Drásov||66424"),
    ("CZ", "812/14|Slezská|Praha", "900/14|Slezská|Praha"),
    ("CZ", "3|Na Výsluní|Brno", "3|Pod Výsluním|Brno"),
    ("CZ", "3|Polní|Brno", "3|Dolní|Brno"),
    ("US", "12|Alder St|Dover", "12A|Alder St|Dover"),
    ("US", "12|Alder St|Dover", "|Alder St|Dover"),
    ("US", "10-12|Alder St|Dover", "1012|Alder St|Dover"),
    ("US", "12|21st St|Dover", "12|12th St|Dover"),
    ("US", "12|N Alder St|Dover", "12|S Alder St|Dover"),
    ("US", "12|Alder St|Dover|19901", "12|Alder Ct|Dover|19901"),
    ("US", "12|Alder St|Miami", "12|Alder St|Miami Beach"),
    ("US", "12|Alder St|Salem||OR", "12|Alder St|Salem||MA"),
    ("US", "12|Alder St|Salem|97301", "12|Alder St|Salem|01970"),
    ("US", "12|E 7th|Dover|19901", "12|7th Avenue|Dover|19904"),
    ("GB", "3|Mill Lane|Ely", "3|Hill Lane|Ely"),
    ("GB", "3|Park Road|Ely|CB7 4AA", "3|Victoria Park Road|Ely|CB7 4AA"),
    ("GB", "3|Kent Road|Bradford", "3|Kent Road|Radford"),
    ("GB", "3|London Road|Brighton", "3|Brighton Road|London"),
    ("GB", "3|Kent Road|London|N8 8SX", "3|Kent Road|London|SE1 4SH"),
    ("DE", "1|Hauptstraße|Wolsfeld|54636", "1|Hauptstraße|Dockendorf|54636"),
    ("DE", "1|Goethestraße|Marburg", "1|Goethestraße|Harburg"),
    ("DE", "|Rasthof Taunus Ost|Idstein", "|Rasthof Taunus West|Idstein"),
    ("RU", "49|улица Савушкина|Тверь", "49|улица Бабушкина|Тверь"),
    ("RU", "8к2|Большая Садовая|Тверь", "8к3|Большая Садовая|Тверь"),
    ("RU", "8|Большая Садовая|Тверь", "8|Садовая|Тверь"),
    ("CN", "10|山西路|南京市", "10|陕西路|南京市"),
    ("CA", "10|104 St NW|Edmonton", "10|104A St NW|Edmonton"),
    ("CO", "10|Carrera 7|Cali", "10|Carrera 7 A|Cali"),
    ("IE", "5|Main Street|Dublin 15", "5|Main Street|Dublin 24"),
    ("MX", "100|Hidalgo|Guadalupe||Nuevo León", "100|Hidalgo|Guadalupe||Zacatecas"),
    ("US", "7|Oak Park Rd|Dover", "7|Oakwood Park Rd|Dover"),
    ("US", "7|Harrison St|Oakland|94607", "7|Garrison St|Oakland|94612"),
    ("US", "7|Main St|Charleston", "7|Main St|Charlestown"),
    ("GB", "7|Queens Gate|London", "7|Queens Gate Gardens|London"),
    ("DE", "15|Hauptstraße|Berlin|10827", "15|Hauptstraße|Berlin|10317"),
    ("DE", "7|Wilhelmstraße|Bonn|53111", "7|Kaiser-Wilhelm-Straße|Bonn|53111"),
    ("DE", "7|Am Bahnhof|Bonn", "7|Bahnhofstraße|Bonn"),
    ("DE", "5|Dorfstraße|Grabow, Kremmin|19300", "5|Dorfstraße|Grabow, Wanzlitz|19300"),
    ("FR", "3|rue des Lilas|Créancey|21320", "3|rue des Lilas|Chailly|21320"),
    ("US", "350|5th Ave|New York|10018|NY", "350|5th Ave|New York|11215|NY"),
    ("US", "7|Alder St|Ingham County", "7|Alder St|Wayne County"),
    ("GB", "5|Kingston Road|Leeds", "5|Kington Road|Leeds"),
    ("US", "4208|Carlton Ave|Toledo|43612", "4208|Charlton Ave|Toledo|43612"),
    ("CO", "10|Calle 45|Bogotá", "10|Calle 45 Sur|Bogotá"),
    ("US", "512|Alder St|Dover", "512|N Alder St|Dover"),
    ("GB", "5|Kent Road|Newport||Shropshire", "5|Kent Road|Newport||Isle of Wight"),
    ("FR", "3|rue Pasteur|Saint-Denis", "3|rue Pasteur|Saint-Denis-de-Pile"),
    ("DE", "5|Münchner Straße|Landsberg am Lech", "5|Münchner Straße|Landsberg"),
    ("US", "2|Broadway|New York|10004|NY", "2|Broadway Terrace|New York|10040|NY"),
    ("US", "100|Washington St|Boston|02108", "100|Washington St|Boston|02135"),
    ("US", "7|Sutton Place|New York|10022", "7|Sutton Square|New York|10022"),
    ("FR", "7|chemin du Moulin|Orange|84100", "7|route du Moulin|Orange|84100"),
    ("US", "|Riverside Drive|New York|10027", "|Riverside Drive|New York|10033"),
    ("RU", "39А|Гвардейская ул.|Казань", "39|Гвардейская ул.|Казань"),
    ("RU", "дом 50-52, литера Б|Садовая ул.|Тверь", "50|Садовая ул.|Тверь"),
    ("IN", "C-12|Link Road|Pune", "D-12|Link Road|Pune"),
    ("CN", "33|建设路|榆林市", "33|建设路|玉林市"),
    ("CN", "88|南京东路|上海市", "88|南京西路|上海市"),
]


def groups_in_both_orders(country, first, second):
    for pair in ((first, second), (second, first)):
        with engine_on(open_store(None)) as engine:
            yield grouping(assign(engine, *map(fields, pair), country=country))


@pytest.mark.parametrize(("country", "first", "second"), SAME_PLACE)
def test_one_place_written_two_ways(country, first, second):
    assert list(groups_in_both_orders(country, first, second)) == [[0, 0], [0, 0]]


@pytest.mark.parametrize(("country", "first", "second"), DIFFERENT_PLACES)
def test_two_places_written_alike(country, first, second):
    assert list(groups_in_both_orders(country, first, second)) == [[0, 1], [0, 1]]


def test_explain_agrees_with_the_decision_and_names_a_veto(memory):
    for pairs, same in ((SAME_PLACE, True), (DIFFERENT_PLACES, False)):
        for country, first, second in pairs:
            told = queries.explain(memory, event(fields(first), country), event(fields(second), country))
            assert (told.same_place, told.score >= told.threshold) == (same, same), (first, second)
    told = queries.explain(memory, event(fields("12|N Alder St|Dover")), event(fields("12|S Alder St|Dover")))
    assert [(item.field, item.note) for item in told.evidence if item.veto] == [("street", "different directions")]


def test_the_same_address_in_two_countries_is_two_places(memory):
    address = fields("3|Kent Road|Perth")
    assert grouping(memory.assign([event(address, "AU"), event(address, "GB")])) == [0, 1]


@pytest.mark.parametrize(
    ("country", "addresses", "groups"),
    [
        ("GB", ["21|Bold St|Ely|CB7 4AA", "21-23|Bold St|Ely|CB7 4AA", "23|Bold St|Ely|CB7 4AA"], [0, 0, 1]),
        ("GB", ["21-23|Bold St|Ely|CB7 4AA", "23|Bold St|Ely|CB7 4AA", "21|Bold St|Ely|CB7 4AA"], [0, 0, 1]),
        ("CZ", ["46|Slezská|Brno", "900/46|Slezská|Brno", "900|Slezská|Brno", "800/46|Slezská|Brno"], [0, 0, 0, 1]),
        ("US", ["5|Alder|Dover", "5|Alder St|Dover", "5|Alder Ave|Dover"], [0, 0, 1]),
        ("US", ["5|Alder St||19901", "5|N Alder St||19901", "5|S Alder St||19901"], [0, 0, 1]),
        ("IT", ["5|Via Rossi|Como", "5|Via Paolo Rossi|Como", "5|Via Mario Rossi|Como"], [0, 0, 1]),
        (
            "DE",
            ["5|Oderweg|Neustadt|97845", "5|Oderweg|Neustadt am Main|97845", "5|Oderweg|Neustadt in Holstein"],
            [0, 0, 1],
        ),
        ("US", ["5|Alder St|Dover|19901", "5|Alder St|Dover|19934", "5|Alder St|Camden|19934"], [0, 0, 1]),
        ("US", ["5|Alder St|Camden|19934", "5|Alder St|Dover|19934", "5|Alder St|Dover|19901"], [0, 0, 1]),
        ("US", ["5|Alder St", "5|Alder St|Dover", "5|Alder St|Salem"], [0, 0, 1]),
        ("US", ["5|Carlton St|Dover|19901", "5|Carhlton St|Dover|19901", "5|Charlton St|Dover|19901"], [0, 0, 1]),
        ("IT", ["5|Via Verdi|Lodi|26900", "5|Via G. Verdi|Lodi|26900", "5|Via C. Verdi|Lodi|26900"], [0, 0, 1]),
        ("DE", [f"3|Hauptstraße|{town}|54636" for town in ("Bitburg-Land", "Wolsfeld", "Dockendorf")], [0, 0, 1]),
        ("DE", [f"3|Hauptstraße|{town}|54636" for town in ("Wolsfeld", "Bitburg-Land", "Dockendorf")], [0, 0, 1]),
    ],
)
def test_a_leader_learns_without_drifting(memory, country, addresses, groups):
    assert grouping(assign(memory, *map(fields, addresses), country=country)) == groups


def test_a_leader_is_found_by_the_postcode_that_it_learned(memory):
    addresses = ["5|Alder St|Salem", "5|Alder St|Dover", "5|Alder St|Dover|19901", "5|Alder St||19901"]
    answers = assign(memory, *map(fields, addresses))
    assert grouping(answers) == [0, 1, 1, 1]
    assert "same postcode" in answers[3].reason


def test_a_line_with_no_town_joins_the_only_fit_and_says_that_it_guessed(memory):
    first, bare = assign(memory, fields("1|Main St|Dover"), fields("1|Main St"))
    assert (bare.cluster_id, "a guess" in bare.reason) == (first.cluster_id, True)
    assert bare.score < assign(memory, fields("1|Main St|Dover||DE"))[0].score


@pytest.mark.parametrize("elsewhere", ["1|Main St|Salem", "77|Main Street|Salem", "77|Main St||97301"])
def test_a_line_with_no_town_joins_none_once_its_street_is_known_in_two(memory, elsewhere):
    addresses = ["1|Main St|Dover|19901", elsewhere, "1|Main St", "1 | MAIN STREET"]
    assert grouping(assign(memory, *map(fields, addresses))) == [0, 1, 2, 2]


def test_a_street_stays_known_in_a_town_whose_first_records_are_erased(memory):
    reno = assign(memory, *(fields(f"{number}|Main St|Reno") for number in range(2, 7)))
    assign(memory, fields("1|Main St|Dayton"))
    operations.erase(memory, [answer.id for answer in reno[:2]])
    assert assign(memory, fields("1|Main St"))[0].created


def test_doubt_founds_one_cluster_and_lists_it_for_review(memory):
    addresses = ["5|Alder St|Dover", "5|Alder Ave|Dover", "5|Alder|Dover", "5|Alder|Dover"]
    answers = assign(memory, *map(fields, addresses))
    assert grouping(answers) == [0, 1, 2, 2]
    listed = {frozenset((pair.first.cluster_id, pair.second.cluster_id)) for pair in queries.review_list(memory)}
    assert listed == {frozenset((answers[2].cluster_id, answers[i].cluster_id)) for i in (0, 1)}


def test_an_address_that_bridges_two_clusters_merges_neither(memory):
    addresses = ["46|Slezská|Brno", "900|Slezská|Brno", "900/46|Slezská|Brno"]
    assert grouping(assign(memory, *map(fields, addresses), country="CZ"))[:2] == [0, 1]
    assert queries.review_list(memory)


def test_a_merged_clusters_vetoes_hold_for_all_its_leaders(memory):
    lines = ["5|Hauptstr.|Neustadt|67433", "5|Hauptstr.|Neustadt|01844", "5|Hauptstr.|Neustadt"]
    kept, _, vague = assign(memory, *map(fields, lines), country="DE")
    assert vague.created
    operations.merge(memory, vague.cluster_id, kept.cluster_id)
    assert assign(memory, fields("5|Hauptstr.|Neustadt|31535"), country="DE")[0].created


def test_a_merged_corner_is_still_found_by_each_of_its_streets(memory):
    kept, corner = assign(memory, fields("5|Alder St|Dover"), fields("2|Quince Ave|Dover"))
    operations.merge(memory, corner.cluster_id, kept.cluster_id)
    later = assign(memory, fields("5|Alder St|Dover|19901"), fields("2|Quince Ave|Dover|19901"))
    assert {answer.cluster_id for answer in later} == {kept.cluster_id}


def test_a_site_with_more_lettered_buildings_than_a_block_holds_still_finds_each(memory):
    letters = [first + second for first in "БВГДЕЖЗИ" for second in "БВГДЕЖЗИ"]
    first = assign(memory, *(fields(f"203{one}|Фонтанки наб.") for one in letters), country="RU")
    again = assign(memory, *(fields(f"дом 203, литера {one}|наб. Фонтанки|СПб") for one in letters), country="RU")
    assert [answer.cluster_id for answer in again] == [answer.cluster_id for answer in first]


def test_a_hot_key_keeps_exact_matches_and_bounded_work(memory):
    syllables = [consonant + vowel for consonant in "bdfgklmp" for vowel in "aeiou"]
    names = [f"{a}{b}{a[::-1]}{b}".title() for a in syllables for b in syllables[::2]]
    for addresses in ([f"1|Main St|{name}ton" for name in names], [f"1|{name} Rd|Dover|19901" for name in names]):
        first = assign(memory, *map(fields, addresses))
        before = memory.method.comparisons
        again = assign(memory, *map(fields, addresses))
        assert not any(answer.created for answer in again)
        assert len({answer.cluster_id for answer in first}) > len(names) / 2
        assert memory.method.comparisons - before < 20 * len(names)
