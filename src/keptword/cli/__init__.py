"""The command line. Each command parses, calls a workflow and prints.

Command modules import their workflows inside the command, to keep `--help` quick.
"""

import gc
import signal

INTERRUPTED = 130

_ALLOCATIONS_BETWEEN_COLLECTIONS = 100_000


def main() -> None:
    # Importing and decoding make many objects and few cycles, so frequent collections are waste.
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    try:
        from keptword.cli.app import run_command

        run_command()
    except KeyboardInterrupt:
        raise SystemExit(INTERRUPTED) from None
    finally:
        # While Python shuts down, it would answer one more Ctrl-C with a traceback.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        # Spares the interpreter a last collection of everything that was imported.
        gc.freeze()
