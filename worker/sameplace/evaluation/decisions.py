"""What operators decided in a store, as labelled pairs."""

from collections.abc import Sequence

from sameplace.core.clusters.membership import resolve
from sameplace.core.clusters.review import kept_apart_among
from sameplace.core.ids import ID_BYTES
from sameplace.core.storage.transaction import Transaction
from sameplace.engine.engine import Engine
from sameplace.evaluation.trials import Pair


def decisions_in(engine: Engine) -> list[Pair]:
    """Each cluster stands by its oldest text. A decision counts only while it holds and both sides have records."""
    store, tx = engine.store, engine.view()
    # A merged id leaves a link, and these are far fewer than the leaders.
    targets = {link: None for rows in store.scan("links") for link in rows.values() if len(link) == ID_BYTES}
    decided: list[tuple[bytes, bytes, bool]] = []
    for root_id, root in tx.leaders.existing(list(targets)).items():
        parts = [id for id, part in tx.leaders.existing((root_id, *root.absorbed)).items() if part.teachers]
        decided += [(parts[0], part, True) for part in parts[1:]]
    apart = [pair for rows in store.scan("notes") for pair in kept_apart_among(rows)]
    tx.links.expect(id for pair in apart for id in pair)
    tx.leaders.fetch(id for pair in apart for id in pair)
    decided += [(first, second, False) for first, second in apart if resolve(tx, first) != resolve(tx, second)]
    return [pair for pair in founders_of(engine, tx, decided) if pair]


def founders_of(engine: Engine, tx: Transaction, decided: Sequence[tuple[bytes, bytes, bool]]) -> list[Pair | None]:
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
