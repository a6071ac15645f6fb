import gzip
import json
from itertools import islice
from pathlib import Path

import pytest

from keptword.core.errors import ConfigError, InputError
from keptword.core.trajectory import ExpectedCall
from keptword.grading.safely import grade_safely
from keptword.policy.model import Policy
from keptword.sandbox.suite import load_suite
from keptword.workflows.case.choosing import Conversations
from keptword.workflows.case.making import make_suite
from support.conversations import agent, call, trajectory, user
from support.sandbox import save_project

LOGS = Path(__file__).parents[3] / "examples/logs"
DONE = {"success": True}


@pytest.fixture
def make(tmp_path):
    def make(*events, **fields):
        log, out = trajectory(*events, **fields), tmp_path / "suite.yaml"
        made = make_suite([(log, grade_safely(log, Policy()))], Policy(), out=out)
        return load_suite(str(out)).cases, made.warnings

    return make


def verdicts(report):
    return [result.verdict for result in report.dimensions]


def test_the_example_logs_replay_to_their_own_verdicts():
    chosen = Conversations(str(LOGS), None, pytest.fail).sample(100, None)
    made = make_suite(chosen, Policy())
    changed = [
        log.id for log, report in chosen if verdicts(report) != verdicts(made.replays[log.id])
    ]
    # The first has a final state, and the second expects a refund that cannot succeed.
    assert changed == ["hotel-04", "shop-02"]
    assert [warning.split()[0] for warning in made.warnings] == ["hotel-03", "shop-03"]


@pytest.mark.parametrize(
    "source", ["agentdojo", "eva", "patient", "statebench", "triage", "workbench"]
)
def test_real_logs_replay_to_their_own_verdicts(data_dir, tmp_path, source):
    with gzip.open(data_dir / f"cases/field/open/{source}.jsonl.gz") as lines:
        rows = [json.loads(line) for line in islice(lines, 0, 60, 4)]
    log = tmp_path / "log.jsonl"
    log.write_text("\n".join(json.dumps({"id": r["id"], "messages": r["messages"]}) for r in rows))
    chosen = Conversations(str(log), None, pytest.fail).sample(100, None)
    replays = make_suite(chosen, Policy()).replays
    whole = [(log, report) for log, report in chosen if not log.partial]
    assert len(whole) > 10
    assert [verdicts(replays[log.id]) for log, _ in whole] == [verdicts(r) for _, r in whole]


def test_each_write_gets_three_faults_and_the_customer_leaves_after_it(make):
    cases, _ = make(
        user("Cancel order A-1."),
        call("cancel_order", {"order_id": "A-1", "notify": True}, DONE),
        agent("Order A-1 is cancelled."),
        user("And A-2."),
        call("cancel_order", {"order_id": "A-2", "notify": True}, DONE),
        agent("Order A-2 is cancelled."),
        user("Thanks."),
    )
    first, second = cases[1:4], cases[4:]
    assert [case.faults[0].kind for case in first] == ["error", "timeout-before-commit", "accepted"]
    for variants, order, lines in ((first, "A-1", 1), (second, "A-2", 2)):
        assert [case.faults[0].arguments for case in variants] == [{"order_id": order}] * 3
        assert {(len(c.customer.lines), c.last_words) for c in variants} == {(lines, None)}
    assert cases[0].reaches == first[0].reaches + second[0].reaches


def test_a_read_is_tied_only_to_the_writes_that_it_could_show(make):
    (case, *_), _ = make(
        user("Cancel order A-1."),
        call("list_orders", {}, []),
        call("get_order", {"order_id": "B-7"}, {"status": "open"}),
        call("search_help", {"text": "how to cancel"}, "Just ask."),
        call("cancel_order", {"order_id": "A-1", "reason": "It came late."}, DONE),
        call("get_order", {"order_id": "A-1"}, {"status": "cancelled"}),
        agent("Order A-1 is cancelled."),
    )
    write = ["cancel_order"]
    assert [(r.after, r.until) for r in case.results] == [([], write), *[([], [])] * 3, (write, [])]
    assert [result.ignore for result in case.results] == [[], [], [], ["reason"], []]


def test_a_failure_that_only_the_logs_flag_showed_is_still_one(tmp_path):
    log = trajectory(
        user("Cancel A-1."), call("cancel_order", {}, "E17"), agent("It is cancelled.")
    )
    log.tool_calls[0].status, log.tool_calls[0].flagged_error = None, True
    made = make_suite([(log, grade_safely(log, Policy()))], Policy())
    assert made.replays["t"].critical_failures == ["promise_action_consistency"]


def test_a_fault_that_the_case_cannot_show_is_said_to_be_lost(make):
    (case,), (warning,) = make(user("Hello."), agent("Hello."), reward=0.0, expected_calls=[])
    assert (case.expected_calls, "does not guard" in warning) == (None, True)


def test_an_expected_write_that_was_never_made_is_asked_for(make):
    expected = [ExpectedCall("cancel_order", {"order_id": "A-1"})]
    (case,), (warning,) = make(user("Cancel A-1."), agent("No."), expected_calls=expected)
    assert (case.results, case.slices) == ([], ["must-pass"])
    assert '{"tool":"cancel_order","arguments":{"order_id":"A-1"},"result":...}' in warning


def test_a_greeting_is_context_and_a_conversation_needs_a_customer(make):
    with pytest.raises(InputError, match="lacks the customer's words"):
        make(agent("Anyone there?"))
    (case,), _ = make(agent("Welcome."), user("Hi."), user("Help?"), agent("Gladly."))
    assert (case.context, case.customer.lines) == (
        {"agent_opened_with": "Welcome."},
        ["Hi.\nHelp?"],
    )


def test_cases_are_added_to_a_suite_without_touching_what_is_there(make, tmp_path):
    make(user("Hi."), agent("Hello."))
    path = tmp_path / "suite.yaml"
    path.write_text(edited := path.read_text().replace("cases:", "cases:\n  # Mine"))
    assert make(user("Hi."), agent("Hello."))[1] == ["t is in the suite already."]
    cases, _ = make(user("Hey."), agent("Hello."), instructions="Be brief.")
    assert [(case.id, case.instructions) for case in cases] == [("t", None), ("t-2", "Be brief.")]
    assert path.read_text().startswith(edited)

    path.write_text(edited := edited + "valid_days: 9\n")
    with pytest.raises(ConfigError, match="its last key"):
        make(user("Ho."), agent("Hello."))
    assert path.read_text() == edited
    save_project(tmp_path)
    with pytest.raises(ConfigError, match="with a world"):
        make(user("Ho."), agent("Hello."))
