"""Stores go on with wrong keys if the code gives an address other ones under the same version.

After a change of rules, tables or model, `python -m tests.engine.test_known_keys` writes the file anew. It refuses
other keys under the same version: raise `RULES_VERSION` first.
"""

import json
from pathlib import Path

import msgspec
import pytest

from sameplace.core.addresses import tables
from sameplace.core.settings import Settings
from sameplace.engine.keys_version import keys_version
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
        return json.loads(msgspec.json.encode([blocks, tx.leaders[record.leader], record.unit]))


def present(addresses):
    return {"version": engine_on(None).keys_version} | {address: keys_of(address) for address in addresses}


def test_known_addresses_keep_their_keys_while_the_version_stays():
    known = json.loads(KNOWN.read_bytes())
    assert present(list(known)[1:]) == known, __doc__


@pytest.mark.parametrize("name", ["countries", "languages", "towns", "words"])
def test_editing_a_shipped_word_list_changes_the_version(name, monkeypatch):
    before = keys_version(Settings(), "model")
    monkeypatch.setitem(tables.table(name), "added", "word")
    assert keys_version(Settings(), "model") != before


if __name__ == "__main__":
    known = json.loads(KNOWN.read_bytes())
    now = present(list(known)[1:])
    if now["version"] == known["version"] and any(keys and keys != now[line] for line, keys in known.items()):
        raise SystemExit("addresses have other keys under the same version: raise RULES_VERSION")
    lines = (f"{json.dumps(line, ensure_ascii=False)}: {json.dumps(keys)}" for line, keys in now.items())
    KNOWN.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")
