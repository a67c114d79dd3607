"""A run's measures and its worst errors, each shown by two records."""

from collections.abc import Callable

from msgspec import Struct

from sameplace.core.answers import Unplaced
from sameplace.core.events import Source, source_of, text_of
from sameplace.evaluation.measures import Measures, PlaceAndCluster, pair_measures
from sameplace.evaluation.trials import PairTrials, PlaceTrials, Trials


class Example(Struct):
    row: int
    label: str
    text: str


class Error(Struct):
    records: int  # that went this way
    first: Example
    second: Example
    reason: str  # from the answer that joined or parted them


class Evaluation(Struct):
    measures: Measures
    unlabelled: int
    unplaced: int
    worst_merges: list[Error]
    worst_splits: list[Error]


def evaluate(trials: Trials, most_errors: int) -> Evaluation:
    return _of_pairs(trials, most_errors) if isinstance(trials, PairTrials) else _of_places(trials, most_errors)


def _of_pairs(trials: PairTrials, most_errors: int) -> Evaluation:
    """The worst errors are those that the score was surest of."""
    outcomes, least = trials.outcomes(trials.settings), trials.settings.least_score

    def error(index: int) -> Error:
        pair, outcome = trials.pairs[index], outcomes[index]
        label = "same" if pair.is_same else "different"
        first, second = (Example(pair.row, label, _text(source)) for source in pair.sources)
        return Error(1, first, second, f"score {outcome.score:g}: {outcome.reason}")

    ranked = sorted(range(len(outcomes)), key=lambda index: outcomes[index].score)
    wrong = [index for index in ranked if (outcomes[index].score >= least) != trials.pairs[index].is_same]
    return Evaluation(
        pair_measures([(pair.is_same, one.score >= least) for pair, one in zip(trials.pairs, outcomes, strict=True)]),
        0,
        sum(not all(pair.places) for pair in trials.pairs),
        list(map(error, [index for index in reversed(wrong) if not trials.pairs[index].is_same][:most_errors])),
        list(map(error, [index for index in wrong if trials.pairs[index].is_same][:most_errors])),
    )


def _of_places(trials: PlaceTrials, most_errors: int) -> Evaluation:
    answers = trials.answers(trials.settings)
    agreement, labelled = trials.agreement(answers), trials.labelled
    first_row = {pair: row for row, pair in reversed(agreement.pair_of.items())}

    def example(row: int) -> Example:
        return Example(labelled.numbers[row], labelled.labels[row], _text(source_of(labelled.events[row])))

    def worst(main_of: Callable[[PlaceAndCluster], PlaceAndCluster]) -> list[Error]:
        wrong = [(pair, size) for pair, size in agreement.sizes.most_common() if main_of(pair) != pair]
        errors = []
        for pair, size in wrong[:most_errors]:
            earlier, later = sorted((first_row[pair], first_row[main_of(pair)]))
            decisive = earlier if isinstance(answers[earlier], Unplaced) else later
            errors.append(Error(size, example(earlier), example(later), answers[decisive].reason))
        return errors

    return Evaluation(
        agreement.measures(),
        labelled.labels.count(""),
        sum(isinstance(answer, Unplaced) for answer in answers),
        worst(lambda pair: (agreement.main_place[pair[1]], pair[1])),
        worst(lambda pair: (pair[0], agreement.main_cluster[pair[0]])),
    )


def _text(source: Source) -> str:
    return ", ".join(text for field, text in text_of(source).items() if field != "default_country")
