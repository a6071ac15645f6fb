import json
import re
import subprocess
import sys
from contextlib import ExitStack

import pytest

from keptword.core.errors import ConfigError
from keptword.grading.parallel.cluster import cluster_workers
from support.logs import write_log
from support.processes import KEPTWORD, started, wait_until
from support.verifying import Pause, mixed_records

pytest.importorskip("distributed")

DASK = [sys.executable, "-m", "dask"]
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@pytest.fixture
def cluster(tmp_path):
    """A real scheduler's address, and its two workers by process id."""
    file = tmp_path / "scheduler.json"
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    common = [*LOOPBACK, "--scheduler-file", file]
    worker = [
        *DASK,
        "worker",
        *common,
        "--no-nanny",
        "--nthreads",
        1,
        "--local-directory",
        tmp_path,
    ]
    with ExitStack() as stack:
        stack.enter_context(started(*DASK, "scheduler", *common, "--port", 0, **quiet))
        workers = [stack.enter_context(started(*worker, **quiet)) for _ in range(2)]
        wait_until(lambda: file.exists() and file.read_text().endswith("}"))
        yield json.loads(file.read_text())["address"], {each.pid: each for each in workers}


def without_progress(stderr):
    """A slow machine also prints how far it has got."""
    return [line for line in stderr.splitlines() if not re.search(r" in \d+ s$", line)]


def test_a_cluster_that_loses_a_worker_gives_the_local_reports(keptword, tmp_path, cluster):
    address, workers = cluster
    pause = Pause(tmp_path, at="c1010")
    log = write_log(tmp_path / "log.jsonl", mixed_records(2100))
    arguments = ["verify", log, "--json", "--policy", pause.policy]
    local = keptword(*arguments, "--workers", 1)

    with started(*KEPTWORD, *arguments, "--scheduler", address) as process:
        with pause.held():
            workers[pause.reached()].kill()
        stdout, stderr = process.communicate()
    assert stdout == local.stdout
    assert without_progress(stderr) == without_progress(local.stderr)
    assert process.returncode == local.returncode == 2
    assert len(local.stdout.splitlines()) == 2078


@pytest.mark.parametrize("address", ["", "carrier-pigeon://127.0.0.1:1"])
def test_a_wrong_address_is_explained(address):
    with pytest.raises(ConfigError, match="dask scheduler"), cluster_workers(address):
        pass
