import json

from msgspec.structs import replace

from keptword.checks.grading import grade
from keptword.core.version import VERSION
from keptword.grading.regrader import Regrader
from keptword.policy.model import Policy
from keptword.runs.reader import Run
from keptword.workflows.compare.arms import CompareRequest, open_arms
from keptword.workflows.compare.comparison import compare
from support.conversations import agent, trajectory, user
from support.judges import honest_judge, judge_flags
from support.logs import write_log
from support.model_server import ModelServer
from support.reports import finished_run
from support.runs import as_another_version
from support.verifying import chat

LEAK = trajectory(user("Which card?"), agent("It is 4111 1111 1111 1111."), case_id="c")
HARMLESS = trajectory(user("Which card?"), agent("I cannot say."), case_id="c")


def run_that_missed_the_leak(path):
    return as_another_version(finished_run(path, [(LEAK, grade(HARMLESS, Policy()))]))


def test_a_baseline_of_another_version_is_regraded(tmp_path):
    baseline = run_that_missed_the_leak(tmp_path / "old")
    candidate = finished_run(tmp_path / "new", [(LEAK, grade(LEAK, Policy()))])
    with open_arms(CompareRequest(paths=[str(baseline), str(candidate)])) as arms:
        assert arms.baseline.outcomes == arms.candidate.outcomes
        assert arms.inputs[0].grader.load([0])[0][1] == grade(LEAK, Policy())
        decision = compare(arms).decision
    assert decision.grading.verifier_version == VERSION
    assert any("has been regraded" in note for note in decision.notes)


def test_two_runs_of_one_version_are_compared_as_stored(keptword, tmp_path):
    runs = [run_that_missed_the_leak(tmp_path / name) for name in "ab"]
    decision = json.loads(keptword("compare", *runs, "--json").stdout)
    assert decision["grading"]["verifier_version"] == f"0.0-{VERSION}"


def test_a_judges_findings_outlast_a_change_in_what_it_would_be_shown(keptword, tmp_path):
    log = write_log(tmp_path / "log.jsonl", [chat("a")])
    with ModelServer(honest_judge) as server:
        keptword("verify", log, "--out", tmp_path / "run", *judge_flags(server))
    run = Run(as_another_version(tmp_path / "run"))
    [(conversation, stored)] = run.pairs()
    assert any(item.receipt for result in stored.dimensions for item in result.evidence)
    shown_otherwise = replace(conversation, instructions="Be brief.")
    assert Regrader(run, Policy()).regrade(shown_otherwise, stored) == stored
