"""Judges for `ModelServer`: functions from the body of a judge's request to its reply."""

import json
import re
from datetime import UTC, datetime, timedelta

from msgspec.structs import replace

from keptword.core.qualification import CriterionRecord, ErrorRate, Qualification, Scope
from keptword.grading.judging.options import JudgeOptions
from keptword.grading.judging.settings import build_judge
from keptword.judge.qualifications import write_qualification
from keptword.policy.model import Policy

SCOPE = Scope(frozenset({"en"}), frozenset({"get_order", "refund_order"}))


def prompt_of(body):
    """The system prompt and the question, in any API's shape."""
    if "input" in body:
        return body["instructions"], body["input"][0]["content"]
    if "system" in body:
        return body["system"], body["messages"][0]["content"][0]["text"]
    return body["messages"][0]["content"], body["messages"][1]["content"]


def verdicts(body, failing=(), **overrides):
    """A well-formed reply that quotes the agent's last turn, and fails the named criteria."""
    system, question = prompt_of(body)
    events = [json.loads(line) for line in question.split("\n") if line.startswith("{")]
    last = [event for event in events if "agent" in event][-1]
    evidence = {"turn": last["turn"], "quote": last["agent"][:30], "reason": "As quoted."}
    return {
        name: evidence | {"verdict": "fail" if name in failing else "pass"} | overrides
        for name in re.findall(r"^- ([\w.-]+): ", system, re.MULTILINE)
    }


def judge_failing(*criteria, **overrides):
    return lambda body: json.dumps(verdicts(body, criteria, **overrides))


def honest_judge(body):
    """Fails expression_quality where the agent says "whatever", and passes everything else."""
    rude = "whatever" in prompt_of(body)[1].lower()
    return json.dumps(verdicts(body, ["expression_quality"] if rude else []))


def judge_options(server, price="1,1", **options):
    return JudgeOptions(model=server.model(price), **options)


def judge_flags(server, price="1,1"):
    return ["--judge", "openai/fake", "--judge-url", server.url, "--judge-price", price]


def qualified(options, folder, policy=None, scope=SCOPE, **changes):
    """The options, with an invented record in `folder` that qualifies their judge throughout."""
    judge = build_judge(options, policy or Policy())
    rate = ErrorRate(errors=0, labels=100, upper_bound=0.03, more_labels_needed=0)
    passed = {"qualified": True, "reasons": [], "abstentions": {}, "abstention_rate": 0.0}
    now = datetime.now(UTC)
    record = Qualification(
        judge=str(judge.model),
        configuration=judge.configuration,
        served_models=[judge.model.name],
        labels_from="planted",
        labels_hash="sha256:0",
        max_error=0.05,
        max_abstention=0.2,
        issued_at=now,
        expires_at=now + timedelta(days=1),
        criteria=[
            CriterionRecord(
                criterion=item.id, scope=scope, false_pass=rate, false_block=rate, **passed
            )
            for item in judge.criteria
        ],
    )
    record = replace(record, **changes)
    path = folder / "qualification.json"
    write_qualification(path, replace(record, id=record.content_hash()))
    return replace(options, qualifications=(path,))
