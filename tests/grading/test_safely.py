from msgspec.structs import replace
from typer.testing import CliRunner

from keptword.checks.calls.reading import CallReader
from keptword.checks.grading import grade
from keptword.cli.app import build_app
from keptword.grading import safely
from keptword.policy.model import Policy
from keptword.runs.reader import Run
from support.conversations import agent, trajectory
from support.logs import write_log
from support.verifying import SECRET, chat, reports_in


def test_a_crash_while_grading_costs_one_conversation(monkeypatch, tmp_path):
    def faulty(log, policy):
        if log.id == "b":
            raise ValueError(SECRET)
        return grade(log, policy)

    monkeypatch.setattr(safely, "grade", faulty)
    records = [chat("a"), chat("b", metadata={"token": SECRET}), chat("c")]
    log = write_log(tmp_path / "log.jsonl", records)
    result = CliRunner().invoke(build_app(["verify"]), ["verify", str(log), "--json"])

    reports = reports_in(result.stdout)
    assert [each["release_recommendation"] for each in reports] == ["accept", "review", "accept"]
    assert all(dimension["unchecked"] for dimension in reports[1]["dimensions"])
    assert result.exit_code == 2
    assert "conversation b: keptword could not grade this conversation: ValueError" in result.stderr
    assert SECRET not in result.output


def test_a_report_that_cannot_be_written_is_replaced(monkeypatch):
    def faulty(log, policy):
        return replace(grade(log, policy), error="\ud83d")

    monkeypatch.setattr(safely, "grade", faulty)
    report = safely.grade_safely(trajectory(agent("Hello")), Policy())
    assert "UnicodeEncodeError" in safely.grading_failure(report)


def test_a_conversation_that_cannot_be_masked_is_withheld(monkeypatch):
    monkeypatch.setattr(safely, "Masker", None)
    shown = safely.mask_safely(trajectory(agent(SECRET)), Policy())
    assert shown.id == "t"
    assert SECRET not in repr(shown)


def test_a_crash_while_reading_a_call_does_not_end_a_stored_run(monkeypatch, tmp_path):
    monkeypatch.setattr(CallReader, "read", lambda *_: [][0])
    asked = {"role": "assistant", "tool_calls": [{"id": "c", "function": {"name": "refund"}}]}
    broken = {"id": "b", "messages": [asked, {"role": "tool", "tool_call_id": "c", "content": "1"}]}
    log, run = write_log(tmp_path / "log.jsonl", [broken]), tmp_path / "run"
    CliRunner().invoke(build_app(["verify"]), ["verify", str(log), "--out", str(run)])
    [(_, report)] = Run(run).pairs()
    assert "IndexError" in safely.grading_failure(report)
