"""Names all that a stored address's keys depend on. A store whose version differs is refused until `reindex`."""

import re
from importlib.resources import files
from importlib.resources.abc import Traversable

import msgspec
from xxhash import xxh32_hexdigest

from sameplace.core import addresses
from sameplace.core.addresses.place import RULES_VERSION
from sameplace.core.settings import Settings

REDACTED = " redacted"

_COMMENTS_AND_EXAMPLES = re.compile(rb"(?m)^#.*|^\[examples[\s\S]*")


def keys_version(settings: Settings, model: str) -> str:
    """The code's part is `RULES_VERSION`, which `tests/engine/test_known_keys.py` holds to the keys that it gives."""
    town_letters = settings.town_letters if settings.method == "jaro-winkler" else None
    own = msgspec.json.encode([settings.abbreviations, settings.town_aliases, town_letters], order="sorted")
    version = f"rules-{RULES_VERSION} tables-{tables_hash(files(addresses))} {model} words-{xxh32_hexdigest(own)}"
    return version + REDACTED * settings.redact


def tables_hash(folder: Traversable) -> str:
    tables = [
        file for name in ("countries", "data") for file in (folder / name).iterdir() if file.name.endswith(".toml")
    ]
    words = (
        b" ".join((file.name.encode(), *_COMMENTS_AND_EXAMPLES.sub(b"", file.read_bytes()).split()))
        for file in sorted(tables, key=lambda file: file.name)
    )
    return xxh32_hexdigest(b"\n".join(words))
