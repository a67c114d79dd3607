import socket
import subprocess
import sys

from sameplace.stores import open_store
from scripts.servers import HOST
from tests.support.engines import engine_on, put
from tests.support.waiting import wait_until
from tests.support.web import TOKEN, client_of, server_on, start_serve


def failure(*arguments):
    done = subprocess.run([sys.executable, "-m", "sameplace", "serve", *arguments], capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1), done.stderr
    return done.stderr


def test_serve_needs_no_kafka_and_logs_neither_addresses_nor_the_token(tmp_path):
    state, log = tmp_path / "places.db", tmp_path / "log"
    with engine_on(open_store(state)) as engine:
        first = put(engine, "first", "12 Main Street, Dover, DE 19901")
    server = start_serve(state, log, TOKEN)
    try:
        api = client_of(server, TOKEN)
        assert api.assign(second="12 Main St, Dover DE")[0]["cluster_id"] == first.cluster_id
        assert api.get("/v1/records/second")["cluster_id"] == first.cluster_id
        with socket.create_connection((HOST, api.port)) as connection:
            connection.sendall(b"12 Main St, Dover\r\n\r\n")
            assert b" 400 " in connection.recv(100)
    finally:
        server.stop()
    assert not any(text in server.stderr for text in ("Main", "second", TOKEN))


def test_the_last_commit_before_a_pause_reaches_the_largest_clusters(api):
    api.assign(a="12 Main Street, Dover, DE 19901")
    api.assign(**dict.fromkeys("bcd", "7 Oak Avenue, Dover, DE 19901"))
    wait_until(lambda: [one["records"] for one in api.get("/v1/stats")["largest"]] == [3], "the cluster to be listed")


def test_after_the_preload_a_search_that_finds_nothing_opens_no_file():
    script = """
import sys
from sameplace.engine.questions import search
from sameplace.engine.engine import Engine
from sameplace.stores import open_store

search.preload(engine := Engine(open_store(None)))
sys.addaudithook(lambda event, arguments: event == "open" and print(arguments[0]))
for text in ("314 Elm St, Exton, PA 19341, US", "Calle Mayor 20, 45516 Toledo, ES", "5 Foo St, Bar, Ruritania"):
    assert not search.find(engine, text).clusters
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == ""


def test_serve_names_a_missing_store_and_a_busy_port(tmp_path):
    assert "--state" in failure()
    with socket.create_server((HOST, 0)) as busy:
        address = f"{HOST}:{busy.getsockname()[1]}"
        assert f"cannot listen on {address}" in failure("--state", tmp_path / "places.db", "--http", address)


def test_a_second_server_on_the_default_port_takes_a_free_one(engine, api):
    with server_on(engine, port=api.port) as second:
        assert second.port != api.port
        assert second.send("GET", "/healthz").status == 200


def test_a_register_is_served_with_no_store(tmp_path):
    (register := tmp_path / "points.csv").write_text('id,address\np1,"12 Main Street, Dover, DE 19901"\n')
    server = start_serve(register, tmp_path / "log", option="--register")
    try:
        assert client_of(server, None).post("/v1/match", {"address": "12 Main St, Dover"})["register_id"] == "p1"
    finally:
        server.stop()
