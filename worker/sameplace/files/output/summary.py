"""What a run did, in a few lines. They hold no address."""

from collections import Counter
from collections.abc import Sequence

from sameplace.core.answers import Assigned, Matched, Rejected, Removed, Unmatched, Unplaced
from sameplace.files.batches import Batch, Input
from sameplace.wording import counted

_MOST_REASONS = 10


class Summary:
    def __init__(self, source: Input) -> None:
        self.rows = self.rejected = 0
        self._source = source
        self._kinds: Counter[type] = Counter()
        self._created = self._corrected = 0
        self._rejections: Counter[str] = Counter()
        self._first_rejection: dict[str, tuple[int, str]] = {}

    def add(self, batch: Batch, answers: Sequence[object]) -> None:
        self.rows += len(answers)
        self._kinds.update(map(type, answers))
        for answer in answers:
            if type(answer) is Assigned:
                self._created += answer.created
                self._corrected += answer.previous_cluster_id is not None
        if self._kinds[Rejected] > self.rejected:
            self.rejected = self._kinds[Rejected]
            for number, answer in zip(batch.numbers, answers, strict=True):
                if isinstance(answer, Rejected):
                    # These two causes name a byte, so their reasons differ from line to line.
                    kind = answer.cause if answer.cause in ("not_json", "not_utf8") else answer.reason
                    self._rejections[kind] += 1
                    self._first_rejection.setdefault(kind, (number, answer.reason))

    def of_clustering(self, places: int, *, is_stored: bool) -> list[str]:
        kinds = self._kinds
        counts = [f"{kinds[Assigned]:,} placed"]
        counts += [f"{kinds[kind]:,} {kind.__name__.lower()}" for kind in (Unplaced, Removed, Rejected) if kinds[kind]]
        outcome = counted(places, "place")
        if is_stored:
            outcome = f"{counted(self._created, 'new place')}; the store holds {places:,}"
        lines = [*self._source.notes, f"{counted(self.rows, 'row')}: {', '.join(counts)}. {outcome}."]
        if self._corrected:
            lines.append(f"{counted(self._corrected, 'row')} replaced the earlier text of a record with the same id.")
        return lines + self.rejections()

    def of_matching(self) -> list[str]:
        kinds = self._kinds
        counts = [f"{kinds[Matched]:,} matched", f"{kinds[Unmatched]:,} with no entry"]
        counts += [f"{self.rejected:,} rejected"] * bool(self.rejected)
        return [*self._source.notes, f"{counted(self.rows, 'row')}: {', '.join(counts)}.", *self.rejections()]

    def of_parsing(self) -> list[str]:
        total = f"{counted(self.rows, 'row')}: {self.rows - self.rejected:,} parsed, {self.rejected:,} rejected."
        return [*self._source.notes, total, *self.rejections()]

    def rejections(self) -> list[str]:
        lines = []
        for kind, times in self._rejections.most_common(_MOST_REASONS):
            number, reason = self._first_rejection[kind]
            more = f" and {times - 1:,} more" if times > 1 else ""
            advice = "; name the file's encoding with --encoding" if kind == "not_utf8" else ""
            lines.append(f"Rejected {self._source.row_word} {number:,}{more}: {reason}{advice}.")
        return lines
