"""Cluster and unit ids: 96 random bits, stored as bytes and published as text."""

import os
import struct

from xxhash import xxh3_128_digest

from sameplace.core.errors import NotFound

ID_BYTES = 12

_split_ids = struct.Struct(f"{ID_BYTES}s" * 256)
_unused: list[bytes] = []  # a system call for each id would cost more than the rest of it
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_unused.clear)


def new_id() -> bytes:
    while True:
        try:
            return _unused.pop()
        except IndexError:
            _unused.extend(_split_ids.unpack(os.urandom(_split_ids.size)))


def ids_in(row: bytes, size: int = ID_BYTES) -> list[bytes]:
    return [row[start : start + size] for start in range(0, len(row), size)]


def derived_id(first: bytes, second: bytes) -> bytes:
    return xxh3_128_digest(first + second)[:ID_BYTES]


def public_id(stored: bytes) -> str:
    # The letter keeps spreadsheets from reading an id such as 12e45… as a number.
    return "p" + stored.hex()


def stored_id(public: str) -> bytes:
    try:
        stored = bytes.fromhex(public.strip().lower().removeprefix("p"))
    except ValueError:
        stored = b""
    if len(stored) != ID_BYTES:
        raise NotFound("not a cluster or unit id: an id is the letter p and 24 hexadecimal digits")
    return stored
