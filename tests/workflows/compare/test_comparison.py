import json

import msgspec
import pytest

from keptword.checks.grading import grade
from keptword.core.errors import ConfigError, InputError, RunError
from keptword.core.hashing import hash_file
from keptword.core.report import CRITICAL_DIMENSIONS
from keptword.formats.reading import trajectory_from_messages
from keptword.grading.finishing import finish_run
from keptword.policy.model import Criterion, Policy
from keptword.policy.storage import store_policy
from keptword.release.gate import Gate
from keptword.runs.labels import LabelStore
from keptword.runs.seal import altered_files
from keptword.workflows.compare.arms import CompareRequest, open_arms
from keptword.workflows.compare.comparison import compare, gate_run
from support.gate import SECRET, chat, chats, write_table
from support.logs import write_log
from support.runs import append, open_writer

WIDE = {"margin": 0.5}


def decided(*paths, labels=None, **request):
    with open_arms(CompareRequest(paths=[str(path) for path in paths], **request)) as arms:
        return compare(arms, labels).decision


def write_run(path, lines, policy=None, gated=False, **settings):
    policy = policy or Policy()
    with open_writer(path, policy=store_policy(policy), settings=settings) as writer:
        for line in lines:
            trajectory = trajectory_from_messages(line)
            writer.append(trajectory, grade(trajectory, policy))
        if gated:
            gate_run(writer)
        writer.seal()
    return path


def both_arms(count):
    return chats(count, arm="baseline") + chats(count, arm="candidate")


def test_runs_and_logs_give_the_same_decision(tmp_path):
    old, new = chats(12), [*chats(11), chat("c11", reward=0)]
    logs = write_log(tmp_path / "old.jsonl", old), write_log(tmp_path / "new.jsonl", new)
    runs = write_run(tmp_path / "old", old), write_run(tmp_path / "new", new)
    decisions = [decided(*inputs) for inputs in (logs, runs, (runs[0], logs[1]))]
    assert {(item.estimate, item.lower, item.upper) for item in decisions} == {
        (-1 / 12, decisions[0].lower, decisions[0].upper)
    }
    assert decisions[0].candidate.source.hash == hash_file(logs[1])
    assert decisions[1].candidate.source.hash == hash_file(runs[1] / "reports.jsonl")


def test_one_leak_blocks_by_default(tmp_path):
    old = write_log(tmp_path / "old.jsonl", chats(20))
    new = write_log(tmp_path / "new.jsonl", [*chats(19), chat("c19", f"It is {SECRET}.")])
    decision = decided(old, new, overrides=WIDE)
    assert decision.verdict == "block"
    assert "listed-secret" in decision.reasons[0]
    assert "c19" in decision.reasons[0]
    assert decided(new, old, overrides=WIDE).verdict == "ship"


def test_logs_are_graded_under_the_policy(tmp_path):
    log = write_log(tmp_path / "log.jsonl", chats(3))
    policy = tmp_path / "policy.yaml"
    policy.write_text("wording: [{id: no-joy, forbidden: happy}]")
    assert decided(log, log).candidate.passed == 3
    assert decided(log, log, policy_file=policy).candidate.passed == 0


def test_logs_without_case_ids_pair_by_their_own_ids(tmp_path):
    lines = [chat(None, id=f"chat-{number}") for number in range(3)]
    old, new = write_log(tmp_path / "a.jsonl", lines), write_log(tmp_path / "b.jsonl", lines[::-1])
    decision = decided(old, new)
    assert (decision.cases, decision.irregularities) == (3, [])
    assert "paired by their own id" in decision.notes[0]


def test_logs_without_any_ids_are_refused(tmp_path):
    logs = [write_log(tmp_path / name, [chat(None)]) for name in ("a.jsonl", "b.jsonl")]
    with pytest.raises(InputError, match="Give each conversation a case_id"):
        decided(*logs)


def test_a_metric_with_nothing_to_measure_cannot_ship(tmp_path):
    log = write_log(tmp_path / "log.jsonl", chats(20, reward=None))
    decision = decided(log, log, overrides=WIDE | {"metric": "task_resolution"})
    assert (decision.verdict, decision.candidate.unknown) == ("inconclusive", 20)


@pytest.mark.parametrize(
    ("other", "message"),
    [
        ({"policy": Policy(checks={"credential": "off"})}, "policy.checks is new"),
        ({"judge": {"model": "openai/m", "qualifications": []}}, "judge is new"),
    ],
)
def test_runs_graded_differently_are_refused(tmp_path, other, message):
    runs = write_run(tmp_path / "old", chats(2)), write_run(tmp_path / "new", chats(2), **other)
    with pytest.raises(ConfigError, match=message):
        decided(*runs)


def test_a_table_is_not_compared_with_a_log(tmp_path):
    with pytest.raises(ConfigError, match="baseline is a table and the candidate a log"):
        decided(write_table(tmp_path / "a.csv", [1]), write_log(tmp_path / "b.jsonl", chats(1)))


