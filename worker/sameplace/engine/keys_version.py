"""Names all that a stored address's keys depend on. A store whose version differs is refused until `reindex`."""

from importlib.resources import files

import msgspec
from xxhash import xxh32_hexdigest

from sameplace.core import addresses
from sameplace.core.addresses.place import RULES_VERSION
from sameplace.core.addresses.tables import table
from sameplace.core.settings import Settings

_TABLES = files(addresses) / "data"


def keys_version(settings: Settings, model: str) -> str:
    """The code's part is `RULES_VERSION`, which `tests/engine/test_known_keys.py` holds to the keys that it gives."""
    names = sorted(file.name.removesuffix(".toml") for file in _TABLES.iterdir() if file.name.endswith(".toml"))
    shipped = xxh32_hexdigest(msgspec.json.encode(list(map(table, names))))
    town_letters = settings.town_letters if settings.method == "jaro-winkler" else None
    own = msgspec.json.encode([settings.abbreviations, settings.town_aliases, town_letters], order="sorted")
    return f"rules-{RULES_VERSION} tables-{shipped} {model} words-{xxh32_hexdigest(own)}"
