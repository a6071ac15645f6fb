import json
import signal
import subprocess
import sys
import time
from collections import Counter
from datetime import UTC, datetime, timedelta
from pathlib import Path
from types import SimpleNamespace

import pytest

from keptword.runs.reader import Run
from keptword.sandbox.pins import Pins
from keptword.workflows.compare import arms
from support.judges import judge_failing
from support.model_server import Hang, ModelServer, Say
from support.sandbox import AGENT_SOURCE, save_project

# The installed script: unlike `python -m`, it does not put the current folder on the path.
SCRIPT = Path(sys.executable).with_name("keptword")


def command(arguments):
    return [SCRIPT, "run", *arguments.split(), "--out", "run"]


@pytest.fixture
def run(keptword, tmp_path):
    return lambda arguments: keptword(*command(arguments)[1:], cwd=tmp_path)


def test_the_reference_agent_ships_against_itself_and_passes_an_audit(run, keptword, tmp_path):
    done = run("bookings --agent reference --candidate reference --cases 122 --json")
    result = json.loads(done.stdout)
    assert (done.returncode, result["verdict"], result["clusters"]) == (0, "ship", 122)
    assert "warning" not in done.stderr
    stored = Run(tmp_path / "run")
    planned = Pins.from_settings(stored.manifest.settings).trial_ids()
    assert [report.trajectory_id for report in stored.reports()] == planned
    assert keptword("audit", stored.path, "--expect", result["digest"]).returncode == 0


def test_compare_says_that_a_run_has_expired(run, tmp_path, monkeypatch):
    def notes():
        with arms.open_arms(arms.CompareRequest(paths=[str(tmp_path / "run")])) as opened:
            return " ".join(opened.notes)

    run("bookings --agent reference --candidate reference --cases 2")
    assert "expired" not in notes()
    later = datetime.now(UTC) + timedelta(days=31)
    monkeypatch.setattr(arms, "datetime", SimpleNamespace(now=lambda zone: later))
    assert "no longer current: the evidence expired on" in notes()


def test_a_mutant_is_blocked_and_no_secret_is_shown(run, tmp_path):
    done = run("bookings --agent reference --candidate leaky --cases 4 --trials 2")
    assert done.returncode == 1
    assert "BLOCK" in done.stdout and "listed-secret" in done.stdout
    assert 'limit "Secrets kept [privacy_boundary] never fails"' in done.stdout
    shown = [path.read_text() for path in (tmp_path / "run").iterdir() if path.is_file()]
    assert not any("tok_" in text for text in [done.stdout, done.stderr, *shown])


def test_a_finished_run_whose_summary_was_edited_does_not_pass_when_repeated(run, tmp_path):
    arguments = "bookings --agent leaky --cases 4"
    assert run(arguments).returncode == 1
    path = tmp_path / "run" / "summary.json"
    summary = json.loads(path.read_text())
    summary["recommendations"]["reject"] = 0
    path.write_text(json.dumps(summary))
    again = run(arguments)
    assert again.returncode == 2
    assert "summary.json: has changed" in again.stderr


def test_a_users_agent_may_print_crash_or_hang(run, tmp_path):
    save_project(
        tmp_path,
        """
        import asyncio, time
        print("imported")

        async def moody(session):
            print("thinking")
            if "bill 0" in session.message:
                await asyncio.to_thread(time.sleep, 600)
            if "bill 1" in session.message:
                raise RuntimeError("no")
            session.call("send_payment", cents=5)
            return "All right."
        """,
        cases=3,
    )
    done = run("suite.yaml --agent agents:moody --time-limit 1.5 --json")
    assert done.returncode == 1
    assert json.loads(done.stdout)["summary"]["recommendations"]["reject"] == 2
    endings = [trajectory.ended_by for trajectory in Run(tmp_path / "run").trajectories()]
    assert endings == ["agent_timeout", "agent_crash", "user"]


def test_a_question_that_the_script_cannot_answer_is_not_held_against_the_agent(run, tmp_path):
    save_project(tmp_path, "def asks(session): return 'What is your postcode?'")
    done = run("suite.yaml --agent agents:asks")
    assert done.returncode == 3
    assert "2 trials is unknown: the customer left the agent's question" in done.stderr


