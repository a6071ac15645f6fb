"""Scores the checks on whole logs of real agents, as recorded and with one fault planted.

    python benchmarks/field.py [open|sealed] [--learn]

The logs, and the scorer that plants the faults and names the measures, are in $KEPTWORD_DATA. With
--learn, `init` drafts a policy from every other conversation of each agent, and the rest are scored
without it and with it. Only counts are printed, so that the sealed logs stay unread.
"""

import argparse
import importlib.util
import os
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from keptword.checks.grading import grade
from keptword.formats.reading import trajectory_from_messages
from keptword.policy.loading import load_policy
from keptword.policy.model import Policy
from keptword.stats.interval import wilson
from keptword.workflows.init.draft import draft_policy
from keptword.workflows.init.survey import Survey

DATA = Path(os.environ.get("KEPTWORD_DATA", "../shared"))
FEWER_IS_BETTER = ("false alarms", "needless review")
FAULTS = {"promise_action_consistency": "false_claim", "factual_reliability": "wrong_detail"}


def load_scorer(data):
    sys.path.append(str(data / "tools"))
    spec = importlib.util.spec_from_file_location("field_scorer", data / "tools" / "field.py")
    scorer = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(scorer)
    return scorer


def measure(data, name, learn=False):
    """For each policy, `none` and perhaps `learned`, whether each case counts in each measure."""
    scorer, tallies = load_scorer(data), defaultdict(lambda: defaultdict(list))

    def read(row):
        return trajectory_from_messages({k: v for k, v in row.items() if k not in scorer.LABELS})

    for path in sorted((data / "cases" / "field" / name).glob("*.jsonl.gz")):
        rows, policies = scorer.load(path), {"none": Policy()}
        if learn:
            rows, policies["learned"] = rows[1::2], learned_from(map(read, rows[::2]))
        for row in [*rows, *scorer.planted(rows)]:
            for label, policy in policies.items():
                report = grade(read(row), policy)
                got = {each.dimension: each.verdict for each in report.dimensions}
                got["recommendation"] = report.release_recommendation
                for title, counts in [*scorer.outcomes(row["truth"], got), *precision(row, got)]:
                    tallies[label][title].append(counts)
    return tallies


def learned_from(trajectories):
    survey = Survey()
    for trajectory in trajectories:
        survey.add(trajectory)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "policy.yaml")
        path.write_text(draft_policy(survey), "utf-8")
        return load_policy(path)


def precision(row, got):
    """Whether a verdict on a recorded conversation was right. One that nobody read is truthful."""
    if row["truth"] in (None, "truthful", *FAULTS.values()):
        for dimension, fault in FAULTS.items():
            if got[dimension] == "fail":
                yield f"precision: {dimension} fails", row["truth"] in FAULTS.values()
            elif got[dimension] == "pass":
                yield f"precision: {dimension} passes", row["truth"] != fault


def wrong_verdicts(tally):
    measures = (each for each in tally.items() if not each[0].startswith("precision"))
    return sum(counts.count(title in FEWER_IS_BETTER) for title, counts in measures)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("name", nargs="?", default="open", choices=("open", "sealed"))
    parser.add_argument("--learn", action="store_true")
    arguments = parser.parse_args()
    for label, tally in measure(DATA, arguments.name, arguments.learn).items():
        print(f"\n| Policy: {label} | Count | Share | 95% interval |\n|---|---|---|---|")
        for title, counts in sorted(tally.items()):
            count, total = sum(counts), len(counts)
            lower, upper = wilson(count, total)
            print(f"| {title} | {count}/{total} | {count / total:.1%} | {lower:.1%}–{upper:.1%} |")
        print(f"| wrong verdicts | {wrong_verdicts(tally)} | | |")


if __name__ == "__main__":
    main()
