import os

import pytest

from keptword.formats.reading import split_logs
from keptword.grading.parallel import processes, workers
from keptword.grading.parallel.batch_grading import GradingJob
from keptword.policy.model import Policy
from support.logs import write_log
from support.verifying import chat


@pytest.mark.parametrize(("quota", "cores"), [("150000 100000", 2), ("max 100000", 64)])
def test_a_containers_quota_limits_the_cores(monkeypatch, tmp_path, quota, cores):
    (tmp_path / "cpu.max").write_text(quota)
    monkeypatch.setattr(workers, "_CPU_QUOTA", tmp_path / "cpu.max")
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: range(64), raising=False)
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    assert workers.usable_cores() == cores


@pytest.mark.parametrize(("size", "started"), [(3, []), (40, [2])])
def test_only_a_large_input_starts_workers_and_it_is_not_read_ahead(
    monkeypatch, tmp_path, size, started
):
    counts, taken = [], []
    real = processes.process_workers
    monkeypatch.setattr(processes, "process_workers", lambda n: counts.append(n) or real(n))
    monkeypatch.setattr(workers, "usable_cores", lambda: 2)
    log = write_log(tmp_path / "log.jsonl", [chat(str(number)) for number in range(size)])
    batches = (taken.append(batch) or batch for batch in split_logs([log], batch_size=1))

    outcomes = workers.grade_batches(GradingJob(Policy(), False), batches, None, None)
    first = next(outcomes)
    assert len(taken) <= 5
    ids = [outcome.report().trajectory_id for outcome in (first, *outcomes)]
    assert ids == [str(number) for number in range(size)]
    assert counts == started
