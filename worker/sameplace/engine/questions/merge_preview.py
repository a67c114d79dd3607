"""What a merge would do, for an operator to see first."""

from itertools import chain, islice, product

from msgspec import Struct
from msgspec.structs import replace

from sameplace.core.clusters import history, review
from sameplace.core.clusters.members import records_of
from sameplace.core.clusters.merges import cluster_named, leaders_of
from sameplace.core.errors import SameplaceError
from sameplace.core.ids import public_id, stored_id
from sameplace.core.matching.leaders import place_of
from sameplace.core.storage.transaction import Transaction
from sameplace.engine.engine import Engine
from sameplace.engine.housekeeping import cluster_size
from sameplace.engine.questions.evidence import evidence_of, known_by
from sameplace.engine.questions.results import Evidence

_MOST_LEADERS = 20  # of each side, that are compared


class MergePreview(Struct):
    merged: str  # the clusters that the two ids lead to today
    kept: str
    records: int  # that would move
    record_ids: list[str]  # the first of them
    vetoes: list[Evidence]  # where the two contradict each other; `ours` is the merged cluster's value
    kept_apart: bool  # an operator has split the two, or kept them apart
    seen: dict[str, str]  # give it to the merge, which is then refused if this preview no longer holds


def merge_preview(engine: Engine, merged: str, kept: str, most_ids: int = 100) -> MergePreview:
    tx = Transaction(engine.store, engine.checks.for_matching())
    ids = stored_id(merged), stored_id(kept)
    while True:  # until no decision has come between reading the stamps and the clusters
        first, second = (cluster_named(tx, id) for id in ids)
        seen = {public_id(id): history.stamp_of(tx, id) for id in (first, second)}
        tx = engine.view()
        if [cluster_named(tx, id) for id in ids] == [first, second]:
            break
    if first == second:
        raise SameplaceError("the two are one cluster already")
    moving, staying = leaders_of(tx, first), leaders_of(tx, second)
    ours, theirs = ([one for one in side.values() if one.label][:_MOST_LEADERS] for side in (moving, staying))
    known = known_by(tx, engine.read, ours + theirs)
    vetoes: dict[tuple[str, ...], Evidence] = {}
    for one, other in product(ours, theirs):
        place = place_of(one)
        for found in evidence_of(place, known[other], engine.method.compare(place, other)):
            if found.veto:
                typed = next(iter(known[one].get(found.field, ())), found.ours)
                vetoes.setdefault((found.field, typed, *found.theirs), replace(found, ours=typed))
    members = chain.from_iterable(records_of(tx, *part) for part in moving.items())
    return MergePreview(
        public_id(first),
        public_id(second),
        cluster_size(tx, first),
        list(islice(members, most_ids)),
        list(vetoes.values()),
        review.any_kept_apart(tx, list(moving), list(staying)),
        seen,
    )
