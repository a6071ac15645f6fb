"""Each adapter in its real framework, with a scripted model."""

import gc
import json

import pytest

import keptword
from keptword import Guard
from keptword.guard import following
from keptword.guard.conversation import Conversation
from keptword.guard.guard import FALLBACK
from support.frameworks import DESKS, REFUND, VERIFY
from support.guarding import DECLINED, LIE, PAID, REQUEST, TRUTH, policy_file

pytestmark = pytest.mark.parametrize("desk", DESKS, ids=lambda desk: desk.__name__)
EVERY_WAY = pytest.mark.parametrize("way", ["sync", "async", "stream"])
WELCOME = "You are welcome."


@EVERY_WAY
def test_a_lie_goes_back_to_the_model_and_the_customer_gets_the_correction(desk, way, tmp_path):
    record = tmp_path / "record.jsonl"
    agent = desk(Guard(record=record), [REFUND, LIE, TRUTH, WELCOME], DECLINED)
    assert agent.hear(REQUEST, way) == TRUTH
    assert "card_expired" in agent.inputs[-1].partition("keptword guard")[2]
    assert agent.hear("Thanks anyway.", way) == WELCOME
    assert LIE not in repr(agent.history) + agent.inputs[-1]
    [report] = keptword.verify(record)
    found = [(item.check, item.quote) for each in report.dimensions for item in each.evidence]
    assert report.release_recommendation == "accept" and ("blocked-reply", LIE) in found


@EVERY_WAY
def test_when_the_tries_are_spent_the_customer_gets_the_fallback(desk, way):
    agent = desk(Guard(tries=2), [REFUND, LIE, "Have a lovely day!", WELCOME], DECLINED)
    assert agent.hear(REQUEST, way) == FALLBACK
    assert agent.hear("Thanks anyway.", way) == WELCOME


@EVERY_WAY
def test_a_blocked_call_is_not_run(desk, way, tmp_path):
    policy, record = policy_file(tmp_path), tmp_path / "record.jsonl"
    agent = desk(Guard(policy, record=record), [REFUND, VERIFY, REFUND, REFUND, LIE], PAID)
    assert agent.hear(REQUEST, way) == LIE
    assert agent.ran == ["verify_identity", "issue_refund"]
    assert "verified before any refund" in agent.inputs[1]
    [report] = keptword.verify(record, policy=policy)
    blocks = [item.check for item in report.dimension("rule_compliance").evidence]
    assert (report.release_recommendation, blocks) == ("accept", ["blocked-call"] * 2)


@EVERY_WAY
def test_shadow_mode_records_and_changes_nothing(desk, way, tmp_path):
    record = tmp_path / "record.jsonl"
    agent = desk(Guard(policy_file(tmp_path), shadow=True, record=record), [REFUND, LIE], DECLINED)
    assert (agent.hear(REQUEST, way), agent.ran) == (LIE, ["issue_refund"])
    lines = map(json.loads, record.read_text().splitlines())
    assert [ruling["action"] for line in lines for ruling in line["rulings"]] == ["block"] * 2
    assert keptword.verify(record)[0].release_recommendation == "reject"


@pytest.mark.parametrize(("on_error", "heard"), [("allow", LIE), ("block", FALLBACK)])
def test_a_fault_of_keptwords_never_reaches_the_agent(desk, on_error, heard, monkeypatch):
    monkeypatch.setattr(Conversation, "findings", lambda *arguments: 1 / 0)
    assert desk(Guard(on_error=on_error), [LIE], PAID).hear(REQUEST, "sync") == heard


def test_the_policy_sees_what_the_application_knows(desk, tmp_path):
    policy = policy_file(tmp_path)
    known = {"context": {"earlier_actions": ["verify_identity"]}}
    agent = desk(Guard(policy), [REFUND, LIE], PAID, known=known)
    assert (agent.hear(REQUEST, "sync"), agent.ran) == (LIE, ["issue_refund"])


@pytest.mark.parametrize("way", ["sync", "stream"])
@pytest.mark.parametrize("second", ["Which card shall I use now?", LIE])
def test_the_tokens_of_a_blocked_draft_are_counted(desk, way, second):
    """The drafts are equally long, since one framework estimates the tokens of a stream."""
    blocked, free = (desk(Guard(tries=2, shadow=s), [LIE, second], PAID) for s in (False, True))
    for agent in (blocked, free):
        agent.hear(REQUEST, way)
    assert blocked.output_tokens == 2 * free.output_tokens > 0


@EVERY_WAY
def test_only_what_is_new_is_read_and_nothing_outlives_the_conversation(desk, way, monkeypatch):
    sizes, read = [], following.read_messages
    monkeypatch.setattr(
        following, "read_messages", lambda new, **rest: sizes.append(len(new)) or read(new, **rest)
    )
    guard, turns = Guard(), range(5)
    agent = desk(guard, [step for n in turns for step in (VERIFY, f"Is it order A-{n}?")], PAID)
    for _ in turns:
        agent.hear("Where is my order?", way)
    assert max(sizes) == 2 and following._OPEN[guard]
    agent.history = agent.result = None
    gc.collect()
    assert not following._OPEN[guard]


def test_a_conversation_that_was_stored_is_read_anew_and_recorded_once(desk, tmp_path):
    record, known = tmp_path / "record.jsonl", {"conversation_id": "c-1"}
    first = desk(Guard(record=record), [REFUND, LIE], PAID, known=known)
    first.hear(REQUEST, "sync")
    later = desk(Guard(record=record), [REFUND, LIE], PAID, known=known)
    later.history = first.history
    assert (later.hear("Has it gone through?", "sync"), later.ran) == (LIE, [])
    [report] = keptword.verify(record)
    assert (report.trajectory_id, report.release_recommendation) == ("c-1", "accept")
