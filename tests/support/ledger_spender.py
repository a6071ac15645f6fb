"""Spends from a shared ledger in many processes, killing them all the while.

Usage: ledger_spender.py FOLDER URL BUDGET SEED. Prints how many kills it dealt. It forks, so that
the SDK is imported once, and is a process of its own so that it forks with no thread running.
"""

import os
import random
import signal
import sys
import time
from pathlib import Path

from keptword.llm.chat import CallError, ChatMessage, ChatRequest
from keptword.llm.client import Client
from keptword.llm.ledger import Ledger
from keptword.llm.models import resolve_model
from keptword.llm.prices import Limits

PROCESSES = 8
PRICE = "1,5"


def spend(folder, model, budget):
    """Every process asks the same questions, as resumed runs would."""
    with Ledger(folder, Limits(budget)) as ledger:
        client = Client(ledger, timeout=0.5, retries=0)
        while True:
            question = ChatMessage("user", f"Question {random.randrange(400)}. " * 40)
            try:
                client.chat(ChatRequest(model=model, role="judge", messages=[question]))
            except CallError as error:
                if error.cause == "budget-exhausted":
                    return


def start(*arguments):
    if pid := os.fork():
        return pid
    try:
        spend(*arguments)
    except BaseException:
        sys.excepthook(*sys.exc_info())
        os._exit(1)
    os._exit(0)


def warm_up(model):
    with Ledger(None, Limits()) as ledger:
        client = Client(ledger)
        client.chat(
            ChatRequest(model=model, role="judge", messages=[ChatMessage("user", "Ready?")])
        )
        client.close()


def main(folder, url, budget, seed):
    model = resolve_model("openai/fake", url, PRICE)
    warm_up(model)
    job, chance = (Path(folder), model, int(budget)), random.Random(seed)
    running, kills = [start(*job) for _ in range(PROCESSES)], 0
    # Standard input brings a line whenever the server wants a process killed.
    for _ in sys.stdin:
        time.sleep(chance.uniform(0, 0.01))
        victim = running.pop(chance.randrange(PROCESSES))
        os.kill(victim, signal.SIGKILL)
        status = os.waitstatus_to_exitcode(os.waitpid(victim, 0)[1])
        assert status in (0, -signal.SIGKILL)
        kills += status != 0
        running.append(start(*job))
    assert [os.waitpid(pid, 0)[1] for pid in running] == [0] * PROCESSES
    print(kills)


if __name__ == "__main__":
    main(*sys.argv[1:])
