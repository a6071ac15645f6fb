import json

from keptword.workflows.audit.auditing import audit_path
from support.serving import command, files_holding, runs_in, verdicts_in
from support.traffic import refund


def test_a_running_server_forgets_a_customer_and_carries_on(tmp_path, keptword):
    with command(tmp_path) as server:
        gone = refund(1, 0, lies=True, id="chat-of-hers", user_id="customer-4471")
        server.ask("/v1/conversations", [gone, refund(2, 0)])
        server.wait_for(2)
        assert "chat-of-hers" in server.ask("/").text
        done = keptword("forget", tmp_path, "--user", "customer-4471", "--json")
        assert (done.returncode, done.stderr) == (0, "")
        assert files_holding(tmp_path, "chat-of-hers", "customer-4471") == []
        assert "chat-of-hers" not in server.ask("/").text
        assert server.ask("/conversations/1").status == 404
        server.ask("/v1/conversations", [gone, refund(3, 0)])
        server.wait_for(2)
    assert verdicts_in(tmp_path) == [("t2", "accept"), ("t3", "accept")]
    [changed] = json.loads(done.stdout)["runs"]
    assert audit_path(runs_in(tmp_path)[0], expect=changed["digest"]).problems == []
