import copy
import json

import pytest

from tests.support.checker import check
from tests.support.fault_run import fault_run


@pytest.fixture(scope="module")
def evidence(tmp_path_factory):
    return fault_run(tmp_path_factory.mktemp("faults"), event_count=4000, fault_count=9, seed=1)[0]


def test_a_short_fault_run_breaks_no_guarantee(evidence):
    assert check(evidence).faults == []


def number_of(answer):
    return answer.get("meta", {}).get("number")


def with_answers(evidence, change):
    evidence.answers = [(at, json.dumps(change(json.loads(raw))).encode()) for at, raw in evidence.answers]


def lose_an_event(evidence):
    evidence.answers = [(at, raw) for at, raw in evidence.answers if number_of(json.loads(raw)) != 0]


def decide_again(evidence):
    first = next(answer for _, raw in evidence.answers if number_of(answer := json.loads(raw)) == 0)
    evidence.answers.append((0, json.dumps(first | {"version": 0, "cluster_id": "other"}).encode()))


def reuse_a_version(evidence):
    at, raw = evidence.answers[0]
    evidence.answers.append((at + 1, json.dumps(json.loads(raw) | {"cluster_id": "other"}).encode()))


def reuse_an_id(evidence):
    with_answers(evidence, lambda answer: answer | {"cluster_id": "one"} if answer["cluster_id"] else answer)


def found_twins(evidence):
    with_answers(evidence, lambda answer: answer | {"cluster_id": answer["id"]} if answer["cluster_id"] else answer)


def forget_a_record(evidence):
    evidence.stored.popitem()


def drop_announcements(evidence):
    evidence.answers = [(at, raw) for at, raw in evidence.answers if json.loads(raw).get("cause") != "register"]


def lose_the_register(evidence):
    with_answers(evidence, lambda answer: answer | {"register_id": None})


@pytest.mark.parametrize(
    ("plant", "finding"),
    [
        (lose_an_event, "event 0 was lost"),
        (decide_again, "event 0 was decided twice"),
        (reuse_a_version, "given to two answers"),
        (reuse_an_id, "used for two places"),
        (found_twins, "twin clusters"),
        (forget_a_record, "the store disagrees"),
        (drop_announcements, "an outdated entry"),
        (lose_the_register, "under no whole register"),
    ],
)
def test_the_checker_catches_a_planted_fault(evidence, plant, finding):
    planted = copy.deepcopy(evidence)
    plant(planted)
    assert any(finding in fault for fault in check(planted).faults)
