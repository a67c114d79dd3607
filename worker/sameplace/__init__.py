"""Group raw postal addresses into places, in one pass.

The names of `sameplace.api` are loaded when one is first used, so that importing the package costs nothing.
"""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sameplace.api import *  # noqa: F403
else:

    def __getattr__(name: str) -> object:
        is_module = name.isidentifier() and find_spec(f"sameplace.{name}")  # `from sameplace import stores`
        if is_module or name not in ("__all__", *__dir__()):
            raise AttributeError(f"module 'sameplace' has no attribute {name!r}")
        return getattr(import_module("sameplace.api"), name)

    def __dir__() -> list[str]:
        return import_module("sameplace.api").__all__
