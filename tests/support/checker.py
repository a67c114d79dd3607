"""Compares a workload, its answers and the store. It knows only the published contract."""

import json
from collections import defaultdict
from dataclasses import dataclass, field

from tests.support.workload import entry_of


@dataclass
class Evidence:
    events: list  # of `workload`, in the order sent
    answers: list  # (the time at which Kafka appended it, its bytes)
    letters: list
    stored: dict  # the export's records, by id
    under_review: set  # cluster ids
    sent_at: dict = field(default_factory=dict)  # by event number
    losses: list = field(default_factory=list)  # the times at which Redis lost writes
    edition: int | None = None  # of the register at the end

    @classmethod
    def of(cls, pipeline, events, **more):
        exported = map(json.loads, pipeline.run("export").splitlines())
        reviewed = pipeline.run("review", "--limit", 1000) if more.get("losses") else ""
        answers = [(record.timestamp / 1000, record.value) for record in pipeline.records(pipeline.output)]
        stored = {line["id"]: line for line in exported if line["type"] == "record"}
        under_review = {
            record["cluster_id"] for record in stored.values() if reviewed and record["cluster_id"] in reviewed
        }
        return cls(events, answers, pipeline.letters(), stored, under_review, **more)


@dataclass
class Verdict:
    faults: list = field(default_factory=list)
    repeats: int = 0
    decided_again: int = 0  # their first answer was in flight when Redis lost it
    twins: int = 0  # listed for review


def check(evidence):
    verdict = Verdict()
    answers = _answer_of_each_event(evidence, verdict)
    last = _check_each_record(evidence, answers, verdict)
    _check_store(evidence, last, verdict)
    _check_places(evidence, answers, last, verdict)
    if evidence.edition is not None:
        _check_entries(evidence, last, verdict)
    return verdict


def _answer_of_each_event(evidence, verdict):
    by_version, by_event = {}, defaultdict(list)
    for appended_at, raw in sorted(evidence.answers):
        answer = json.loads(raw)
        if answer["version"] not in by_version:
            by_version[answer["version"]] = raw
            if answer.get("cause") != "register":
                by_event[answer["meta"]["number"]].append((answer["version"], appended_at, answer))
        elif by_version[answer["version"]] == raw:
            verdict.repeats += 1
        else:
            verdict.faults.append(f"version {answer['version']} was given to two answers")
    final = {}
    for number, found in by_event.items():
        *superseded, (_, _, final[number]) = sorted(found)
        for _, appended_at, _ in superseded:
            if any(evidence.sent_at[number] < loss <= appended_at for loss in evidence.losses):
                verdict.decided_again += 1
            else:
                verdict.faults.append(f"event {number} was decided twice")
    answered = final.keys() | {letter["meta"]["number"] for letter in evidence.letters}
    verdict.faults += [f"event {number} was lost" for number in range(len(evidence.events)) if number not in answered]
    return final


def _check_each_record(evidence, answers, verdict):
    last = {}
    for number, answer in sorted(answers.items()):
        event = evidence.events[number]
        if event["id"] in last:
            earlier_event, earlier = last[event["id"]]
            is_repeat = _text(event) == _text(earlier_event)
            if answer["version"] < earlier["version"]:
                verdict.faults.append(f"event {number} was applied out of order")
            elif is_repeat and _ids(answer) != _ids(earlier):
                verdict.faults.append(f"event {number} changed the ids of an unchanged record")
            elif not is_repeat and answer["previous_cluster_id"] != earlier["cluster_id"]:
                verdict.faults.append(f"event {number} did not find the record where it had been published")
        last[event["id"]] = event, answer
    return last


def _check_store(evidence, last, verdict):
    published = {id: (_text(event), *_ids(answer)) for id, (event, answer) in last.items() if "address" in event}
    stored = {
        id: (_text(record["source"]), record.get("cluster_id"), record.get("unit_id", record.get("cluster_id")))
        for id, record in evidence.stored.items()
    }
    differing = [id for id in published.keys() | stored.keys() if published.get(id) != stored.get(id)]
    verdict.faults += [f"the store disagrees with the last answer for {id}" for id in sorted(differing)]


def _check_places(evidence, answers, last, verdict):
    places, clusters = defaultdict(set), defaultdict(set)
    for answer in answers.values():
        if answer["cluster_id"]:
            places[answer["cluster_id"]].add(answer["meta"]["place"])
    verdict.faults += [f"the id {id} was used for two places" for id, named in places.items() if len(named) > 1]
    for _, answer in last.values():
        if answer["cluster_id"]:
            clusters[answer["meta"]["place"]].add(answer["cluster_id"])
    for place, ids in clusters.items():
        if len(ids) > 1 and evidence.losses and ids & evidence.under_review:
            verdict.twins += 1
        elif len(ids) > 1:
            verdict.faults.append(f"place {place} has twin clusters")


def _check_entries(evidence, last, verdict):
    current = {}
    for answer in sorted((json.loads(raw) for _, raw in evidence.answers), key=lambda answer: answer["version"]):
        current[answer["id"]] = answer
        if answer["type"] == "assigned" and "meta" in answer:
            place = answer["meta"]["place"]
            if answer["register_id"] not in (entry_of(place, edition) for edition in range(evidence.edition + 1)):
                verdict.faults.append(f"event {answer['meta']['number']} was answered under no whole register")
    for id, (event, answer) in last.items():
        if answer["cluster_id"]:
            entry, stored = entry_of(event["meta"]["place"], evidence.edition), evidence.stored.get(id, {})
            if not entry == current[id].get("register_id") == stored.get("register_id"):
                verdict.faults.append(f"{id} was left with an outdated entry")
        if _ids(current[id]) != _ids(answer):
            verdict.faults.append(f"a refresh changed the ids of {id}")


def _text(event):
    return event.get("address"), event.get("unit")


def _ids(answer):
    return answer["cluster_id"], answer.get("unit_id")
