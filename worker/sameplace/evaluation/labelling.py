"""Review as labelling: which pairs `tune` would learn most from, and how the matcher fares on those decided so far."""

from collections import Counter
from itertools import chain
from typing import NamedTuple

from msgspec import Struct

from sameplace.core.clusters import history
from sameplace.core.matching.leaders import new_leader
from sameplace.core.matching.scorer import terms_of
from sameplace.core.storage.rows import DoubtKind, Leader
from sameplace.core.storage.transaction import Transaction
from sameplace.engine.engine import Engine
from sameplace.engine.questions import pairs
from sameplace.engine.questions.pairs import PAIRS_A_PAGE, PairPage
from sameplace.engine.questions.review_list import OpenPair, cursor_at, review_page
from sameplace.evaluation.decisions import Decided, decided_by, founders_of
from sameplace.evaluation.measures import Measures, pair_measures
from sameplace.evaluation.trials import FEWEST_PAIRS, Pair, PairTrials
from sameplace.evaluation.tuning import FIRMNESS

# The list is in order of score, so it is sampled from each of these downwards.
_SCORES = (1, 0.9, 0.75, 0.6, 0.45, 0.25)
_MOST_DECISIONS = 1000
_JUDGED_A_CALL, _JUDGED_AFTER_A_CHANGE, _JUDGED_BEFORE_RANKING = 30, 10, 3


class Accuracy(Struct):
    same: int
    different: int
    pending: int  # decisions that are not counted yet: ask again
    needed: int  # of each kind, before `tune` can choose a threshold
    measures: Measures | None  # null before the first decision


class _Lesson(NamedTuple):
    """What a label tells a logistic fit: p(1 - p) about each weight that the pair's score rests on."""

    information: float
    terms: tuple[str, ...]

    def worth(self, known: Counter[str]) -> float:
        return sum(self.information / (FIRMNESS + known[term]) for term in self.terms)

    def add_to(self, known: Counter[str]) -> None:
        known.update(dict.fromkeys(self.terms, self.information))


class _Label(NamedTuple):
    is_same: bool
    is_joined: bool
    lesson: _Lesson


_Key = tuple[Decided, int]


def _key_of(tx: Transaction, decided: Decided) -> _Key:
    """An erasure may leave a cluster with another text, and so with another label."""
    return decided, hash(tuple((tx.leaders[id] or Leader()).label for id in decided[:2]))


class Labels:
    """The latest decisions, each judged once. It keeps no text. One thread at a time may use it."""

    def __init__(self) -> None:
        self._latest: list[bytes] = []
        self._judged: dict[_Key, _Label | None] = {}
        self.pending: list[_Key] = []

    def current(self, engine: Engine, most: int = _JUDGED_A_CALL) -> list[_Label]:
        """A call judges a bounded number of those that are new to it, and leaves the rest `pending`."""
        tx, settings = engine.view(), engine.settings
        latest = history.newest(chain.from_iterable(engine.store.scan("decisions")), _MOST_DECISIONS, b"")
        if latest != self._latest:
            keys = dict.fromkeys(_key_of(tx, one) for one in decided_by(engine.store, tx, latest))
            self._judged = {key: label for key, label in self._judged.items() if key in keys}
            self._latest, self.pending = latest, [key for key in keys if key not in self._judged]
            most = min(most, _JUDGED_AFTER_A_CHANGE)
        if new := self.pending[:most]:
            founders = zip(new, founders_of(engine, tx, [one for one, _ in new]), strict=True)
            usable = {key: pair for key, pair in founders if pair}
            outcomes = PairTrials(list(usable.values()), settings).outcomes(settings, engine.read)
            self._judged |= dict.fromkeys(new) | {
                key: _Label(pair.is_same, outcome.score >= settings.least_score, _lesson(engine, pair))
                for (key, pair), outcome in zip(usable.items(), outcomes, strict=True)
            }
            del self.pending[: len(new)]
        return [label for label in self._judged.values() if label]


def accuracy(engine: Engine, labels: Labels) -> Accuracy:
    judged = [(label.is_same, label.is_joined) for label in labels.current(engine)]
    same, measures = sum(is_same for is_same, _ in judged), pair_measures(judged) if judged else None
    return Accuracy(same, len(judged) - same, len(labels.pending), FEWEST_PAIRS, measures)


def instructive(engine: Engine, labels: Labels, kind: DoubtKind | None = None, text: str = "") -> PairPage:
    """The least certain pairs, with the doubts that earlier labels and the pairs above them say least about."""
    tx, known = engine.view(), Counter[str]()
    for label in labels.current(engine, _JUDGED_BEFORE_RANKING):
        label.lesson.add_to(known)
    pages = (review_page(engine.store, tx, PAIRS_A_PAGE, cursor_at(score)) for score in _SCORES)
    sample = pairs.matching(tx, list({frozenset(one[1]): one for page in pages for one in page}.values()), kind, text)
    founders = founders_of(engine, tx, [(*clusters, False) for _, clusters in sample])
    lessons = {one: _lesson(engine, pair) for one, pair in zip(sample, founders, strict=True) if pair}
    left = [one for one, lesson in lessons.items() if lesson.information]
    chosen: list[OpenPair] = []
    while left and len(chosen) < PAIRS_A_PAGE:
        chosen.append(best := max(left, key=lambda one: lessons[one].worth(known)))
        left.remove(best)
        lessons[best].add_to(known)
    return PairPage(pairs.described(engine, tx, chosen), None)


def _lesson(engine: Engine, pair: Pair) -> _Lesson:
    """A vetoed pair scores 0, and teaches nothing."""
    first, second = pair.places
    if not (first and second):
        return _Lesson(0, ())
    verdict = engine.method.compare(second, new_leader(first, ""))
    terms = ("agreement", *(term for term, _, _ in terms_of(verdict.levels)))
    return _Lesson(verdict.score * (1 - verdict.score), terms)
