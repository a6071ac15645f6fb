"""The guard gives the findings of `verify`, however the conversation reaches it."""

import importlib.util
from collections import Counter
from itertools import islice, pairwise
from pathlib import Path

import pytest

from keptword import Guard
from keptword.formats.reading import read_trajectories
from keptword.guard.conversation import Conversation, following
from keptword.guard.reading import read_messages
from keptword.guard.record import as_chat
from support.guarding import (
    DECLINED,
    LIE,
    ORDER,
    PAID,
    asks,
    policy_file,
    ran,
    refund,
    said,
    user,
)

ROOT = Path(__file__).parent.parent.parent
TOKEN = "tok_9f8Ab3Zq71LmX2"


@pytest.fixture(scope="module")
def benchmark():
    spec = importlib.util.spec_from_file_location("guard_benchmark", ROOT / "benchmarks/guard.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def standings(benchmark, logs, policy=None):
    guard = Guard(policy)
    return Counter(kind for log in logs for kind, _ in benchmark.compare(guard, log))


def test_a_replay_of_the_example_logs_gives_the_findings_of_verify(benchmark):
    counts = standings(benchmark, read_trajectories([ROOT / "examples/logs"]))
    assert counts["same"] >= 8 and not counts["other"]


@pytest.mark.parametrize(
    ("name", "step", "policy"),
    [("cases/field/open", 12, None), ("corpus/tau2/airline-gpt4o.json", 3, "airline.yaml")],
)
def test_so_does_a_replay_of_real_logs(benchmark, data_dir, name, step, policy):
    logs = islice(read_trajectories([data_dir / name]), 0, None, step)
    counts = standings(benchmark, logs, policy and ROOT / "examples/policies" / policy)
    assert counts["same"] and not counts["other"]


def judged(conversation, message):
    return conversation.findings(following(conversation.history, read_messages([message])))


def test_extending_equals_reading_anew_and_drafts_leave_no_trace(tmp_path):
    text = "rules: [{id: once, tools: issue_refund, at_most: 2}]"
    policy = Guard(policy_file(tmp_path, text)).policy
    drafts = [
        said(LIE),
        said("I will refund it now."),
        said("Have a lovely day!"),
        said(f'Your refund of $840 has been issued. {{"key": "{TOKEN}"}}'),
        asks(("issue_refund", ORDER)),
        asks(("issue_refund", ORDER), ("issue_refund", ORDER), text="Done."),
    ]
    invented = [*refund(DECLINED), *ran("get_order", ORDER, {"api_key": TOKEN}), *refund(PAID)[1:]]
    chats = [as_chat(log) for log in read_trajectories([ROOT / "examples/logs"])]
    for chat in [[*invented, said(LIE), user("Thanks"), said("Bye")], *chats]:
        starts = [at for at, message in enumerate(chat) if message["role"] == "assistant"]
        live = Conversation(read_messages(chat[: starts[0]]), policy)
        for start, end in pairwise(starts):
            live.extend(read_messages(chat[start:end]))
            for draft in [*drafts, chat[end]]:
                anew = Conversation(read_messages(chat[:end]), policy)
                assert judged(live, draft) == judged(anew, draft)
