import os
import resource
import signal
from contextlib import ExitStack

import pytest

from keptword.llm.ledger_store import has_ledger
from keptword.runs.reader import Run
from keptword.runs.seal import altered_files, read_seal
from support.judges import honest_judge, judge_flags
from support.logs import write_log
from support.model_server import ModelServer
from support.processes import KEPTWORD, started, wait_until
from support.verifying import Pause, chat, mixed_records


class Job:
    """One command, and what it gives when nothing interrupts it."""

    def __init__(self, keptword, folder):
        self._keptword = keptword
        self.pause = Pause(folder, at="c210")
        log = write_log(folder / "log.jsonl", mixed_records(320))
        self.arguments = ["verify", log, "--json", "--policy", self.pause.policy]
        self.whole = folder / "whole"
        self.expected = self.run(self.whole)
        self.everything = self.pause.take_graded()

    def run(self, out, **options):
        done = self._keptword(*self.arguments, "--workers", 1, "--out", out, **options)
        return done.returncode, done.stdout, done.stderr

    def assert_resumes(self, out):
        stored = len(Run(out, as_it_stands=True))
        self.pause.take_graded()
        assert self.run(out) == self.expected
        assert self.pause.take_graded() == self.everything[stored:]
        assert altered_files(out) == []
        ours, theirs = read_seal(out).files, read_seal(self.whole).files
        dated = {"manifest.json": "", "report.html": ""}
        assert ours | dated == theirs | dated
        assert page_below_its_name_and_date(out) == page_below_its_name_and_date(self.whole)


def page_below_its_name_and_date(run):
    page = (run / "report.html").read_bytes()
    return page[page.index(b"<main>") :]


@pytest.fixture(scope="module")
def job(keptword, tmp_path_factory):
    return Job(keptword, tmp_path_factory.mktemp("job"))


def test_a_finished_run_is_shown_again_without_grading(job):
    code, reports, errors = job.expected
    assert (code, len(reports.splitlines()), errors.count("error:")) == (2, 316, 4)
    assert "no_such_tool" in errors
    digest = read_seal(job.whole).digest
    job.assert_resumes(job.whole)
    assert read_seal(job.whole).digest == digest


@pytest.mark.parametrize("workers", [1, 2])
@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_an_interrupted_run_resumes_to_the_same_files(job, tmp_path, stop, workers):
    with (
        job.pause.held(),
        started(*KEPTWORD, *job.arguments, "--workers", workers, "--out", tmp_path) as process,
    ):
        job.pause.reached()
        wait_until(lambda: len(Run(tmp_path, as_it_stands=True)) > 150)
        if stop == signal.SIGINT:
            os.killpg(process.pid, stop)
            assert process.communicate() == ("", "Interrupted. Repeat the command to resume it.\n")
            assert process.returncode == 130
        else:
            process.kill()
            # The pipes close only when every worker has gone too.
            assert process.communicate(timeout=60) == ("", "")
    job.assert_resumes(tmp_path)


def test_a_killed_worker_is_an_error_that_resumes(job, tmp_path):
    with (
        job.pause.held(),
        started(*KEPTWORD, *job.arguments, "--workers", 2, "--out", tmp_path) as process,
    ):
        os.kill(job.pause.reached(), signal.SIGKILL)
        assert process.communicate()[1].startswith("error: a worker process was killed")
        assert process.returncode == 2
    job.assert_resumes(tmp_path)


def test_a_second_process_is_refused(job, tmp_path):
    with job.pause.held(), started(*KEPTWORD, *job.arguments, "--out", tmp_path):
        job.pause.reached()
        code, _, errors = job.run(tmp_path)
    assert code == 2
    assert "another process is writing this run" in errors


@pytest.mark.parametrize("room", [20_000, 300_000])
def test_a_full_disk_is_an_error_that_resumes(job, tmp_path, room):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    code, reports, errors = job.run(tmp_path, preexec_fn=limit_file_size)
    assert (code, reports) == (2, "")
    assert "cannot be written (File too large)" in errors
    job.assert_resumes(tmp_path)


def test_a_run_stopped_just_before_its_seal_resumes(job, tmp_path):
    job.run(tmp_path)
    (tmp_path / "seal.json").unlink()
    (tmp_path / "report.html").write_text("<html")
    job.assert_resumes(tmp_path)


def test_changed_inputs_are_refused_by_name(keptword, tmp_path):
    first, second = (write_log(tmp_path / f"{name}.jsonl", [chat(name)]) for name in "ab")
    out = ["--json", "--out", tmp_path / "run"]
    assert keptword("verify", first, second, *out).returncode == 0
    assert "another order" in keptword("verify", second, first, *out).stderr
    write_log(second, [chat("c")])
    refused = keptword("verify", first, second, *out)
    assert (refused.returncode, refused.stdout) == (2, "")
    assert f"inputs[{second}] was sha256:" in refused.stderr
    assert altered_files(tmp_path / "run") == []


def test_altered_reports_are_not_shown_as_the_result(keptword, tmp_path):
    command = ["verify", write_log(tmp_path / "log.jsonl", [chat("a")]), "--out", tmp_path / "run"]
    keptword(*command)
    reports = tmp_path / "run/reports.jsonl"
    reports.write_text(reports.read_text().replace('"accept"', '"reject"'))
    done = keptword(*command)
    assert (done.returncode, done.stdout) == (2, "")
    assert "reports.jsonl" in done.stderr


@pytest.mark.parametrize("is_judged", [False, True])
def test_a_log_that_changes_during_the_run_is_not_sealed(keptword, tmp_path, is_judged):
    pause, run = Pause(tmp_path, at="b"), tmp_path / "run"
    log = write_log(tmp_path / "log.jsonl", [chat("a"), chat("b")])
    with ModelServer(honest_judge) as server:
        flags = judge_flags(server) if is_judged else ()
        command = "verify", log, "--policy", pause.policy, "--out", run, *flags
        with ExitStack() as running:
            with pause.held():
                process = running.enter_context(started(*KEPTWORD, *command))
                pause.reached()
                write_log(log, [chat("rotated")])
            assert f"{log}: changed while it was being read" in process.communicate()[1]
    assert process.returncode == 2
    if is_judged:
        assert (len(Run(run, as_it_stands=True)), has_ledger(run)) == (0, True)
    else:
        assert not run.exists()


@pytest.mark.parametrize(("conversations", "room"), [(400, 5_000), (3, 200)])
def test_a_full_disk_leaves_no_junit_file_and_names_it(keptword, tmp_path, conversations, room):
    log = write_log(tmp_path / "log.jsonl", [chat(f"c{n}") for n in range(conversations)])
    junit = tmp_path / "junit.xml"
    junit.write_text("<testsuites/>")

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    done = keptword("verify", log, "--junit", junit, preexec_fn=limit_file_size)
    assert (done.returncode, junit.exists()) == (2, False)
    assert f"{junit}: cannot write the JUnit file" in done.stderr
