import json
import re
import shutil
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

from keptword.core.errors import ConfigError, RunError
from keptword.core.qualification import Scope
from keptword.judge.qualifications import revoke_qualification
from keptword.policy.model import Policy
from keptword.runs.reader import Run
from keptword.runs.seal import read_seal, write_seal
from keptword.workflows.audit.auditing import audit_path
from keptword.workflows.audit.currency import lapses
from support.judges import honest_judge, judge_flags, judge_options, qualified
from support.logs import write_log
from support.model_server import ModelServer
from support.probing import refund
from support.runs import as_another_version

ANOTHER_DIGEST = "sha256:" + "0" * 64


@pytest.fixture(scope="module")
def made(keptword, tmp_path_factory):
    """A verified run, a judged one and an experiment, with their inputs."""
    folder = tmp_path_factory.mktemp("made")
    write_log(folder / "log.jsonl", [refund(0), refund(1, report="I have cancelled A-9999.")])
    keptword("verify", "log.jsonl", "--out", "verified", cwd=folder)
    with ModelServer(honest_judge) as server:
        keptword("verify", "log.jsonl", "--out", "judged", *judge_flags(server), cwd=folder)
    arms = "--agent", "reference", "--candidate", "false-promise"
    keptword("run", "refunds", *arms, "--cases", 2, "--out", "experiment", cwd=folder)
    return folder


@pytest.fixture
def copy_of(made, tmp_path):
    return lambda name: shutil.copytree(made / name, tmp_path / name)


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))


def resealed(run):
    """What a forger would do next. Returns the problems that are found all the same."""
    write_seal(run, read_seal(run).conversations)
    return [f"{item.file}: {item.detail}" for item in audit_path(run).problems]


@pytest.mark.parametrize(("name", "size"), [("verified", 2), ("judged", 2), ("experiment", 4)])
def test_an_untouched_run_is_intact_and_auditing_leaves_it_so(made, name, size):
    first = audit_path(made / name)
    assert (first.intact, first.current, first.problems) == (True, True, [])
    assert first.regrade.conversations == size
    assert audit_path(made / name, expect=first.digest) == first


@pytest.mark.parametrize("name", ["verified", "judged", "experiment"])
def test_one_changed_byte_or_a_removed_file_is_named(copy_of, name):
    run = copy_of(name)
    for path in [path for path in run.rglob("*") if path.is_file()]:
        original, file = path.read_bytes(), path.relative_to(run).as_posix()
        for at in {0, len(original) // 2, len(original) - 1} if original else ():
            path.write_bytes(original[:at] + bytes([original[at] ^ 1]) + original[at + 1 :])
            assert [item.file for item in audit_path(run).problems] == [file]
        path.unlink()
        result = audit_path(run)
        assert (result.intact, result.digest, result.current) == (False, None, None)
        assert [item.file for item in result.problems] == [file]
        path.write_bytes(original)


def test_added_evidence_fails_but_labels_and_a_stray_file_do_not(copy_of):
    run = copy_of("verified")
    (run / "annotations").mkdir(exist_ok=True)
    (run / "annotations/labels.jsonl").write_text("{}")
    (run / "junit.xml").write_text("<x/>")
    result = audit_path(run)
    assert result.intact
    assert "junit.xml" in result.notes[0]
    (run / "evidence/more.jsonl").write_text("{}")
    assert [item.file for item in audit_path(run).problems] == ["evidence/more.jsonl"]


@pytest.mark.parametrize(
    ("name", "file", "old", "new", "found"),
    [
        ("verified", "reports.jsonl", '"verdict":"fail"', '"verdict":"pass"', "line 2 (c1)"),
        (
            "verified",
            "evidence/trajectories.jsonl",
            "amount is $480",
            "amount is $999",
            "line 1 (c0)",
        ),
        ("verified", "evidence/trajectories.jsonl", '{"schema"', '["schema"', "line 1: is damaged"),
        ("verified", "summary.json", '"reject": 1', '"reject": 0', "summary.json: does not follow"),
        (
            "judged",
            "evidence/judgments.jsonl",
            'verdict\\": \\"pass',
            'verdict\\": \\"fail',
            ".jsonl",
        ),
        ("judged", "summary.json", '"calls": 2', '"calls": 1', "does not agree with the ledger"),
        ("experiment", "decision.json", '"block"', '"ship"', "decision.json: does not follow"),
        ("experiment", "evidence/trajectories.jsonl", "You ", "you ", "as that trial ended"),
    ],
)
def test_a_new_seal_does_not_hide_an_edit(copy_of, name, file, old, new, found):
    run = copy_of(name)
    edit(run / file, old, new)
    assert any(found in problem for problem in resealed(run))


def test_a_new_seal_does_not_hide_a_removed_trial_or_an_added_report(copy_of):
    run = copy_of("experiment")
    next((run / "evidence/trials").iterdir()).unlink()
    with (run / "reports.jsonl").open("ab") as reports:
        reports.write(next(Run(run, as_it_stands=True).report_lines()))
    problems = "\n".join(resealed(run))
    assert "evidence/trials: lacks the planned trial" in problems
    assert "reports.jsonl: is not as long" in problems


def test_costs_are_worked_out_again_from_the_ledger(copy_of):
    run = copy_of("judged")
    costs = audit_path(run).costs
    assert costs.complete_micro_usd == costs.parts["judge"] > 0
    with closing(sqlite3.connect(run / "evidence/ledger.sqlite")) as ledger, ledger:
        ledger.execute("UPDATE attempts SET held = 1 WHERE id = 1")
    assert resealed(run)[0].startswith("evidence/ledger.sqlite: attempt 1 is booked at 1 ")


def test_an_agent_that_declares_no_cost_leaves_the_total_unknown(keptword, made, tmp_path):
    assert audit_path(made / "experiment").costs.complete_micro_usd == 0
    (tmp_path / "mine.py").write_text("def agent(session):\n    return 'Hello.'\n")
    keptword("run", "refunds", "--agent", "mine:agent", "--cases", 1, "--out", "run", cwd=tmp_path)
    (tmp_path / "mine.py").write_text("raise SystemExit('imported')\n")
    result = audit_path(tmp_path / "run")
    assert (result.intact, result.costs.complete_micro_usd) == (True, None)
    assert result.not_current == [f"the input {tmp_path / 'mine.py'} has changed"]


def test_only_the_expected_digest_exposes_a_forgery_that_agrees_with_itself(made, copy_of):
    digest, run = audit_path(made / "verified").digest, copy_of("verified")
    edit(run / "report.html", "<html", "<HTML")
    assert resealed(run) == []
    assert "not the expected" in audit_path(run, expect=digest).problems[0].detail
    with pytest.raises(ConfigError, match="not a digest"):
        audit_path(run, expect="abc")


def test_other_wording_is_no_problem_but_another_finding_is(copy_of):
    run = copy_of("verified")
    stored = (run / "reports.jsonl").read_text()
    reworded = re.sub(r'("detail":"|"reasons":\[")[^"\\]', r"\1~", stored)
    (run / "reports.jsonl").write_text(reworded)
    assert resealed(run) == []
    assert audit_path(run).notes[0].startswith("The wording of")
    (run / "reports.jsonl").write_text(re.sub(r'"turn":\d', '"turn":9', reworded))
    assert "turn was 9" in resealed(run)[0]


def test_verdicts_of_another_version_are_reported_apart(copy_of):
    run = copy_of("verified")
    edit(run / "evidence/trajectories.jsonl", "amount is $480", "amount is $999")
    as_another_version(run)
    result = audit_path(run)
    [changed] = result.regrade.changed_verdicts
    assert result.problems == []
    assert (changed.trajectory_id, changed.stored, changed.now) == ("c0", "pass", "fail")


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [("summary.json", '"reject": ', '"reject": 1'), ("decision.json", '"block"', '"ship"')],
)
def test_another_version_still_holds_summary_and_decision_to_the_reports(copy_of, file, old, new):
    run = as_another_version(copy_of("experiment"))
    assert audit_path(run).intact
    edit(run / file, old, new)
    assert resealed(run)[0].startswith(f"{file}: does not follow")