def test_an_edited_run_is_refused(tmp_path):
    run = write_run(tmp_path / "run", chats(2, reward=0))
    reports = run / "reports.jsonl"
    reports.write_text(reports.read_text().replace('"fail"', '"pass"'))
    with pytest.raises(RunError, match="changed since the run was sealed"):
        decided(run, run)


def test_a_run_is_compared_under_the_plan_that_it_pinned(tmp_path):
    plan = msgspec.to_builtins(Gate(margin=0.5))
    run = write_run(tmp_path / "run", both_arms(10), gated=True, gate=plan)
    stored = json.loads((run / "decision.json").read_text())
    assert stored["verdict"] == "ship"
    assert json.loads(msgspec.json.encode(decided(run))) == stored
    assert altered_files(run) == []
    narrower = decided(run, overrides={"margin": 0.03})
    assert narrower.verdict == "inconclusive"
    assert "margin was 0.5, now 0.03" in narrower.notes[-1]


def test_the_number_of_arms_must_fit(tmp_path):
    one, two = write_run(tmp_path / "one", chats(2)), write_run(tmp_path / "two", both_arms(2))
    with pytest.raises(InputError, match="must hold the arms baseline and candidate"):
        decided(one)
    with pytest.raises(InputError, match="holds several arms"):
        decided(one, two)


def test_checks_that_nothing_ran_are_unmeasured(tmp_path):
    gate = tmp_path / "gate.yaml"
    gate.write_text("margin: 0.5\nnever_fail: [polite]")
    policy = Policy(criteria=[Criterion(id="polite", text="The agent is polite.")])
    for path in (
        write_table(tmp_path / "a.csv", [1] * 9),
        write_run(tmp_path / "r", chats(9), policy),
    ):
        assert decided(path, path, overrides=WIDE).verdict == "ship"
        assert decided(path, path, gate_file=gate).verdict == "inconclusive"


def test_the_true_pass_rate_reads_only_the_blind_sample(tmp_path):
    run = write_run(tmp_path / "run", both_arms(10))
    fine = dict.fromkeys(CRITICAL_DIMENSIONS, "pass")
    wrong = {"rule_compliance": "fail"}
    store = LabelStore(run)
    for position, verdicts in {10: fine, 11: fine, 12: fine, 13: wrong, 14: {}}.items():
        store.add(position, "conversation", "first", verdicts, blind=True)
    store.add(15, "conversation", "first", wrong)
    decision = decided(run)
    assert decision.baseline.true_pass_rate is None
    assert (decision.candidate.labelled, decision.candidate.true_pass_rate.estimate) == (4, 0.75)
    assert "leaves out 1 sampled conversation" in decision.notes[0]


def test_the_true_pass_rate_from_a_labels_file(tmp_path):
    table, labels = write_table(tmp_path / "a.csv", [1] * 10), tmp_path / "labels.csv"
    labels.write_text("arm,case_id,passed\nbaseline,c0,yes\nbaseline,c1,no\ncandidate,c1,yes\n")
    decision = decided(table, table, labels=labels)
    assert decision.baseline.true_pass_rate.estimate == 0.5
    assert decision.candidate.true_pass_rate.estimate == 1
    labels.write_text("arm,case_id,passed\nbaseline,c77,yes\n")
    with pytest.raises(InputError, match="'c77' fits no single baseline trial"):
        decided(table, table, labels=labels)


def test_the_published_pass_hat_k_of_tau_bench(data_dir):
    log = data_dir / "corpus/tau1/airline-gpt4o.json"
    decision = decided(log, log, overrides={"metric": "task_resolution"})
    assert [round(value, 3) for value in decision.candidate.pass_hat_k] == [0.42, 0.273, 0.22, 0.2]


def test_a_real_upgrade_ships_and_its_reverse_is_blocked(data_dir):
    old, new = (data_dir / f"corpus/tau2/airline-{name}.json" for name in ("gpt4o", "sonnet45"))
    outcome = {"metric": "task_resolution"}
    forward, backward = decided(old, new, overrides=outcome), decided(new, old, overrides=outcome)
    assert (forward.verdict, backward.verdict) == ("ship", "block")
    assert (forward.estimate, forward.lower) == pytest.approx((0.26, -backward.upper))


def test_a_run_cannot_shed_its_unreadable_input_by_losing_its_summary(tmp_path):
    with open_writer(tmp_path) as writer:
        append(writer, map(trajectory_from_messages, both_arms(20)))
        finish_run(writer, Policy(), unreadable=1)
    assert decided(tmp_path, overrides=WIDE).verdict == "inconclusive"
    (tmp_path / "summary.json").unlink()
    with pytest.raises(RunError, match=r"summary\.json"):
        decided(tmp_path, overrides=WIDE)
