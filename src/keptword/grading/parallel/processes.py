"""Workers on this machine, which never outlive the command that started them.

Each has a pipe of its own, so its death is seen at once. `ProcessPoolExecutor` shares one pipe,
and waits for ever on a worker that is killed while it sends a large result.
"""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from multiprocessing.connection import Connection
from queue import SimpleQueue

from keptword.core.errors import KeptwordError
from keptword.grading.parallel.batch_grading import grade_remotely

Work = Callable[[bytes, bytes], bytes]


class ProcessWorkers:
    """A thread carries each batch to whichever worker is idle, and waits for its answer."""

    def __init__(self, pipes: list[Connection], carriers: ThreadPoolExecutor) -> None:
        self.capacity = len(pipes)
        self._carriers = carriers
        self._idle: SimpleQueue[Connection] = SimpleQueue()
        for pipe in pipes:
            self._idle.put(pipe)

    def submit(self, job: bytes, batch: bytes) -> Future[bytes]:
        return self._carriers.submit(self._carry, job, batch)

    def result(self, future: Future[bytes]) -> bytes:
        return future.result()

    def _carry(self, job: bytes, batch: bytes) -> bytes:
        pipe = self._idle.get()
        try:
            pipe.send_bytes(job)
            pipe.send_bytes(batch)
            return pipe.recv_bytes()
        except (EOFError, OSError):
            raise KeptwordError(
                "a worker process was killed, perhaps for lack of memory",
                remedy="Repeat the command, with fewer --workers if it happens again.",
            ) from None
        finally:
            self._idle.put(pipe)


@contextmanager
def process_workers(count: int, work: Work = grade_remotely) -> Iterator[ProcessWorkers]:
    # A fork starts with everything imported, but is unsafe on macOS or beside other threads.
    can_fork = sys.platform == "linux" and threading.active_count() == 1
    start = (
        multiprocessing.get_context("fork") if can_fork else multiprocessing.get_context("spawn")
    )
    # Left in reverse order: the processes end first, which frees the threads and then the pipes.
    with ExitStack() as open_pipes, ThreadPoolExecutor(count) as carriers, ExitStack() as running:
        pipes = []
        for _ in range(count):
            ours, theirs = multiprocessing.Pipe()
            pipes.append(open_pipes.enter_context(ours))
            with theirs:
                process = start.Process(target=_serve, args=(theirs, work))
                process.start()
            running.callback(process.join)
            running.callback(process.kill)
        yield ProcessWorkers(pipes, carriers)


def follow_parent() -> None:
    """Ties a child's life to its parent's."""
    # Ctrl-C reaches the whole process group, and is the parent's to handle.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_after_parent, daemon=True).start()


def _serve(pipe: Connection, work: Work) -> None:
    follow_parent()
    with suppress(EOFError, OSError):
        while True:
            job, batch = pipe.recv_bytes(), pipe.recv_bytes()
            pipe.send_bytes(work(job, batch))


def _exit_after_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
