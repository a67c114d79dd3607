"""Questions about an address, a pair, a cluster, a record or the store. None of them changes anything."""

from collections.abc import Sequence
from itertools import chain, islice

from msgspec.structs import replace

from sameplace.core.addresses.place import Place
from sameplace.core.answers import Rejected
from sameplace.core.clusters.address_index import SAME_ADDRESS, SAME_BUILDING, find_home, keys_of
from sameplace.core.clusters.history import made_by_moves
from sameplace.core.clusters.members import count_kept, records_of
from sameplace.core.clusters.merges import leaders_of
from sameplace.core.clusters.unit_ids import resolve, unit_id_of, unit_key
from sameplace.core.clusters.units import unit_in
from sameplace.core.display.disclosure import as_shown_to
from sameplace.core.display.leader_address import address_of
from sameplace.core.errors import NotFound
from sameplace.core.events import DoubtfulEvent, Event, Source, text_of, unless_rejected
from sameplace.core.ids import public_id, stored_id
from sameplace.core.matching.method import Candidate
from sameplace.core.reading import Reading
from sameplace.core.storage.rows import Leader, Record
from sameplace.core.storage.setup import Setup, setup_of
from sameplace.core.storage.transaction import Transaction
from sameplace.engine.engine import Engine
from sameplace.engine.housekeeping import cluster_size, largest_clusters
from sameplace.engine.operators.decision_log import stamps
from sameplace.engine.questions.evidence import Known, evidence_of, known_by, typed_unit
from sameplace.engine.questions.results import (
    ClusterInfo,
    ClusterSummary,
    Explanation,
    Lookup,
    Match,
    RecordInfo,
    RegisterStats,
    ReviewPair,
    Stats,
)
from sameplace.engine.questions.review_list import review_page
from sameplace.engine.reading.guesses import without_wrong_guesses
from sameplace.engine.register.questions import match_if_any
from sameplace.engine.register.refresh import is_refreshing
from sameplace.stores import open_store

_MOST_CANDIDATES = 10


def lookup(engine: Engine, events: Sequence[Event]) -> list[Lookup | Rejected]:
    """What `assign` would do with each event, if it came next and were a new record."""
    tx = Transaction(engine.store, engine.checks.for_matching())
    events = without_wrong_guesses(events, engine.read.split, engine.default_country)
    sources, readings = engine.read_events(events)
    tx.addresses.expect(key for one in readings for key in keys_of(one))
    engine.method.prefetch(tx, [reading.place for reading in readings if reading.place], candidates=True)
    compared = matches(engine, tx, readings, [_candidates(engine, tx, reading) for reading in readings])
    found: list[Lookup | Rejected] = [
        (isinstance(event, DoubtfulEvent) and event.rejection(reading.place))
        or _look_up(engine, tx, source, reading, candidates)
        for event, source, reading, candidates in zip(events, sources, readings, compared, strict=True)
    ]
    if (setup := setup_of(tx.head)) and setup.stamp.digest:
        entries = match_if_any(engine, list(zip(events, sources, readings, strict=True)))
        for one, entry in zip(found, entries or (), strict=False):
            if isinstance(one, Lookup) and not isinstance(entry, Rejected):
                one.register_id, one.match = entry.register_id, entry
    return found


def lookup_one(engine: Engine, event: Event) -> Lookup:
    return unless_rejected(lookup(engine, [event])[0])


def why(engine: Engine, record_id: str) -> Lookup:
    """Why a record is where it is, and its text against today's leaders, its own first."""
    tx = Transaction(engine.store, engine.checks.for_matching())
    stored = tx.records[record_id]
    if stored is None:
        raise NotFound("there is no record with that id")
    reading = engine.read([stored.source])[0]
    candidates = _candidates(engine, tx, reading)
    if not (leader := tx.leaders[stored.leader] if stored.leader else None):
        return _look_up(engine, tx, stored.source, reading, matches(engine, tx, [reading], [candidates])[0])
    if reading.place:
        own = Candidate(stored.leader, leader, engine.method.compare(reading.place, leader))
        candidates = [own, *(candidate for candidate in candidates if candidate.cluster != own.cluster)]
    found = _look_up(engine, tx, stored.source, reading, matches(engine, tx, [reading], [candidates])[0])
    cluster = leader.merged_into or stored.leader
    found.cluster_id, found.leader = public_id(cluster), _display_leader(tx, cluster).label
    found.unit_id = public_id(unit_id_of(tx, stored))
    if stored.pinned:
        found.score, found.reason = None, "an operator put it here, and it stays whatever the scores"
    elif leader.merged_into:
        found.score, found.reason = None, "an operator merged its cluster into this one"
    elif leader.teachers[:1] == (record_id,):
        found.reason = "it is the cluster's first record"
    elif found.candidates:
        found.score, found.reason = found.candidates[0].score, found.candidates[0].reason
    return found