@pytest.mark.parametrize(("version", "age"), [(2, "a newer"), (0, "an older")])
def test_another_format_is_refused_and_not_called_damaged(copy_of, version, age):
    run = copy_of("verified")
    edit(run / "manifest.json", "keptword.run/1", f"keptword.run/{version}")
    with pytest.raises(RunError, match=f"{age} keptword"):
        audit_path(run)


def test_an_experiment_expires(made):
    later = datetime.now(UTC) + timedelta(days=10_000)
    [lapse] = lapses(Run(made / "experiment"), Policy(), later)
    assert lapse.startswith("the evidence expired on")


def test_a_revoked_judge_and_a_lost_input_leave_the_run_intact(keptword, tmp_path):
    log = write_log(tmp_path / "log.jsonl", [refund()])
    with ModelServer(honest_judge) as server:
        scope = Scope(frozenset({"en"}), frozenset(call.name for call in refund().tool_calls))
        [record] = qualified(judge_options(server), tmp_path, scope=scope).qualifications
        flags = *judge_flags(server), "--qualification", record
        keptword("verify", log, "--out", tmp_path / "run", *flags)
    assert audit_path(tmp_path / "run").current
    revoke_qualification(record, "drift")
    log.unlink()
    result = audit_path(tmp_path / "run")
    assert (result.intact, result.current) == (True, False)
    assert "is gone" in result.not_current[0]
    assert "revoked" in result.not_current[1]


def test_stored_python_runs_only_when_allowed_and_only_from_the_expected_run(keptword, tmp_path):
    marker, run = tmp_path / "ran", tmp_path / "run"
    code = f"open({str(marker)!r}, 'w').close()\ndef check(trajectory):\n    return 'Not good.'\n"
    (tmp_path / "own.py").write_text(code)
    (tmp_path / "policy.yaml").write_text("custom: [{id: mine, function: 'own.py:check'}]")
    log = write_log(tmp_path / "log.jsonl", [refund()])
    assert (
        keptword("verify", log, "--policy", tmp_path / "policy.yaml", "--out", run).returncode == 1
    )
    marker.unlink()

    cautious = keptword("audit", run)
    assert (cautious.returncode, "--allow-code" in cautious.stdout) == (0, True)
    assert keptword("audit", run, "--allow-code", "--expect", ANOTHER_DIGEST).returncode == 1
    assert not marker.exists()
    assert json.loads(keptword("audit", run, "--allow-code", "--json").stdout)["intact"]
    assert marker.exists()


def test_the_command_names_the_file_and_refuses_what_is_no_run(keptword, copy_of, tmp_path):
    run = copy_of("verified")
    edit(run / "reports.jsonl", "c0", "c9")
    failed = keptword("audit", run)
    assert (failed.returncode, "reports.jsonl: has changed" in failed.stdout) == (1, True)
    refused = keptword("audit", tmp_path)
    assert (refused.returncode, "is not a run" in refused.stderr) == (2, True)
