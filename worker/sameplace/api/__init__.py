"""The Python API. `docs/python.md` shows it in use."""

from sameplace.api.registers import match
from sameplace.api.store import Places, cluster, open_store
from sameplace.core.answers import Assigned, Matched, Merged, Rejected, Removed, Split, Unmatched, Unplaced
from sameplace.core.errors import NotFound, SameplaceError, StaleDecision, StoreRefused, StoreUnavailable
from sameplace.core.settings import Settings
from sameplace.engine.operators.bulk_decisions import Applied
from sameplace.engine.operators.decision_log import LogEntry
from sameplace.engine.questions.merge_preview import MergePreview
from sameplace.engine.questions.places import PlaceRow
from sameplace.engine.questions.results import ClusterInfo, Explanation, Lookup, ReviewPair, Stats
from sameplace.engine.register.building import RegisterReport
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
