"""An endless stream of made-up orders on real streets, typed the many ways that people type them."""

import json
import random
import secrets
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple


class Area(NamedTuple):
    country: str
    town: str
    postcode: str
    layout: str
    unit: str
    streets: str  # separated by commas; a bar separates the spellings of one


_UK, _US = "{unit}{number} {street}, {town} {postcode}", "{number} {street}{unit}, {town} {postcode}"
_CENTRAL, _FRENCH = "{street} {number}{unit}, {postcode} {town}", "{number} {street}{unit}, {postcode} {town}"
AREAS = (
    Area("CZ", "Praha", "120 00", _CENTRAL, ", byt {}", "Vinohradská|Vinohradska,Korunní|Korunni,Mánesova,Slezská"),
    Area("CZ", "Brno", "602 00", _CENTRAL, ", byt {}", "Masarykova,Údolní|Udolni,Veveří|Veveri,Lidická|Lidicka"),
    Area("DE", "Berlin", "10119", _CENTRAL, ", Whg. {}", "Torstraße|Torstr.|Torstrasse,Kastanienallee,Linienstraße"),
    Area("DE", "Köln", "50674", _CENTRAL, ", Whg. {}", "Aachener Straße|Aachener Str.,Roonstraße|Roonstr."),
    Area("GB", "Leeds", "LS6 2AB", _UK, "Flat {}, ", "Mill Lane|Mill Ln,Otley Road|Otley Rd,Grove Street|Grove St"),
    Area("US", "Chicago, IL", "60614", _US, " Apt {}", "North Clark Street|N Clark St,West Belden Avenue|W Belden Ave"),
    Area("US", "Austin, TX", "78701", _US, " Suite {}", "Congress Avenue|Congress Ave,Lavaca Street|Lavaca St"),
    Area("FR", "Lyon", "69002", _FRENCH, ", appt {}", "rue de la République|r. de la Republique,quai Saint-Antoine"),
    Area("PL", "Kraków", "31-021", _CENTRAL, " m. {}", "ul. Floriańska|Florianska,ul. Grodzka|Grodzka"),
    Area("NL", "Utrecht", "3511 AB", _CENTRAL, "", "Oudegracht,Biltstraat|Biltstr.,Nobelstraat|Nobelstr."),
)
_NO_PLACE = ("Praha", "n/a", "Berlin")
_BROKEN = ('{{"id": "{}", "address": 42}}', '{{"id": "{}", "address": "12 Mill', '{{"id": "{}", "adress": "1 Oak St"}}')


def events(seed: int | None = None) -> Iterator[tuple[bytes, bytes]]:
    """Keys and values. About one in a hundred is broken, and as many name no place."""
    chance, run = random.Random(seed), secrets.token_hex(2)
    for order in count(1):
        record_id, luck = f"order-{run}-{order}", chance.random()
        if luck < 0.01:
            value = chance.choices(_BROKEN, (5, 2, 1))[0].format(record_id)
        elif luck < 0.02:
            value = json.dumps({"id": record_id, "address": chance.choice(_NO_PLACE)})
        else:
            value = json.dumps({"id": record_id, **_order(chance)}, ensure_ascii=False)
        yield record_id.encode(), value.encode()


def _order(chance: random.Random) -> dict[str, str]:
    area = chance.choice(AREAS)
    street = chance.choice(chance.choice(area.streets.split(",")).split("|"))
    if chance.random() < 0.04:
        slip = chance.randrange(2, len(street) - 1)
        street = street[:slip] + street[slip + 1 :]
    text = area.layout.format(
        street=street,
        number=int(999 ** chance.random()) + len(area.town),  # a few houses order a great deal
        unit=area.unit.format(chance.randint(1, 12)) if chance.random() < 0.2 else "",
        town=area.town,
        postcode=area.postcode if chance.random() < 0.8 else "",
    )
    text = chance.choices((text, text.upper(), text.lower(), text.replace(",", "")), (14, 1, 1, 3))[0]
    return {"address": " ".join(text.split()), "country": area.country}
