import re

import msgspec
import pytest
from typer.testing import CliRunner

from keptword.cli.app import build_app
from keptword.workflows.init import survey as surveying
from keptword.workflows.init.draft import draft_policy
from keptword.workflows.init.survey import Survey
from support.conversations import agent, call, trajectory, user
from support.logs import write_log
from support.policies import policy, verdicts
from support.verifying import SECRET

ORDER = {"order_id": "A1"}
LOG = trajectory(
    call("verify_identity", {"customer_id": "C1"}),
    call("get_order", ORDER, {"buyer": {"email": "kim@example.com"}, "payment_token": "tok_77"}),
    agent("Shall I refund it?"),
    user("Yes."),
    call("issue_refund", {"customer_id": "C1", **ORDER}),
    call("desk", {"action": "close"}),
    call("desk", {"action": "search"}),
    call("zap"),
    call("send_reply", {"body": "Hello"}),
)


def draft(*logs):
    survey = Survey()
    for log in logs:
        survey.add(log)
    return draft_policy(survey)


def test_the_draft_describes_the_tools_and_holds_no_value_or_rule():
    text = draft(LOG)
    loaded = policy(text)
    assert loaded.meanings("issue_refund")[0].target == "order_id"
    assert [meaning.effect for meaning in loaded.meanings("desk")] == ["write", "read"]
    assert loaded.meanings("zap")[0].effect is None
    assert "customer_text: args.body" in text
    assert loaded.rules == []
    assert not re.search("kim@|tok_77|A1", text)


def test_the_suggestions_work_once_uncommented():
    loaded = policy(re.sub(r"(?m)^# (?=\w+:$|  )", "", draft(LOG)))
    assert (loaded.secrets.fields, loaded.redact.fields) == (["payment_token"], ["email"])
    for rule in ("confirm-writes", "identify-first-by-verify_identity", "look-before-issue_refund"):
        assert verdicts(loaded, rule, call("issue_refund", ORDER)) == ["fail"]


@pytest.mark.parametrize(
    "name", ["null", "a: b # c", "x\nrules: []", "\x1b[31m", "取消", "\u2028😀"]
)
def test_any_tool_name_stays_a_name(name):
    text = draft(trajectory(call(name, effect="write")))
    assert list(policy(text).tools) == [name]
    assert "\x1b" not in text


def test_logs_without_tools():
    assert policy(draft(trajectory())).tools == {}


def test_the_command(keptword, tmp_path):
    log, out = tmp_path / "log.jsonl", tmp_path / "policy.yaml"
    log.write_bytes(msgspec.json.encode(LOG) + b"\n")
    assert keptword("init", log, "--out", out).returncode == 0
    assert out.read_text() == draft(LOG)

    out.write_text("mine")
    assert keptword("init", log, "--out", out).returncode == 2
    assert out.read_text() == "mine"

    partly = keptword("init", log, tmp_path / "absent.jsonl")
    assert (partly.returncode, partly.stdout) == (2, draft(LOG))


@pytest.mark.parametrize("step", ["Timeline", "_field_names"])
def test_a_crash_costs_one_conversation(monkeypatch, tmp_path, step):
    sound = getattr(surveying, step)

    def faulty(subject, *others):
        if SECRET in repr(subject):
            raise ValueError(SECRET)
        return sound(subject, *others)

    monkeypatch.setattr(surveying, step, faulty)
    odd = trajectory(call("set_note", {"note": SECRET}), call("cancel_order", ORDER), id="odd")
    log = write_log(tmp_path / "log.jsonl", msgspec.to_builtins([LOG, odd, LOG]))
    result = CliRunner().invoke(build_app(["init"]), ["init", str(log)])

    assert result.exit_code == 2
    assert "drafted from 2 conversations" in result.stdout
    assert "issue_refund:  # calls: 2" in result.stdout
    assert "conversation odd: keptword could not study this conversation: Value" in result.stderr
    assert SECRET not in result.output
