"""Parsing and deciding an `Update`: several records of one message, or a row whose address may not have changed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from sameplace.core.answers import EventAnswer, Rejected, Removed
from sameplace.core.clusters import parts
from sameplace.core.clusters.decision import Decider
from sameplace.core.events import DoubtfulEvent, Event, Source, source_of
from sameplace.core.reading import Reading
from sameplace.core.storage.transaction import Transaction
from sameplace.core.updates import Update, lacks_text, name_of_part, with_stored_text

Parsed = tuple[Event, Source, Reading]
# An event that has been parsed, so that a conflict costs only its decision.
Task = Rejected | Parsed | tuple[Event, None, None]
Prepare = Callable[[Sequence[Event | Rejected]], list[Task]]


@dataclass(slots=True)
class UpdateTask:
    update: Update
    parsed: list[Parsed | None]  # for each event; None where it looked unchanged, or needs the stored text
    prepare: Prepare
    default_country: str
    redacts: bool


def prepare_inputs(
    inputs: Sequence[Event | Rejected | Update],
    prepare: Prepare,
    view: Callable[[], Transaction],
    default_country: str,
    redacts: bool,
) -> Sequence[Task | UpdateTask]:
    """What the store holds now only spares the parser. The decision looks again."""
    updates = [one for one in inputs if isinstance(one, Update)]
    if not updates:
        return prepare(inputs)  # type: ignore[arg-type]
    quiet = [str(event.id) for update in updates if update.is_quiet for event in update.events]
    stored = view().records.existing(quiet) if quiet else {}

    def can_wait(update: Update, event: Event) -> bool:
        if update.has_unavailable and lacks_text(event):
            return True
        record = stored.get(str(event.id)) if update.is_quiet else None
        return record is not None and record.source == source_of(event, default_country)

    wanted: list[Event | Rejected] = []
    for one in inputs:
        wanted += [event for event in one.events if not can_wait(one, event)] if isinstance(one, Update) else [one]
    tasks = dict(zip(map(id, wanted), prepare(wanted), strict=True))
    return [
        UpdateTask(one, [_parsed(tasks.get(id(event))) for event in one.events], prepare, default_country, redacts)
        if isinstance(one, Update)
        else tasks[id(one)]
        for one in inputs
    ]


def expect_updates(tx: Transaction, tasks: Sequence[UpdateTask]) -> tuple[list[str], list[Reading | None]]:
    """The records that they will place or erase, for `Decider.prefetch`."""
    updates = [task.update for task in tasks]
    parents = [id for one in updates if one.names or one.is_delete for id in (one.id, *one.aliases)]
    parts.expect_lists(tx, parents)
    tx.records.expect(alias for update in updates for alias in update.aliases)
    tx.records.expect(str(event.id) for update in updates for event in update.events)
    placed = [parsed for task in tasks for parsed in task.parsed if parsed]
    erased = [id for update in updates for id in _to_erase(tx, update)]
    return [str(event.id) for event, _, _ in placed] + erased, [one[2] for one in placed] + [None] * len(erased)


def decide_update(decider: Decider, task: UpdateTask, is_answered: Callable[[str], bool]) -> list[EventAnswer]:
    """`is_answered` tells the records that a recovery has put back as this message, or a later one, left them."""
    tx, update = decider.tx, task.update
    if update.aliases:
        if any(map(is_answered, update.aliases)):
            return []
        update = _under_stored_alias(tx, update)
    changed: list[Parsed] = []
    for event, parsed in zip(update.events, task.parsed, strict=True):
        if is_answered(record_id := str(event.id)):
            continue
        record = tx.records[record_id]
        stored = record.source if record else None
        if parsed is None:
            whole = with_stored_text(event, stored, task.redacts) if update.has_unavailable else event
            if isinstance(whole, Rejected):
                return [replace(whole, id=update.id)]
            if update.is_quiet and stored == source_of(whole, task.default_country):
                continue
            parsed = _parsed(task.prepare([whole])[0])
            assert parsed
        checked, source, reading = parsed
        if isinstance(checked, DoubtfulEvent) and (rejected := checked.rejection(reading.place)):
            return [replace(rejected, id=update.id)]
        if event.op == "insert" and stored and stored.without_point() != source.without_point():
            return [decider.upsert(record_id, source, reading, may_replace=False)]
        if event.op == "insert" and stored:
            source = stored  # its point is not replaced either
        if not (update.is_quiet and stored == source):
            changed.append((event, source, reading))
    answers: list[EventAnswer] = []
    for event, source, reading in changed:
        answers.append(answer := decider.upsert(str(event.id), source, reading, event.part_of))
        answer.meta = event.meta
    return answers + _erase(decider, update, is_answered, needs_answer=not (answers or update.is_quiet))


def _erase(decider: Decider, update: Update, is_answered: Callable[[str], bool], needs_answer: bool) -> list[Removed]:
    """Each part by an answer of its own, so that a recovery can tell which of them were published."""
    tx, answers = decider.tx, []
    for record_id in _to_erase(tx, update):
        if is_answered(record_id):
            needs_answer = False
        elif record_id != update.id:
            answers += [replace(answer, part_of=update.id) for answer in decider.delete(record_id)]
        elif tx.records[record_id] or (needs_answer and not answers):
            answers += decider.delete(record_id)
    for answer in answers:
        answer.meta = update.meta
    return answers


def _to_erase(tx: Transaction, update: Update) -> list[str]:
    if update.is_delete:
        return [*parts.parts_of(tx, update.id), update.id]
    if not update.names:
        return []
    kept = {event.id for event in update.events}
    return [
        id for id in parts.parts_of(tx, update.id) if id not in kept and name_of_part(update.id, id) in update.names
    ]


def _under_stored_alias(tx: Transaction, update: Update) -> Update:
    for alias in update.aliases:
        if tx.records[alias] or (update.is_delete and parts.parts_of(tx, alias)):
            return replace(update, id=alias, events=tuple(replace(event, id=alias) for event in update.events))
    return update


def _parsed(task: Task | None) -> Parsed | None:
    return None if task is None or isinstance(task, Rejected) or task[1] is None else task
