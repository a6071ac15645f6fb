import json
import socket
import subprocess
from contextlib import suppress
from urllib.parse import quote

from support.processes import started, wait_until
from support.programs import program
from support.serving import TOKEN, Client, refund_spans
from support.traffic import LIE, refund

ODD = 'v"2\\ {x="y"} 9'


def test_prometheus_scrapes_it(server, client, tmp_path_factory):
    folder = tmp_path_factory.mktemp("prometheus")
    job = {
        "job_name": "keptword",
        "scrape_interval": "1s",
        "authorization": {"credentials": TOKEN},
        "static_configs": [{"targets": [f"127.0.0.1:{client.port}"]}],
    }
    (folder / "config.yaml").write_text(json.dumps({"scrape_configs": [job]}))
    with socket.create_server(("127.0.0.1", 0)) as free:
        prometheus = Client(free.getsockname()[1])
    server.post(refund(1, 0, release="v1"), refund(2, 0, lies=True, release=ODD))
    server.work()

    def query(expression):
        with suppress(ConnectionError):
            reply = prometheus.ask(f"/api/v1/query?query={quote(expression)}", token=None)
            found = reply.json["data"]["result"] if reply.status == 200 else []
            return {item["metric"]["release"]: float(item["value"][1]) for item in found}

    flags = [f"--config.file={folder}/config.yaml", f"--storage.tsdb.path={folder}/data"]
    flags.append(f"--web.listen-address=127.0.0.1:{prometheus.port}")
    with started(program("prometheus"), *flags, stderr=subprocess.DEVNULL) as process:
        wait_until(lambda: process.poll() or query("keptword_conversations_total"))
        assert query("keptword_rejected_total / keptword_conversations_total") == {"v1": 0, ODD: 1}
        assert query(f'keptword_failures_total{{check="{LIE}"}}') == {"v1": 0, ODD: 1}


def test_a_conversation_that_goes_on_raises_each_counter_once(server, client):
    for turn in range(3):
        server.export(*refund_spans("a", lies=turn > 0, turn=turn, order=f"A-{turn}"))
        server.work()
    metrics = client.metrics()
    assert metrics['conversations_total{release="v1"}'] == metrics["stored_conversations"] == 1
    assert metrics['rejected_total{release="v1"}'] == 1


def test_releases_cannot_make_ever_more_series(server, client):
    server.post(*(refund(number, 0, release=f"v{number}") for number in range(30)))
    server.work()
    assert sum(name.startswith("conversations_total") for name in client.metrics()) == 20
