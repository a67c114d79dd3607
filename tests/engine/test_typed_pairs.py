"""Model-labelled pairs of lines as customers type them, in both orders. `{a|b}` is where the two differ."""

import re

import pytest

from sameplace.core.events import Event, Source
from sameplace.engine.reading.redaction import redacted

DIFFERENT_PLACES = """
AU 180 {Lt |}Collins St Melbourne VIC 3000
TR Atatürk Cad. No: {12/1|12/2} Kat 3 Daire 5, Kadıköy, İstanbul
RU Москва, ул. Ленина, д. {10-3|10-2}, кв. 5
BY Минск, ул. {Западная|Заводная}, д. 5
CH {Chemin|Route} de Lausanne 8, 1040 Echallens
CZ {Horní|Prostřední} Bečva 312, okres Vsetín
FR 12 rue {du|Jean} Moulin, 69001 Lyon
IT Via {della|Giuseppe} Rosa 4, 10100 Torino
ES Calle {del|Antonio} Prado 4, Madrid
US 400 {E|East} St, Davis, CA 95616
BR Rua Sete 12, Vila Nova{| Esperança}, Campinas SP
BR Rua das Flores 12, Jardim São Paulo{| II}, Sumaré SP, 13170-000
CZ Polní 3, {Horní|Dolní} Lhota, 678 01 Blansko
HU Petőfi utca 3, {Felső|Alsó} Tanya, 6000 Kecskemét
LT Liepų g. 5, {Didžiosios|Mažosios} Kabiškės, Vilniaus r.
TR Moda Cad. No: {42/1|42/2} D:5, Kadıköy/İstanbul
DE c/o {Kiosk Yilmaz|Lotto Meier}, Marktplatz, 36088 Hünfeld
GB {Mr Smith|Mrs Jones}, Fen Lane, Ely CB7 4AA
ZA Postnet Suite {114|411}, Private Bag X9, Benmore 2010
CA PO Box 55 Stn {A|Main}, Sudbury ON
US PO Box {A|B}, Hanover NH 03755
AE Warehouse {7|17}, Al Quoz Industrial Area 3, Dubai
ES Pol. Ind. Las Quemadas, Nave {4|14}, 14014 Córdoba
RO Aleea Castanilor, Bl. {M3|M4}, Ap. 7, Ploiești
FR Bâtiment {A|B}, rue des Lilas, 31200 Toulouse
BR Rua das Palmeiras, Casa {A|B}, Itu SP
US {One|Two} Commerce Plaza, Albany NY 12210
JP 東京都港区芝浦3-1-{1A|1B}
DE {Autohaus Krämer|Bäckerei Vogt}, An der B 27, 36088 Hünfeld
ES {Bar Pepe|Talleres Ruiz}, Carretera N-340, 29680 Estepona
HU Petőfi utca 3, Budapest {IV|XV}
HU Kossuth Lajos utca 10, Budapest {V|XX}. kerület
NG Opposite {First Bank|Central Mosque}, Market Road, Aba
PL ul. Polna 3, {Zalesie|Jazgarzew}, 05-502 Piaseczno
RO Sat {Vlădeni|Mândrești}, Com. Vlădeni, nr. 12, Botoșani
US PO Box 12 {Grand Central|Madison Square} Station, New York NY
GB 2 Church Street, {Jersey|Guernsey}
CA {NW|SW}-12-34-5-W4, Hanna, AB
NL Prinsengracht {t/o |}12, Amsterdam
US 356 {West |}Broadway, New York, NY 10013
US 301 {East |}Main St, Bozeman, MT 59715
DE Am Sportplatz 2, 54636 {Wolsfeld|Dockendorf}
GB 6 King Street, Bangor, {Gwynedd|Co. Down}
BH House 14, Road 2803, Block {428|482}, Seef
NP Ward No. {4|14}, Baneshwor, House 12, Kathmandu
IL הרצל {4א|4}, חיפה
GB 3 Church Lane, {Long|East} Marton, Skipton
GB 3 Tollemache Street, {Ipswich, IP4 5LH|Kesgrave, Ipswich, IP4 6RS}
CZ Sokolská 12, {75655|75657}
CZ Školní 24, {14000|19000}
CZ Školní 24, {14000|19000} Praha
CO {AC|AK} 68 # 24-39, Bogotá
CL {Avenida|Pasaje} Carrera 1250, Quilpué
IE Flat 2, 41 Rathmines Road {Lower|Upper}, Dublin 6
PH {B5 L12|B12 L5} Camella Homes, Bacoor, Cavite
US 4410 {NC|US}-54, Graham, NC 27253
IN 12, {CA|GA} 5, Salt Lake, Kolkata
DE {Bad |}Homburger Straße 12, Frankfurt
DE Goethestraße 12, {Bad |}Homburg
ID Pucang {Lor |}No. 5, Surabaya
CN 上海市浦东新区{张江镇|川沙镇}新川路88号
BR Rodovia Anhanguera, km {12,5|12,05}, Osasco SP
US 100 {Tenth and Fifth|Fifteenth}, Tulsa OK
DE Mozartstraße 12, {60313|15230} Frankfurt
US 2150 {Peachtree Rd NE|Peachtree St NE}, Atlanta GA
MY 8 Jalan {SS2/24|SS24/2}, Petaling Jaya
MY 8 Jalan {USJ 1/1|USJ 1}, Subang Jaya
IN 45, {2nd Cross 6th Main|6th Cross 2nd Main}, Jayanagar, Bangalore
VN 12 {ngách 5 ngõ 45|ngách 45 ngõ 5} Kim Mã, Hà Nội
US {5th Ave & 42nd St|42nd Ave & 5th St}, Moline IL
US {Oak St & Elm Ave|Oak Ave & Elm St}, Dover DE
US 12 {Oak Glen|Glen Oak} Dr, Dallas TX 75232
AE Villa 12, Street 4, Al Barsha {South |}1, Dubai
ZA 14 7th Avenue, Parktown{ North|}, Johannesburg
PK House 5, Street 9, Phase 5{ Ext|}, DHA, Karachi
GB 3 The Green, {Upper |}Poppleton, York
GB 4 Station Road, Ash{ Vale|}, Aldershot
MX Calle Hidalgo 12, Col. {Ampliación |}San Pedro, Iztapalapa, CDMX
TR {Yeni |}Bağlar Mah. Gül Sok. No 5, Eskişehir
MY 8 Jalan Mawar 2, Taman Mawar{ Indah|}, Kajang
BR Rua das Flores 45, {Jardim|Vila} Paulista, Bauru SP
DE Torstr. 19, {Bernau bei |}Berlin
DE {Friedrich-|}Wilhelm-Straße 3, Berlin
MX {Privada |}Hidalgo 12, Toluca
IT {Vicolo |}Garibaldi 4, Lodi
CR {100|200} metros norte de la iglesia, San Pedro, San José
NZ 145 Main Road, RD {1|2}, Katikati
US {Harbor Dental|Bay Optical}, Route 6, Wellfleet MA
CA {Mill|Oak} Rd, RR 2, Olds AB
CA {John Smith|Mary Olsen}, RR 2, Olds AB T4H 1P3
NL Hoofdvaart {Westzijde |}33, Dedemsvaart
IN H. No. 1432, Sector 22-{B|C}, Chandigarh 160022
"""
DIFFERENT_UNITS = """
TR Atatürk Cad. No: {12/5 Kat 2|12 Kat 5 Daire 2}, Kadıköy, İstanbul
RS Knez Mihailova {12/III|12, stan 3}, 11000 Beograd
US 100 Main St, Apt {4DZ|4}, Boston, MA 02111
US 45 Fir St, Albany NY 12207 ({second|third} floor)
US 45 Fir St, Albany NY 12207 ({front|back} house)
DE Sonnenallee 112 (zweiter Stock {li.|re.}) 12045 Berlin
DE Sonnenallee 112, 12045 Berlin{, DG|}
FR 12 rue Oberkampf, 75011 Paris ({deuxième|troisième} étage gauche)
NL Herengracht 12, 1015 BK Amsterdam ({tweede|derde} verdieping)
CZ Korunní 12, 120 00 Praha ({druhé|třetí} patro)
SE Storgatan 4, 114 51 Stockholm ({andra|tredje} våningen)
RU Тверь, ул. Ленина, д. 10 ({второй|третий} этаж)
RU Тверь, ул. Ленина, 10-2-{45|46}
TR Moda Cad. No: 42/{5|7}, Kadıköy/İstanbul
AT Lindengasse {12/3|12/4} Top 5, 1070 Wien
US 100 Commerce Dr, PO Box {12|98}, Tupelo MS 38801
US 61 Vine St, Trenton NJ 08638 - {upstairs|downstairs}
US 45 Fir St, Albany NY 12207 ({basement|attic})
US 45 Yew St, Albany NY 12207, buzzer {4B|5C}
US 18 Hale St, Roxbury MA 02119, please ring apt {2|3}
DE Torstr. 19, 10119 Berlin ({links|rechts} klingeln)
GB {Top|The} Flat, 18 Bay Road, Hove
US 11 Cove St {Room|Suite} 4, Salem MA
US 11 Cove St {Lot|Apt} 4, Salem MA
US 11 Cove St {Lot|Room} 4, Salem MA
US 62 Dale St {Space|Suite} 4, Troy NY
US 22 Dale St {Garage|Cottage}, Troy NY
GB {Coach House|Stable Flat}, 34 Dale Road, Hove BN3 1AA
DE Bachstr. 19, {linker|rechter} Seitenflügel, Ulm
NL Hoofdweg 10 {boven|beneden}, Amsterdam
PL ul. Cicha 3, paw. {4|5}, Radom
NL Kinkerstraat 12-{hs|1}, Amsterdam
AR Av. Corrientes 1250, Depto {2A|2E} piso 3, Buenos Aires
ES Calle Luna 8, puerta {2A|2E} planta baja, Madrid
US 15 Union St, Bangor ME 04401{ (guest house)|}
US 15 Union St Apt {AP|AS}, Bangor ME
DE Torstr. 19, 10119 Berlin, bitte im {2|3}. Stock klingeln
"""
SAME = """
TR Atatürk Cad. No: {12/5 Kat 2|12 Kat 2 Daire 5}, Kadıköy, İstanbul
PL ul. Długa 12/5{ m. 5|}, 00-238 Warszawa
PL ul. Długa 12/14{ m. |/}5, 00-238 Warszawa
HU Kossuth utca 5, Nagy {Péter|Anna}, 6720 Szeged
DE Hauptstr. 5, {Klein Peter|Gross Anna}, 10115 Berlin
IN 12 MG Road, Andheri{ Mumbai|}, Mumbai
RS Bulevar kralja Aleksandra {146, stan 11|146/11}, Beograd
IL ארלוזורוב {63 דירה 8|63/8}, תל אביב
KR {성남시|성남} 분당구 정자일로 121
PK House 114, Street 22, {Sector |}I-8/2, {Islamabad|Isb}
ES Los Olivos {parcela|parc.} 18, 28906 Getafe
PT Rua Augusta 8, {1º Esquerdo|1esq}, 1100-053 Lisboa
FR 12 rue {Jean |}de la Fontaine, 37000 Tours
DE Sonnenallee 112, {2. OG links,|(zweiter Stock li.)} 12045 Berlin
TR Moda Cad. No: {42/5|42 D:5}, Kadıköy/İstanbul
AT Lindengasse {12/3/5|12/3 Top 5}, 1070 Wien
RU Тверь, ул. Ленина, {100-45|д. 100, кв. 45}
RU СПб, пр-т Просвещения {33к1-210|д. 33, корп. 1, кв. 210}
LV Barona iela {64, dzīvoklis 9|64-9}, Rīga LV-1011
AR Scalabrini Ortiz 1560, {piso 6, departamento C|6to C}, CABA
US 45 Fir St, Albany NY 12207{ (back door)|}
US 45 Fir St, Albany NY 12207{, buzzer 4471|}
ES Calle Luna 8, 28004 Madrid{ (llamar al 612 345 678)|}
US {One Commerce Plaza|1 Commerce Plz}, Albany, NY 12210
US 1250 {County Road|CR} 7, Ada OK 74820
US 331 {US Highway 9|US-9}, Freehold, NJ 07728
IN {B-12, Sector|B 12 Sec} 18, Noida 201301
AR {Teniente General|Tte. Gral.} Perón 1550, Buenos Aires
CN 北京市朝阳区阳光花园{3号楼2单元501室|3-2-501}
TW 新北市板橋區文化路{一|1}段188巷5號
US {PO Box A|P.O. BOX A}, Hanover NH 03755
CA PO Box 55{ Stn Main|}, Sudbury ON
NG {Opposite First Bank, |}Market Road, Aba
UA {вулиця Стуса 57, Львів|vul. Stusa 57, Lviv}
IN {House No. 431, Sector 15, Faridabad, Haryana|H.NO 431 SEC-15 FARIDABAD} 121007
VN 72 Nguyen Hue, {Quận|District} 1, Ho Chi Minh
CO {Calle 10 # 43E-31,|CL 10 43E 31} Medellín
AU {Unit 6, 21 Marine Parade,|U6/21 MARINE PDE} SOUTHPORT QLD
IE 14 {Lower Baggot Street|Baggot St Lwr}, Dublin 2
UY Ruta 5{ km|, Kilómetro} 47, Canelones
CZ Beranových 65, {19902|19900}
FI Kalevankatu 3, {00100 Helsinki|Хельсинки}
PL Żwirki i Wigury 11, {02-143 Warszawa|Varsovia}
AT {Neubaug.|Neubaugasse} 7, 1070 Wien
DE Am Berg{.|} 7, 34117 Kassel
BR Avenida Paulista, {1000, cj 52,|nº 1000, Conjunto 52,} São Paulo
HK {Room|Flat} 1203, 88 Nathan Road, Kowloon
US 4120 {N |}Alder St, Dover, DE 19901
US 12 Alder St, {Harbor Dental, |Acme Insurance, }Dover, DE 19901
CO Calle 100 # 19-54, {Bogotá D.C.|Bogotá}
CO {AK|Kra} 15 # 93-60, Bogotá
CO {Avenida Calle|Calle} 26 # 59-51, Bogotá
IE 41 {Rathmines Road Lower|Lower Rathmines Road}, Dublin 6
IE 18 {Lr|Lower} Leeson Street, Dublin 2
PH {B5 L12|Block 5 Lot 12} Camella Homes, Bacoor, Cavite
PH 12 Rizal St, Brgy {Sta.|Santa} Cruz, {Sto.|Santo} Tomas, Batangas
IN Flat 4, Gokul {CHS|Society}, Baner Road, Pune 411045
AE Office 4, Al Noor {Bldg|Building}, Al Wahda Street, Sharjah
US 4410 {NC-54|State Highway 54}, Graham, NC 27253
US 4410 {County Highway|County Road} 12, Ada, MN 56510
US 4410 {County Hwy|County Road} K, Eagle River, WI 54521
US 12 {Indl|Industrial} Park Rd, Dover, NH 03820
DE Goethestraße 12, 61348 {Bad |}Homburg
ES {Rbla.|Rambla} Catalunya 40, Barcelona
IT {S.S.|Statale} 16 Adriatica 40, Fano
IT {S.P.|SP} 12 n. 40, Fano
ID {Komp.|Komplek} Bumi Asri, Jl. Melati 4, Bandung
MY 12 Jalan {Kg|Kampung} Pandan, Kuala Lumpur
JP 2-8-1 Nishishinjuku, {Shinjuku-ku|Shinjuku}, Tokyo
JP {8-1 Nishi-Shinjuku 2-chome|2-8-1 Nishi-Shinjuku}, Shinjuku-ku, Tokyo
JP 東京都港区芝浦3-1-1 {サンハイツ|}201号室
JP 東京都港区六本木6-10-1 {六本木ヒルズ森タワー|}
VN 72 {Đường Nguyễn Huệ|Nguyen Hue St}, Quận 1, Ho Chi Minh
NL Kinkerstraat {12-2|12 2 hoog}, Amsterdam
NL Kinkerstraat 12-{hs|H}, Amsterdam
FR 12 rue Oberkampf, {2e|2ème} étage, 75011 Paris
ES Calle Luna 8, piso {tercero izquierda|3º izq}, 28004 Madrid
PT Rua do Sol 8, {r/c|0} esq, Porto
US 40 Pine Rd {Trlr|Trailer} 4, Ada OK
CN 北京市朝阳区{望京街道|}阜通东大街6号
CN 北京市朝阳区阜通东大街6号{三号楼二单元|3号楼2单元}501室
TW 台北市大安區復興南路一段390號{五樓之2|5F-2}
BR Rodovia Anhanguera, km {12,5|12+500}, Osasco SP
BR Avenida Paulista, {1.250|1250}, São Paulo
AU {U4 18 MARINE PDE SOUTHPORT QLD 4215|4/18 Marine Parade, Southport QLD}
NL {Kerkstraat 12 |}Kerkstraat 12, Utrecht
US {12 Oak Street |}12 Oak Street, Dover DE
BR Rua {Vinte e Cinco|25} de Março 900, São Paulo
PL ul. Polna {3 m 12|3/12}, Radom
ES {Talleres Ruiz, Calle Real s/n|Calle Real s/n, Talleres Ruiz}, 27001 Lugo
IN 45, {2nd Cross 6th Main|6th Main 2nd Cross}, Jayanagar, Bangalore
IN 14 Station Road, Malad{ West|}, Mumbai 400064
GB 3 The Green, {Upper |}Poppleton, York YO26 6DF
BR Rua das Flores 45, {Jd. |}Paulista, Bauru SP
NZ 145 Tetley Road, {RD 2, |}Katikati 3178
CA {R.R. #2|Rural Route 2}, Olds AB
CA 4120 Mill Rd, {RR 2, |}Olds AB
US {Broadway at W 42nd St|W 42nd St / Broadway}, New York NY
US 77 {McArthur|MacArthur} Blvd, Oakland CA 94610
AU {Level 4|L4}, 60 Collins St, Melbourne VIC 3000
AU {Unit 4,|U4} 18 Marine Parade, Southport QLD
FR 12 rue Oberkampf, {deuxième|2ème} étage, 75011 Paris
ES Calle Luna 8, {tercero izquierda|3º izq}, 28004 Madrid
ES Calle Luna 8, {1r 2a|1º 2ª}, 08001 Barcelona
ES Calle Luna 8, {3ºB|3o B}, 28004 Madrid
ES Pol. Ind. Malpica, {C/ E, parc.|Calle E, Parcela} 12, Zaragoza
RO Str. Fabricii nr. 4, {bl. C2, sc. A, et. 2, ap. 9|Bloc C2, Scara A, Etaj 2, Ap 9}, Cluj-Napoca
FI Hämeentie 15 A {as |}4, 00500 Helsinki
IN {A-402|Flat 402, A Wing}, Tulsi Heights, Ghodbunder Road, Thane 400607
JP 3-1-1 Umeda, Kita-ku, Osaka{-shi|}
JP Sunny Heights {#|}201, 2-8-1 Nishi-Shinjuku, Shinjuku-ku, Tokyo
JP 6-10-1 Roppongi, Minato{-ku| City}, Tokyo
BR {Av. Brig.|Avenida Brigadeiro} Faria Lima, 2232, São Paulo
HU Batthyány {Lajos |}utca 25, 8600 Siófok
BE {Grand'Rue|Grand Rue} 12, 7000 Mons
US 1200 {United States Highway |US-}41, Calhoun GA 30701
US 300 Ocean {Prom|Promenade}, Rockaway Park NY 11694
NL Hoofdvaart {O.Z.|Oostzijde} 33, Dedemsvaart
US 40 Cedar {Loop|Lp}, Ocala FL
ES Av. Diagonal 440, {6è 1a|6º 1ª}, 08037 Barcelona
IN {H. No. 1432, Sector 22-B|#1432 Sec 22B}, Chandigarh 160022
ID Jl. Sudirman {Kav.|Kavling} 52, Jakarta Selatan
"""
CASES = [
    (line, shared)
    for lines, shared in ((DIFFERENT_PLACES, (False, False)), (DIFFERENT_UNITS, (True, False)), (SAME, (True, True)))
    for line in lines.strip().splitlines()
]


