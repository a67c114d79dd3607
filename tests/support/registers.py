"""Short ways to give a store a register."""

from contextlib import closing

from sameplace.engine.register import loading
from sameplace.engine.register.building import RegisterRows, build
from sameplace.engine.register.refresh import announce_changes
from sameplace.stores.register_index import RegisterIndex
from tests.support.engines import event


def switch_to(engine, entries, country="US"):
    """`entries` is a dict of ids and addresses, or such pairs. No change is announced yet."""
    events = [
        event(address, country, id) for id, address in (entries.items() if hasattr(entries, "items") else entries)
    ]
    with closing(RegisterIndex()) as index:
        report = build(index, [RegisterRows(range(1, len(events) + 1), events, [()] * len(events))], engine.prepare)
        loading.load(engine, index, ())
    return report


def refresh(engine, entries, country="US"):
    """Returns the announcements."""
    switch_to(engine, entries, country)
    return announced(engine)


def announced(engine):
    return [answer for answers in announce_changes(engine) for answer in answers]
