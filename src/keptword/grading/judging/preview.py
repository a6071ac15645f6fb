"""What a judge would be sent, and the most that it could cost, with no call made."""

from collections.abc import Iterable

from msgspec import Struct

from keptword.core.trajectory import Trajectory
from keptword.grading.judging.cases import chosen_case, prepare_case
from keptword.grading.judging.options import JudgeOptions
from keptword.grading.judging.settings import build_judge
from keptword.grading.safely import grade_safely
from keptword.llm.client import call_key, require_price, worst_case
from keptword.policy.model import Policy


class Preview(Struct, kw_only=True):
    """`prompt` is that of the first conversation. The costs are None if the price is unknown.

    `most_micro_usd` allows for every retry, and is held down by the budget and the call limit.
    """

    schema: str = "keptword.dry-run/1"
    judge: str
    calls: int
    prompt: dict[str, str]
    most_without_retries_micro_usd: int | None
    most_micro_usd: int | None


def preview_judging(
    options: JudgeOptions, policy: Policy, trajectories: Iterable[Trajectory]
) -> Preview:
    judge = build_judge(options, policy)
    require_price(judge.model, options.limits)
    prompt: dict[str, str] = {}
    worst_cases: dict[str, int] = {}
    for trajectory in trajectories:
        if options.selection:
            report = grade_safely(trajectory, policy)
            case = chosen_case(trajectory, report, policy, options.selection)
        else:
            case = prepare_case(trajectory, policy)
        if case and case.criteria:
            request = judge.request(case.transcript, case.criteria)
            prompt = prompt or {"system": request.system, "user": request.messages[0].content}
            worst_cases[call_key(request)] = worst_case(request) or 0
    amounts = list(worst_cases.values())
    priced = judge.model.price is not None
    with_retries = amounts * (options.retries + 1)
    return Preview(
        judge=str(judge.model),
        calls=len(amounts),
        prompt=prompt,
        most_without_retries_micro_usd=_most(amounts, options) if priced else None,
        most_micro_usd=_most(with_retries, options) if priced else None,
    )


def _most(attempts: list[int], options: JudgeOptions) -> int:
    total = sum(sorted(attempts, reverse=True)[: options.limits.max_calls])
    budget = options.limits.budget_micro_usd
    return total if budget is None else min(total, budget)
