"""The group's figures, with reporters in place of workers and a clock that the test moves."""

import asyncio
import re
from unittest import mock

import pytest
import redis
from hypothesis import given, settings
from hypothesis import strategies as st
from structlog.testing import capture_logs

from sameplace.core.errors import StoreUnavailable
from sameplace.core.storage.setup import with_new_epoch
from sameplace.core.storage.store import Change
from sameplace.engine.engine import Engine
from sameplace.engine.thread import EngineThread
from sameplace.monitoring import history, reporter
from sameplace.monitoring.batch_stats import SECONDS_BOUNDS, Histogram
from sameplace.monitoring.health import Health
from sameplace.monitoring.reporter import Reporter, saving_figures
from sameplace.recovery import backup
from sameplace.stores import open_store
from tests.support.engines import dump, engine_on
from tests.support.group import MORNING, REJECTED, Group
from tests.support.memory_worker import ReadingWorker


def figures(group):
    return dump(group.engine.store, ["figures"])["figures"]


def use_for_a_stream(engine, recovered=True):
    worker = Engine(engine.store, announces=True)
    worker.read = engine.read
    head = worker.checks.for_recovery()
    if recovered:
        worker.store.commit(Change(head, new_head=with_new_epoch(head)))


@pytest.fixture
def group(monkeypatch):
    with engine_on(open_store(None)) as engine:
        yield Group(engine, monkeypatch)


@pytest.mark.parametrize("span", history.RINGS)
def test_figures_add_up_across_workers(group, span):
    group.run(30, group.worker("one", {0: 3}), group.worker("two", {1: 4}))
    seen = group.overview(span)
    assert seen.outcomes == {"created": 60, "joined": 120, "unplaced": 60, "removed": 0, "rejected": 60}
    assert (seen.rejects, seen.countries) == ({"wrong_type": 60}, {"US": 180})
    assert sum(count for _, count in seen.scores) == 120
    assert (sum(seen.now.per_second.values()), seen.now.lag) == (10, 7)
    assert sum(seen.points[-1].per_second.values()) == pytest.approx(10, rel=0.05)
    assert (seen.now.latency_p50, seen.now.latency_p99) == pytest.approx((0.04, 0.04), abs=0.002)
    assert seen.health == Health("healthy", [])


def test_old_figures_expire_and_the_table_stops_growing(group):
    worker = group.worker("one", {0: 0})
    group.run(3 * 86400, worker, every=845)
    assert len(figures(group)) < 225
    assert 100 <= group.overview("24h").outcomes["created"] <= 103
    assert len(history.group_state(group.engine.store).rejects) == history.MOST_REJECTS
    group.now += 86400
    assert group.overview("24h").outcomes == {}
    assert history.group_state(group.engine.store).rejects == []


def test_figures_hold_no_address_and_stay_out_of_the_system_of_record(group):
    def system_of_record():
        return group.engine.store.head(), dump(group.engine.store), list(backup.export(group.engine))

    before = system_of_record()
    group.run(2, group.worker("one", {0: 0}))
    stored = b"".join(figures(group).values()).lower()
    assert b"orders" in stored and b"main" not in stored
    assert system_of_record() == before


def test_processes_that_save_at_once_lose_no_counts(group, monkeypatch):
    store, rivals = group.engine.store, [group.worker("two", {})]
    size = store.size  # asked between a save's read and its write
    monkeypatch.setattr(store, "size", lambda: (rivals and group.run(1, rivals.pop())) or size())
    group.run(1, group.worker("one", {}))
    assert (group.overview().rejects, len(group.overview().workers)) == ({"wrong_type": 2}, 2)


def test_a_topic_with_one_replica_is_a_note_and_no_warning(group):
    worker = group.worker("one", {0: 0})
    worker.unreplicated(["orders"])
    group.run(1, worker)
    health = group.overview().health
    assert health.level == "healthy" and health.notes[0].endswith(": orders")


def test_the_log_of_progress_counts_what_came_since_its_last_line(group):
    worker = group.worker("one", {0: 3})
    with capture_logs() as lines:
        for seconds in (2, 1):
            group.run(seconds, worker)
            worker.log_progress()
    assert [(line["events"], line["rejects"]["wrong_type"], line["lag"]) for line in lines] == [(10, 2, 3), (5, 1, 3)]


def test_a_partition_that_moved_is_counted_once(group):
    group.run(1, group.worker("old", {0: 50, 1: 5}))
    group.run(1, group.worker("new", {0: 20}))
    assert group.overview().now.lag == 25


def test_a_worker_is_dropped_when_it_leaves_or_falls_silent(group):
    staying, leaving, killed = (group.worker(name, {}) for name in ("staying", "leaving", "killed"))
    group.run(1, staying, leaving, killed)
    history.save(group.engine.store, leaving.take_figures(leaving=True))
    assert len(group.overview().workers) == 2
    group.run(12, staying)
    assert any(re.fullmatch(r"killed:\d+ has not reported for 12 seconds", f) for f in group.overview().health.findings)
    group.run(history.SILENCE_SECONDS - 12, staying)
    assert [worker.name.partition(":")[0] for worker in group.overview().workers] == ["staying"]


