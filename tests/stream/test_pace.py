"""How a worker spaces its batches, on a made-up clock."""

import pytest

from sameplace.stream.pace import MOST_WAIT_SECONDS, Pace


def waits_at(rate, batch_seconds=0.004, event_bytes=100):
    """The waits after each batch of two seconds' events, and the share of a core that the batches took."""
    pace, now, cpu, taken, waits = Pace(0.0), 100.0, 0.0, 0, []
    while now < 102:
        now = max(now, 100 + taken / rate + 1e-9)  # when the next event is there
        events = int((now - 100) * rate) + 1 - taken
        taken, cpu = taken + events, cpu + batch_seconds
        pace.add_batch(events, events * event_bytes, now, cpu)
        waits.append(max(0, pace.due - now - batch_seconds))
        now += batch_seconds + waits[-1]
    return waits, cpu / 2


def test_a_slow_stream_takes_a_fifth_of_a_core():
    assert waits_at(300)[1] == pytest.approx(0.2, abs=0.01)


def test_no_event_waits_long_for_a_slow_machine():
    assert 0 < max(waits_at(100, batch_seconds=0.02)[0]) < MOST_WAIT_SECONDS


def test_a_fast_stream_is_not_held_back():
    assert not any(waits_at(5000)[0][-200:])


def test_large_events_are_not_held_back():
    assert not any(waits_at(300, event_bytes=100_000)[0])
