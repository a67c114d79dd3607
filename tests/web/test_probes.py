import shutil
import threading
import time
from types import SimpleNamespace

from sameplace.core.settings import Settings
from sameplace.engine.engine import Engine
from sameplace.monitoring import reporter
from sameplace.monitoring.reporter import Reporter
from sameplace.stores import open_store
from sameplace.web.api import backend
from sameplace_parser.manifest import SHIPPED_MODEL
from tests.support.engines import engine_on
from tests.support.web import server_on

MAIN = "12 Main Street, Dover, DE 19901"


def statuses(api):
    return api.send("GET", "/healthz").status, api.send("GET", "/readyz").status


def test_metrics_count_events_and_hold_no_address(api):
    api.assign(order=MAIN, again=MAIN, nowhere="n/a", broken=5)
    metrics = api.metrics()
    outcomes = ("created", "joined", "unplaced", "rejected", "removed")
    assert [metrics[f"sameplace_events_total {outcome}"] for outcome in outcomes] == [1, 1, 1, 1, 0]
    assert metrics["sameplace_rejects_total wrong_type"] == metrics["sameplace_join_score_bucket +Inf"] == 1
    assert (metrics["sameplace_store_places"], metrics["sameplace_store_largest_cluster"]) == (1, 2)
    assert "sameplace_worker_ready" not in metrics
    assert not any(text in api.send("GET", "/metrics").text for text in ("Main", "Dover", "order"))


def test_a_country_of_the_senders_invention_makes_no_new_series(api):
    api.post("/v1/assign", [{"address": MAIN, "country": f"land {number}"} for number in range(20)])
    assert [name for name in api.metrics() if name.startswith("sameplace_assigned")] == ["sameplace_assigned_total US"]


def test_a_worker_in_an_outage_is_alive_and_only_a_stuck_one_is_not(engine, monkeypatch):
    clock = SimpleNamespace(time=time.time, monotonic=lambda: 0)
    monkeypatch.setattr(reporter, "time", clock)
    worker = Reporter("group")

    def statuses_at(seconds):
        clock.monotonic = lambda: seconds
        worker.lag({0: 5})  # comes from a task of its own, whatever the batch loop does
        return statuses(api)

    with server_on(engine, reporter=worker) as api:
        assert statuses_at(0) == (200, 503)
        worker.running()
        assert [statuses_at(seconds) for seconds in (59, 61, 301)] == [(200, 200), (200, 503), (503, 503)]
        worker.running()
        assert statuses_at(302) == (200, 200)
        worker.waiting("Redis is unreachable")
        assert statuses_at(9999) == (200, 503)


def test_a_server_outlives_its_store(private_redis):
    with server_on(engine_on(open_store(private_redis.url))) as api:
        api.assign(a=MAIN)
        private_redis.kill()
        assert statuses(api) == (200, 503)
        assert api.metrics()["sameplace_store_up"] == 0
        reply = api.send("POST", "/v1/assign", {"address": MAIN})
        assert (reply.status, "cannot reach Redis" in reply.json["error"]) == (503, True)
        private_redis.start()
        assert statuses(api) == (200, 200)


def test_probes_answer_while_the_engine_hangs(api, monkeypatch):
    monkeypatch.setattr(backend, "STORE_SECONDS", 0.05)
    released = threading.Event()
    hang = api.executor.submit(released.wait, 60)
    seen = statuses(api), api.metrics()["sameplace_store_up"], hang.done()
    released.set()
    assert seen == ((200, 503), 0, False)


def test_questions_do_not_wait_for_a_workers_batch(redis_url):
    engine, asker = (engine_on(open_store(redis_url)) for _ in range(2))
    with server_on(engine, asker=asker) as api:
        (stored,) = api.assign(a=MAIN)
        released = threading.Event()
        batch = api.executor.submit(released.wait, 60)
        found, places = api.post("/v1/lookup", {"address": MAIN}), api.get("/v1/overview")["store"]["places"]
        seen = found["cluster_id"], places, api.metrics()["sameplace_store_up"], batch.done()
        released.set()
    assert seen == (stored["cluster_id"], 1, 1, False)


def test_questions_keep_the_model_that_the_worker_started_with(redis_url, tmp_path):
    settings = Settings(model=shutil.copytree(SHIPPED_MODEL, tmp_path / "model"))
    engine, asker = (Engine(open_store(redis_url), settings) for _ in range(2))
    with server_on(engine, asker=asker) as api:
        (stored,) = api.assign(a=MAIN)
        shutil.rmtree(settings.model)
        assert api.post("/v1/lookup", {"address": MAIN})["cluster_id"] == stored["cluster_id"]