def explain(engine: Engine, first: Event, second: Event) -> Explanation:
    """How the second address would fare in a store that held only the first."""
    first, second = without_wrong_guesses([first, second], engine.read.split, engine.default_country)
    with engine.on(open_store(None)) as trial:
        answer = unless_rejected(trial.assign([replace(first, id="first", op=None)])[0])
        founder = trial.view().records["first"]
        leader = trial.view().leaders[founder.leader] if founder and founder.leader else None
        known = known_by(trial.view(), engine.read, [leader] if leader else [])
        found = lookup_one(trial, second)
    one, other = engine.read_events([first, second])[1]
    components, threshold = (one.components, other.components), engine.settings.least_score
    if not (leader and other.place):
        return Explanation(False, False, 0, threshold, "one of the two names no place", [], components)
    verdict, same_place = engine.method.compare(other.place, leader), found.cluster_id is not None
    reason = verdict.reason
    if same_place and verdict.score < threshold:
        reason += "; the two are one address once normalised, so they join at any threshold"
    elif not same_place and verdict.score:
        reason += "; under the threshold" if verdict.score < threshold else f"; but {found.reason} by its keys"
    same_unit = same_place and found.unit_id == getattr(answer, "unit_id", None)
    return Explanation(
        same_place,
        same_unit,
        verdict.score,
        threshold,
        reason,
        evidence_of(other.place, known[leader], verdict),
        components,
    )


def show(engine: Engine, cluster_or_unit_id: str, most_members: int = 100) -> ClusterInfo:
    tx = engine.view()
    cluster, unit = resolved(tx, cluster_or_unit_id)
    parts = leaders_of(tx, cluster)
    ids = list(islice(chain.from_iterable(records_of(tx, *part) for part in parts.items()), most_members))
    (summary,), leader = summaries(tx, [cluster]), _display_leader(tx, cluster)
    merged = [part for part in parts if part != cluster]
    unnamed = made_by_moves(tx, merged)
    return ClusterInfo(
        summary.cluster_id,
        summary.leader,
        summary.records,
        summary.address,
        leader.country,
        known_by(tx, engine.read, [leader])[leader],
        [public_id(part) for part in merged if part not in unnamed],
        record_infos(engine, tx, tx.records.existing(ids)),
        public_id(unit) if unit != cluster else None,
        sum(count_kept(tx, *part) for part in parts.items()),
    )


def resolved(tx: Transaction, any_id: str) -> tuple[bytes, bytes]:
    """The cluster and the unit that an id stands for today. A cluster's id stands for the cluster twice."""
    if found := resolve(tx, stored_id(any_id)):
        return found
    raise NotFound(f"there is no cluster or unit {any_id}")


def stamped(engine: Engine, any_ids: Sequence[str]) -> tuple[Transaction, dict[str, str]]:
    """A view, and the stamp of each id's cluster from before it. A decision on what it shows takes those as `seen`."""
    while True:
        tx = engine.view()
        tx.links.expect(map(stored_id, any_ids))
        tx.leaders.expect(map(stored_id, any_ids))
        clusters = [resolved(tx, id)[0] for id in any_ids]
        seen, tx = stamps(engine, map(public_id, clusters)), engine.view()
        tx.links.expect(clusters)
        tx.leaders.expect(clusters)
        if all(resolved(tx, id)[0] == cluster for id, cluster in zip(any_ids, clusters, strict=True)):
            return tx, seen


def record(engine: Engine, record_id: str) -> RecordInfo:
    tx = engine.view()
    if stored := tx.records[record_id]:
        return record_infos(engine, tx, {record_id: stored})[0]
    raise NotFound("there is no record with that id")


def review_list(engine: Engine, most: int = 100, after: str = "") -> list[ReviewPair]:
    """The highest scores first."""
    tx = engine.view()
    pairs = review_page(engine.store, tx, most, after)
    sides = iter(summaries(tx, [cluster for _, clusters in pairs for cluster in clusters]))
    return [
        ReviewPair(pair.kind, next(sides), next(sides), pair.score, pair.record_id or None, pair.key.hex())
        for pair, _ in pairs
    ]


