"""Workers on a Dask cluster. Dask repeats the batches of a worker that dies."""

import logging
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from typing import Any

from keptword.core.errors import ConfigError, KeptwordError
from keptword.grading.parallel.batch_grading import grade_remotely

_PATIENCE_SECONDS = 30
_START_WORKERS = "Start some with `dask worker URL`, where keptword is installed."


class ClusterWorkers:
    def __init__(self, client: Any, url: str) -> None:
        self._client = client
        self._url = url
        self._wait_for_a_worker()

    @property
    def capacity(self) -> int:
        """Asked each time, so that workers that join later are given work."""
        return max(1, sum(self._client.nthreads().values()))

    def submit(self, job: bytes, batch: bytes) -> Any:
        return self._client.submit(grade_remotely, job, batch, pure=False)

    def result(self, future: Any) -> bytes:
        while True:
            with suppress(TimeoutError):
                return bytes(future.result(timeout=_PATIENCE_SECONDS))
            self._wait_for_a_worker()

    def _wait_for_a_worker(self) -> None:
        try:
            self._client.wait_for_workers(1, timeout=_PATIENCE_SECONDS)
        except TimeoutError:
            problem = f"the cluster has had no worker for {_PATIENCE_SECONDS} s"
            raise KeptwordError(problem, self._url, _START_WORKERS) from None


@contextmanager
def cluster_workers(url: str) -> Iterator[ClusterWorkers]:
    try:
        from distributed import KilledWorker
    except ImportError:
        remedy = "Install the dask extra; in a checkout: pip install '.[dask]'"
        raise ConfigError("--scheduler needs Dask", remedy=remedy) from None
    # Dask logs a traceback for each fault that it then raises, and that is explained below.
    for name in ("distributed", "distributed.client"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    with _connect(url) as client:
        try:
            yield ClusterWorkers(client, url)
        except KilledWorker:
            problem = "one batch killed several workers in turn"
            raise KeptwordError(problem, url, "Give the workers more memory.") from None
        except (CancelledError, OSError):
            problem = "the connection to the scheduler was lost"
            raise KeptwordError(problem, url, "Repeat the command once it is back.") from None
        except (ImportError, RuntimeError) as error:
            problem = f"the cluster cannot run the checks ({type(error).__name__})"
            remedy = "Install this keptword for the scheduler and every worker."
            raise KeptwordError(problem, url, remedy) from None


def _connect(url: str) -> Any:
    from distributed import Client

    remedy = "Give the address that `dask scheduler` prints, such as tcp://127.0.0.1:8786."
    if not url:
        # Given no address, Dask would start a cluster of its own.
        raise ConfigError("--scheduler is empty", remedy=remedy)
    try:
        return Client(url, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError, TypeError):
        raise ConfigError("no Dask scheduler answers there", url, remedy) from None
