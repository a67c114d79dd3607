"""A batch of events in, answers out; and the questions and changes that an operator can put to a store."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sameplace.engine.engine import Engine
else:
    # Loaded on first use, so that `sameplace parse` does not wait for the matcher.
    def __getattr__(name):
        if name != "Engine":
            raise AttributeError(name)
        from sameplace.engine.engine import Engine

        return Engine


__all__ = ["Engine"]
