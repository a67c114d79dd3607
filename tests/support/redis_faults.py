"""The ways in which a Redis loses writes."""

import shutil

import redis

from tests.support.waiting import wait_until


def snapshot(server):
    with redis.Redis.from_url(server.url, socket_timeout=None) as client:
        wait_until(lambda: _saved(client))
    return (server.folder / "dump.rdb").read_bytes()


def _saved(client):
    """Redis refuses while it writes a snapshot for a purge or a replica."""
    try:
        return client.save()
    except redis.ResponseError as error:
        if "in progress" not in str(error):
            raise
        return False


def wipe(server):
    _replace_data(server, None)


def roll_back(server, saved):
    _replace_data(server, saved)


def _replace_data(server, saved):
    server.kill()
    log_folder = server.folder / "appendonlydir"
    shutil.rmtree(log_folder)
    if saved:
        log_folder.mkdir()
        (log_folder / "appendonly.aof.1.base.rdb").write_bytes(saved)
        (log_folder / "appendonly.aof.manifest").write_text("file appendonly.aof.1.base.rdb seq 1 type b\n")
    server.start()
