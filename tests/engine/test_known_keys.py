"""Stores go on with wrong keys if the code gives an address other ones under the same version.

After a change of rules, tables or model, `python -m tests.engine.test_known_keys` writes the file anew. It refuses
other keys under the same version: raise `RULES_VERSION` first.
"""

import json
import shutil
from pathlib import Path

import msgspec
import pytest
from msgspec.structs import astuple

from sameplace.core import addresses
from sameplace.core.storage.rows import Leader
from sameplace.engine.keys_version import tables_hash
from sameplace.stores import open_store
from tests.support.engines import dump, engine_on, put

KNOWN = Path(__file__).with_name("known_keys.json")


def keys_of(address):
    """All that is stored of its reading: blocking keys with their texts, the leader, and the unit."""
    with engine_on(open_store(None)) as engine:
        put(engine, "a", address, country=None)
        tx = engine.view()
        blocks = {str(key): [text for text, _ in tx.blocks[key]] for key in sorted(dump(engine.store)["blocks"])}
        record = tx.records["a"]
        leader = astuple(tx.leaders[record.leader])[: Leader.__struct_fields__.index("address")]  # the rest is no key
        return json.loads(msgspec.json.encode([blocks, leader, record.unit]))


def present(lines):
    return {"version": engine_on(None).keys_version} | {address: keys_of(address) for address in lines}


def test_known_addresses_keep_their_keys_while_the_version_stays():
    known = json.loads(KNOWN.read_bytes())
    assert present(list(known)[1:]) == known, __doc__


@pytest.mark.parametrize(
    ("name", "added", "changes"),
    [
        ("data/languages.toml", "added = 'word'", True),
        ("data/words.toml", "added = 'word'", True),
        ("countries/cz.toml", "number_first = true", True),
        ("countries/cz.toml", "# a comment", False),
    ],
)
def test_editing_a_shipped_table_changes_the_version(name, added, changes, tmp_path):
    folder = shutil.copytree(Path(addresses.__file__).parent, tmp_path / "addresses")
    before = tables_hash(folder)
    (folder / name).write_text(f"{added}\n{(folder / name).read_text('utf-8')}", "utf-8")
    assert (tables_hash(folder) != before) == changes


if __name__ == "__main__":
    known = json.loads(KNOWN.read_bytes())
    now = present(list(known)[1:])
    if now["version"] == known["version"] and any(keys and keys != now[line] for line, keys in known.items()):
        raise SystemExit("addresses have other keys under the same version: raise RULES_VERSION")
    lines = (f"{json.dumps(line, ensure_ascii=False)}: {json.dumps(keys)}" for line, keys in now.items())
    KNOWN.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")
