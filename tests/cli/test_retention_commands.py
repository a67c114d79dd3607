import json
import subprocess
import time

import pytest

from sameplace.core.errors import SameplaceError
from tests.cli.test_commands import run


def test_the_age_is_the_stores_and_expired_text_leaves_its_file(tmp_path, monkeypatch):
    (events := tmp_path / "events.jsonl").write_text('{"id": "zyxid", "address": "Mrs Zyxa Lee, 12 Quince Road, Bath"}')
    (folder := tmp_path / "store").mkdir()
    state = "--state", folder / "state.db"

    def in_files(word):
        return subprocess.run(["grep", "-rqia", word, folder]).returncode == 0

    cluster = json.loads(run("cluster", events, *state, env={"SAMEPLACE_KEEP_RECORDS": "1h"}))["cluster_id"]
    assert run("retention", *state) == "Records are kept for ever.\n"
    with pytest.raises(SameplaceError, match="set an age"):
        run("expire", *state)
    assert run("retention", *state, "--keep-records", "90 Days") == "Records expire 90 days after their last event.\n"
    for wrong in ("90", "3m", "30s", "0d", "-1d", "1.5d", "off", ""):
        with pytest.raises(SameplaceError, match="as in 90d"):
            run("retention", *state, "--keep-records", wrong)
    with pytest.raises(SameplaceError, match="--shorten"):
        run("retention", *state, env={"SAMEPLACE_KEEP_RECORDS": "9d"})
    run("retention", *state, "--keep-records", "36h", "--shorten")
    run("expire", *state)
    assert in_files("zyxid") and in_files("zyxa")

    now = time.time
    monkeypatch.setattr(time, "time", lambda: now() + 37 * 3600)
    run("expire", *state)
    assert not in_files("zyx") and in_files("quince")
    assert json.loads(run("erase-place", cluster, *state))["reason"].endswith("the place is gone")
    assert not in_files("quince")
