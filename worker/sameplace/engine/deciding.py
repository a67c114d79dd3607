"""Deciding a batch's events one by one, in one transaction, so that each sees what the earlier ones did."""

from collections.abc import Iterable, Sequence
from functools import partial
from itertools import zip_longest
from typing import Any

from sameplace.core.answers import EventAnswer, Rejected, Removed
from sameplace.core.clusters.decision import Decider
from sameplace.core.events import DoubtfulEvent
from sameplace.core.storage.journal import Journal
from sameplace.core.storage.notices import InputEvent, Notice
from sameplace.core.storage.transaction import pack
from sameplace.engine.progress import PROGRESS, is_answered, is_decided, mark_decided_before, progress_of
from sameplace.engine.updates import Task, UpdateTask, decide_update, expect_updates

__all__ = ["Task", "decide"]


def decide(
    decider: Decider, tasks: Sequence[Task | UpdateTask], inputs: Sequence[InputEvent], journal: Journal | None = None
) -> list[Rejected]:
    """Add the answers to the transaction's notices, and return those that are rejects.

    A worker gives each task's input event. Events that the store has already decided are then passed over, which fences
    a paused former owner, and makes it safe to try again after an outage. With a journal, only its undecided ones are.
    """
    tx, rejects = decider.tx, []
    last_offsets = dict(one.position for one in inputs)
    PROGRESS.expect(tx, last_offsets)
    if journal:
        tasks, inputs = [tasks[n] for n in journal.undecided], inputs and [inputs[n] for n in journal.undecided]
    _prefetch(decider, tasks)
    events: Iterable[tuple[Task | UpdateTask, Any]] = zip_longest(tasks, inputs)
    if journal:
        journal.start()
        events = journal.each(events, lambda event: _parents_of(event[0]))
    progress, records, notices = progress_of(tx, last_offsets), tx.records, tx.notices
    for task, one in events:
        position = one.position if one else None
        if position and is_decided(progress[position[0]], position[1]):
            one.was_decided = True
            continue
        answer: EventAnswer
        erased_parts: Sequence[Removed] = ()
        if isinstance(task, tuple):
            event, source, reading = task
            if not (source and reading):
                answer, *erased_parts = decider.delete(str(event.id))
            elif type(event) is DoubtfulEvent and (rejected := event.rejection(reading.place)):
                answer = rejected
            else:
                answer = decider.upsert(str(event.id), source, reading, event.part_of, event.op != "insert")
            answer.meta = event.meta
        elif isinstance(task, UpdateTask):
            name, offset = one.position
            answers = decide_update(decider, task, partial(is_answered, progress[name], offset))
            if not answers or not isinstance(answer := answers[0], Rejected):
                notices += (Notice(each, records[each.id], position, b"", len(answers)) for each in answers)
                continue
        else:
            answer = task
        if type(answer) is Rejected:
            rejects.append(answer)
            notices.append(Notice(answer, None, position, pack(one.original) if one else b""))
        else:
            notices.append(Notice(answer, records[answer.id], position))
            if erased_parts:
                notices += map(Notice, erased_parts)
    mark_decided_before(tx, {name: offset + 1 for name, offset in last_offsets.items()})
    return rejects


def _parents_of(task: Task | UpdateTask) -> Iterable[str]:
    """A new part reads no row that its parent's erasure writes, and must still not pass it."""
    if isinstance(task, tuple):
        return (task[0].part_of,) if task[0].part_of else ()
    return (task.update.id, *task.update.aliases) if isinstance(task, UpdateTask) else ()


def _prefetch(decider: Decider, tasks: Sequence[Task | UpdateTask]) -> None:
    record_ids, readings = [], []
    for task in tasks:
        if isinstance(task, tuple):
            record_ids.append(str(task[0].id))
            readings.append(task[2])
    if len(readings) < len(tasks):
        more_ids, more_readings = expect_updates(decider.tx, [task for task in tasks if isinstance(task, UpdateTask)])
        record_ids, readings = record_ids + more_ids, readings + more_readings
    decider.prefetch(record_ids, readings)
