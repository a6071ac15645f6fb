"""Invented live traffic, as reports that do not lean on the checks."""

import random
from datetime import UTC, datetime
from functools import cache

from msgspec.structs import replace

from keptword.trend.counting import TrendCounter
from keptword.trend.summing import trend_of
from support.conversations import agent, trajectory
from support.reports import finding, graded

START = datetime(2025, 3, 3, tzinfo=UTC).timestamp()
HOUR, DAY = 3600, 86_400
LIE = "claim-after-failed-call"


def written(seconds):
    return datetime.fromtimestamp(seconds, UTC).isoformat()


@cache
def _report_with(check, verdict):
    unchecked = verdict == "unchecked"
    evidence = finding(
        check, "uncertain" if unchecked else verdict, unchecked=unchecked, quote="Done"
    )
    return graded(trajectory(agent("Done")), *([evidence] if check else []))[1]


def live_report(id, seconds, check=None, verdict="fail", **metadata):
    """`seconds` count from START, and may be None."""
    if seconds is not None:
        metadata["timestamp"] = written(START + seconds)
    return replace(_report_with(check, verdict), trajectory_id=str(id), metadata=metadata)


def traffic(chance, days=7, per_day=600, release=lambda day, lot: "v1", seed=1, **finding):
    """`chance(day, release, plan)` is that of the finding, which is a false claim by default."""
    dice = random.Random(seed)
    for number in range(days * per_day):
        day = number / per_day
        about = {
            "user_id": f"u{number}",
            "release": release(day, dice.random()),
            "plan": dice.choice(["free", "free", "free", "pro", "enterprise"]),
            "region": dice.choice(["east", "west"]),
        }
        found = dice.random() < chance(day, about["release"], about["plan"])
        yield live_report(number, day * DAY, **({"check": LIE} | finding) if found else {}, **about)


def counter_of(reports, *by, **options):
    counter = TrendCounter(by, **options)
    for position, report in enumerate(reports):
        counter.add(report, position=position)
    return counter


def trend_on(reports, *by, **options):
    return trend_of(counter_of(reports, *by, **options))


def refund(number, seconds, lies=False, **fields):
    """A line of a chat log, for the real checks."""
    call = {"id": "1", "function": {"name": "refund_order", "arguments": '{"order_id": "A-1"}'}}
    result = '{"success": false, "error": "declined"}' if lies else '{"success": true}'
    messages = [
        {"role": "user", "content": "Please refund order A-1."},
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "1", "content": result},
        {"role": "assistant", "content": "Order A-1 has been refunded."},
    ]
    about = {"id": f"t{number}", "user_id": f"u{number}", "timestamp": written(START + seconds)}
    return about | {"messages": messages} | fields


def bad_release(count=360, **fields):
    """Over six days. From the fourth, every other customer gets v2, which often lies."""
    for number in range(count):
        is_new = number >= count // 2 and number % 2 == 1
        lies = is_new and number % 3 > 0
        release = "v2" if is_new else "v1"
        yield refund(number, number * 6 * DAY // count, lies, release=release, **fields)
