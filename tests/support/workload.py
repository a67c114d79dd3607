"""Made-up events whose true places are known. Each carries its number and its place in `meta`."""

import random

TOWNS = ("10115 Berlin", "20095 Hamburg", "80331 München", "50667 Köln", "04109 Leipzig", "28195 Bremen")
STREETS = (
    *("Goethestraße", "Lindenallee", "Mühlenweg", "Bahnhofstraße", "Kirchplatz", "Schillerstraße", "Birkenweg"),
    *("Hafenstraße", "Mozartstraße", "Tulpenweg", "Kastanienallee", "Friedrichstraße", "Uferstraße", "Amselweg"),
)


def address_of(place):
    number, rest = divmod(place, len(TOWNS) * len(STREETS))
    town, street = divmod(rest, len(STREETS))
    return f"{STREETS[street]} {number + 1}, {TOWNS[town]}"


def event_at(record_id, place):
    return {"id": record_id, "address": address_of(place), "country": "DE"}


def entry_of(place, edition):
    """In each edition of the register, a third of the places keep their id, change it, and come or go."""
    return [f"e{place}", f"e{place}-{edition}", f"e{place}" if edition % 2 else None][place % 3]


def workload(count, seed=0):
    """New records, about five to a place, mixed with repeats, corrections, deletes and events that are not valid."""
    dice = random.Random(seed)
    events, upserts = [], []
    for number in range(count):
        roll, place = dice.random(), dice.randrange(max(1, count // 5))
        earlier = dice.choice(upserts[-2000:]) if upserts else None
        if earlier and roll < 0.05:
            event, place = {"id": earlier["id"], "op": "delete"}, None
        elif earlier and roll < 0.08:
            event, place = dict(earlier), earlier["meta"]["place"]
        elif roll > 0.995:
            event, place = {"id": f"bad-{number}", "address": 17}, None
        else:
            event = event_at(earlier["id"] if earlier and roll < 0.16 else f"r{number}", place)
            if dice.random() < 0.3:
                event["unit"] = str(dice.randint(1, 3))
            upserts.append(event)
        event["meta"] = {"number": number, "place": place}
        events.append(event)
    return events
