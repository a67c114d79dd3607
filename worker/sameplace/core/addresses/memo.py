"""A bounded cache for functions of a text and a country."""

from collections.abc import Callable
from typing import Generic, TypeVar

T = TypeVar("T")


class Memo(dict[str, dict[str, T]], Generic[T]):
    """`memo(text, country)`, or faster, `memo[country][text]`. When it is full, it starts again.

    A hit touches half as much memory as one of `lru_cache`, and waiting for memory is most of what a hit costs.
    """

    def __init__(self, most: int, read: Callable[[str, str], T]) -> None:
        self._most, self._read, self._size = most, read, 0

    def __call__(self, text: str, country: str) -> T:
        return self[country][text]

    def __missing__(self, country: str) -> dict[str, T]:
        texts = self[country] = _Texts(self, country)
        return texts

    def add(self, text: str, country: str) -> T:
        if self._size >= self._most:
            self._size = 0
            self.clear()
        self._size += 1
        value = self[country][text] = self._read(text, country)
        return value


class _Texts(dict[str, T], Generic[T]):
    def __init__(self, memo: Memo[T], country: str) -> None:
        self._memo, self._country = memo, country

    def __missing__(self, text: str) -> T:
        return self._memo.add(text, self._country)
