"""Secrets come from a variable or a file, never from a flag, which any user of the machine could list."""

import os
from pathlib import Path

from sameplace.core.errors import SameplaceError


def read_secret(name: str) -> str | None:
    """The value of SAMEPLACE_<name>, or the content of the file that SAMEPLACE_<name>_FILE names."""
    variable = f"SAMEPLACE_{name}"
    value, path = os.environ.get(variable), os.environ.get(f"{variable}_FILE")
    if value and path:
        raise SameplaceError(f"set {variable} or {variable}_FILE, not both")
    if not path:
        return value or None
    try:
        return Path(path).read_text(encoding="utf-8-sig").rstrip("\r\n")
    except OSError as error:
        raise SameplaceError(f"cannot read the file in {variable}_FILE: {error.strerror}") from None
    except UnicodeDecodeError:
        raise SameplaceError(f"the file in {variable}_FILE is not UTF-8 text") from None
