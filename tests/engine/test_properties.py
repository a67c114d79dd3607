"""What must hold for any sequence of events."""

import itertools
import threading

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from sameplace.core.events import Event
from sameplace.engine.questions import queries
from sameplace.stores import open_store
from tests.support.engines import assign, engine_on, event, fields, grouping

QUICK = settings(derandomize=True, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck))
NAMESPACES = (f"example-{number}" for number in itertools.count())

# Few values, each near another, so that near matches abound.
ADDRESSES = st.fixed_dictionaries(
    {
        "number": st.sampled_from(["21", "23", "21-23", "21A"]),
        "street": st.sampled_from(["Chestnut St", "Chestnut", "Chetsnut St", "Chestnut Ave", "N Chestnut St"]),
    },
    optional={
        "city": st.sampled_from(["Marlow", "Harlow", "Marolw", "Haarlow"]),
        "postcode": st.sampled_from(["19901", "19904", "97301"]),
        "unit": st.sampled_from(["1", "Apt 1", "2"]),
    },
)
EVENTS = st.lists(
    st.builds(lambda id, address: Event(id=id, country="US", **address), st.sampled_from("abcdefghij"), ADDRESSES)
    | st.builds(lambda id: Event(id=id, op="delete"), st.sampled_from("abc")),
    min_size=5,
    max_size=25,
)


def outcome(answers):
    units = grouping([answer for answer in answers if hasattr(answer, "unit_id")], "unit_id")
    return grouping(answers), units, [(answer.reason, answer.version) for answer in answers]


@QUICK
@given(EVENTS, st.integers(1, 6))
def test_grouping_depends_on_neither_the_batch_size_nor_the_store(redis_url, events, size):
    with engine_on(open_store(None)) as whole, engine_on(open_store(redis_url, next(NAMESPACES))) as parts:
        in_parts = [a for start in range(0, len(events), size) for a in parts.assign(events[start : start + size])]
        assert outcome(in_parts) == outcome(whole.assign(events))


@settings(QUICK, max_examples=300)
@given(st.lists(ADDRESSES, min_size=3, max_size=12))
def test_no_chain_of_near_matches_joins_two_numbers_types_or_towns(addresses):
    with engine_on(open_store(None)) as engine:
        answers = assign(engine, *addresses)
    for (one, first), (other, second) in itertools.combinations(zip(addresses, answers, strict=True), 2):
        if first.cluster_id == second.cluster_id:
            assert one["number"] == other["number"] or "21-23" in (one["number"], other["number"])
            assert {one["street"].split()[-1], other["street"].split()[-1]} != {"St", "Ave"}
            if {one.get("city", "")[:1], other.get("city", "")[:1]} == {"M", "H"}:
                # Only a postcode that the cluster's members all agree on can show that two names are one town.
                members = [
                    a for a, answer in zip(addresses, answers, strict=True) if answer.cluster_id == first.cluster_id
                ]
                assert len({member["postcode"] for member in members if "postcode" in member}) == 1


@QUICK
@given(st.lists(ADDRESSES, min_size=2, max_size=12))
def test_lookup_says_what_assign_does_next_and_changes_nothing(addresses):
    with engine_on(open_store(None)) as engine:
        units = set()
        for address in addresses:
            head = engine.store.head()
            [found] = queries.lookup(engine, [event(address)])
            assert engine.store.head() == head
            [answer] = assign(engine, address)
            assert (found.cluster_id, found.reason) == (None if answer.created else answer.cluster_id, answer.reason)
            assert found.unit_id == (answer.unit_id if answer.unit_id in units else None)
            units |= {answer.unit_id, answer.cluster_id}


def test_racing_engines_found_one_cluster_for_each_new_place(state):
    addresses = [fields(f"{number}|Alder St|Dover") | {"unit": "1"} for number in range(1, 301)]
    engines = [engine_on(open_store(state)) for _ in range(3)]
    tasks = [engine.prepare([event(address) for address in addresses]) for engine in engines]
    answers, start = [], threading.Barrier(len(engines))

    def run(engine, own):
        engine.prepare = lambda events: events  # the engines share one parser, which is not for threads
        start.wait()
        for first in range(0, len(own), 50):
            answers.extend(engine.assign(own[first : first + 50]))

    threads = [threading.Thread(target=run, args=pair) for pair in zip(engines, tasks, strict=True)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert len({answer.version for answer in answers}) == 900
    assert len({answer.cluster_id for answer in answers}) == len({answer.unit_id for answer in answers}) == 300
    assert queries.stats(engines[0]).places == 300


def test_a_batch_is_decided_again_when_another_engine_commits_first(engine, state):
    rival, commit, theirs = engine_on(open_store(state)), engine.store.commit, []
    assign(engine, fields("1|Quince Rd|Dover"))

    def commit_second(change):
        if not theirs:
            theirs.extend(assign(rival, fields("9|Alder St|Dover")))
        return commit(change)

    engine.store.commit = commit_second
    ours = assign(engine, fields("7|Alder St|Dover"), fields("9|Alder Street|Dover"))
    assert (ours[1].cluster_id, ours[1].created, engine.contention.conflicts) == (theirs[0].cluster_id, False, 1)
