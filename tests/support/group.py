"""A consumer group with reporters in place of workers, and a clock that the test moves."""

from types import SimpleNamespace

from sameplace.core.answers import Rejected
from sameplace.core.storage.notices import Notice
from sameplace.monitoring import history, overview, reporter
from sameplace.monitoring.reporter import Reporter
from tests.support.engines import assign

MORNING = 1_800_000_000.0  # Friday 15 January 2027, 08:00 UTC
MAIN = "12 Main Street, Dover, DE 19901"
REJECTED = Notice(
    Rejected(MAIN, "`address` has the wrong type", "wrong_type"),
    position=("orders@0a1b2c3d:3", 41),
)


class Group:
    def __init__(self, engine, monkeypatch):
        self.engine, self.now, self._monkeypatch = engine, MORNING, monkeypatch
        clock = SimpleNamespace(time=lambda: self.now, monotonic=lambda: self.now)
        for module in (history, overview, reporter):
            monkeypatch.setattr(module, "time", clock)
        self.notices = [Notice(answer) for answer in assign(engine, MAIN, MAIN, MAIN, "n/a")] + [REJECTED]
        self.joined, self.unplaced = self.notices[2:4]

    def worker(self, name, lag):
        self._monkeypatch.setattr(reporter.socket, "gethostname", lambda: name)
        worker = Reporter("group")
        worker.running()
        worker.lag(lag)
        return worker

    def run(self, seconds, *workers, busy=True, every=1, notices=None, latency=0.04):
        """A busy worker answers `notices` in each step: by default one new, two joined, one unplaced, one rejected."""
        notices = notices or self.notices
        for _ in range(seconds // every):
            self.now += every
            for worker in workers:
                if worker.silence():
                    worker.running()
                if busy:
                    worker.batch(notices, 0.01, [int(1000 * (self.now - latency))] * len(notices))
                history.save(self.engine.store, worker.take_figures())

    def overview(self, span="5m"):
        return overview.overview(self.engine, span, None)
