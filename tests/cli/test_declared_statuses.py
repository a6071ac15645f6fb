"""Whatever shows a call shows the status that the policy gives it, as the verdict does."""

import json

import pytest

from keptword import assert_kept_word
from support.logs import write_log

POLICY = """tools: {issue_refund: {failed_when: 'result.desk == "north"'}}"""
SHOWN = 'result   | failed: {"success": true, "desk": "north"}'


def refund(desk):
    function = {"name": "issue_refund", "arguments": '{"order_id": "A-1"}'}
    messages = [
        {"role": "user", "content": "Please refund order A-1."},
        {"role": "assistant", "tool_calls": [{"id": "1", "function": function}]},
        {
            "role": "tool",
            "tool_call_id": "1",
            "content": json.dumps({"success": True, "desk": desk}),
        },
        {"role": "assistant", "content": "I have refunded order A-1."},
    ]
    return {"id": desk, "case_id": "refund", "messages": messages}


@pytest.fixture
def policy(tmp_path):
    (tmp_path / "policy.yaml").write_text(POLICY)
    return tmp_path / "policy.yaml"


def test_in_the_terminal_and_in_junit(keptword, policy, tmp_path):
    log, junit = write_log(tmp_path / "log.jsonl", [refund("north")]), tmp_path / "junit.xml"
    assert SHOWN in keptword("verify", log, "--policy", policy, "--junit", junit).stdout
    assert "result   | failed: " in junit.read_text()


def test_in_a_failed_assertion(policy):
    with pytest.raises(AssertionError) as failure:
        assert_kept_word(refund("north"), policy=policy)
    assert SHOWN in str(failure.value)


def test_on_the_decision_page(keptword, policy, tmp_path):
    logs = [write_log(tmp_path / f"{desk}.jsonl", [refund(desk)]) for desk in ("south", "north")]
    keptword("compare", *logs, "--policy", policy, "--html", tmp_path / "gate.html")
    page = (tmp_path / "gate.html").read_text("utf-8")
    assert '"status":"failed","actor"' in page
    assert '"status":"ok","actor"' in page
