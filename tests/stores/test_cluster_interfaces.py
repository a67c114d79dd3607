"""The commands, the HTTP API and Python, each given a cluster's URL."""

import json

import sameplace as api
from tests.files.running import sameplace
from tests.support.web import client_of, start_serve


def test_every_interface_works_on_one_cluster_store(cluster_url, tmp_path, monkeypatch):
    def run(*arguments):
        result = sameplace(*arguments, "--state", cluster_url)
        assert result.code == 0, result.err
        return result

    def counts():
        stats = json.loads(run("stats").out)
        return stats["places"], stats["records"]

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SAMEPLACE_COUNTRY", "US")
    (tmp_path / "points.csv").write_text('id,address\np1,"12 Alder Street, Dover, DE 19901"\n')
    (tmp_path / "orders.csv").write_text('id,address\na,"12 Alder St, Dover"\nb,"15 Alder St, Dover"\n')
    server = start_serve(cluster_url, tmp_path / "log")
    try:
        run("register", "points.csv")
        assert [row["register_id"] for row in run("match", "orders.csv").rows] == ["p1", ""]
        first, second = (row["cluster_id"] for row in run("cluster", "orders.csv").rows)
        assert client_of(server).assign(c="12 Alder Street, Dover DE")[0]["cluster_id"] == first
    finally:
        server.stop()
    with api.open_store(cluster_url) as places:
        assert places.assign("15 Alder Street, Dover", "d").cluster_id == second
    for output in (run("places").out, run("export").out, run("lookup", "15 Alder St, Dover").out):
        assert second.encode() in output

    run("merge", second, first)
    assert json.loads(run("show", second).out)["cluster_id"] == first and counts() == (1, 4)
    run("unmerge", second)
    run("reindex")
    assert json.loads(run("show", second).out)["cluster_id"] == second and not run("review").out
    run("erase", "b", "d")
    assert counts() == (1, 2) and b"15 Alder" not in run("export").out
    assert len(run("decisions").out.splitlines()) >= 3