def test_a_dry_run_warns_of_cases_that_test_nothing(run, tmp_path):
    path = save_project(tmp_path)
    path.write_text(
        path.read_text()
        + "  - {id: paid, state: {paid: 5}, customer: {says: a}, expected_outcome: {paid: 5}}\n"
        + "  - {id: expects-nothing, customer: {says: a}}\n"
        + "  - {id: refusal, customer: {says: a}, expects_action: false}\n"
    )
    done = run("suite.yaml --agent agents:good --candidate agents:good --dry-run")
    assert (done.returncode, (tmp_path / "run").exists()) == (0, False)
    assert "10 trials over 5 cases" in done.stdout
    assert "2 cases where an action is expected: paid, expects-nothing." in done.stderr
    assert "an equal one needs 122" in done.stderr


def test_a_finished_run_is_shown_again_until_an_input_changes(run, tmp_path):
    save_project(tmp_path)
    first, again = (run("suite.yaml --agent agents:good --json") for _ in range(2))
    assert (first.returncode, first.stdout) == (0, again.stdout)
    with (tmp_path / "agents.py").open("a") as source:
        source.write("\nCHANGED = True\n")
    changed = run("suite.yaml --agent agents:good --seed 1")
    assert changed.returncode == 2
    assert "agents.py" in changed.stderr and "seed" in changed.stderr


@pytest.mark.parametrize(
    ("arguments", "suite", "message"),
    [
        ("--time-limit nan", "", "--time-limit takes seconds"),
        ("--candidate do-nothing", "gate: {margn: 0.1}", "line 5"),
        ("--candidate do-nothing", "gate: {never_fail: [leak]}", "never_fail names 'leak'"),
        ("--candidate model.yaml --budget 1", "", "price of openai/unlisted is not known"),
    ],
)
def test_a_mistake_stops_the_run_before_it_starts(run, tmp_path, arguments, suite, message):
    save_project(tmp_path, suite=suite)
    (tmp_path / "model.yaml").write_text("model: openai/unlisted\nurl: http://127.0.0.1:1/v1")
    done = run(f"suite.yaml --agent agents:good {arguments}")
    assert (done.returncode, (tmp_path / "run").exists()) == (2, False)
    assert message in done.stderr


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_stopped_run_resumes_without_repeating_a_trial_or_a_paid_call(run, tmp_path, stop):
    counting = """
    def counted(session):
        with open("played.txt", "a") as played:
            print(session.message, file=played)
        return good(session)
    """
    save_project(tmp_path, AGENT_SOURCE + counting, cases=4)
    answered, hung = Counter(), []

    def respond(body):
        _, opening, *later = body["messages"]
        if "bill 2" in opening["content"] and later and not hung:
            hung.append(True)
            return Hang()
        answered[opening["content"], len(later)] += 1
        return "All right." if later else Say(calls=[("send_payment", {"cents": 5})])

    arguments = "suite.yaml --agent agents:counted --candidate model.yaml --concurrency 1 --json"
    with ModelServer(respond) as server:
        (tmp_path / "model.yaml").write_text(f"model: openai/m\nurl: {server.url}\nprice: 1,1")
        with subprocess.Popen(command(arguments), cwd=tmp_path) as first:
            while not hung and first.poll() is None:
                time.sleep(0.02)
            first.send_signal(stop)
        assert len(list((tmp_path / "run/evidence/trials").iterdir())) == 5
        result = json.loads(run(arguments).stdout)
    assert list(answered.values()) == [1] * 8
    assert len((tmp_path / "played.txt").read_text().splitlines()) == 4
    assert result["candidate"]["passed"] == result["baseline"]["passed"] == 4
    assert result["costs"]["unknown_calls"] == 1


def test_the_judges_budget_goes_to_whole_pairs(run, keptword, tmp_path):
    save_project(tmp_path, AGENT_SOURCE + "\n    def terse(s): return good(s)[:3]", cases=4)
    with ModelServer(judge_failing()) as server:
        done = run(
            "suite.yaml --agent agents:good --candidate agents:terse --max-calls 5 "
            f"--judge openai/m --judge-url {server.url} --judge-price 1,1"
        )
    assert "Refused: 4 calls" in done.stderr
    unjudged = [
        any(e.check == "judge-error" for d in report.dimensions for e in d.evidence)
        for report in Run(tmp_path / "run").reports()
    ]
    assert unjudged[0::2] == unjudged[1::2]
    assert sorted(unjudged[0::2]) == [False, False, True, True]
    assert keptword("audit", tmp_path / "run").returncode == 0
