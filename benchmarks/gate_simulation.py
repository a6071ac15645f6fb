"""Measures how often the gate ships a regression, for docs/gate.md.

    python benchmarks/gate_simulation.py [--runs N]

In every world the candidate is worse by exactly the margin, which is the hardest case to refuse.
Verdicts come from the functions that `compare` calls. Building a whole decision for each run would
take hours, so the first runs of each world also go through all of it, and must agree. The exit
code is 1 if a false-ship rate is above 2.5%.
"""

import argparse
import resource
import subprocess
import sys
import tempfile
from collections import Counter
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from keptword.release.deciding import Arm, decide
from keptword.release.decision import Origin
from keptword.release.gate import Gate
from keptword.release.outcomes import Outcome
from keptword.release.planning import plan_for
from keptword.stats.noninferiority import normal_interval

FIXED, SEQUENTIAL = Gate(), Gate(sequential=True)
MARGIN, ALPHA = FIXED.margin, FIXED.alpha
SIZES = (30, 50, 100, 300, 1000)
LOOKS = (30, 50, 100, 200, 300, 500, 750, 1000)
METHODS = ("fixed", "sequential", "normal")
RUNS_DECIDED_IN_FULL = 3
SEED = 1


class Sample(NamedTuple):
    """A row for each case and a column for each trial; `cluster` numbers each case's customer."""

    cluster: np.ndarray
    baseline: np.ndarray
    candidate: np.ndarray

    def differences(self) -> list[float]:
        by_case = self.candidate.mean(axis=1) - self.baseline.mean(axis=1)
        return (np.bincount(self.cluster, by_case) / np.bincount(self.cluster)).tolist()

    def arm(self, passed: np.ndarray) -> Arm:
        outcomes = [
            Outcome(
                case_id=str(case),
                trial=trial,
                cluster_id=str(self.cluster[case]),
                passed=bool(result),
            )
            for (case, trial), result in np.ndenumerate(passed)
        ]
        return Arm(Origin(path="simulated", kind="table", hash=None), outcomes)


def rare_breaks(random, n):
    """The baseline always passes, and the candidate breaks for 3% of customers."""
    return Sample(np.arange(n), np.ones((n, 1), bool), random.random((n, 1)) >= MARGIN)


def noisy_tasks(random, n, trials, loss=MARGIN):
    """Tasks range from hopeless to sure, with τ-bench's mean of 0.42."""
    chance = random.beta(0.63, 0.87, (n, 1))
    baseline = random.random((n, trials)) < chance
    candidate = random.random((n, trials)) < chance * (1 - loss / 0.42)
    return Sample(np.arange(n), baseline, candidate)


def unequal_clusters(random, n):
    """A fifth of the customers bring ten cases each, and the loss falls on the others."""
    large = random.random(n) < 0.2
    cluster = np.repeat(np.arange(n), np.where(large, 10, 1))
    chance = np.where(large[cluster], 0.95, 0.95 - MARGIN / 0.8)[:, None]
    shape = (len(cluster), 1)
    return Sample(cluster, random.random(shape) < 0.95, random.random(shape) < chance)


def masked_breaks(random, n):
    """5% of the cases break in all four trials, and 8% gain one trial."""
    kind = random.random(n)
    baseline, candidate = np.ones((n, 4), bool), np.ones((n, 4), bool)
    candidate[kind < 0.05] = False
    baseline[kind > 0.92, 0] = False
    return Sample(np.arange(n), baseline, candidate)


WORLDS = {
    "Rare breaks": rare_breaks,
    "Noisy tasks, 1 trial": partial(noisy_tasks, trials=1),
    "Noisy tasks, 4 trials": partial(noisy_tasks, trials=4),
    "Unequal clusters": unequal_clusters,
    "Breaks masked by gains": masked_breaks,
}


def ships(gate, differences):
    return gate.method.p_ship(differences, gate.margin) < gate.alpha


def false_ships(differences):
    """Each (method, size) that ships. The sequential team looks at every size in LOOKS."""
    first_ship = next((n for n in LOOKS if ships(SEQUENTIAL, differences[:n])), np.inf)
    for size in SIZES:
        if ships(FIXED, differences[:size]):
            yield "fixed", size
        if first_ship <= size:
            yield "sequential", size
        if normal_interval(differences[:size], ALPHA).lower >= -MARGIN:
            yield "normal", size


def require_agreement(sample):
    for gate in (FIXED, SEQUENTIAL):
        decision = decide(
            sample.arm(sample.baseline), sample.arm(sample.candidate), gate, watched={}
        )
        differences = sample.differences()
        same_p = np.isclose(decision.p_ship, gate.method.p_ship(differences, MARGIN))
        if not same_p or (decision.verdict == "ship") != ships(gate, differences):
            sys.exit("the simulation and the whole gate disagree")


def print_false_ship_rates(random, runs):
    """Returns the highest rate of the gate's own methods."""
    print(f"| World | Method | {' | '.join(f'{size:,}' for size in SIZES)} | True difference |")
    print("|---|---|" + "--:|" * (len(SIZES) + 1))
    highest = 0.0
    for name, world in WORLDS.items():
        shipped, total = Counter(), 0.0
        for run in range(runs):
            sample = world(random, SIZES[-1])
            if run < RUNS_DECIDED_IN_FULL:
                require_agreement(sample)
            differences = sample.differences()
            shipped.update(false_ships(differences))
            total += sum(differences) / len(differences)
        for method in METHODS:
            rates = [shipped[method, size] / runs for size in SIZES]
            cells = " | ".join(f"{100 * rate:.1f}" for rate in rates)
            print(f"| {name} | {method} | {cells} | {total / runs:.4f} |", flush=True)
            highest = highest if method == "normal" else max(highest, *rates)
    return highest


def print_power(random, runs):
    print("\n| Method | Trials | Clusters planned | Equal arms that ship, % |\n|---|--:|--:|--:|")
    for name, gate in (("fixed", FIXED), ("sequential", SEQUENTIAL)):
        clusters = plan_for(gate, trials=4).clusters
        samples = (noisy_tasks(random, clusters, trials=4, loss=0) for _ in range(runs))
        shipped = sum(ships(gate, sample.differences()) for sample in samples)
        print(f"| {name} | 4 | {clusters:,} | {100 * shipped / runs:.0f} |")


def print_time(random, clusters=10_000):
    sample = noisy_tasks(random, clusters, trials=4)
    with tempfile.TemporaryDirectory() as folder:
        tables = [Path(folder, name) for name in ("baseline.csv", "candidate.csv")]
        for table, passed in zip(tables, sample[1:], strict=True):
            rows = (
                f"{case},{trial},{result}\n" for (case, trial), result in np.ndenumerate(passed)
            )
            table.write_text("case_id,trial,passed\n" + "".join(rows))
        command = [sys.executable, "-m", "keptword", "compare", *tables, "--json"]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
    if f'"clusters": {clusters}' not in result.stdout:
        sys.exit(f"compare failed: {result.stderr}")
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(
        f"\ncompare on {clusters:,} clusters of 4 trials: {used.ru_utime + used.ru_stime:.1f} CPU s"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=10_000, help="runs of each world")
    runs = parser.parse_args().runs
    highest = print_false_ship_rates(np.random.default_rng(SEED), runs)
    print_power(np.random.default_rng(SEED), max(1, runs // 5))
    print_time(np.random.default_rng(SEED))
    sys.exit(1 if highest > ALPHA else 0)


if __name__ == "__main__":
    main()
