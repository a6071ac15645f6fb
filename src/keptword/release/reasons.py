"""What the gate found, in sentences, and which finding decides."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from keptword.core.catalog import dimension_label
from keptword.core.text import first_few
from keptword.release.decision import DimensionChange, GateVerdict, Origin, SliceChange
from keptword.release.gate import Gate
from keptword.release.limits import Measured

Finding = tuple[GateVerdict, str]

_WORST_FIRST: tuple[GateVerdict, ...] = ("block", "inconclusive", "ship")
_CASES_NAMED = 5


def weighed(
    overall: Finding, limits: Sequence[Measured], slices: Sequence[SliceChange], *sources: Origin
) -> tuple[GateVerdict, list[str]]:
    return worst_first(
        [*limit_findings(limits), overall, *_slice_findings(slices), *input_findings(*sources)]
    )


def worst_first(findings: Iterable[Finding]) -> tuple[GateVerdict, list[str]]:
    """The worst finding decides, so a good average never outweighs a limit or an alarm."""
    ordered = sorted(findings, key=lambda finding: _WORST_FIRST.index(finding[0]))
    return ordered[0][0], [reason for _, reason in ordered]


def interval_finding(
    verdict: GateVerdict, bounds: Iterable[float], gate: Gate, unknown: int, observed: str
) -> str:
    """With `unknown` trials, the estimate is a worst case, and `observed` says what was seen."""
    estimate, lower, upper = (f"{100 * value:+.1f}" for value in bounds)
    finds = {"ship": "rules out", "block": "shows", "inconclusive": "neither shows nor rules out"}
    finding = f"which {finds[verdict]} a loss of more than {100 * gate.margin:g}"
    if not unknown:
        return f"The difference is {estimate} points ({lower} to {upper}), {finding}."
    return (
        f"{observed} If every missing or unknown trial ({unknown:,}) went against the candidate, "
        f"it would be {estimate}. Allowing for them either way gives {lower} to {upper}, {finding}."
    )


def limit_findings(limits: Sequence[Measured]) -> Iterator[Finding]:
    for limit, remedy, _ in limits:
        name, named = dimension_label(limit.name), first_few(limit.cases, _CASES_NAMED)
        detail = limit.detail + (f". Cases: {named}" if named else "")
        if limit.status == "broken":
            yield "block", f'The candidate breaks the limit "{name}": {detail}.'
        elif limit.status == "unmeasured":
            yield "inconclusive", f'The limit "{name}" is not established: {detail}. {remedy}'


def look_alikes(slice_names: Sequence[str]) -> list[str]:
    """A case in `VIP` escapes every rule about `vip`."""
    spellings = defaultdict(set)
    for name in slice_names:
        letters = unicodedata.normalize("NFKC", name).casefold()
        spellings["".join(letter for letter in letters if letter not in " _-").rstrip(".")].add(
            name
        )
    return [
        f"Warning: the slices {' and '.join(sorted(names))} are counted apart, and a rule about "
        "one does not cover the other. If they are one slice, spell them alike."
        for names in spellings.values()
        if len(names) > 1
    ]


def _slice_findings(slices: Sequence[SliceChange]) -> Iterator[Finding]:
    """An alarm that rests on unknowns withholds shipping, but is no proof of a bad agent."""
    for change in slices:
        if change.estimate is None:
            continue
        unknown = change.baseline.unknown + change.candidate.unknown
        loss = f"{'up to ' if unknown else ''}{-100 * change.estimate:.1f} points"
        if change.regressed:
            yield "block", f"Slice {change.name} regressed by {loss}."
        elif change.alarm:
            doubt = f"{unknown:,} of its trials are unknown"
            yield "inconclusive", f"Slice {change.name} may have regressed by {loss}: {doubt}."


def regressions(dimensions: Sequence[DimensionChange]) -> Iterator[str]:
    for change in dimensions:
        if change.regressed:
            failures = f"from {change.baseline.failed:,} failures to {change.candidate.failed:,}"
            name = dimension_label(change.dimension)
            yield f"{name} regressed, {failures}; that alone does not block."


def input_findings(*sources: Origin) -> Iterator[Finding]:
    for path in dict.fromkeys(source.path for source in sources if source.unreadable):
        yield "inconclusive", f"Part of {path} could not be read."
