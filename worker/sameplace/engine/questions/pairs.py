"""Two clusters side by side, with all that a person needs to judge whether they are one place."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, islice

from msgspec import Struct
from msgspec.structs import asdict

from sameplace.core.clusters.members import members_on_page
from sameplace.core.clusters.merges import leaders_of
from sameplace.core.clusters.review import any_kept_apart
from sameplace.core.display.leader_address import address_of
from sameplace.core.events import text_of
from sameplace.core.ids import public_id
from sameplace.core.matching.leaders import place_of, with_facts_of
from sameplace.core.matching.method import Finding, Verdict
from sameplace.core.points import Point
from sameplace.core.storage.rows import DoubtKind, Leader
from sameplace.core.storage.transaction import Transaction
from sameplace.engine.engine import Engine
from sameplace.engine.questions import queries
from sameplace.engine.questions.browsing import word_filter
from sameplace.engine.questions.evidence import Known, known_by
from sameplace.engine.questions.results import ClusterSummary, RecordInfo
from sameplace.engine.questions.review_list import OpenPair, review_page

PAIRS_A_PAGE = 20

_MOST_LOOKED_AT = 500  # pairs for one filtered page
_MOST_LEADERS = 8  # of a merged cluster
_RECORDS_SAMPLED = 20
_TEXTS_SHOWN = 3
_NO_VERDICT = Verdict(0.0, "one of the two names no place", {})


class Side(ClusterSummary):
    examples: list[dict[str, str]]  # a few of its records' texts
    points: list[Point]


class FieldComparison(Struct):
    field: str
    first: list[str]  # the spellings that each side has learned
    second: list[str]
    note: str
    veto: bool
    share: float  # what the field takes off the score's log-odds


class Comparison(Struct):
    """The clusters as they are now. Both sides are the same one where they have been merged."""

    first: Side
    second: Side
    score: float
    fields: list[FieldComparison]
    kept_apart: bool
    seen: dict[str, str]  # for a decision about them


class ListedPair(Struct):
    kind: DoubtKind
    score: float  # when it was listed
    record: RecordInfo | None  # the one that raised the doubt
    comparison: Comparison


class PairPage(Struct):
    pairs: list[ListedPair]
    cursor: str | None  # null on the last page


def likeliest(engine: Engine, kind: DoubtKind | None = None, text: str = "", cursor: str = "") -> PairPage:
    """A page of the review list. A filtered one may be short, and still have a next."""
    tx, most = engine.view(), _MOST_LOOKED_AT if kind or text.strip() else PAIRS_A_PAGE
    listed = review_page(engine.store, tx, most + 1, cursor)
    found = matching(tx, listed[:most], kind, text)
    before_next = found[PAIRS_A_PAGE - 1] if found[PAIRS_A_PAGE:] else listed[most - 1] if listed[most:] else None
    return PairPage(described(engine, tx, found[:PAIRS_A_PAGE]), before_next[0].key.hex() if before_next else None)


def matching(tx: Transaction, pairs: Sequence[OpenPair], kind: DoubtKind | None, text: str) -> list[OpenPair]:
    """Those of a kind, with the text's words in their two addresses."""
    has_words = word_filter(text)
    return [
        (pair, clusters)
        for pair, clusters in pairs
        if kind in (None, pair.kind) and has_words(*map(address_of, tx.leaders.existing(clusters).values()))
    ]


def compare(engine: Engine, first: str, second: str) -> Comparison:
    return _comparisons(engine, [first, second])[0]


def described(engine: Engine, tx: Transaction, pairs: Sequence[OpenPair]) -> list[ListedPair]:
    raisers = tx.records.existing([pair.record_id for pair, _ in pairs if pair.record_id])
    records = {record.id: record for record in queries.record_infos(engine, tx, raisers)}
    comparisons = _comparisons(engine, [public_id(cluster) for _, clusters in pairs for cluster in clusters])
    return [
        ListedPair(pair.kind, pair.score, records.get(pair.record_id), comparison)
        for (pair, _), comparison in zip(pairs, comparisons, strict=True)
    ]


def _comparisons(engine: Engine, ids: Sequence[str]) -> list[Comparison]:
    """Of the first id with the second, the third with the fourth, and so on."""
    tx, seen = queries.stamped(engine, ids)
    clusters = [queries.resolved(tx, id)[0] for id in ids]
    summaries = queries.summaries(tx, clusters)
    parts = {cluster: dict(islice(leaders_of(tx, cluster).items(), _MOST_LEADERS)) for cluster in clusters}
    samples = {cluster: _sample(tx, leaders) for cluster, leaders in parts.items()}
    tx.records.expect(chain.from_iterable(samples.values()))
    by_leader = known_by(tx, engine.read, (leader for leaders in parts.values() for leader in leaders.values()))
    known = {cluster: [by_leader[leader] for leader in leaders.values()] for cluster, leaders in parts.items()}
    sides = {id: _side(tx, summary, samples[id]) for id, summary in zip(clusters, summaries, strict=True)}
    comparisons = []
    for one, other in zip(clusters[::2], clusters[1::2], strict=True):
        verdict = _verdict(engine, parts[one].values(), parts[other].values())
        fields = _fields(known[one], known[other], verdict.findings)
        apart = any_kept_apart(tx, list(parts[one]), list(parts[other]))
        stamps = {id: seen[id] for id in map(public_id, (one, other))}
        comparisons.append(Comparison(sides[one], sides[other], verdict.score, fields, apart, stamps))
    return comparisons


def _sample(tx: Transaction, leaders: Mapping[bytes, Leader]) -> list[str]:
    """The records that taught the leaders or gave them a point come first."""
    chosen = [id for leader in leaders.values() for id in (*leader.teachers, *(point[0] for point in leader.points))]
    others = (id for leader_id in leaders for id in members_on_page(tx, leader_id, 0))
    return list(dict.fromkeys((*chosen, *islice(others, _RECORDS_SAMPLED))))


def _side(tx: Transaction, summary: ClusterSummary, record_ids: Sequence[str]) -> Side:
    sources = [record.source for record in tx.records.existing(record_ids).values()]
    texts = list(dict.fromkeys(source.without_point() for source in sources))[:_TEXTS_SHOWN]
    points = dict.fromkeys(point for source in sources if (point := source.point))
    return Side(**asdict(summary), examples=list(map(text_of, texts)), points=list(points))


def _verdict(engine: Engine, first: Iterable[Leader], second: Iterable[Leader]) -> Verdict:
    """A cluster knows what any of its leaders does."""
    ours, theirs = ([leader for leader in side if leader.label] for side in (first, second))
    if not (ours and theirs):
        return _NO_VERDICT
    return engine.method.compare(place_of(with_facts_of(ours[0], ours)), with_facts_of(theirs[0], theirs))


def _fields(first: Sequence[Known], second: Sequence[Known], findings: Mapping[str, Finding]) -> list[FieldComparison]:
    rows = []
    for field in dict.fromkeys(chain(*first, findings)):
        ours, theirs = (list({text: 0 for one in side for text in one.get(field, ())}) for side in (first, second))
        found = findings.get(field, Finding(1, ""))
        if ours or theirs or found.share or field == "distance" or not found.similarity:
            rows.append(
                FieldComparison(field, ours, theirs, found.note, not found.similarity, round(found.share, 2) or 0.0)
            )
    return rows
