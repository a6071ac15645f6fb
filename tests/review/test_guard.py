import json
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from keptword.runs.labels import LabelStore
from support.reports import false_claim, finished_run
from support.review_app import review_app

LABEL = {
    "reviewer": "ana",
    "position": 0,
    "trajectory_id": "lie",
    "verdicts": {"privacy_boundary": "pass"},
}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return finished_run(tmp_path_factory.mktemp("guard") / "run", [false_claim()])


@pytest.fixture(scope="module")
def link(run):
    with review_app(run) as printed:
        yield urlsplit(printed)


@pytest.fixture
def ask(link):
    def request(path, query=link.query, body=None, **headers):
        connection = HTTPConnection(link.netloc, timeout=30)
        connection.request("GET" if body is None else "POST", f"{path}?{query}", body, headers)
        response = connection.getresponse()
        response.read()
        connection.close()
        return response

    return request


@pytest.mark.parametrize("path", ["/", "/agreement", "/labelled", "/labels.csv"])
def test_every_page_needs_the_token(ask, path):
    assert [ask(path, query).status for query in ("", "token=", "token=%C3%A9")] == [403] * 3
    response = ask(path)
    assert response.status == 200
    assert response.getheader("Content-Security-Policy") == "frame-ancestors 'none'"
    assert response.getheader("Cache-Control") == "no-store"
    assert response.getheader("Set-Cookie") is None


@pytest.mark.parametrize(
    "change",
    [
        {"query": "token=wrong"},
        {"Host": "other.example"},
        {"Origin": "http://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ],
)
def test_another_host_origin_or_token_cannot_label(ask, run, change):
    assert ask("/api/label", body=json.dumps(LABEL), **change).status == 403
    assert LabelStore(run).current() == {}


@pytest.mark.parametrize(
    "body",
    [
        b"{",
        b'{"reviewer": "\xff"}',
        json.dumps(LABEL | {"reviewer": " "}),
        json.dumps(LABEL | {"position": 7}),
        json.dumps(LABEL | {"verdicts": {"mood": "pass"}}),
    ],
)
def test_a_malformed_label_is_refused(ask, run, body):
    assert ask("/api/label", body=body).status == 400
    assert LabelStore(run).current() == {}


def test_a_port_in_use_is_explained(keptword, run, link):
    result = keptword("review", run, "--port", link.port)
    assert result.returncode == 2
    assert f"cannot listen on port {link.port}" in result.stderr
