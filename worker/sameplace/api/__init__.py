"""The Python API. `docs/python.md` shows it in use."""

from sameplace.api.registers import match
from sameplace.api.store import Places, cluster, open_store
from sameplace.core.answers import Assigned, Matched, Merged, Rejected, Removed, Split, Unmatched, Unplaced
from sameplace.core.errors import NotFound, SameplaceError, StaleDecision, StoreRefused, StoreUnavailable
from sameplace.core.settings import Settings
from sameplace.engine.bulk_decisions import Applied
from sameplace.engine.decision_log import LogEntry
from sameplace.engine.merge_preview import MergePreview
from sameplace.engine.places import PlaceRow
from sameplace.engine.register.building import RegisterReport
from sameplace.engine.results import ClusterInfo, Explanation, Lookup, ReviewPair, Stats
from sameplace.files.parsing import Parsed

__all__ = [
    "Applied",
    "Assigned",
    "ClusterInfo",
    "Explanation",
    "LogEntry",
    "Lookup",
    "Matched",
    "MergePreview",
    "Merged",
    "NotFound",
    "Parsed",
    "PlaceRow",
    "Places",
    "RegisterReport",
    "Rejected",
    "Removed",
    "ReviewPair",
    "SameplaceError",
    "Settings",
    "Split",
    "StaleDecision",
    "Stats",
    "StoreRefused",
    "StoreUnavailable",
    "Unmatched",
    "Unplaced",
    "cluster",
    "match",
    "open_store",
]
