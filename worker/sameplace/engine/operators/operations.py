"""An operator's changes. Each is logged, is safe beside running workers, and reaches the output topic.

`by` says who decides and why. `seen` gives the stamp of each cluster that the caller looked at, from
`decision_log.stamps`; the decision then raises `StaleDecision` if another one has changed these clusters since.
The first answer names the decision. There are no answers where there was nothing to change.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from typing import Any, cast

from sameplace.core.answers import Answer, EventAnswer, Removed
from sameplace.core.clusters import announcing, history, mending
from sameplace.core.clusters.decision import Decider
from sameplace.core.clusters.history import Operator
from sameplace.core.clusters.merges import PENDING_MOVES, cluster_named
from sameplace.core.clusters.unmerging import renewed_units
from sameplace.core.errors import SameplaceError, StaleDecision
from sameplace.core.events import Event, Source, check_record_ids
from sameplace.core.ids import public_id, stored_id
from sameplace.core.storage.notices import Notice
from sameplace.core.storage.rows import Decision
from sameplace.core.storage.setup import setup_of
from sameplace.core.storage.transaction import Transaction
from sameplace.engine.deciding import decide
from sameplace.engine.engine import Engine
from sameplace.engine.operators.decision_log import decision_that_pinned, logged_decision
from sameplace.engine.operators.unlogged_merges import unit_ids_before
from sameplace.engine.portions import Portions
from sameplace.engine.register.stored import add_register_ids, register_in

__all__ = ["Operator", "assign", "erase", "finish_merges", "keep_apart", "merge", "move", "split", "undo", "unmerge"]

Seen = Mapping[str, str] | None

_UNNAMED = Operator()
_ERASURES_A_COMMIT = 2000


@dataclass(frozen=True)
class Plan:
    """How a decision is made. The records that it names move in its commit or, after conflicts, in further ones."""

    begin: Callable[[Decider], list[Notice]]
    records: Sequence[Any] = ()
    move_some: Callable[[Decider, Decision, Sequence[Any]], list[Notice]] = lambda *_: []

    def try_out(self, decider: Decider) -> None:
        self.start(decider, self.records)

    def start(self, decider: Decider, some: Sequence[Any]) -> list[Notice]:
        notices = self.begin(decider)
        return notices + self.go_on(decider, notices[0].decision if notices else None, some)

    def go_on(self, decider: Decider, decision: Decision | None, some: Sequence[Any]) -> list[Notice]:
        """A move of all records is a merge, which names none. An undo that comes between two commits ends the work."""
        logged = decider.tx.decisions[decision.id] if decision else None
        return self.move_some(decider, logged, some) if logged and logged.count and not logged.undone_by else []


def erase(engine: Engine, record_ids: Sequence[str], by: Operator = _UNNAMED, seen: Seen = None) -> list[Answer]:
    """An answer for each id, followed by one for each of its parts."""
    check_record_ids(record_ids)
    return _erase(engine, [Event(id=id, op="delete") for id in record_ids], by, seen)


def assign(engine: Engine, events: Sequence[Event], by: Operator) -> list[EventAnswer]:
    """`Engine.assign` for a known sender, whose deletes are logged as erasures."""
    answers: list[EventAnswer] = []
    for are_deletes, some in groupby(events, lambda event: event.op == "delete"):
        if are_deletes:
            answers += (one for one in cast(list[Removed], _erase(engine, list(some), by, None)) if not one.part_of)
        else:
            answers += engine.assign(list(some))
    return answers


def merge(engine: Engine, merged: str, kept: str, by: Operator = _UNNAMED, seen: Seen = None) -> list[Answer]:
    """Merge one cluster into another, which keeps its id. Every record that moves gets an answer."""
    pair = stored_id(merged), stored_id(kept)
    return _decide(engine, Plan(lambda decider: mending.merge(decider.clusters, *pair, by)), seen, pair)


def unmerge(engine: Engine, merged: str, by: Operator = _UNNAMED, seen: Seen = None) -> list[Answer]:
    """Give a merged id its records back, with those of the clusters that had been merged into it."""
    return _decide(engine, unmerging(engine, stored_id(merged), by), seen)


def split(
    engine: Engine, cluster: str, record_ids: Sequence[str], by: Operator = _UNNAMED, seen: Seen = None
) -> list[Answer]:
    """Move records out of a cluster into one new cluster. A split that was cut short is finished by repeating it."""
    check_record_ids(record_ids)
    return _take_out(engine, stored_id(cluster), record_ids, None, by, seen)


def move(
    engine: Engine, record_ids: Sequence[str], to: str, by: Operator = _UNNAMED, seen: Seen = None
) -> list[Answer]:
    """Move records of one cluster to another that exists. To move all of them is to merge it."""
    check_record_ids(record_ids)
    leader = mending.leader_to_leave(engine.view(), record_ids)
    return _take_out(engine, leader, record_ids, stored_id(to), by, seen)


def keep_apart(engine: Engine, first: str, second: str, by: Operator = _UNNAMED, seen: Seen = None) -> list[Answer]:
    """Take a pair off the review list."""
    pair = stored_id(first), stored_id(second)
    return _decide(engine, Plan(lambda decider: mending.keep_apart(decider.clusters, *pair, by)), seen, pair)


def undo(engine: Engine, decision_id: str, by: Operator = _UNNAMED, seen: Seen = None) -> list[Answer]:
    """Undo a logged decision, by a new one. Undoing an undo makes the first decision anew."""
    plan, view = undoing(engine, decision_id, by), engine.view()
    undone = logged_decision(view, decision_id)
    begun = view.decisions[undone.undone_by] if undone.undone_by and undone.kind in ("split", "move") else None
    if begun and len(begun.records) < begun.count and not begun.undone_by:  # it may have been cut short
        back, now = {one.id for one in begun.records}, view.records.existing([one.id for one in undone.records])
        left = {id for id, record in now.items() if record.leader == undone.leader and record.pinned} - back
        if left:
            return _finish(engine, plan, begun, [one for one in undone.records if one.id in left], seen)
    return _decide(engine, plan, seen)


def finish_merges(engine: Engine) -> list[Answer]:
    """Announce the records that are still due an answer, such as those of a merge that was cut short."""

    def work(tx: Transaction) -> list[Notice]:
        return _announce(engine, tx, announcing.announce_moves(engine.decider(tx), engine.view()))

    answers: list[Answer] = []
    while PENDING_MOVES.get(engine.view()):
        answers += (notice.answer for notice in engine.transact(work))
    return answers


def undoing(engine: Engine, decision_id: str, by: Operator) -> Plan:
    reverse = _reverse_of(engine, logged_decision(engine.view(), decision_id), by)

    def begin(decider: Decider) -> list[Notice]:
        if later := logged_decision(decider.tx, decision_id).undone_by:
            raise StaleDecision(f"the decision is undone already, by {history.public_decision_id(later)}")
        return reverse.begin(decider)

    return replace(reverse, begin=begin)


def _reverse_of(engine: Engine, undone: Decision, by: Operator) -> Plan:
    match undone.kind:
        case "erase":
            raise SameplaceError("an erasure cannot be undone, as the text is gone: send the record again")
        case "merge":
            return unmerging(engine, undone.first, by)
        case "split" | "move":
            return Plan(
                lambda decider: mending.begin_undo_take_out(decider.clusters, undone, by),
                undone.records,
                mending.take_back,
            )
        case "keep_apart":
            return Plan(lambda decider: mending.undo_keep_apart(decider.clusters, undone, by))
        case "undo_keep_apart":
            pair = undone.first, undone.second
            return Plan(lambda decider: mending.keep_apart(decider.clusters, *pair, by, undone.id))
        case "unmerge":
            return Plan(lambda decider: _merge_again(decider, undone, by))
        case "undo_split" | "undo_move":
            if not (ids := [record.id for record in undone.records]):
                raise StaleDecision("its records have all been erased or have expired: there is nothing to move again")
            staying = mending.texts_that_stay(engine.view(), undone.second, ids)
            to = undone.first if undone.kind == "undo_move" else None
            return taking_out(undone.second, ids, to, staying, by, undone.id)


def _merge_again(decider: Decider, unmerge: Decision, by: Operator) -> list[Notice]:
    if cluster_named(decider.tx, unmerge.second) != unmerge.second:
        raise StaleDecision(f"the cluster {public_id(unmerge.second)} has been merged since: undo that first")
    return mending.merge(decider.clusters, unmerge.second, unmerge.first, by, unmerge.id)


def unmerging(engine: Engine, merged: bytes, by: Operator) -> Plan:
    def begin(decider: Decider) -> list[Notice]:
        mending.cluster_to_unmerge(decider.tx, merged)
        is_logged = history.decision_that_linked(decider.tx, merged)
        # The whole cluster is read outside the commit, where any record that joins would conflict.
        return mending.unmerge(decider.clusters, merged, by, () if is_logged else unit_ids_before(engine, merged))

    return Plan(begin)


def taking_out(
    cluster: bytes, record_ids: Sequence[str], to: bytes | None, staying: set[Source], by: Operator, undoes: bytes = b""
) -> Plan:
    """A split, or a move `to` a cluster."""
    return Plan(
        lambda decider: mending.begin_take_out(decider.clusters, cluster, record_ids, to, by, undoes),
        list(dict.fromkeys(record_ids)),
        partial(mending.take_out, staying=staying),
    )


def cut_short(tx: Transaction, record_ids: Sequence[str], to: bytes | None) -> Decision | None:
    """The split of just these records, or their move `to` a cluster, if it ended before all of them had moved."""
    named = set(record_ids)
    for leader in {record.leader for record in tx.records.existing(record_ids).values() if record.pinned}:
        made = decision_that_pinned(tx, leader)
        if made and made.count == len(named) and {record.id for record in made.records} < named and not made.undone_by:
            return made if (made.second if made.kind == "move" else None) == to else None
    return None


def _erase(engine: Engine, deletes: Sequence[Event], by: Operator, seen: Seen) -> list[Answer]:
    answers: list[Answer] = []

    def work(tx: Transaction, some: Sequence[Event]) -> list[Notice]:
        if not answers:  # an erasure that has begun is finished
            _check_stamps(tx, seen)
        # At once, as each would rewrite the entry of a large split.
        history.forget_records(tx, [str(event.id) for event in some])
        decide(engine.decider(tx), engine.prepare(some), ())
        mending.log_erasures(tx, by)
        return tx.notices

    for notices in Portions(deletes, _ERASURES_A_COMMIT).commit_rest(engine, work):
        answers += (notice.answer for notice in notices)
    return answers


def _take_out(
    engine: Engine, cluster: bytes, record_ids: Sequence[str], to: bytes | None, by: Operator, seen: Seen
) -> list[Answer]:
    begun = cut_short(view := engine.view(), record_ids, to)
    if begun and to:  # `cluster` is that of the first record, which has moved
        cluster = begun.first
    elif begun and begun.first != cluster_named(view, cluster):
        begun = None
    plan = taking_out(cluster, record_ids, to, mending.texts_that_stay(view, cluster, record_ids), by)
    if not begun:
        return _decide(engine, plan, seen)
    moved = {record.id for record in begun.records}
    return _finish(engine, plan, begun, [id for id in plan.records if id not in moved], seen)


def _finish(engine: Engine, plan: Plan, begun: Decision, rest: Sequence[Any], seen: Seen) -> list[Answer]:
    """A decision that was cut short keeps its entry in the log, and only its other records get answers."""
    _check_stamps(engine.view(), seen)
    return _go_on(engine, plan, begun, Portions(rest)) + finish_merges(engine)


def _go_on(engine: Engine, plan: Plan, decision: Decision | None, rest: Portions[Any]) -> list[Answer]:
    def work(tx: Transaction, some: Sequence[Any]) -> list[Notice]:
        return _announce(engine, tx, plan.go_on(engine.decider(tx), decision, some))

    return [notice.answer for notices in rest.commit_rest(engine, work) for notice in notices]


def _decide(engine: Engine, plan: Plan, seen: Seen, pair: Collection[bytes] = ()) -> list[Answer]:
    """A decision starts from records that have all been announced, and ends when its own have been."""
    portions = Portions(plan.records)

    def start(tx: Transaction) -> Transaction | None:
        if PENDING_MOVES.get(tx):
            return None
        _check_stamps(tx, seen, pair)
        _announce(engine, tx, plan.start(engine.decider(tx), portions.take()))
        return tx

    left_over: list[Answer] = []
    while (tx := engine.transact(start)) is None:
        left_over += finish_merges(engine)
    portions.done()
    decision = tx.notices[0].decision if tx.notices else None
    answers = [notice.answer for notice in tx.notices] + _go_on(engine, plan, decision, portions)
    answers += finish_merges(engine)
    if decision and (moves := PENDING_MOVES.get(tx)):
        # A worker's sweep, or another operator, may have announced some of the records.
        renewed = renewed_units(tx, decision.second) if decision.kind == "unmerge" else ()
        answered = {answer.id for answer in answers}
        answers += announcing.restate_moved(engine.decider(engine.view()), moves, renewed, decision.first, answered)
    return answers[:1] + left_over + answers[1:]


def _check_stamps(tx: Transaction, seen: Seen, pair: Collection[bytes] = ()) -> None:
    for cluster, stamp in (seen or {}).items():
        history.check_stamp(tx, stored_id(cluster), stamp, pair)


def _announce(engine: Engine, tx: Transaction, notices: list[Notice]) -> list[Notice]:
    """With the register's spelling, as the records' earlier answers had it."""
    notices = tx.announce(notices)
    has_entries = any(notice.record and notice.record.register_id for notice in notices)
    is_held = has_entries and (setup := setup_of(tx.head)) and setup.register
    if is_held and (register := register_in(engine.store, tx.head, engine.settings)):
        add_register_ids(register, tx, {}, engine.read)
    return notices
