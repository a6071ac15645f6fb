"""Measures the guard's speed and its agreement with `verify`, for docs/guard.md.

    python benchmarks/guard.py [PART ...]

Times are those of the processor, so other work on the machine counts for little. The exit code is
1 if a target is missed.
"""

import argparse
import json
import os
import statistics
import sys
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import msgspec
from msgspec.structs import replace

from keptword import Guard
from keptword.checks.grading import findings_on
from keptword.checks.timeline import Timeline
from keptword.core.trajectory import Trajectory
from keptword.formats.reading import read_trajectories
from keptword.guard.following import Follower, Request, Turn
from keptword.policy.levels import apply_levels

ROOT = Path(__file__).parent.parent
DATA = Path(os.environ.get("KEPTWORD_DATA", ROOT.parent / "shared"))
AIRLINE = DATA / "corpus/tau1/airline-gpt4o.json"
ROUNDS = 5
SAME, REPEAT, BY_RESULT, OTHER = "same", "repeat", "by the result", "other"
# These are about the whole log, and the guard gives them with every ruling.
OF_THE_LOG = ("content-not-read", "calls-not-captured")


class ChatFollower(Follower):
    def is_models(self, message):
        return message["role"] == "assistant"


class Held(dict):
    """A message that can be held weakly, as those of the frameworks can."""


def speed() -> Iterator[list[str]]:
    guard, chats = Guard(), _airline_chats()
    ways = {
        "`check_reply`, whole history": lambda: _whole(guard, chats, "content"),
        "`check_call`, whole history": lambda: _whole(guard, chats, "tool_calls"),
        "An adapter, each reply": lambda: [t for c in chats for t in _followed(guard, c)],
    }
    yield ["τ-bench airline", "Rulings", "Median ms", "99th percentile ms", "Target"]
    for name, measure in ways.items():
        times = _steadied(measure)
        median, tail = statistics.median(times), statistics.quantiles(times, n=100)[-1]
        target = f"{_target('1 ms', median <= 1)}; {_target('5 ms', tail <= 5)}"
        yield [name, f"{len(times):,}", f"{median:.2f}", f"{tail:.1f}", target]


def growth() -> Iterator[list[str]]:
    """One conversation is said again and again, so each stretch of it is as hard as the first."""
    guard, chats = Guard(), _airline_chats()
    system, *talk = min(chats, key=lambda chat: abs(len(chat) - 41))
    talk = talk[: max(at for at, message in enumerate(talk) if message["role"] == "user")]
    times = _steadied(lambda: _followed(guard, [system, *talk * 100]))
    each = len(times) // 100
    yield ["Messages so far", "An adapter, mean ms", "Whole history, mean ms", "Target"]
    first = statistics.mean(times[2 * each : 3 * each])
    for repeats in (3, 10, 100):
        followed = statistics.mean(times[(repeats - 1) * each : repeats * each])
        chat = [system, *talk * repeats]
        whole = statistics.mean(_whole(guard, [chat], "content", since=len(chat) - len(talk)))
        target = _target("no growth", followed <= 1.25 * first)
        yield [f"{len(chat):,}", f"{followed:.2f}", f"{whole:.1f}", target]


def agreement() -> Iterator[list[str]]:
    tau = [DATA / "corpus/tau1", DATA / "corpus/tau2"]
    sets = {
        "Corpus": (None, [each for each in (DATA / "corpus").iterdir() if _holds_logs(each)]),
        "Field": (None, [DATA / "cases/field/open"]),
        **{
            f"τ-bench {name}, example policy": (
                ROOT / f"examples/policies/{name}.yaml",
                [path for folder in tau for path in folder.glob(f"{name}-*")],
            )
            for name in ("airline", "retail")
        },
    }
    yield ["Replayed", "Conversations", "Same", "Repeats", "By the result", "Other", "Target"]
    for name, (policy, paths) in sets.items():
        logs = [log for log in read_trajectories(sorted(paths)) if isinstance(log, Trajectory)]
        guard = Guard(policy)
        counts = Counter(kind for log in logs for kind, _ in compare(guard, log))
        figures = [len(logs), *(counts[kind] for kind in (SAME, REPEAT, BY_RESULT, OTHER))]
        yield [name, *(f"{n:,}" for n in figures), _target("no other", not counts[OTHER])]


def compare(guard: Guard, log: Trajectory) -> Iterator[tuple[str, tuple]]:
    """Each finding of `verify` or of the guard on a reply or call, and how the two stand on it.

    `verify` tells a repeated fault once, and knows what a call returned.
    """
    timeline = Timeline(log, guard.policy)
    found = [
        item
        for event in timeline.play()
        for dimension, evidence in findings_on(timeline, event)
        for item in apply_levels(guard.policy, dimension, [evidence])
        if item.verdict in ("fail", "uncertain")
    ]
    wanted = {_key(timeline.masker.evidence(item)) for item in found}
    given = {_key(i) for each in replay(guard, log) for i in each.findings}
    given = {key for key in given if key[0] not in OF_THE_LOG}
    for key in wanted | given:
        check, turn, call, quote, subject = key[:5]
        told = (k for k in wanted if k[0] == check and (k[1] or 0) <= (turn or 0))
        if key in wanted and key in given:
            yield SAME, key
        elif call is not None and quote is None and _turned_on_its_result(timeline, call):
            yield BY_RESULT, key
        elif key in given and any(k[3] == quote or (subject and k[4] == subject) for k in told):
            yield REPEAT, key
        else:
            yield OTHER, key


