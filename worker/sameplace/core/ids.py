"""Cluster and unit ids: 96 random bits, stored as bytes and published as text."""

import os

from sameplace.core.errors import NotFound

ID_BYTES = 12


def new_id() -> bytes:
    return os.urandom(ID_BYTES)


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
