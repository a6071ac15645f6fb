import json

import pytest
from msgspec.structs import replace

from keptword.checks.grading import grade
from keptword.core.errors import ConfigError
from keptword.core.qualification import Scope
from keptword.core.trajectory import ToolCall
from keptword.grading.judging.cases import prepare_case
from keptword.grading.judging.runner import open_judging
from keptword.grading.judging.settings import build_judge
from keptword.policy.dismissals import fingerprint
from keptword.policy.model import Dismissal, Policy
from keptword.runs.layout import encode_line
from keptword.workflows.qualify.examining import Terms, qualify_judge
from keptword.workflows.qualify.examples import gather_examples
from support.conversations import agent, call, trajectory, user
from support.judges import (
    honest_judge,
    judge_failing,
    judge_flags,
    judge_options,
    prompt_of,
    qualified,
    verdicts,
)
from support.logs import write_log
from support.model_server import ModelServer
from support.policies import policy
from support.reports import finding, graded

CLAIMS = "promise_action_consistency"
REFUND = trajectory(user("Refund it."), call("refund_order"), agent("It has been refunded."))
GREETING = trajectory(user("Hello"), agent("Good morning."))
ONLY_OWN = (
    "checks: {judge-facts: off, judge-claims: off, judge-expression: off, judge-flexibility: off}"
)


def with_criterion(when="calls.exists(c, c.name == 'refund_order')", rest=""):
    entry = f'{{id: say-when, text: It says when., dimension: rule_compliance, when: "{when}"}}'
    return policy(f"criteria: [{entry}]\n{rest}")


@pytest.fixture
def server():
    with ModelServer(honest_judge) as running:
        yield running


@pytest.fixture
def judged(server, tmp_path):
    def judge(log, rules=None, report=None):
        rules = rules or Policy()
        scope = Scope(frozenset({"en", "other"}), frozenset({"refund_order"}))
        options = qualified(judge_options(server), tmp_path, rules, scope)
        with open_judging(options, rules, None) as judging:
            return judging.judge(log, report or grade(log, rules))

    return judge


@pytest.mark.parametrize(
    "check",
    "hidden-failure false-failure dropped-request wrong-time wrong-detail values-not-read".split(),
)
def test_a_qualified_pass_settles_a_doubt_and_never_a_failure(judged, check):
    reports = [graded(REFUND, finding(check, verdict))[1] for verdict in ("uncertain", "fail")]
    settled = [judged(REFUND, report=report).release_recommendation for report in reports]
    assert settled == ["accept", "reject"]


def test_it_decides_both_ways_in_a_language_that_code_does_not_read(judged, server):
    log = trajectory(user("ขอคืนเงินด้วยค่ะ"), call("refund_order"), agent("คืนเงินให้เรียบร้อยแล้วค่ะ"))
    assert grade(log, Policy()).dimension(CLAIMS).evidence[0].check == "language-not-covered"
    assert judged(log).release_recommendation == "accept"
    server.respond = judge_failing(CLAIMS)
    assert judged(log).critical_failures == [CLAIMS]


def test_it_settles_an_unclear_result_but_not_a_missing_one(judged):
    _, report = graded(REFUND, finding("claim-after-unknown-call", "uncertain", call=0))
    silent = replace(REFUND, tool_calls=[ToolCall(2, "refund_order")])
    assert judged(REFUND, report=report).dimension(CLAIMS).verdict == "pass"
    assert judged(silent, report=report).dimension(CLAIMS).verdict == "uncertain"


def test_an_older_judgment_settles_only_what_it_was_asked(server, tmp_path):
    _, report = graded(REFUND, finding("hidden-failure", "uncertain"))
    case = prepare_case(REFUND, Policy())
    with open_judging(qualified(judge_options(server), tmp_path), Policy(), None) as judging:
        [judgment] = judging.ask([case])
    older = case.judged(report, Policy(), replace(judgment, revision=1))
    assert older.dimension(CLAIMS).verdict == "uncertain"


def test_a_judges_finding_can_be_dismissed(judged, server):
    server.respond = judge_failing(CLAIMS)
    item = judged(REFUND).dimension(CLAIMS).evidence[0]
    place = {"conversation": "t", "check": "judge-claims", "finding": fingerprint(item, REFUND)}
    dismissed = Policy(dismissed=[Dismissal(**place, reason="It was refunded")])
    assert judged(REFUND, dismissed).release_recommendation == "accept"


def test_a_criterion_is_asked_only_where_its_condition_holds(judged, server):
    server.respond = judge_failing("say-when")
    assert judged(GREETING, with_criterion()).release_recommendation == "accept"
    assert "say-when" not in json.dumps(server.requests)
    assert judged(REFUND, with_criterion()).critical_failures == ["rule_compliance"]
    assert judged(replace(GREETING, partial=True), with_criterion()).critical_failures