def stats(engine: Engine) -> Stats:
    tx, store = engine.view(), engine.store
    counts, setup = store.counts(), setup_of(tx.head)
    return Stats(
        **{name: counts.get(name, 0) for name in ("places", "records", "units", "unplaced")},
        largest=summaries(tx, [cluster for cluster, _ in largest_clusters(store, tx)[:10]]),
        version=tx.head.version,
        undelivered_batches=len(store.outbox_keys()),
        bytes=store.size(),
        limit_bytes=store.limit(),
        method=setup.method if setup else None,
        keys=setup.keys if setup else None,
        erased_text=store.erased_text(),
        kept_addresses=counts.get("kept", 0),
        retention_seconds=(setup.retention.seconds or None) if setup and setup.retention else None,
        register=_register_stats(tx, setup) if setup and setup.stamp.digest else None,
    )


def _register_stats(tx: Transaction, setup: Setup) -> RegisterStats:
    held = setup.register
    return RegisterStats(held.entries if held else 0, list(held.columns if held else ()), not held, is_refreshing(tx))


def _candidates(engine: Engine, tx: Transaction, reading: Reading) -> list[Candidate]:
    """The best leader of each cluster."""
    best: dict[bytes, Candidate] = {}
    for candidate in engine.method.candidates(tx, reading.place) if reading.place else ():
        best.setdefault(candidate.cluster, candidate)
    return list(best.values())[:_MOST_CANDIDATES]


def matches(
    engine: Engine, tx: Transaction, readings: Sequence[Reading], candidates: Sequence[list[Candidate]]
) -> list[list[Match]]:
    known = known_by(tx, engine.read, (candidate.leader for candidate in chain.from_iterable(candidates)))
    return [
        [_match(reading.place, one, known[one.leader]) for one in own] if reading.place else []
        for reading, own in zip(readings, candidates, strict=True)
    ]


def _match(place: Place, candidate: Candidate, known: Known) -> Match:
    verdict = candidate.verdict
    evidence = evidence_of(place, known, verdict)
    leader = candidate.leader
    return Match(
        public_id(candidate.cluster), leader.label, verdict.score, verdict.reason, evidence, address_of(leader)
    )


def _look_up(engine: Engine, tx: Transaction, source: Source, reading: Reading, candidates: list[Match]) -> Lookup:
    place = reading.place
    found = Lookup(
        None, None, None, None, None, "the text names no place", reading.components, reading.country, candidates
    )
    if place:
        found.level = place.level
    leader_id, unit = b"", None
    if (home := find_home(tx, reading, source)) and tx.leaders[home.leader]:
        leader_id, unit, found.score = home.leader, home.unit, 1.0
        found.reason = SAME_BUILDING if unit is None else SAME_ADDRESS
    elif place:
        choice = engine.method.choose(tx, place)
        found.reason = choice.reason
        if chosen := choice.chosen:
            leader_id, found.score = chosen.id, chosen.verdict.score
    if leader_id and (leader := tx.leaders[leader_id]):
        cluster = leader.merged_into or leader_id
        found.cluster_id, found.leader = public_id(cluster), as_shown_to(place, _display_leader(tx, cluster)).label
        unit = unit_in(tx, place, leader_id, leader) if place and unit is None else unit
        known_unit = tx.units[unit_key(cluster, unit)] if unit else None
        found.unit_id = public_id(known_unit.id) if known_unit else None if unit else found.cluster_id
    found.reason += reading.caveat
    return found


def _display_leader(tx: Transaction, cluster: bytes) -> Leader:
    """The cluster's own leader or, once that has lost its members, the first that was merged into it."""
    root = tx.leaders[cluster] or Leader()
    return root if root.label or not root.absorbed else tx.leaders[root.absorbed[0]] or root


def summaries(tx: Transaction, clusters: Sequence[bytes]) -> list[ClusterSummary]:
    tx.members.expect(clusters)
    tx.leaders.fetch(clusters)
    shown = {cluster: _display_leader(tx, cluster) for cluster in clusters}
    found = {
        cluster: ClusterSummary(public_id(cluster), leader.label, cluster_size(tx, cluster), address_of(leader))
        for cluster, leader in shown.items()
    }
    return [found[cluster] for cluster in clusters]


def record_infos(engine: Engine, tx: Transaction, records: dict[str, Record]) -> list[RecordInfo]:
    with_unit = {id: stored for id, stored in records.items() if stored.unit}
    tx.units.fetch(unit_key(stored.cluster, stored.unit) for stored in with_unit.values())
    readings = engine.read([stored.source for stored in with_unit.values()]) if with_unit else []
    units = {id: typed_unit(one.unit, reading) for (id, one), reading in zip(with_unit.items(), readings, strict=True)}
    return [
        RecordInfo(
            id,
            public_id(stored.cluster) if stored.leader else None,
            public_id(unit_id_of(tx, stored)) if stored.leader else None,
            units.get(id),
            stored.pinned,
            text_of(stored.source),
            stored.register_id or None,
            *(stored.source.point or (None, None)),
        )
        for id, stored in records.items()
    ]
