"""Review as labelling: which pairs `tune` would learn most from, and how the matcher fares on those decided so far."""

from collections import Counter
from typing import NamedTuple

from msgspec import Struct

from sameplace.core.matching.leaders import new_leader
from sameplace.core.matching.scorer import terms_of
from sameplace.core.storage.rows import DoubtKind
from sameplace.engine import pairs
from sameplace.engine.engine import Engine
from sameplace.engine.pairs import PAIRS_A_PAGE, PairPage
from sameplace.engine.review_list import OpenPair, cursor_at, review_page
from sameplace.evaluation.decisions import decisions_in, founders_of
from sameplace.evaluation.measures import Measures, pair_measures
from sameplace.evaluation.trials import FEWEST_PAIRS, Pair, PairTrials
from sameplace.evaluation.tuning import FIRMNESS

# The list is in order of score, so it is sampled from each of these downwards.
_SCORES = (1, 0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.25)
_PAIRS_A_SCORE = 25


class Accuracy(Struct):
    same: int
    different: int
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


def accuracy(engine: Engine) -> Accuracy:
    decided, settings = decisions_in(engine), engine.settings
    outcomes = PairTrials(decided, settings).outcomes(settings)
    judged = [(pair.is_same, one.score >= settings.least_score) for pair, one in zip(decided, outcomes, strict=True)]
    same = sum(pair.is_same for pair in decided)
    return Accuracy(same, len(decided) - same, FEWEST_PAIRS, pair_measures(judged) if judged else None)


def instructive(engine: Engine, kind: DoubtKind | None = None, text: str = "") -> PairPage:
    """The least certain pairs, with the doubts that earlier labels and the pairs above them say least about."""
    tx, known = engine.view(), Counter[str]()
    for pair in decisions_in(engine):
        _lesson(engine, pair).add_to(known)
    pages = (review_page(engine.store, tx, _PAIRS_A_SCORE, cursor_at(score)) for score in _SCORES)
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
