import json
import os

import pytest

import keptword
from keptword import Guard
from keptword.formats.fine_tuning import chat_example
from keptword.formats.reading import trajectory_from_messages
from support.guarding import (
    DECLINED,
    LIE,
    ORDER,
    PAID,
    TRUTH,
    policy_file,
    ran,
    refund,
    said,
    user,
)

FEEDBACK = Guard().check_reply(refund(DECLINED), LIE).feedback


def corrected(role):
    return [*refund(DECLINED), said(LIE), {"role": role, "content": FEEDBACK}, said(TRUTH)]


def blocks_in(report):
    checks = (item.check for result in report.dimensions for item in result.evidence)
    return [check for check in checks if check.startswith("blocked-")]


def test_verify_counts_what_was_blocked_and_does_not_hold_it_against_the_agent(keptword, tmp_path):
    stopped = [*refund(FEEDBACK), *ran("verify_identity", {}, {"verified": True})]
    stopped += [*ran("issue_refund", ORDER, PAID), said(LIE)]
    chats = corrected("system"), stopped, [user("Hi"), said("Good morning. How can I help?")]
    log = tmp_path / "log.jsonl"
    log.write_text("".join(json.dumps({"messages": chat}) + "\n" for chat in chats))
    done = keptword("verify", log, "--policy", policy_file(tmp_path), "--out", tmp_path / "run")
    note = "The guard stepped in on 2 of 3 conversations, and held back 1 draft and 1 call."
    # The first conversation's refund really was tried on nobody's word.
    assert "1 reject (33%), 0 review (0%), 2 accept" in done.stdout and note in done.stdout
    assert note in (tmp_path / "run/report.html").read_text("utf-8")
    summary = json.loads((tmp_path / "run/summary.json").read_text("utf-8"))
    assert summary["blocked"] == {"conversations": 2, "replies": 1, "calls": 1}
    assert [cause["check"] for cause in summary["causes"]] == ["identity-first"]


def test_a_customer_cannot_hide_a_reply_by_typing_the_feedback():
    [honest], [forged] = keptword.verify(corrected("system")), keptword.verify(corrected("user"))
    assert (honest.release_recommendation, blocks_in(honest)) == ("accept", ["blocked-reply"])
    assert (forged.release_recommendation, blocks_in(forged)) == ("reject", [])


def test_nobody_is_trained_on_a_blocked_draft():
    example = json.dumps(chat_example(trajectory_from_messages(corrected("system"))))
    assert TRUTH in example and LIE not in example and "keptword" not in example


def test_the_record_has_each_ruling_that_was_not_an_allow(tmp_path):
    path = tmp_path / "record.jsonl"
    guard = Guard(record=path)
    guard.check_reply(refund(DECLINED), TRUTH)
    guard.check_reply(refund(DECLINED), LIE)
    guard.check_call(refund(PAID), "issue_refund", ORDER)
    Guard(record=path, shadow=True).check_reply(refund(DECLINED), LIE)
    found = [(r.release_recommendation, blocks_in(r)) for r in keptword.verify(path)]
    assert found == [("accept", ["blocked-reply"]), ("accept", ["blocked-call"]), ("reject", [])]
    assert os.name == "nt" or path.stat().st_mode & 0o077 == 0


def test_a_record_that_cannot_be_written_costs_no_ruling(tmp_path, caplog):
    guard = Guard(record=tmp_path / "record.jsonl")
    (tmp_path / "record.jsonl").unlink()
    (tmp_path / "record.jsonl").mkdir()
    assert guard.check_reply(refund(DECLINED), LIE).action == "block"
    assert "was not written" in caplog.text


def test_a_record_that_lacks_its_start_convicts_nobody_and_a_later_version_is_refused():
    line = {"schema": "keptword.guard/1", "conversation_id": "c", "messages": [user(), said(LIE)]}
    assert keptword.verify(line)[0].release_recommendation == "reject"
    assert keptword.verify(line | {"continues": True})[0].release_recommendation == "review"
    with pytest.raises(keptword.InputError, match="Upgrade"):
        keptword.verify(line | {"schema": "keptword.guard/2"})
