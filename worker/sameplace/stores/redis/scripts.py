"""The Lua scripts, and how values pass to and from them."""

from collections.abc import Sequence
from hashlib import sha1
from importlib.resources import files
from typing import Any

import msgpack

Command = tuple[Any, ...]

SOURCES: dict[str, str] = {}  # by SHA-1, for a server that does not know a script yet


class Script:
    """The named files, one after the other. With `flags`, a full Redis refuses it before it starts, not midway."""

    def __init__(self, *names: str, flags: str | None) -> None:
        parts = [(files(__package__) / "lua" / f"{name}.lua").read_text(encoding="utf-8") for name in names]
        source = "".join(parts if flags is None else [f"#!lua flags={flags}\n", *parts])
        self._sha = sha_of(source)
        SOURCES[self._sha] = source

    def __call__(self, keys: Sequence[str | bytes], *arguments: str | bytes | int) -> Command:
        return "EVALSHA", self._sha, len(keys), *keys, *arguments


def sha_of(source: str) -> str:
    return sha1(source.encode(), usedforsecurity=False).hexdigest()


def pack(value: object) -> bytes:
    """One argument in place of thousands, in the older MessagePack that Redis's Lua reads: it has no binary type."""
    packed: bytes = msgpack.packb(value, use_bin_type=False)
    return packed


def unpack(packed: bytes) -> Any:
    """All text comes as bytes."""
    return msgpack.unpackb(packed, raw=True)


def as_dict(flat: Sequence[bytes]) -> dict[bytes, bytes]:
    """From the reply to HGETALL."""
    return dict(zip(flat[::2], flat[1::2], strict=True))
