"""Each primary's share and state, in the overview and the metrics."""

import pytest
from playwright.sync_api import expect

from sameplace.stores import open_store
from scripts.servers import HOST, RedisCluster
from tests.support.browser import assert_usable, card, on_each_screen, refresh
from tests.support.engines import assign, engine_on, fields
from tests.support.web import server_on

pytestmark = on_each_screen


@pytest.fixture
def cluster(tmp_path):
    with RedisCluster(tmp_path, arguments=["--cluster-node-timeout", "60000"]) as cluster:
        yield cluster


def test_each_primary_shows_its_share_and_one_that_is_down_is_named(page, cluster):
    first, _, last = (f"{HOST}:{node.port}" for node in cluster.nodes)
    with engine_on(open_store(cluster.url)) as engine, server_on(engine) as api:
        assign(engine.on(open_store(cluster.url)), *(fields(f"{number}|Alder St|Dover") for number in range(1, 400)))
        page.clock.install()
        page.goto(f"{api.url}/#/overview")
        rows = card(page, "Redis Cluster").locator("tbody tr")
        expect(rows).to_have_count(3)
        expect(rows.first).to_contain_text(f"{first}upnone8")
        assert_usable(page)
        shares = [value for name, value in api.metrics().items() if name.startswith("sameplace_node_rows")]
        assert len(shares) == 3 and max(shares) < 0.4 * sum(shares)

        cluster.nodes[-1].kill()
        refresh(page)
        expect(page.get_by_role("alert")).to_contain_text(f"no answer from {last}")
        expect(rows.last).to_contain_text("was up")
        metrics = api.metrics()
        assert (metrics[f"sameplace_node_up {first}"], metrics[f"sameplace_node_up {last}"]) == (1, 0)
