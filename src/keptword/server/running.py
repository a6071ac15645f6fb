"""Starts the parts of `serve`, and stops them so that every run is sealed."""

import math
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import closing, suppress

from keptword.review.server import listen, run_app
from keptword.server.app import build_app
from keptword.workflows.serve.database import Database
from keptword.workflows.serve.folder import ServerFolder
from keptword.workflows.serve.keeper import Keeper, Settings
from keptword.workflows.serve.outbox import Courier

# A request changes threads several times, and each time waits this long for one that computes.
_THREAD_SWITCH_SECONDS = 0.001


def serve(
    folder: ServerFolder,
    settings: Settings,
    address: tuple[str, int],
    token: str | None,
    announce: Callable[[int, str], None],
) -> int:
    """Runs until Ctrl-C or SIGTERM, and returns how many conversations are left waiting.

    `announce` gets the port and the token once connections are accepted.
    """
    sys.setswitchinterval(_THREAD_SWITCH_SECONDS)
    with (
        listen(*address, remedy="Give another --port, or 0 for a free one.") as listener,
        folder.occupy(),
        closing(Database(folder.database)) as database,
    ):
        token = token or folder.token()
        keeper = Keeper(folder, database, settings)
        couriers = [Courier(keeper.outbox, endpoint) for endpoint in settings.endpoints]
        app = build_app(keeper, couriers, token)
        stopped = threading.Event()
        threads = [
            threading.Thread(target=run, args=(stopped,), daemon=True)
            for run in (keeper.run, *(courier.run for courier in couriers))
        ]
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            with suppress(KeyboardInterrupt):
                for thread in threads:
                    thread.start()
                announce(listener.getsockname()[1], token)
                run_app(app, listener)
        finally:
            stopped.set()
            for thread in filter(threading.Thread.is_alive, threads):
                thread.join()
        return keeper.inbox.count_due(math.inf)
