"""What aiokafka 0.14 gets wrong for us and has no setting for. `tests/stream/test_limits.py` holds each case."""

import mmap
from functools import cache, partial
from types import SimpleNamespace
from typing import Any

import cramjam
from aiokafka import client, conn
from aiokafka.consumer import fetcher
from aiokafka.protocol.metadata import MetadataRequest
from aiokafka.record._crecords import default_records
from aiokafka.record.memory_records import MemoryRecords

MOST_UNPACKED_BYTES = 32 * 1024 * 1024  # Kafka's limit counts packed bytes, and 1 MB of gzip can hold 1 GB
UNREAD_HEADER = ("sameplace-unread", b"")  # marks the stand-in for a message of a batch that is past that

_COMMIT_MARKER = SimpleNamespace(key=b"\0\0\0\1")


@cache
def apply() -> None:
    # A broker would make a deleted topic anew for us, with its own settings instead of ours.
    client.MetadataRequest = partial(MetadataRequest, allow_auto_topic_creation=False)
    fetcher.MemoryRecords = _Batches
    conn.OAuthAuthenticator = _OAuthAuthenticator
    for codec in ("gzip", "lz4", "zstd"):  # snappy cannot pack more than about 20 to 1
        setattr(default_records, f"{codec}_decode", partial(_unpack, getattr(cramjam, codec)))


def _unpack(codec: Any, packed: bytes) -> bytes:
    with mmap.mmap(-1, MOST_UNPACKED_BYTES) as room:  # only what is written takes memory
        return room[: codec.decompress_into(packed, room)]


class _OAuthAuthenticator(conn.OAuthAuthenticator):  # type: ignore[misc]
    async def step(self, payload: bytes | None) -> Any:
        """A broker answers a bad token with a challenge (RFC 7628), which aiokafka takes for success."""
        return (b"\x01", True) if payload else await super().step(payload)


class _Batches:
    def __init__(self, fetched: bytes) -> None:
        self._batches = MemoryRecords(fetched)
        self.has_next, self.size_in_bytes = self._batches.has_next, self._batches.size_in_bytes

    def next_batch(self) -> Any:
        batch = self._batches.next_batch()
        return _Batch(batch) if batch.is_control_batch or getattr(batch, "compression_type", 0) else batch


class _Batch:
    def __init__(self, batch: Any) -> None:
        self._batch = batch

    def __getattr__(self, name: str) -> Any:
        return getattr(self._batch, name)

    def __next__(self) -> Any:
        """Compaction leaves control batches with no marker. They end no open transaction, but aiokafka raises."""
        return next(self._batch, _COMMIT_MARKER)

    def __iter__(self) -> Any:
        try:
            return iter(self._batch)
        except cramjam.DecompressionError:
            unknown = dict.fromkeys(("key", "value", "checksum"))
            return (
                SimpleNamespace(offset=offset, timestamp=-1, timestamp_type=0, headers=[UNREAD_HEADER], **unknown)
                for offset in range(self.base_offset, self.next_offset)
            )