@pytest.mark.parametrize("order", ["12", "21"])
@pytest.mark.parametrize(("line", "shared"), CASES)
def test_a_pair_shares_a_place_and_a_unit_as_labelled(memory, line, shared, order):
    country, text = line.split(" ", 1)
    addresses = {side: re.sub(r"\{(.*?)\|(.*?)\}", rf"\{side}", text) for side in order}
    one, other = memory.assign([Event(id=side, address=text, country=country) for side, text in addresses.items()])
    assert one.cluster_id and other.cluster_id
    assert (one.cluster_id == other.cluster_id, one.unit_id == other.unit_id) == shared


@pytest.mark.parametrize(
    ("country", "line"),
    [("CZ", "Sokolovská 38, 323 00 Plzeň, Greta Lindqvist"), ("CA", "215 Osborne St, Winnipeg, MB, Kwame Boateng")],
)
def test_a_person_who_is_read_as_a_district_or_province_is_not_shown(memory, country, line):
    [reading] = memory.read([Source(address=line, country=country)])
    assert line.split()[-1] not in str(reading.place.shown())


def test_redaction_keeps_a_note_that_is_the_unit(memory):
    line = "45 Fir St, Albany NY 12207"
    sources = [Source(address=f"{line} ({note})", country="US") for note in ("attic", "beware of the dog")]
    (attic, dog), (reading, _) = redacted(sources, memory.read)
    assert ("attic" in attic.address, reading.place.unit, "dog" in dog.address) == (True, "attic", False)
