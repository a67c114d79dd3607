"""An `Enum` for code that names its members dozens of times an event. Python 3.11 takes 150 ns to look one up."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

__all__ = ["Constants"]

if TYPE_CHECKING:
    from enum import Enum as Constants
else:

    class _WithMembers(type):
        def __init__(cls, class_name: str, bases: tuple[type, ...], body: dict[str, Any]) -> None:
            cls.__members__ = {}
            for name in filter(str.isupper, body):
                member = cls.__members__[name] = cls(*value) if isinstance(value := body[name], tuple) else cls(value)
                member.name = name
                setattr(cls, name, member)

        def __iter__(cls) -> Iterator[Any]:
            return iter(cls.__members__.values())

    class Constants(metaclass=_WithMembers):
        def __reduce_ex__(self, protocol: int) -> tuple[Any, ...]:  # a copy is the member itself
            return getattr, (type(self), self.name)
