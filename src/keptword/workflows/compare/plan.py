"""Plans a comparison, from an earlier one where there is any."""

from keptword.core.errors import ConfigError
from keptword.release.deciding import pair_for
from keptword.release.planning import Plan, pilot_from, plan_for
from keptword.workflows.compare.arms import CompareRequest, open_arms


def make_plan(
    request: CompareRequest, *, trials: int | None, clusters: int | None, difference: float
) -> Plan:
    """`request.paths` is the pilot, and may be empty."""
    if not request.paths:
        gate = request.gate()
        return plan_for(gate, trials=trials or gate.k, clusters=clusters, difference=difference)
    if len(request.paths) > 2:
        raise ConfigError("a pilot is a baseline and a candidate, or one run with both")
    with open_arms(request) as arms:
        if arms.errors:
            raise arms.errors[0]
        pilot = pilot_from(pair_for(arms.gate, arms.baseline, arms.candidate).cases, arms.gate.k)
    if trials not in (None, pilot.trials):
        problem = f"the pilot measured the noise at --trials {pilot.trials}, not {trials}"
        raise ConfigError(problem, remedy="Leave out --trials, or the pilot.")
    return plan_for(
        arms.gate, clusters=clusters or pilot.clusters, difference=difference, pilot=pilot
    )
