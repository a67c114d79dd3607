"""The ways in which a Redis loses writes."""

import shutil

import redis


def snapshot(server):
    with redis.Redis.from_url(server.url, socket_timeout=None) as client:
        client.save()
    return (server.folder / "dump.rdb").read_bytes()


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
