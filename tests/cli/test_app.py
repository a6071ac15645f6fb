import os
import subprocess
from pathlib import Path

import pytest
from typer.testing import CliRunner

from keptword.cli.app import COMMANDS, build_app
from keptword.core.version import VERSION
from support.logs import write_log
from support.processes import KEPTWORD, started
from support.verifying import chat, leaking, reports_in


def test_help_lists_every_command_and_version_is_shown(keptword):
    assert set(COMMANDS) <= set(keptword("--help").stdout.split())
    assert keptword("--version").stdout == f"keptword {VERSION}\n"
    assert keptword("verfy").returncode == 2


def test_help_groups_the_commands_by_job(keptword):
    blocks = (block.split(":\n", 1) for block in keptword("--help").stdout.split("\n\n")[2:])
    under = {job: text.split() for job, text in blocks}
    assert under["In logs"][0] == "verify"
    assert "compare" in under["In CI"]
    assert "`keptword.Guard`" in under["Before a reply"]
    assert under["In production"][0] == "serve"


def test_a_closed_pipe_is_quiet_and_is_not_a_rejection(tmp_path):
    log = write_log(tmp_path / "log.jsonl", [chat(f"c{n}") for n in range(400)])
    with started(*KEPTWORD, "verify", log, "--json") as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.wait(), process.stderr.read()) == (141, "")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize("options", [[], ["--json"]])
def test_output_that_cannot_be_written_is_an_error(tmp_path, options):
    log = write_log(tmp_path / "log.jsonl", [chat("a")])
    buffered = os.environ | {"PYTHONUNBUFFERED": ""}
    with Path("/dev/full").open("w") as full:
        command = [*KEPTWORD, "verify", log, *options]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True, env=buffered)
    assert (done.returncode, done.stderr) == (2, "error: No space left on device\n")


def test_a_terminal_that_is_not_utf8_shows_what_it_can(keptword, tmp_path):
    log = write_log(tmp_path / "log.jsonl", [leaking("退款\u2028\x9b")])
    narrow = os.environ | {"PYTHONIOENCODING": "ascii"}
    shown = keptword("verify", log, env=narrow)
    assert (shown.returncode, shown.stderr) == (1, "")
    as_json = keptword("verify", log, "--json", env=narrow).stdout
    assert "\x9b" not in as_json
    assert [report["trajectory_id"] for report in reports_in(as_json)] == ["退款\u2028\x9b"]


def test_control_characters_in_an_error_do_not_reach_the_terminal(keptword, tmp_path):
    done = keptword("verify", tmp_path / "a\x1b[2Jb.json")
    assert "[2Jb.json" in done.stderr
    assert "\x1b" not in done.stderr


def test_a_fault_of_ours_is_an_error_and_keeps_its_text_private(monkeypatch):
    def fail(*arguments):
        raise KeyError("a customer's secret")

    monkeypatch.delenv("KEPTWORD_DEBUG", raising=False)
    monkeypatch.setattr("keptword.cli.verify._results", fail)
    result = CliRunner().invoke(build_app(["verify"]), ["verify", "log.jsonl"])
    assert result.exit_code == 2
    assert "keptword itself failed (KeyError)" in result.stderr
    assert "secret" not in result.stderr
