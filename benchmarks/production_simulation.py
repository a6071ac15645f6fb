"""Measures wrong widenings, the speed of rollback and false alerts, for docs/production.md.

    python benchmarks/production_simulation.py [rollout] [alerts] [--runs N]

A rollout is looked at after every block of customers, which is as often as its verdict can change.
Whole decisions would take days, so the bets are summed here, and some runs of each world also go
through a real rollout, which must take the same step at the same customer. Alerts come from the
code that `trend` runs. The exit code is 1 if a target is missed.
"""

import argparse
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from keptword.core.catalog import CHECKS
from keptword.core.report import DIMENSIONS, Evidence, Report
from keptword.core.trajectory import Trajectory
from keptword.core.verdicts import assemble_report, decide_dimension
from keptword.release.blocks import block_ends
from keptword.release.gate import Gate
from keptword.release.rollout.plan import RolloutPlan
from keptword.stats.evidence import _STAKES
from keptword.trend.alerts import find_sightings
from keptword.trend.counting import DAY, TrendCounter
from keptword.trend.series import Series
from keptword.workflows.rollout.running import Rollout

START = 1_740_960_000
GATE = Gate(margin=0.01, sequential=True)
PLAN = RolloutPlan(baseline="v1", candidate="v2", stages=[0.05, 1], min_customers=1, gate=GATE)
CUSTOMERS = 60_000
COURSE = np.linspace(0, 1, CUSTOMERS)
UNORDERED_LOOKS = range(1000, CUSTOMERS + 1, 1000)

LIE = "claim-after-failed-call"
CAUSES = {LIE: 0.008, "wrong-amount": 0.003, "duplicate-write": 0.04}
FIELDS = ("plan", "region", "channel", "language")
VALUE_SHARES = (0.5, 0.25, 0.14, 0.08, 0.03)
PER_DAY, REGULARS = 1000, 20_000

Row = list[str]


class World(NamedTuple):
    """The baseline's failure rate, the candidate's extra one, and its share, for each customer."""

    name: str
    rate: np.ndarray | float = 0.01
    extra: float = GATE.margin
    share: np.ndarray | float = 0.05


AT_THE_MARGIN = [
    World("Steady"),
    World("Steady, with half of the customers", share=0.5),
    World(
        "Failures fall from 8% to 1% while the share grows to 25%",
        rate=0.08 - 0.07 * COURSE,
        share=0.05 + 0.2 * COURSE,
    ),
    World(
        "Failures swing between 1% and 9%, and the share jumps to 50% in the good times",
        rate=0.05 + 0.04 * np.sin(60 * COURSE),
        share=np.where(np.sin(60 * COURSE) < 0, 0.5, 0.05),
    ),
]


def report_with(check: str | None) -> Report:
    evidence = Evidence(check=check or "", verdict="fail", detail="")
    found = {CHECKS[check].dimension: [evidence]} if check else {}
    results = [decide_dimension(name, found.get(name, [])) for name in DIMENSIONS]
    return assemble_report(Trajectory(id=""), results)


REPORTS = {check: report_with(check) for check in (None, *CAUSES)}


def conversation(number: int, check: str | None, **metadata: object) -> Report:
    return replace(REPORTS[check], trajectory_id=str(number), metadata=metadata)