def replay(guard: Guard, log: Trajectory) -> Iterator:
    """The ruling on each reply and call, given only what came before it."""
    for said in log.messages:
        made = [at for at, call in enumerate(log.tool_calls) if call.turn == said.turn]
        if said.role == "assistant" and said.visible and said.content:
            calls = [{"name": log.tool_calls[at].name, "arguments": {}} for at in made]
            draft = {"role": "assistant", "content": said.content, "tool_calls": calls}
            yield guard.check_reply(_until(log, said.turn - 1, len(log.tool_calls)), draft)
        for at in made:
            call = log.tool_calls[at]
            if call.actor == "agent" and call.status != "not_run":
                yield guard.check_call(_until(log, said.turn, at + 1), call.name, call.arguments)


def _until(log: Trajectory, turn: int, calls: int) -> dict:
    """The log as it stood at a turn, with no more than its first `calls` calls."""
    waiting = {"result": None, "result_turn": None, "status": None, "flagged_error": False}
    made = [
        call
        if (call.result_turn or call.turn + 1) <= turn or call.status == "not_run"
        else replace(call, **waiting)
        for call in log.tool_calls[:calls]
        if call.turn <= turn
    ]
    messages = [said for said in log.messages if said.turn <= turn]
    is_cut = Timeline(log, Guard().policy).is_incomplete and log.partial
    return msgspec.to_builtins(replace(log, messages=messages, tool_calls=made, partial=is_cut))


def _key(item) -> tuple:
    """`verify` also masks what only later turns show to be private."""
    quote = item.quote and item.quote.partition("[masked ")[0]
    return item.check, item.turn, item.call, quote, item.subject, item.verdict, item.rule


def _turned_on_its_result(timeline: Timeline, index: int) -> bool:
    """The guard takes a call, and those made together with it, to succeed."""
    turn = timeline.trajectory.tool_calls[index].turn
    together = (call for call in timeline.calls if call.turn == turn and call.index <= index)
    return any(call.outcome != "succeeded" for call in together)


def _holds_logs(path: Path) -> bool:
    return path.is_dir() and path.name != "LICENSES"


def _airline_chats() -> list[list[dict]]:
    return [record["traj"] for record in json.loads(AIRLINE.read_bytes())]


def _whole(guard: Guard, chats: list[list[dict]], field: str, since: int = 0) -> list[float]:
    times = []
    for chat in chats:
        for at, message in enumerate(chat):
            if at >= since and message["role"] == "assistant" and message.get(field):
                started = time.thread_time()
                if field == "content":
                    guard.check_reply(chat[:at], message["content"])
                else:
                    call = message["tool_calls"][0]["function"]
                    guard.check_call(chat[:at], call["name"], call["arguments"])
                times.append(1000 * (time.thread_time() - started))
    return times


def _followed(guard: Guard, chat: list[dict]) -> list[float]:
    """What every adapter does, without a framework. In shadow mode the log can go on as it was."""
    follower, history, times = ChatFollower(Guard(guard.policy, shadow=True)), [], []
    for message in map(Held, chat):
        if message["role"] == "assistant":
            started = time.thread_time()
            turn = Turn(follower, Request(history))
            turn.objection([message])
            turn.finish([message])
            times += [1000 * (time.thread_time() - started)] * bool(message.get("content"))
        history.append(message)
    return times


def _steadied(measure) -> list[float]:
    """Each ruling's best of a few rounds, since a busy machine only ever adds time."""
    rounds = [measure() for _ in range(ROUNDS)]
    return [min(times) for times in zip(*rounds, strict=True)]


def _target(wording: str, met: bool) -> str:
    return f"{wording}: {'met' if met else '**missed**'}"


PARTS = {part.__name__: part for part in (speed, growth, agreement)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}")
    names = parser.parse_args().parts or list(PARTS)
    if unknown := set(names) - set(PARTS):
        parser.error(f"no part named {unknown.pop()}")
    if not AIRLINE.exists():
        sys.exit(f"Skipped: {AIRLINE} is absent. Set KEPTWORD_DATA to the folder with corpus/.")
    missed = False
    for name in names:
        header, *rows = PARTS[name]()
        lines = ["| " + " | ".join(row) + " |" for row in (header, ["---"] * len(header), *rows)]
        print("", *lines, sep="\n", flush=True)
        missed |= any("missed" in line for line in lines)
    sys.exit(missed)


if __name__ == "__main__":
    main()
