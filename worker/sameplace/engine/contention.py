"""How large a commit may be while other processes write to the store, and whether it is worth a journal."""

_FIRST_SIZE = 64  # beside other workers
_COMMITS_REMEMBERED = 100  # with no conflict in so many, a journal costs more than it saves
# A commit's events make the next ones larger by an eighth of their number, and these make them smaller. That settles
# where 1% of the events are decided again, or where a commit meets two conflicts.
_SHRINK_FOR_REPEAT = 12
_SHRINK_FOR_CONFLICT = 1 / 16


class Contention:
    def __init__(self, most_events: int) -> None:
        self.commit_size = self._most = most_events
        self.conflicts = self.repeats = 0  # commits that lost a race, and events that were decided again
        self._journals_left = 0

    @property
    def needs_journal(self) -> bool:
        return self._journals_left > 0

    def expect_rivals(self) -> None:
        """Spares the first conflict, which would repeat a whole batch."""
        self.commit_size, self._journals_left = min(self.commit_size, _FIRST_SIZE), _COMMITS_REMEMBERED

    def after_conflict(self, events: int, repeats: int) -> None:
        """`repeats` of the commit's `events` are to be decided again."""
        self.conflicts += 1
        self.repeats += repeats
        self._journals_left = _COMMITS_REMEMBERED
        size = min(self.commit_size, 2 * events)
        shrunk = size - _SHRINK_FOR_REPEAT * repeats - int(_SHRINK_FOR_CONFLICT * events)
        self.commit_size = max(1, shrunk, min(size, events) // 2)

    def after_commit(self, events: int) -> None:
        self._journals_left -= 1
        self.commit_size = min(self._most, self.commit_size + events // 8 + 1)
