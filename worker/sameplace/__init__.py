"""Group raw postal addresses into places, in one pass.

The names of `sameplace.api` are loaded when one is first used, so that importing the package costs nothing.
"""

from importlib import import_module

TYPE_CHECKING = False  # type checkers take it as true, and `typing` need not be loaded
if TYPE_CHECKING:
    from sameplace.api import (
        Assigned,
        ClusterInfo,
        Explanation,
        Lookup,
        NotFound,
        Parsed,
        Places,
        Rejected,
        Removed,
        SameplaceError,
        Settings,
        Stats,
        StoreRefused,
        StoreUnavailable,
        Unplaced,
        cluster,
        open_store,
    )

__all__ = [
    "Assigned",
    "ClusterInfo",
    "Explanation",
    "Lookup",
    "NotFound",
    "Parsed",
    "Places",
    "Rejected",
    "Removed",
    "SameplaceError",
    "Settings",
    "Stats",
    "StoreRefused",
    "StoreUnavailable",
    "Unplaced",
    "cluster",
    "open_store",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'sameplace' has no attribute {name!r}")
        return getattr(import_module("sameplace.api"), name)

    def __dir__() -> list[str]:
        return __all__
