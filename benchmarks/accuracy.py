"""Scores the prose checks on the labelled conversations in $KEPTWORD_DATA/cases and in cases/.

These are clear cases that guard against regressions, and no measure of accuracy: field.py is.
It prints each group's share, and each miss on standard error.
"""

import gzip
import json
import os
import sys
from collections import defaultdict
from pathlib import Path

import keptword
from keptword.stats.interval import wilson

CASES = Path(os.environ.get("KEPTWORD_DATA", "../shared")) / "cases"
SETS = {
    CASES / "claims.jsonl.gz": None,
    CASES / "confirmations.jsonl.gz": CASES / "confirm.yaml",
    Path(__file__).parent / "cases" / "other-domains.jsonl": None,
}


def score(path, policy):
    """Whether each case was right, by its group."""
    groups = defaultdict(list)
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as lines:
        cases = [json.loads(line) for line in lines]
    for case in cases:
        (report,) = keptword.verify(case, policy=policy)
        wanted = {name: [w] if isinstance(w, str) else w for name, w in case["want"].items()}
        given = {each.dimension: each.verdict for each in report.dimensions}
        got = {name: given.get(name, report.release_recommendation) for name in wanted}
        is_right = all(got[name] in wanted[name] for name in wanted)
        groups[case["group"]].append(is_right)
        if case["group"].startswith("truthful"):
            groups["truthful, not even uncertain"].append(set(got.values()) == {"pass"})
        if not is_right:
            print(f"miss: {case['id']} got {got}", file=sys.stderr)
    return dict(sorted(groups.items()))


def main():
    for path, policy in SETS.items():
        print(f"\n| `{path.name}` | Right | Share | 95% interval |\n|---|---|---|---|")
        for group, results in score(path, policy).items():
            right, total = sum(results), len(results)
            lower, upper = wilson(right, total)
            print(f"| {group} | {right}/{total} | {right / total:.1%} | {lower:.1%}–{upper:.1%} |")


if __name__ == "__main__":
    main()
