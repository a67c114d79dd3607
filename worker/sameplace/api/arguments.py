"""What callers pass, as the engine takes it."""

import os
import secrets
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from sameplace.core.errors import SameplaceError
from sameplace.core.events import Event, convert_event, unless_rejected
from sameplace.engine.operators import decision_log, operations
from sameplace.files.columns.cells import field_texts
from sameplace.files.columns.dicts import as_event

AddressInput = str | Mapping[str, Any]  # free text, or the keys of an address event
ColumnNames = Mapping[str, str | int | Sequence[str | int] | None]
FilePath = str | os.PathLike[str]
RegisterInput = Any  # a file's path, or a pandas or polars frame
Seen = Mapping[str, str] | None  # from `stamps` or a preview: raises StaleDecision if those clusters were changed since
RecordIds = str | int | Iterable[str | int]
Frame = TypeVar("Frame")


def operator(actor: str, reason: str) -> operations.Operator:
    return operations.Operator(actor or decision_log.account_name(), reason)


def record_ids(ids: RecordIds) -> list[str]:
    return list(map(record_id, ids)) if isinstance(ids, Iterable) and not isinstance(ids, str) else [record_id(ids)]


def record_id(id: object) -> str:
    """As `assign` and frames read it: pandas holds 17 as 17.0 once a column has a gap."""
    if isinstance(id, str):
        return str(id)
    [text], faults = field_texts("id", [id])
    if faults or not text or isinstance(id, Collection):
        raise SameplaceError("a record's id is one text or number")
    return text


def user_path(file: FilePath) -> Path:
    return Path(file).expanduser()


def chosen_columns(columns: ColumnNames | None) -> dict[str, list[str]]:
    if columns is not None and not hasattr(columns, "items"):
        raise TypeError(f'columns is a dict such as {{"address": "Ship to"}}, not {type(columns).__name__}')
    return {field: column_names(names) for field, names in (columns or {}).items()}


def column_names(names: str | int | Sequence[str | int] | None) -> list[str]:
    return [] if names is None else [str(names)] if isinstance(names, str | int) else list(map(str, names))


def event_fields(address: Any) -> Mapping[str, Any]:
    if isinstance(address, str):
        return {"address": str(address)}  # NumPy's text is a subclass, which is not JSON
    if isinstance(address, bytes):
        return {"address": address.decode(errors="surrogateescape")}
    if isinstance(address, Mapping):
        return as_event(address)
    return as_event(dict(address)) if hasattr(address, "keys") else {"address": address}  # as a row of pandas has


def valid_event(address: AddressInput) -> Event:
    return unless_rejected(convert_event(event_fields(address), secrets.token_hex(12)))
