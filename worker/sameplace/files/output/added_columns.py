"""The columns that we add to a user's table."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

from sameplace.core.answers import EventAnswer
from sameplace.files.batches import Columns


@dataclass(frozen=True)
class Added:
    types: dict[str, type]
    columns: Callable[[Sequence[Any]], Columns]  # from a batch's answers

    def names_beside(self, header: Sequence[object]) -> list[str]:
        """A name that the table has already gets `sameplace_` before it."""
        taken = {str(name).strip().casefold() for name in header}
        return [_free_name(name if name not in taken else f"sameplace_{name}", taken) for name in self.types]


def distinct_names(header: Sequence[str]) -> list[str]:
    """For formats in which a column's name is its key."""
    taken: set[str] = set()
    return [_free_name(name or f"column_{number}", taken) for number, name in enumerate(header, 1)]


def _free_name(name: str, taken: set[str]) -> str:
    free = name if name not in taken else next(f"{name}_{n}" for n in count(2) if f"{name}_{n}" not in taken)
    taken.add(free)
    return free


def _cluster_columns(answers: Sequence[EventAnswer]) -> Columns:
    def column(field: str) -> list[Any]:
        return [getattr(answer, field, None) for answer in answers]

    return [
        column("cluster_id"),
        column("unit_id"),
        [answer.__struct_config__.tag for answer in answers],
        [score if score is None else float(score) for score in column("score")],
        *map(column, ("level", "leader", "reason", "id", "register_id")),
    ]


CLUSTER_COLUMNS = Added(
    {
        "cluster_id": str,
        "unit_id": str,
        "status": str,
        "score": float,
        "level": str,
        "leader": str,
        "reason": str,
        "record_id": str,
        "register_id": str,
    },
    _cluster_columns,
)
