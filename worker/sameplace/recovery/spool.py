"""Sorts published answers by version. A restore can hold more of them than fit in memory."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import msgspec

from sameplace.core.answers import Answer
from sameplace.core.errors import SameplaceError
from sameplace.core.storage.notices import Notice
from sameplace.recovery.answer_log import unpack_header

NOTICES_AT_ONCE = 2000
BYTES_AT_ONCE = 2 * 1024 * 1024

_decode_answer = msgspec.json.Decoder(Answer).decode


class Spool:
    def __init__(self) -> None:
        # With no name, SQLite stays in memory while it can, and then uses a file that it has already unlinked.
        self._database = sqlite3.connect("")
        self._database.execute("PRAGMA cache_size = -32000")
        self._database.execute("CREATE TABLE answers (version INTEGER PRIMARY KEY, answer BLOB, header BLOB)")
        self.version = 0  # of the last answer taken

    def add(self, answers: Iterable[tuple[int, bytes, bytes]]) -> None:
        """Each is a version, an answer and its packed header. A repeat is dropped."""
        with _disk_errors():
            self._database.executemany("INSERT OR IGNORE INTO answers VALUES (?, ?, ?)", answers)

    def take(self) -> list[Notice]:
        """The next few in order of version, and none at the end."""
        notices, size = [], 0
        query = "SELECT * FROM answers WHERE version > ? ORDER BY version LIMIT ?"
        with _disk_errors():
            for version, answer, packed in self._database.execute(query, (self.version, NOTICES_AT_ONCE)):
                header, self.version = unpack_header(packed), version
                notices.append(
                    Notice(
                        _decode_answer(answer),
                        header.record,
                        header.position,
                        b"",
                        header.out_of,
                        header.register,
                        header.decision,
                        header.retention,
                    )
                )
                if (size := size + len(answer)) >= BYTES_AT_ONCE:
                    break
        return notices

    def close(self) -> None:
        self._database.close()


@contextmanager
def _disk_errors() -> Iterator[None]:
    try:
        yield
    except sqlite3.OperationalError as error:
        raise SameplaceError(f"cannot sort the output topic in the temporary folder (TMPDIR): {error}") from None