def test_figures_that_could_not_be_saved_go_with_the_next(group, monkeypatch):
    worker, store = group.worker("one", {}), group.engine.store
    worker.batch(group.notices, 0.01, [])
    monkeypatch.setattr(reporter, "SAVE_SECONDS", 0.01)

    async def save_through_an_outage(thread):
        async with saving_figures(worker, thread):
            with mock.patch.object(store, "write_side", side_effect=StoreUnavailable("down")) as write:
                while write.call_count < 2:
                    await asyncio.sleep(0.01)

    with EngineThread(group.engine) as thread:
        asyncio.run(save_through_an_outage(thread))
    assert group.overview().rejects == {"wrong_type": 1}
    (letter,) = history.group_state(group.engine.store).rejects
    assert (letter.cause, letter.topic, letter.partition, letter.offset) == ("wrong_type", "orders", 3, 41)


@pytest.mark.parametrize(
    ("lag", "busy", "level", "finding"),
    [
        (0, False, "healthy", ""),
        (900, True, "healthy", ""),
        (5000, True, "warning", "More than a minute behind: 5,000"),
        (5, False, "failing", "Stalled: 5"),
    ],
)
def test_health_follows_lag_and_throughput(group, lag, busy, level, finding):
    group.run(75, group.worker("one", {0: lag}), busy=busy)
    health = group.overview().health
    assert health.level == level
    assert finding in "".join(health.findings)


def test_workers_without_any_partition_fail_once_a_rebalance_would_be_over(group):
    spare = group.worker("spare", {})
    group.run(20, spare, busy=False)
    assert group.overview().health == Health("warning", ["No worker owns a partition yet, as the group is rebalancing"])
    group.run(20, spare, busy=False)
    assert group.overview().health == Health("failing", ["Nothing reads the input topic: no worker owns a partition"])
    group.run(1, spare, group.worker("owner", {0: 0}), busy=False)
    assert group.overview().health.level == "healthy"


def test_some_partitions_without_a_worker_are_seen_too(group):
    one = group.worker("one", {})
    one.lag({0: 0}, partitions=3)
    group.run(20, one)
    assert group.overview().health.level == "warning"
    group.run(20, one)
    assert group.overview().health == Health("failing", ["No worker owns 2 of the 3 input partitions"])
    group.run(1, one, group.worker("two", {1: 0, 2: 0}))
    assert group.overview().health.level == "healthy"


def test_messages_that_need_no_answer_are_progress(group):
    worker = group.worker("one", {0: 5000})
    for _ in range(75):
        worker.batch([], 0.01, [int(1000 * group.now)] * 1000)
        group.run(1, worker, busy=False)
    assert group.overview().health == Health("healthy", [])


def test_one_truncate_in_a_busy_stream_is_in_the_log_and_the_verdict(group):
    worker = group.worker("one", {0: 0})
    [truncate] = ReadingWorker(envelope="debezium").notices_of([(None, {"op": "t", "source": {}})])
    with capture_logs() as lines:
        group.run(1, worker, notices=[truncate])
    group.run(90, worker, notices=[group.joined])
    assert [(line["log_level"], line["topic"]) for line in lines] == [("error", "addresses")]
    assert group.overview().health.findings == [
        "The table behind addresses was truncated, and its records were not erased"
    ]


def test_health_names_waiting_workers_and_floods_of_rejects(group):
    one, two = group.worker("one", {}), group.worker("two", {0: 0})
    one.waiting("Kafka is unreachable")
    two.batch([REJECTED] * 100, 0.01, [])
    two.lag({0: 0})
    group.run(1, one, two)
    health = group.overview().health
    assert health.level == "warning"
    assert "Kafka is unreachable" in health.findings[0]
    assert "rejected" in health.findings[1]
    two.waiting("Kafka is unreachable")
    group.run(1, two)
    assert group.overview().health.level == "failing"


def test_having_no_worker_is_a_failure_only_for_a_store_that_had_one(group):
    assert group.overview().health.level == "idle"
    use_for_a_stream(group.engine, recovered=False)
    assert "no worker has recovered it" in group.overview().health.findings[0]
    use_for_a_stream(group.engine)
    assert group.overview().health == Health("failing", ["No worker is running"])


def test_health_warns_of_a_nearly_full_redis(private_redis, monkeypatch):
    with engine_on(open_store(private_redis.url)) as engine, redis.Redis.from_url(private_redis.url) as client:
        group = Group(engine, monkeypatch)
        client.setrange("ballast", 20_000_000, "x")  # sending it whole would fill buffers that Redis frees later
        client.config_set("maxmemory", int(engine.store.size() / 0.92))
        assert "% full" in group.overview().health.findings[0]
        use_for_a_stream(engine)
        client.config_set("maxmemory", 10_000_000)
        paused = group.worker("one", {})
        paused.waiting("Redis is full")
        group.run(1, paused, busy=False)
        assert group.overview().health.findings[0].endswith(": Redis is full")


