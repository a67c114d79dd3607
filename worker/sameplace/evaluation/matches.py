"""`evaluate` and `tune` for addresses that are labelled with their entry of a register, or with none."""

from collections.abc import Sequence
from typing import NamedTuple
from zlib import crc32

from msgspec import Struct

from sameplace.core.answers import MatchAnswer, Matched, Unmatched
from sameplace.core.errors import SameplaceError
from sameplace.core.events import source_of
from sameplace.core.register.rows import line_of
from sameplace.evaluation.labelled import Labelled
from sameplace.wording import counted

THRESHOLDS = (*(percent / 100 for percent in range(55, 100, 5)), 0.97, 0.98, 0.99, 0.995, 0.999)


class Trial(NamedTuple):
    row: int
    address: str
    truth: str | None
    best: str | None  # the entry with the highest score
    score: float
    reason: str


class Figures(Struct):
    threshold: float
    rows: int
    matches: int
    wrong: int
    precision: float  # right matches among those made
    recall: float  # right matches among the rows that have an entry
    f1: float

    def text(self) -> str:
        return (
            f"{self.rows:,} rows at a match threshold of {self.threshold:g}: {self.matches:,} matched, {self.wrong:,} "
            f"wrongly. Precision {self.precision:.3f}, recall {self.recall:.3f}, F1 {self.f1:.3f}."
        )


class Report(Struct):
    figures: Figures
    wrong: list[dict[str, object]]  # the surest first
    missed: list[dict[str, object]]  # the closest first

    def text(self) -> str:
        line = "  row {row}: {address} (labelled {truth}; best {best}, at {score}: {reason})".format_map
        kinds = (("Wrong matches:", self.wrong), ("Missed:", self.missed))
        lists = ["\n".join([title, *map(line, errors)]) for title, errors in kinds if errors]
        return "\n\n".join([self.figures.text(), *lists])


class Tuning(Struct):
    """Both are null where no threshold keeps to the limit."""

    chosen: Figures | None
    held_out: Figures | None
    holds: bool


def trials_of(labelled: Labelled, answers: Sequence[MatchAnswer]) -> list[Trial]:
    """An empty label says that the register lacks the address."""
    trials = []
    for row, event, label, answer in zip(labelled.numbers, labelled.events, labelled.labels, answers, strict=True):
        best = answer if isinstance(answer, Matched) else answer.nearest if isinstance(answer, Unmatched) else None
        best_id, score = (best.register_id, best.score) if best else (None, 0.0)
        trials.append(Trial(row, line_of(source_of(event)), label or None, best_id, score, answer.reason))
    return trials


def figures(trials: Sequence[Trial], threshold: float) -> Figures:
    made = [trial.best == trial.truth for trial in trials if trial.score >= threshold]
    right, wanted = sum(made), sum(trial.truth is not None for trial in trials)
    shares = (right / len(made) if made else 1, right / (wanted or 1), 2 * right / (len(made) + wanted or 1))
    return Figures(threshold, len(trials), len(made), len(made) - right, *(round(share, 4) for share in shares))


def evaluate(trials: Sequence[Trial], threshold: float, worst: int) -> Report:
    ranked = sorted(trials, key=lambda trial: -trial.score)
    wrong = [trial for trial in ranked if trial.score >= threshold and trial.best != trial.truth]
    missed = [trial for trial in ranked if trial.score < threshold and trial.truth]
    return Report(figures(trials, threshold), *([one._asdict() for one in some[:worst]] for some in (wrong, missed)))


def tune(trials: Sequence[Trial], limit_percent: float) -> Tuning:
    """The rows of one entry are all in one half. Of thresholds that do equally well, the highest is the safest."""

    def keeps_limit(found: Figures) -> bool:
        return 100 * found.wrong <= limit_percent * found.matches

    halves: tuple[list[Trial], list[Trial]] = [], []
    for trial in trials:
        halves[crc32((trial.truth or trial.address).encode()) % 2].append(trial)
    if not all(figures(half, THRESHOLDS[0]).matches for half in halves):
        raise SameplaceError(
            f"only {counted(figures(trials, THRESHOLDS[0]).matches, 'row')} of {len(trials):,} fit an entry, "
            "which is too few to tune on one half and check on the other: label more rows"
        )
    allowed = [
        found for threshold in THRESHOLDS if (found := figures(halves[0], threshold)).matches and keeps_limit(found)
    ]
    if not allowed:
        return Tuning(None, None, False)
    chosen = max(allowed, key=lambda found: (found.f1, found.threshold))
    held_out = figures(halves[1], chosen.threshold)
    return Tuning(chosen, held_out, held_out.matches > 0 and keeps_limit(held_out))
