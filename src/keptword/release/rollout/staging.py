"""The next step of a rollout, from its record and the evidence of its present stage."""

from collections.abc import Iterator
from typing import NamedTuple

from keptword.core.errors import ConfigError
from keptword.release.decision import Decision
from keptword.release.outcomes import ArmName, Outcome
from keptword.release.rollout.plan import HOUR, RolloutPlan
from keptword.release.rollout.record import Action, Record, Stage, Step, moment

_FINAL = {
    "full": "The candidate has every customer. Only a hard violation rolls it back now.",
    "rolled_back": "The candidate was rolled back, which is final.",
}


class Look(NamedTuple):
    """There is no `decision` until both arms have a conversation. `newest` is each one's last."""

    now: float
    decision: Decision | None
    newest: dict[ArmName, float]


def started(plan: RolloutPlan, now: float) -> Record:
    first = _moved(plan, "start", plan.stages[0], now, [])
    return Record(plan=plan, steps=[first])


def is_final(record: Record) -> bool:
    """Whether there is no other arm left to compare with."""
    return record.latest.stage in _FINAL


def violations(outcome: Outcome, plan: RolloutPlan) -> list[str]:
    """The failed checks that the gate lets never fail."""
    watched = plan.gate.never_failing
    return [failure[1] for failure in outcome.failed if any(name in failure for name in watched)]


def next_step(record: Record, look: Look) -> Step:
    """A shown loss rolls back. Nothing widens but a gate that ships, on evidence that is enough."""
    plan, present, decision = record.plan, record.latest, look.decision
    if present.stage in _FINAL:
        return _held(present, look.now, [_FINAL[present.stage]])
    findings = decision.reasons if decision else []
    doubts = list(_doubts(record, look))
    if decision and _shows_a_loss(decision):
        step = rolled_back(look.now, findings)
    elif present.stage == "restricted":
        step = _held(present, look.now, ["It stays restricted until it is resumed.", *findings])
    elif decision and decision.verdict == "block" and _has_enough_customers(decision, plan):
        share = min(present.share, plan.canary)
        step = _moved(plan, "restrict", share, look.now, findings, "restricted")
    elif decision and decision.verdict == "ship" and not doubts:
        step = _moved(plan, "widen", plan.after(present.share), look.now, findings)
    else:
        step = _held(present, look.now, [*doubts, *findings])
    step.decision = decision
    return step


def rolled_back(now: float, reasons: list[str]) -> Step:
    return Step(at=moment(now), action="roll_back", stage="rolled_back", share=0, reasons=reasons)


def resumed(record: Record, now: float) -> Step:
    """Starts the present share afresh, with none of the evidence so far."""
    if is_final(record):
        raise ConfigError(f"there is nothing to resume. {_FINAL[record.latest.stage]}")
    return _moved(record.plan, "resume", record.latest.share, now, ["Resumed by hand."])


def _shows_a_loss(decision: Decision) -> bool:
    """Floors, latency and cost block too, but on a bare figure and not on a shown difference."""
    overall = decision.p_block is not None and decision.p_block < decision.gate.alpha
    return overall or any(item.regressed or item.verdict == "block" for item in decision.slices)


def _has_enough_customers(decision: Decision, plan: RolloutPlan) -> bool:
    return decision.candidate.trials >= plan.min_customers


def _doubts(record: Record, look: Look) -> Iterator[str]:
    plan, decision = record.plan, look.decision
    names: dict[ArmName, str] = {"baseline": plan.baseline, "candidate": plan.candidate}
    for arm, name in names.items():
        if arm not in look.newest:
            yield f"No conversation of {plan.by} {name} has come since this stage began."
        elif (hours := (look.now - look.newest[arm]) / HOUR) > plan.stale_after_hours:
            yield f"The newest conversation of {plan.by} {name} is {hours:,.1f} hours old."
    if decision and not _has_enough_customers(decision, plan):
        met = f"{decision.candidate.trials:,} of the {plan.min_customers:,} customers"
        yield f"The candidate has met {met} that a stage takes."
    if decision and decision.traffic and not decision.traffic.side_by_side:
        yield "The two releases must run at the same time."
    if (hours := (look.now - record.changes[-1].at.timestamp()) / HOUR) < plan.min_hours:
        yield f"This stage has lasted {hours:,.1f} of its {plan.min_hours:g} hours."


def _held(present: Step, now: float, reasons: list[str]) -> Step:
    stage, share = present.stage, present.share
    return Step(at=moment(now), action="hold", stage=stage, share=share, reasons=reasons)


def _moved(
    plan: RolloutPlan,
    action: Action,
    share: float,
    now: float,
    reasons: list[str],
    stage: Stage | None = None,
) -> Step:
    stages: dict[float, Stage] = {plan.canary: "canary", 0: "shadow", 1: "full"}
    stage = stage or stages.get(share, "wider")
    return Step(at=moment(now), action=action, stage=stage, share=share, reasons=reasons)