def draw(world: World, dice: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Who gets the candidate, and who is failed."""
    is_new = dice.random(CUSTOMERS) < world.share
    return is_new, dice.random(CUSTOMERS) < world.rate + world.extra * is_new


def blocks(is_new: np.ndarray, fails: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where each block ends, and its difference."""
    ends = np.fromiter(block_ends(zip((~is_new).tolist(), is_new.tolist(), strict=True)), int)

    def rate(arm: np.ndarray) -> np.ndarray:
        failed, met = (np.diff(each.cumsum()[ends - 1], prepend=0) for each in (fails & arm, arm))
        return failed / met

    return ends, rate(~is_new) - rate(is_new)


def first_step(is_new: np.ndarray, fails: np.ndarray) -> tuple[str, int]:
    """The first step that is no hold, and after how many customers it comes."""
    ends, differences = blocks(is_new, fails)
    steps = [(CUSTOMERS, "hold")]
    for action, sign in (("widen", 1), ("roll_back", -1)):
        bets = (sign * (differences + GATE.margin)) / (1 - sign * GATE.margin)
        wealth = np.logaddexp.reduce(np.log1p(np.outer(_STAKES, bets)).cumsum(axis=1))
        steps += [
            (int(end), action) for end in ends[wealth > np.log(len(_STAKES) / GATE.alpha)][:1]
        ]
    customers, action = min(steps)
    return action, customers


def confirm(is_new: np.ndarray, fails: np.ndarray, action: str, customers: int) -> None:
    reports = [
        conversation(n, LIE if fails[n] else None, timestamp=START + n, release=f"v{1 + is_new[n]}")
        for n in range(customers)
    ]
    taken, now = [], START + customers
    with tempfile.TemporaryDirectory() as folder:
        rollout = Rollout(Path(folder))
        rollout.start(PLAN, START)
        for part in (reports[:-1], reports[-1:]):
            rollout.add(part, now)
            taken.append(rollout.look(now).latest.action)
    if taken != ["hold", action]:
        sys.exit(f"After {customers} customers a real rollout did {taken}, and not {action}.")


def outcomes(world: World, runs: int, dice: np.random.Generator) -> dict[str, list[int]]:
    """For each step, how many customers the candidate had met. Its first case is confirmed."""
    met: dict[str, list[int]] = {"hold": [], "widen": [], "roll_back": []}
    for _ in range(runs):
        is_new, fails = draw(world, dice)
        action, customers = first_step(is_new, fails)
        if not met[action]:
            confirm(is_new, fails, action, customers)
        met[action].append(int(is_new[:customers].sum()))
    return met


def ships_in_random_order(dice: np.random.Generator) -> bool:
    """Without timestamps, every look makes its blocks anew."""
    is_new, fails = draw(World(""), dice)
    order = dice.permutation(CUSTOMERS)
    looks = (order[order < customers] for customers in UNORDERED_LOOKS)
    differences = (blocks(is_new[seen], fails[seen])[1] for seen in looks)
    return any(GATE.method.p_ship(each, GATE.margin) < GATE.alpha for each in differences)


def rollout_tables(runs: int, target: Callable[[bool], str]) -> Iterator[list[Row]]:
    dice = np.random.default_rng(1)
    rows = [[f"A candidate that is worse by the margin ({runs:,} runs)", "Widened", "At most 2.5%"]]
    for world in AT_THE_MARGIN:
        share = len(outcomes(world, runs, dice)["widen"]) / runs
        rows.append([world.name, f"{share:.1%}", target(share <= 0.025)])
    share = np.mean([ships_in_random_order(dice) for _ in range(runs // 4)])
    name = f"`compare --unpaired` with no timestamps, every 1,000 customers ({runs // 4:,} runs)"
    yield [*rows, [name, f"{share:.1%}", target(share <= 0.025)]]
    rows = [["The candidate fails", "Step", "In", "Its customers until then, median", "Target"]]
    for rate, action in ((0.01, "widen"), (0.04, "roll_back"), (0.08, "roll_back")):
        met = outcomes(World("", extra=rate - 0.01), runs, dice)[action]
        median = np.median(met + [np.inf] * (runs - len(met)))
        verdict = f"at most 250: {target(median <= 250)}" if rate == 0.08 else ""
        rows.append([f"{rate:.0%}", action, f"{len(met) / runs:.0%}", f"{median:,.0f}", verdict])
    yield rows


def days_of_traffic(
    days: int, dice: np.random.Generator, worse: float = 1
) -> Iterator[list[Report]]:
    """From the fourth day, 40% get v2, which lies `worse` times as often.

    Customers return, and some fail four times as often as others, as does one slice.
    """
    slices = dice.choice(len(VALUE_SHARES), (REGULARS, len(FIELDS)), p=VALUE_SHARES)
    proneness = dice.choice([0.5, 2], REGULARS, p=[2 / 3, 1 / 3]) * (1 + 3 * (slices[:, 0] == 3))
    for day in range(days):
        reports = []
        for n, customer in enumerate(dice.integers(REGULARS, size=PER_DAY).tolist()):
            is_new = day >= 3 and customer % 5 < 2
            chances = np.array([*CAUSES.values()]) * [worse if is_new else 1, 1, 1]
            hit = (chances * proneness[customer]).cumsum().searchsorted(dice.random())
            reports.append(
                conversation(
                    n,
                    [*CAUSES, None][hit],
                    timestamp=START + DAY * (day + n / PER_DAY),
                    release=f"v{1 + is_new}",
                    user_id=customer,
                    **dict(zip(FIELDS, map(str, slices[customer]), strict=True)),
                )
            )
        yield reports


def false_alerts(dice: np.random.Generator) -> int:
    counter, raised = TrendCounter(), set()
    for reports in days_of_traffic(100, dice):
        for report in reports:
            counter.add(report)
        raised |= {sighting[:2] for sighting in find_sightings(Series(counter))}
    return len(raised)


def conversations_until_alert(dice: np.random.Generator) -> float:
    """Of the bad release, with a look after every fifty conversations."""
    counter, met = TrendCounter(), 0
    for reports in days_of_traffic(7, dice, worse=10):
        for n, report in enumerate(reports):
            counter.add(report)
            met += report.metadata["release"] == "v2"
            if met and n % 50 == 0 and find_sightings(Series(counter)):
                return met
    return np.inf


def alert_tables(runs: int, target: Callable[[bool], str]) -> Iterator[list[Row]]:
    dice, runs = np.random.default_rng(1), max(1, runs // 100)
    raised = sum(false_alerts(dice) for _ in range(runs))
    delay = np.median([conversations_until_alert(dice) for _ in range(runs)])
    yield [
        ["1,000 conversations a day in 20 slices", "Result", "Target"],
        [
            "False alerts in steady traffic, looked at daily",
            f"{raised} in {100 * runs:,} days",
            f"at most 1 in 100 days: {target(raised <= runs)}",
        ],
        [
            "A release lies ten times as often: its conversations until the alert",
            f"{delay:.0f}",
            "",
        ],
    ]


PARTS = {"rollout": rollout_tables, "alerts": alert_tables}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}")
    parser.add_argument("--runs", type=int, default=2000, help="also the days of steady traffic")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"no part named {unknown.pop()}")
    results = []

    def target(met: bool) -> str:
        results.append(met)
        return "met" if met else "**missed**"

    for name in options.parts or PARTS:
        for header, *rows in PARTS[name](options.runs, target):
            lines = (f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))
            print(*lines, "", sep="\n", flush=True)
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