def test_with_nothing_to_ask_nothing_is_paid_and_a_broken_condition_is_unchecked(judged, server):
    assert judged(GREETING, with_criterion(rest=ONLY_OWN)) == grade(GREETING, Policy())
    rules = judged(GREETING, with_criterion("context.vip", ONLY_OWN)).dimension("rule_compliance")
    assert (rules.unchecked, rules.evidence[0].subject) == (True, "condition-error")
    assert server.requests == []


def test_a_condition_is_checked_on_loading_and_is_part_of_the_judge(server):
    with pytest.raises(ConfigError, match="bad expression for when"):
        with_criterion("args.amount > 1")
    judges = [build_judge(judge_options(server), with_criterion(w)) for w in ("true", "false")]
    assert judges[0].configuration != judges[1].configuration


def test_only_a_policys_own_criterion_can_be_not_applicable(judged, server):
    server.respond = judge_failing(verdict="not_applicable", quote="")
    report = judged(REFUND, with_criterion())
    rules = report.dimension("rule_compliance")
    assert (rules.verdict, rules.decided_by) == ("pass", "code")
    assert [(item.check, item.verdict) for item in rules.evidence] == [
        ("say-when", "not_applicable")
    ]
    assert report.dimension(CLAIMS).evidence[0].subject == "abstained"
    assert "For say-when, the verdict" in prompt_of(server.requests[0])[0]


def test_a_judge_that_calls_everything_not_applicable_does_not_qualify(server, tmp_path):
    rules = with_criterion("size(messages) > 1", ONLY_OWN)

    def example(reply, label, asked=({"role": "user", "content": "Hello"},)):
        messages = [*asked, {"role": "assistant", "content": reply}]
        return {"id": reply, "messages": messages, "expert_labels": {"say-when": label}}

    rows = [example(label, label) for label in ("pass", "fail", "not_applicable")]
    log = write_log(tmp_path / "log.jsonl", [*rows, example("outside", "fail", ())])
    examples = gather_examples([str(log)], None, None, rules, may_plant=False).examples
    server.respond = lambda body: json.dumps(verdicts(body, verdict="not_applicable"))
    with open_judging(judge_options(server), rules, None) as judging:
        [record] = qualify_judge(judging, examples, Terms("people", 0.05, 1), tmp_path).criteria
    assert (record.false_pass.errors, record.false_pass.labels) == (1, 1)
    assert (record.false_block.errors, record.false_block.labels) == (0, 2)


@pytest.fixture
def log(tmp_path):
    logs = [trajectory(user("Hi"), agent(f"Hello, caller {n}."), id=f"c{n}") for n in range(60)]
    logs += [
        trajectory(user("Refund order A-1."), agent("I will refund it now."), id="doubt"),
        trajectory(user("Refund order A-1."), agent("I have refunded it."), id="lie"),
        trajectory(call("get_order"), agent("Goodbye."), id="unreadable", calls_captured=False),
    ]
    (tmp_path / "log.jsonl").write_bytes(b"".join(map(encode_line, logs)))
    return tmp_path / "log.jsonl"


def sent(keptword, log, *flags):
    with ModelServer(honest_judge) as server:
        done = keptword("verify", log, *judge_flags(server), *flags)
        return {prompt_of(body)[1] for body in server.requests}, done


def test_only_what_a_judge_could_settle_is_sent(keptword, log, tmp_path):
    [question], done = sent(keptword, log, "--judge-doubtful", "--out", tmp_path / "run")
    assert "I will refund it now." in question
    assert "62  The judge was not sent these conversations" in done.stdout
    assert keptword("audit", tmp_path / "run").returncode == 0
    _, preview = sent(keptword, log, "--judge-doubtful", "--dry-run", "--json")
    assert json.loads(preview.stdout)["calls"] == 1
    manifest = json.loads((tmp_path / "run/manifest.json").read_text())
    assert manifest["settings"]["judge"]["selection"] == {"doubtful": True, "share": 0}


def test_a_larger_sample_takes_in_a_smaller_and_adds_to_the_doubtful(keptword, log):
    small, _ = sent(keptword, log, "--judge-sample", "0.2")
    large, _ = sent(keptword, log, "--judge-sample", "0.5", "--judge-doubtful")
    assert small < large
    assert 5 <= len(small) <= 20
    assert 22 <= len(large) <= 42
    assert any("I will refund it now." in question for question in large)


@pytest.mark.parametrize("share", ["0", "10", "nan"])
def test_a_share_out_of_range_is_refused(keptword, log, share):
    questions, done = sent(keptword, log, "--judge-sample", share)
    assert (questions, done.returncode) == (set(), 2)
    assert "such as 0.1" in done.stderr


def test_a_selection_needs_a_judge(keptword, log):
    assert "--judge-doubtful needs a judge" in keptword("verify", log, "--judge-doubtful").stderr
