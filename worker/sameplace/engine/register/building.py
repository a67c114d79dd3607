"""From the rows of a user's register to its index, with a report of the rows that need a look."""

from collections.abc import Callable, Iterable, Sequence
from itertools import islice

from msgspec import Struct, field

from sameplace.core.answers import Rejected
from sameplace.core.errors import SameplaceError
from sameplace.core.events import Event
from sameplace.core.register.rows import Entry
from sameplace.engine.updates import Prepare
from sameplace.stores.register_index import RegisterIndex
from sameplace.wording import counted

_MOST_LISTED = 20  # faults of one kind, and rows of one fault


class RegisterRows(Struct):
    """Consecutive rows of a register. The same id on several rows gives one entry several spellings."""

    numbers: Sequence[int]
    events: Sequence[Event | Rejected]
    columns: Sequence[tuple[str, ...]]  # for each row, the values that were asked for
    id_note: str = ""  # where the ids came from, if no column was known to hold them


class Fault(Struct):
    rows: list[int]
    ids: list[str]
    reason: str = ""


class Faults(Struct):
    count: int = 0
    first: list[Fault] = []

    def add(self, fault: Fault) -> None:
        self.count += 1
        if len(self.first) < _MOST_LISTED:
            self.first.append(fault)


class RegisterReport(Struct):
    """It holds no address. `changed` counts the stored records that got another entry."""

    entries: int
    spellings: int
    left_out: Faults
    repeated_ids: Faults
    twins: Faults
    changed: int = 0
    id_note: str = ""
    bad_points: Faults = field(default_factory=Faults)

    @property
    def has_faults(self) -> bool:
        return any(faults.count for faults in (self.left_out, self.repeated_ids, self.twins, self.bad_points))

    def lines(self, row_word: str = "row") -> list[str]:
        lines = [
            f"The register has {self.entries:,} {'entry' if self.entries == 1 else 'entries'}. {self.id_note}".strip()
        ]
        kinds: tuple[tuple[Faults, str, Callable[[Fault], str]], ...] = (
            (self.left_out, f"{row_word} left out", lambda one: f"left out, as {one.reason}"),
            (self.repeated_ids, "duplicate id", lambda _: "a duplicate id, read as spellings of one entry"),
            (self.twins, "set of twins", lambda _: "twins at one address, which only coordinates or words can part"),
            (self.bad_points, "bad coordinates", lambda _: "kept without its coordinates, which are no usable point"),
        )
        for faults, name, text in kinds:
            lines += [
                f"Register {row_word}{'s' * (len(one.rows) > 1)} {', '.join(map(str, one.rows))} "
                f"(id {', '.join(map(repr, one.ids))}): {text(one)}."
                for one in faults.first
            ]
            if more := faults.count - len(faults.first):
                lines.append(f"And {more:,} more like that ({name}).")
        return lines


def build(index: RegisterIndex, batches: Iterable[RegisterRows], prepare: Prepare) -> RegisterReport:
    left_out, bad_points, id_note = Faults(), Faults(), ""
    for batch in batches:
        placed, id_note = [], batch.id_note
        for number, task, columns in zip(batch.numbers, prepare(batch.events), batch.columns, strict=True):
            if isinstance(task, Rejected):
                left_out.add(Fault([number], [task.id], task.reason))
            elif task[1] and task[2] and task[2].place:
                placed.append((number, Entry(str(task[0].id), task[1], columns), task[2].place))
                if task[1].lat == 0:
                    bad_points.add(Fault([number], [str(task[0].id)]))
            else:
                left_out.add(Fault([number], [str(task[0].id)], "it names no street, house or PO box"))
        index.add(placed)
    if not index.spellings:
        example = f"; the first, as {left_out.first[0].reason}" if left_out.count else ""
        raise SameplaceError(f"the register has no entries: {counted(left_out.count, 'row')} left out{example}")
    index.finish()
    repeated, twins = _faults(index.repeated_ids()), _faults(index.twins())
    return RegisterReport(index.entries, index.spellings, left_out, repeated, twins, 0, id_note, bad_points)


def _faults(groups: Iterable[list[tuple[int, str]]]) -> Faults:
    faults = Faults()
    for group in groups:
        listed = list(islice(group, _MOST_LISTED))
        faults.add(Fault([row for row, _ in listed], list(dict.fromkeys(id for _, id in listed))))
    return faults
