"""How large a commit may be while other processes write to the store, and whether it is worth a journal."""

_FIRST_SIZE = 64  # beside other workers
_COMMITS_REMEMBERED = 100  # with no conflict in so many, a journal costs more than it saves
# A commit makes the next ones larger by a fifth of its events, and a conflict makes them smaller. They settle where
# about 3.5% of the events are decided again, or where building a commit again costs as much as more commits would.
_EVENTS_LIKE_A_COMMIT = 1000  # building and checking a commit of so many costs what any commit does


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
        size = min(self.commit_size, 2 * events)  # it may have grown far past any batch
        for_building = int(events / 8 * max(0.1, events / _EVENTS_LIKE_A_COMMIT))
        shrunk = size - repeats - for_building
        self.commit_size = max(1, shrunk, min(size, events) // 2)

    def after_commit(self, events: int) -> None:
        self._journals_left -= 1
        self.commit_size = min(self._most, self.commit_size + events // 5 + 1)