@pytest.mark.parametrize("every", [1, 40, 600, 7200])
@pytest.mark.parametrize("outcome", ["unplaced", "rejected"])
def test_a_stream_of_any_speed_whose_events_get_no_place_is_not_healthy(group, outcome, every):
    worker, steps = group.worker("one", {0: 0}), 70 if every == 1 else 6
    group.run(1, worker, notices=[group.joined] * 1000)
    group.run((steps + 1) * every, worker, every=every, notices=[group.unplaced if outcome == "unplaced" else REJECTED])
    health = group.overview().health
    assert health.level == "warning" and outcome in health.findings[0]
    group.run(steps * every, worker, every=every, notices=[group.joined])
    assert group.overview().health.level == "healthy"


def test_two_bad_events_are_too_few_to_judge_by_and_three_are_not(group):
    worker = group.worker("one", {0: 0})
    group.run(2, worker, notices=[REJECTED])
    assert group.overview().health.level == "healthy"
    group.run(1, worker, notices=[REJECTED])
    assert group.overview().health.findings == ["3 of the latest 3 events were rejected: see the dead letters"]


def rates(points):
    """By the minute of the simulation, and only where something was reported."""
    return {(point.time - MORNING) / 60: sum(point.per_second.values()) for point in points if point.store_bytes}


def test_a_day_of_three_workers_is_charted_at_its_true_times(group):
    """Each answers one event in 12 seconds. They begin, stop and come back in the middle of a 15-minute step."""
    group.now += 10 * 60
    one, two = group.worker("one", {0: 1}), group.worker("two", {1: 2})
    group.run(350 * 60, one, two, every=60)
    three = group.worker("three", {2: 4})
    group.run(365 * 60, one, two, three, every=60, latency=2)
    group.now += 120 * 60
    group.run(585 * 60, group.worker("four", {0: 0, 1: 0, 2: 0}), every=60)

    points = group.overview("24h").points
    expected = {0: 2, **dict.fromkeys(range(15, 360, 15), 2), **dict.fromkeys(range(360, 721, 15), 3)}
    expected |= dict.fromkeys(range(840, 1426, 15), 1)
    # A step's events come at its end, so each edge has one step too many or too few.
    edges = {0: 2 * 4 / 5, 360: 3 - 1 / 15, 720: 3 * 6 / 5, 840: 9 / 10, 1425: 6 / 5}
    assert rates(points) == pytest.approx({minute: n / 12 for minute, n in (expected | edges).items()}, rel=1e-3)
    by_minute = {(point.time - MORNING) / 60: point for point in points}
    assert [by_minute[minute].lag for minute in (120, 480, 780, 900)] == [3, 7, None, 0]
    assert [by_minute[minute].latency_p99 for minute in (120, 480, 780)] == pytest.approx([0.04, 2, None], abs=0.002)


@pytest.mark.parametrize("span", history.RINGS)
def test_a_stream_that_begins_and_ends_within_a_step_has_its_true_rate(group, span):
    group.now += 602.5
    workers = group.worker("one", {0: 0}), group.worker("two", {1: 0})
    group.run(12, *workers)
    assert sum(group.overview(span).now.per_second.values()) == pytest.approx(10, rel=0.1)
    group.run(33, *workers)
    group.now += 60
    assert set(rates(group.overview(span).points).values()) <= {10, 8, 12}  # 2.5 seconds hold two steps or three
    assert span == "5m" or list(rates(group.overview(span).points).values()) == [10]


def test_the_events_of_a_server_are_spread_over_the_time_that_it_ran(group):
    server = Reporter()
    group.now += 400
    server.count([group.joined.answer] * 9)
    history.save(group.engine.store, server.take_figures())
    group.now += 600
    assert rates(group.overview("24h").points) == {0: 0.01}


@pytest.mark.parametrize("stopped", [61, 305, 4000, 90_000, 2_000_000])
def test_latency_after_a_stop_is_as_long_as_the_stop(group, stopped):
    worker = group.worker("one", {0: 0})
    published = [int(1000 * (group.now - stopped * share / 1000)) for share in range(1, 1001)]
    worker.batch([group.joined] * 1000, 1, published)
    group.run(10, worker, busy=False)
    now = group.overview().now
    assert (now.latency_p50, now.latency_p99) == pytest.approx((0.5 * stopped, 0.99 * stopped), rel=0.01)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.floats(0.005, 800_000), min_size=1))
def test_a_quantile_is_within_a_third_of_the_true_one_and_within_what_occurred(values):
    median = sorted(values)[(len(values) - 1) // 2]
    estimate = Histogram.of([(value, 1) for value in values], SECONDS_BOUNDS).quantile(0.5, SECONDS_BOUNDS)
    assert max(min(values), median * 3 / 4) - 1e-6 <= estimate <= min(max(values), median * 4 / 3) + 1e-6


def test_queries_on_the_buckets_of_the_first_release_keep_working():
    assert {0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60, 300, 3600} < set(SECONDS_BOUNDS)
