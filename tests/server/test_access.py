import gzip
import json
import zlib

from keptword.server import access
from support.serving import TOKEN
from support.traffic import refund

POSTED = ("/v1/traces", "/v1/logs", "/v1/conversations", "/v1/guard/reply", "/v1/guard/call")
READ = ("/", "/metrics", "/conversations/1", "/v1/trend", "/v1/rollouts/v2/arm")


def test_everything_but_the_health_check_needs_the_token(server, client):
    for token in (None, "wrong", TOKEN[:-1], f"{TOKEN}é"):
        assert {client.ask(path, refund(1, 0), token).status for path in POSTED} == {401}
        assert {client.ask(path, token=token).status for path in READ} == {401}
    assert client.metrics()["waiting_conversations"] == 0
    assert client.ask("/healthz", token=None).status == 200
    page = client.ask(f"/?token={TOKEN}", token=None)
    assert (page.status, page.headers["referrer-policy"]) == (200, "no-referrer")


def test_a_request_is_limited_before_and_after_unpacking(client, monkeypatch):
    monkeypatch.setattr(access, "MOST_BYTES", 10_000)
    fitting = json.dumps(refund(1, 0)).encode().ljust(10_000)
    for pack, encoding in (
        (bytes, "identity"),
        (gzip.compress, "gzip"),
        (zlib.compress, "deflate"),
    ):
        for body, status in ((fitting, 200), (fitting + b" ", 413)):
            reply = client.ask("/v1/conversations", pack(body), content_encoding=encoding)
            assert reply.status == status
    assert client.ask("/v1/guard/reply", fitting + b" ").status == 413


def test_a_body_that_cannot_be_unpacked_is_explained(client):
    packed = gzip.compress(b"{}")
    assert "cut short" in client.ask("/v1/traces", packed[:-4]).json["message"]
    assert client.ask("/v1/traces", b"{}", content_encoding="gzip").status == 400
    assert client.ask("/v1/traces", b"{}", content_encoding="br").status == 415
