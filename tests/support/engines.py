"""Engines that share one loaded parser, and short ways to feed them."""

from collections import Counter
from functools import cache
from itertools import count

from sameplace.core.events import Event
from sameplace.core.storage.store import KEY_TYPES
from sameplace.engine.engine import Engine
from sameplace.recovery import backup
from sameplace.stores import open_store

_ids = count()


@cache
def _first_engine():
    return Engine(open_store(None))


def engine_on(store):
    return _first_engine().on(store)


def event(address, country="US", id=None):
    """An address line, or a dict of fields."""
    fields = address if isinstance(address, dict) else {"address": address}
    return Event(id=id or f"r{next(_ids)}", country=country, **fields)


def assign(engine, *addresses, country="US"):
    return engine.assign([event(address, country) for address in addresses])


def put(engine, id, address, country="US"):
    return engine.assign([event(address, country, id)])[0]


def delete(engine, record_ids):
    """By events, which leave no entry in the operators' log."""
    return engine.assign([Event(id=id, op="delete") for id in record_ids])


def grouping(answers, key="cluster_id"):
    """Each answer's cluster, numbered in order of first appearance."""
    numbers = {}
    return [
        None if (id := getattr(answer, key)) is None else numbers.setdefault(id, len(numbers)) for answer in answers
    ]


def ids(answer):
    return answer.cluster_id, answer.unit_id


def restored(engine):
    copy = engine.on(open_store(None))
    backup.restore(copy, b"".join(backup.export(engine)).splitlines())
    return copy


def counting(engine):
    """Count the rows that it reads and the texts that it parses from now on."""
    cost, read, parse = Counter(), engine.store.read, engine.read

    class Reader:
        parser, split = parse.parser, parse.split

        def __call__(self, sources):
            cost["texts"] += len(sources)
            return parse(sources)

    engine.read = Reader()
    engine.store.read = lambda wanted: cost.update(rows=sum(map(len, wanted.values()))) or read(wanted)
    return cost


def dump(store, tables=KEY_TYPES):
    return {table: {key: value for rows in store.scan(table) for key, value in rows.items()} for table in tables}


def fields(text):
    """`number|street|town|postcode|province`, any of them empty."""
    names = ("number", "street", "city", "postcode", "province")
    return {name: value for name, value in zip(names, text.split("|"), strict=False) if value}
