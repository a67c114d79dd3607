"""What a worker reports as it goes. Calls come on the event loop, and must be quick."""

from collections.abc import Mapping, Sequence
from typing import Protocol

from sameplace.core.notices import Notice


class Observer(Protocol):
    def on_batch(self, notices: Sequence[Notice], seconds: float, timestamps_ms: Sequence[int]) -> None:
        """A batch was delivered. `timestamps_ms` says when each of its events was published."""

    def on_lag(self, lag: Mapping[int, int]) -> None:
        """About once a second: the events that wait in each partition that this worker owns."""

    def on_status(self, ready: bool, reason: str) -> None:
        """Comes after every step of the batch loop too, as its sign of life."""

    def on_reject_alarm(self, raised: bool) -> None: ...
