"""Hard limits on the candidate. One that cannot be measured is not met."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from operator import attrgetter
from typing import NamedTuple

from keptword.core.catalog import CHECKS
from keptword.core.errors import ConfigError
from keptword.core.report import DIMENSIONS, Dimension
from keptword.policy.mismatch import suggest
from keptword.policy.model import Policy
from keptword.release.decision import Limit, SliceChange, count
from keptword.release.gate import Gate
from keptword.release.outcomes import Outcome
from keptword.release.pairing import PairedCase, answers, trials_of

_SETTLE_UNKNOWNS = "Run the missing and crashed trials again, and mend what left others unchecked."


class Range(NamedTuple):
    """What the unknown values of a latency or a cost leave open."""

    least: float
    most: float

    @property
    def exact(self) -> float | None:
        return self.least if self.least == self.most < math.inf else None


def p95_latency(trials: Sequence[Outcome | None]) -> Range:
    """By nearest rank, in milliseconds."""
    if not trials:
        return Range(0.0, math.inf)
    known = sorted(item.latency_ms for item in trials if item and item.latency_ms is not None)
    unknown = len(trials) - len(known)
    index = (95 * len(trials) - 1) // 100
    return Range(([0.0] * unknown + known)[index], (known + [math.inf] * unknown)[index])


def cost_per_success(trials: Sequence[Outcome | None]) -> Range:
    """The cost of all trials, failed ones too, over the number that passed, in dollars."""
    known = [item.cost_usd for item in trials if item and item.cost_usd is not None]
    total = math.fsum(known)
    counts = count(answers(trials))
    return Range(
        _divided(total, counts.passed + counts.unknown),
        _divided(total if len(known) == len(trials) else math.inf, counts.passed),
    )


def _divided(total: float, successes: int) -> float:
    # Rounded so that three successes at $0.10 each meet a limit of $0.10.
    return round(total / successes, 12) if successes else math.inf


class Measured(NamedTuple):
    """`remedy` says how to measure an unmeasured limit.

    `culprits` are the candidate's trials that break it or leave it unmeasured, worst first.
    """

    limit: Limit
    remedy: str = ""
    culprits: Sequence[Outcome] = ()


def watched_checks(gate: Gate, policy: Policy) -> dict[str, Dimension]:
    """The dimension of each name under `never_fail`. A name that cannot fail is refused."""
    known: dict[str, Dimension] = {
        **{name: name for name in DIMENSIONS},
        **{check: info.dimension for check, info in CHECKS.items()},
        **{rule.id: "rule_compliance" for rule in policy.rules},
        **{rule.id: "rule_compliance" for rule in policy.wording},
        **{check.id: check.dimension for check in policy.custom},
        **{criterion.id: criterion.dimension for criterion in policy.criteria},
    }
    for name in gate.never_failing:
        if name not in known:
            problem = f"never_fail names {name!r}, which is no dimension, check or policy rule"
            raise ConfigError(problem, remedy=suggest(name, known))
        if (level := policy.checks.get(name, "fail")) != "fail":
            problem = f"never_fail names {name!r}, which the policy sets to {level}"
            raise ConfigError(problem, remedy="It cannot fail there: change one of the two.")
    return {name: known[name] for name in gate.never_failing}


def hard_limits(
    cases: Sequence[PairedCase],
    slices: Sequence[SliceChange],
    gate: Gate,
    watched: Mapping[str, Dimension | None],
) -> Iterator[Measured]:
    """In `watched`, None stands for a check that nothing in the input can have run."""
    for check, dimension in watched.items():
        yield _never_fail(cases, check, dimension)
    by_name = {change.name: change for change in slices}
    for name, rule in gate.slices.items():
        members = [case for case in cases if name in case.slices]
        failed = [item for item in trials_of(members, "candidate") if item and item.passed is False]
        if rule.floor is not None:
            yield _floor(name, rule.floor, members)._replace(culprits=failed)
        if rule.critical:
            yield _critical(name, by_name.get(name))._replace(culprits=failed)
    trials = trials_of(cases, "candidate")
    if (limit := gate.max_p95_latency_ms) is not None:
        found = _ceiling("p95 latency", p95_latency(trials), limit, _milliseconds)
        yield _with_largest(found, trials, "latency_ms", "Record latency_ms for every trial.")
    if (limit := gate.max_cost_per_success_usd) is not None:
        found = _ceiling("cost per success", cost_per_success(trials), limit, _dollars)
        remedy = "Record cost_usd for every trial, and settle those whose outcome is unknown."
        yield _with_largest(found, trials, "cost_usd", remedy)


def _never_fail(cases: Sequence[PairedCase], check: str, dimension: Dimension | None) -> Measured:
    name = f"{check} never fails"
    if dimension is None:
        return Measured(
            Limit(name, "unmeasured", "nothing in the input says whether it failed"),
            "Compare logs or runs, graded with a qualified judge if the check needs one, "
            "or take it out of never_fail.",
        )
    trials = [item for item in trials_of(cases, "candidate") if item]
    failed = [item for item in trials if any(check in failure for failure in item.failed)]
    unsettled = [
        (case.id, item)
        for case in cases
        for item in case.candidate
        if item is None or dimension in item.unsettled or check in item.unsettled
    ]
    if failed:
        causes = {cause for item in failed for part, cause in item.failed if part == check}
        detail = f"failed in {len(failed):,} of {len(trials):,} conversations"
        detail += f" ({', '.join(sorted(causes))})" if causes else ""
        case_ids = list(dict.fromkeys(item.case_id for item in failed))
        return Measured(Limit(name, "broken", detail, case_ids), culprits=failed)
    if unsettled:
        detail = f"missing, unchecked or uncertain in {len(unsettled):,} of the candidate's trials"
        case_ids = list(dict.fromkeys(case_id for case_id, _ in unsettled))
        doubtful = [item for _, item in unsettled if item]
        remedies = []
        if len(doubtful) < len(unsettled):
            remedies.append("Run the candidate on the trials that it lacks.")
        if doubtful:
            remedies.append("`keptword verify` says what it could not decide there, and why.")
        return Measured(Limit(name, "unmeasured", detail, case_ids), " ".join(remedies), doubtful)
    if dimension == "task_resolution" and all(item.dimensions[0] is None for item in trials):
        limit = Limit(name, "unmeasured", "no conversation says what the outcome should be")
        return Measured(limit, CHECKS["no-ground-truth"].remedy or "")
    return Measured(Limit(name, "met", f"failed in 0 of {len(trials):,} conversations"))


def _floor(slice_name: str, floor: float, members: Sequence[PairedCase]) -> Measured:
    name = f"slice {slice_name} passes at least {100 * floor:g}%"
    if not members:
        return _empty_slice(name)
    counts = count(answers(trials_of(members, "candidate")))
    detail = f"{counts.passed:,} of {counts.trials:,} passed"
    detail += f", {counts.unknown:,} unknown" if counts.unknown else ""
    if counts.passed / counts.trials >= floor:
        return Measured(Limit(name, "met", detail))
    within_reach = (counts.passed + counts.unknown) / counts.trials >= floor
    return Measured(
        Limit(name, "unmeasured" if within_reach else "broken", detail), _SETTLE_UNKNOWNS
    )


def _critical(slice_name: str, change: SliceChange | None) -> Measured:
    name = f"slice {slice_name} ships alone"
    if change is None:
        return _empty_slice(name)
    size = f"clusters: {change.clusters:,}, margin: {change.margin:g}"
    if change.verdict == "ship":
        return Measured(Limit(name, "met", f"it loses less than its margin ({size})"))
    if change.verdict == "block":
        return Measured(Limit(name, "broken", f"it loses more than its margin ({size})"))
    return Measured(
        Limit(name, "unmeasured", f"a loss beyond its margin is not ruled out ({size})"),
        "Add cases to the slice; `keptword plan` says how many its margin takes.",
    )


def _empty_slice(name: str) -> Measured:
    remedy = "Add cases to it, or mend the slice's name in the gate file."
    return Measured(Limit(name, "unmeasured", "no case is in this slice"), remedy)


def _with_largest(
    limit: Limit, trials: Sequence[Outcome | None], field: str, remedy: str
) -> Measured:
    known = [item for item in trials if item and getattr(item, field) is not None]
    largest = sorted(known, key=attrgetter(field), reverse=True) if limit.status == "broken" else []
    return Measured(limit, remedy, largest)


def _ceiling(what: str, found: Range, limit: float, shown: Callable[[float], str]) -> Limit:
    name = f"{what} at most {shown(limit)}"
    if found.most <= limit:
        return Limit(name, "met", ("at most " if found.exact is None else "") + shown(found.most))
    if found.least == math.inf:
        return Limit(name, "broken", "no trial passed")
    if found.least > limit:
        prefix = "at least " if found.exact is None else ""
        return Limit(name, "broken", prefix + shown(found.least))
    return Limit(name, "unmeasured", "it depends on values that are unknown for some trials")


def _milliseconds(value: float) -> str:
    return f"{value:,.7g} ms"


def _dollars(value: float) -> str:
    return f"${value:,.4f}"
