"""Has Redis write its append-only file and its snapshot anew, which leaves out what was deleted."""

import re
import time
from contextlib import suppress
from typing import Any

from sameplace.core.errors import StoreRefused, StoreUnavailable
from sameplace.core.storage.store import Store
from sameplace.stores.redis.node import Node


def rewrite_files(node: Node, store: Store, job: str) -> int:
    """Return the number of replicas, whose files are out of reach."""
    info = _info_between_rewrites(node)
    if info["aof_enabled"]:
        _rewrite(node, store, job, "BGREWRITEAOF", "aof_rewrites", "aof_last_bgrewrite_status")
    # Only where there are snapshots, or this would make the first.
    has_snapshots = info["rdb_saves"] or (info["rdb_last_load_keys_loaded"] and not info["aof_enabled"])
    with suppress(StoreRefused), node.errors():  # CONFIG is often forbidden
        has_snapshots = has_snapshots or node.client.config_get("save").get("save")
    if has_snapshots:
        _rewrite(node, store, job, "BGSAVE", "rdb_saves", "rdb_last_bgsave_status")
    return int(info["connected_slaves"])


def _rewrite(node: Node, store: Store, job: str, command: str, runs: str, status: str) -> None:
    """`runs` and `status` are INFO's fields for the command.

    Any rewrite that began after the job will do, so where ours is forbidden, an operator's counts.
    """
    info = _info_between_rewrites(node)
    server, note = info["run_id"], f"{runs} {node.address}"
    noted_job, _, before = store.read_side("purge", [note])[note].decode().partition(" ")
    if noted_job != f"{job}-{server}":
        before = info[runs]
        with suppress(StoreUnavailable):  # Redis takes no writes after a failed snapshot
            store.write_side("purge", {note: f"{job}-{server} {before}".encode()})
    if info[runs] <= int(before) or info[status] != "ok":
        try:
            with node.errors():
                node.client.execute_command(command)
        except StoreRefused as error:
            if not re.search("in progress|child process is active", answer := str(error.__cause__)):
                raise StoreRefused(f"Redis refused {command} ({answer}): allow it, or run it yourself") from error
        info = _info_between_rewrites(node)
    if info["run_id"] != server or info[runs] <= int(before) or info[status] != "ok":
        raise StoreUnavailable(f"{command} failed: see Redis's log, and its free disk space")


def _info_between_rewrites(node: Node) -> Any:
    while (info := node.info()).get("aof_rewrite_in_progress") or info.get("rdb_bgsave_in_progress"):
        time.sleep(0.05)
    if "aof_rewrites" not in info:
        raise StoreRefused("Redis does not tell of its files through INFO: allow that, or have them rewritten yourself")
    if info["role"] != "master":
        raise node.leave_replica()
    return info
