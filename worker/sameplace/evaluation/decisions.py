"""What operators decided in a store, as labelled pairs."""

from collections.abc import Sequence
from itertools import chain

from sameplace.core.clusters.review import kept_apart_among
from sameplace.core.clusters.unit_ids import resolve
from sameplace.core.ids import ID_BYTES
from sameplace.core.storage.store import Store
from sameplace.core.storage.transaction import Transaction
from sameplace.engine.engine import Engine
from sameplace.evaluation.trials import Pair

Decided = tuple[bytes, bytes, bool]  # two leaders, and whether they are one place


def decisions_in(engine: Engine) -> list[Pair]:
    """Each cluster stands by its oldest text. A decision counts only while it holds and both sides have records."""
    store, tx = engine.store, engine.view()
    # A merged id leaves a link, and these are far fewer than the leaders.
    targets = [link for rows in store.scan("links") for link in rows.values() if len(link) == ID_BYTES]
    return [pair for pair in founders_of(engine, tx, _that_hold(tx, targets, _kept_apart(store))) if pair]


def decided_by(store: Store, tx: Transaction, decision_ids: Sequence[bytes]) -> list[Decided]:
    """Those about the clusters that these entries of the log name. It spares reading every unit's link."""
    entries = tx.decisions.existing(decision_ids).values()
    named = {id for one in entries for id in (one.first, one.second, one.leader)}
    targets = [one.second for one in entries if one.kind in ("merge", "move")]
    return _that_hold(tx, targets, [pair for pair in _kept_apart(store) if named.issuperset(pair)])


def _kept_apart(store: Store) -> list[tuple[bytes, bytes]]:
    return [pair for rows in store.scan("notes") for pair in kept_apart_among(rows)]


def _that_hold(tx: Transaction, targets: Sequence[bytes], apart: Sequence[tuple[bytes, bytes]]) -> list[Decided]:
    """`targets` are the clusters that others were merged into."""
    roots = tx.leaders.existing(targets)
    tx.leaders.expect(chain(*apart, *(root.absorbed for root in roots.values())))
    onward = tx.links.existing(list(chain.from_iterable(apart))).values()
    tx.links.expect(onward)
    tx.leaders.fetch(onward)
    decided: list[Decided] = []
    for root_id, root in roots.items():
        parts = [id for id in (root_id, *root.absorbed) if (part := tx.leaders[id]) and part.teachers]
        decided += [(parts[0], part, True) for part in parts[1:]]
    return decided + [(first, second, False) for first, second in apart if resolve(tx, first) != resolve(tx, second)]


def founders_of(engine: Engine, tx: Transaction, decided: Sequence[Decided]) -> list[Pair | None]:
    """For each two leaders, their oldest texts as a labelled pair. None where these could teach nothing."""
    leaders = tx.leaders.existing([id for first, second, _ in decided for id in (first, second)])
    founders = {id: leader.teachers[0] for id, leader in leaders.items() if leader.teachers}
    records = tx.records.existing(list(founders.values()))
    sources = {id: records[founder].source for id, founder in founders.items() if founder in records}
    readings = dict(zip(sources, engine.read(list(sources.values())), strict=True))
    return [
        Pair((sources[first], sources[second]), (readings[first], readings[second]), is_same)
        # No setting can part one address from itself.
        if first in sources and second in sources and readings[first].key != readings[second].key
        else None
        for first, second, is_same in decided
    ]
