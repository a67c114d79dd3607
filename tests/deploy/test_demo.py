import re
import secrets
import subprocess
import sys

from scripts.servers import ROOT, is_listening
from tests.support.waiting import wait_until
from tests.support.web import Client


def test_the_demo_prints_the_address_of_a_live_dashboard_and_stops_its_worker(brokers, redis_url):
    options = ["--brokers", brokers, "--state", redis_url, "--name", f"demo-{secrets.token_hex(4)}"]
    command = [sys.executable, "-m", "scripts.demo", *options]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, text=True) as demo:
        try:
            line = next(line for line in demo.stdout if "dashboard" in line)
            dashboard = Client(int(re.search(r":(\d+)$", line)[1]))

            def has_outcomes():
                return all(map(dashboard.get("/v1/overview")["outcomes"].get, ("created", "joined", "rejected")))

            wait_until(has_outcomes, "the stream")
        finally:
            demo.terminate()
    assert demo.returncode == 0
    assert not is_listening(dashboard.port)
