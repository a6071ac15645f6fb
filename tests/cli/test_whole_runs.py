"""No command takes a run at its word."""

import shutil

import pytest

import keptword as library
from keptword.core.errors import InputError
from support.judges import honest_judge, judge_flags
from support.logs import write_log
from support.model_server import ModelServer
from support.verifying import chat, leaking

COMMANDS = [
    "verify run",
    "verify run --out again",
    "convert run",
    "init run",
    "probe run",
    "export run",
    "calibrate run",
    "calibrate whole --labels run",
    "review run --export-labels labels.csv",
    "compare whole run",
    "costs run",
]


@pytest.fixture(scope="module")
def whole(keptword, tmp_path_factory):
    folder = tmp_path_factory.mktemp("made")
    log = write_log(folder / "log.jsonl", [chat("a"), leaking("b")])
    with ModelServer(honest_judge) as server:
        keptword("verify", log, "--out", folder / "whole", *judge_flags(server))
    return folder / "whole"


@pytest.fixture
def run(whole, tmp_path):
    shutil.copytree(whole, tmp_path / "whole")
    return shutil.copytree(whole, tmp_path / "run")


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_refuses_an_edited_run(keptword, run, command):
    reports = run / "reports.jsonl"
    reports.write_text(reports.read_text().replace('"reject"', '"accept"'))
    done = keptword(*command.split(), cwd=run.parent)
    assert (done.returncode, done.stdout) == (2, "")
    assert "reports.jsonl: has changed since the run was sealed" in done.stderr


@pytest.mark.parametrize(
    ("lost", "problem"),
    [
        ("seal.json", "is not finished"),
        ("manifest.json", "has no manifest.json"),
        ("evidence/trajectories.jsonl", "trajectories.jsonl: is missing"),
        ("evidence/judgments.jsonl", "judgments.jsonl: is missing"),
    ],
)
def test_a_run_that_lacks_a_file_is_refused_and_the_other_inputs_are_read(run, lost, problem):
    (run / lost).unlink()
    with pytest.raises(InputError, match=problem) as failure:
        library.verify([run, run.with_name("whole")])
    assert [report.trajectory_id for report in failure.value.reports] == ["a", "b"]


def test_a_page_that_was_moved_away_only_draws_a_warning(keptword, run):
    (run / "report.html").rename(run / "published.html")
    done = keptword("export", run)
    assert (done.returncode, "report.html is missing" in done.stderr) == (0, True)


def test_the_costs_of_an_unfinished_run_are_called_so(keptword, run):
    (run / "seal.json").unlink()
    done = keptword("costs", run)
    assert (done.returncode, "its costs so far" in done.stderr) == (0, True)


def test_regrading_says_that_the_run_lacks_unreadable_records(keptword, tmp_path):
    log = write_log(tmp_path / "log.jsonl", [chat("a"), "{broken"])
    keptword("verify", log, "--out", tmp_path / "run")
    assert "could not be read when it was made (1" in keptword("verify", tmp_path / "run").stderr
