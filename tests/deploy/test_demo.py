import os
import subprocess
import sys

from scripts.servers import ROOT, is_listening
from tests.support.waiting import wait_until
from tests.support.web import Client


def test_the_demo_prints_the_address_of_a_live_dashboard_and_leaves_nothing_behind(tmp_path):
    command = [sys.executable, "-m", "scripts.demo", "--no-docker"]
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen(command, cwd=ROOT, env=environment, stdout=subprocess.PIPE, text=True) as demo:
        try:
            addresses = (line for line in demo.stdout if "127.0.0.1:" in line)
            dashboard_port, kafka_port = (int(next(addresses).rpartition(":")[2]) for _ in range(2))

            def has_outcomes():
                outcomes = Client(dashboard_port).get("/v1/overview")["outcomes"]
                return all(map(outcomes.get, ("created", "joined", "rejected")))

            wait_until(has_outcomes, "the stream")
            assert list(tmp_path.glob("sameplace-demo-*"))
        finally:
            demo.terminate()
    assert demo.returncode == 0
    assert not (is_listening(dashboard_port) or is_listening(kafka_port) or list(tmp_path.glob("sameplace-demo-*")))
