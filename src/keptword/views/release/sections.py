"""The gate's decision in words and tables, the same for the terminal, Markdown and the page."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

from keptword.core.catalog import dimension_label
from keptword.core.text import counted, first_few, rate
from keptword.release.decision import ArmResult, Counts, Decision, Flip, GateVerdict, Outlook
from keptword.release.pairing import Irregularity

HEADLINES: dict[GateVerdict, str] = {
    "ship": "the candidate may replace the baseline",
    "block": "the candidate must not replace the baseline",
    "inconclusive": "the evidence is not enough to ship",
}
NUMERIC = ("Baseline", "Candidate", "Clusters", "Customers", "Points")

_STANDINGS = {"broken": "fail", "undecided": "uncertain", "flaky": "uncertain", "failing": ""}
_CASES_NAMED = 20
_LARGEST_K = 8
_HASH_CHARACTERS = len("sha256:") + 12


class Row(NamedTuple):
    """`tone` is pass, fail or uncertain, and colours the last cell."""

    cells: list[str]
    tone: str = ""


class Section(NamedTuple):
    """A table, then sentences. All of it is plain text that can hold ids from a log."""

    title: str
    lines: list[str]
    headers: tuple[str, ...] = ()
    rows: tuple[Row, ...] = ()

    @property
    def worded_rows(self) -> list[Row]:
        """For plain text, which cannot style an identifier apart from its words as a page does."""
        if "Dimension" not in self.headers:
            return list(self.rows)
        return [Row([dimension_label(cells[0]), *cells[1:]], tone) for cells, tone in self.rows]


def details(decision: Decision, most_rows: int) -> list[Section]:
    """Every section that has something to say, apart from the flipped cases."""
    sections = [
        _arms(decision),
        _case_results(decision, most_rows),
        _limits(decision),
        _dimensions(decision),
        _slices(decision, most_rows),
        Section("Notes", [*_irregularities(decision.irregularities), *decision.notes]),
        Section("Computed from", list(_provenance(decision))),
    ]
    return [section for section in sections if section.rows or section.lines]


def flipped_cases(decision: Decision, most_rows: int) -> Section:
    shown = chosen_flips(decision, most_rows)
    worse = sum(flip.change < 0 for flip in decision.flips)
    line = f"{counted(worse, 'case')} got worse and {len(decision.flips) - worse:,} got better."
    if len(shown) < len(decision.flips):
        line += f" {len(shown):,} are listed here, and all in the JSON."
    rows = tuple(
        Row(
            [flip.case_id, tally(flip.baseline), tally(flip.candidate), _describe_flip(flip)],
            "fail" if flip.change < 0 else "pass",
        )
        for flip in shown
    )
    return Section("Cases that flipped", [line], ("Case", "Baseline", "Candidate", "Change"), rows)


def chosen_flips(decision: Decision, most: int) -> list[Flip]:
    """Losses come first, but leave a quarter of the room to gains."""
    losses = [flip for flip in decision.flips if flip.change < 0]
    gains = sorted(decision.flips[len(losses) :], key=lambda flip: -flip.change)
    gains = gains[: max(most // 4, most - len(losses))]
    return losses[: most - len(gains)] + gains


def _describe_flip(flip: Flip) -> str:
    change = "worse" if flip.change < 0 else "better"
    causes = ", ".join(flip.checks)
    return f"{change}: {'fails' if flip.change < 0 else 'mends'} {causes}" if causes else change


def advice(decision: Decision) -> list[str]:
    """What an inconclusive interval does support, and what would settle it."""
    return list(_advice(decision.outlook, decision)) if decision.outlook else []


def basis(decision: Decision) -> str:
    gate = decision.gate
    metric: str = gate.metric if decision.grading else "passed"
    if gate.small_suite:
        return f"{metric}, case by case, over {counted(decision.cases, 'case')}."
    if decision.traffic:
        return (
            f"{metric}, candidate minus baseline, over the first conversation of "
            f"{counted(decision.clusters, 'customer')} in "
            f"{counted(decision.traffic.blocks, 'block')}; sequential {confidence(decision)} "
            "interval, valid however often it is looked at."
        )
    metric += f" (pass^{gate.k})" if gate.k > 1 else ""
    method = "sequential" if gate.sequential else "fixed-sample"
    return (
        f"{metric}, candidate minus baseline, over {counted(decision.cases, 'case')} in "
        f"{counted(decision.clusters, 'cluster')}; {method} {confidence(decision)} interval."
    )


def has_unknowns(decision: Decision) -> bool:
    """Whether its estimate is a worst case."""
    return bool(decision.baseline.unknown or decision.candidate.unknown)


def confidence(decision: Decision) -> str:
    return f"{100 - 200 * decision.gate.alpha:g}%"


def points(difference: float) -> str:
    return f"{round(100 * difference, 1) + 0.0:+.1f}"


def tally(counts: Counts) -> str:
    return f"{counts.passed:,}/{counts.trials:,}{_unknowns(counts)}"


def _advice(outlook: Outlook, decision: Decision) -> Iterator[str]:
    case, cluster = ("customer", "customer") if decision.traffic else ("case", "cluster")
    if (margin := outlook.supported_margin) is not None:
        yield f"The data supports a margin of {100 * margin:g} points ({margin:g})."
    unknown = decision.baseline.unknown + decision.candidate.unknown
    if outlook.unknowns_decide:
        unknowns = counted(unknown, "unknown trial")
        yield f"Settling the {unknowns} could decide it with no new {case}."
    if outlook.more_cases is not None and outlook.more_clusters is not None:
        more = counted(outlook.more_cases, f"more {case}")
        if decision.cases != decision.clusters and not decision.traffic:
            more += f" in {counted(outlook.more_clusters, 'new cluster')}"
        yield f"If the difference holds, about {more} would probably end in {outlook.leaning}."
    elif unknown:
        yield f"More {case}s will not decide it while this share of the trials is unknown."
        return
    else:
        yield f"The observed difference lies at the margin, so more {case}s may never decide it."
    if outlook.clusters_if_equal and outlook.clusters_if_equal > decision.clusters:
        total = counted(outlook.clusters_if_equal, cluster)
        yield f"If the two are equally good, shipping takes about {total} in all."
    if not decision.gate.sequential:
        yield (
            "This bound allows one look: fix the margin and size before a fresh run, "
            "or use --sequential from the start to add cases as you go."
        )


def _arms(decision: Decision) -> Section:
    measures: dict[str, Callable[[ArmResult], str | None]] = {
        "passed": lambda arm: (
            f"{arm.passed:,}/{arm.trials:,}"
            if decision.gate.small_suite
            else rate(arm.passed, arm.trials)
        ),
        "unknown": lambda arm: f"{arm.unknown:,}",
        "p95 latency": lambda arm: _optional("{:,.0f} ms", arm.p95_latency_ms),
        "cost per success": lambda arm: _optional("${:,.4f}", arm.cost_per_success_usd),
        "true pass rate": _true_pass_rate,
    }
    arms = (decision.baseline, decision.candidate)
    values = {name: [measure(arm) for arm in arms] for name, measure in measures.items()}
    rows = [
        Row([name, *(cell or "not known" for cell in cells)])
        for name, cells in values.items()
        if any(cells)
    ]
    curves = list(zip(*(arm.pass_hat_k[:_LARGEST_K] for arm in arms), strict=True))
    if not (decision.gate.small_suite or decision.traffic):
        rows[2:2] = [Row([f"pass^{k}", *map("{:.3f}".format, p)]) for k, p in enumerate(curves, 1)]
    lines = []
    if normal := decision.clustered_normal:
        bounds = f"{points(normal.lower)} to {points(normal.upper)} points"
        worst = " at worst" if has_unknowns(decision) else ""
        lines.append(f"For comparison only, the normal interval is {bounds}{worst}.")
    if has_unknowns(decision):
        lines.append("Unknowns count against the candidate for shipping, and for it for blocking.")
    return Section("Arms", lines, ("Measure", "Baseline", "Candidate"), tuple(rows))


def _case_results(decision: Decision, most_rows: int) -> Section:
    results = [result for result in decision.case_results if result.standing in _STANDINGS]
    results.sort(key=lambda result: list(_STANDINGS).index(result.standing))
    rows = tuple(
        Row([r.case_id, tally(r.baseline), tally(r.candidate), r.standing], _STANDINGS[r.standing])
        for r in results[:most_rows]
    )
    hidden = len(results) - len(rows)
    lines = [f"The JSON has {counted(hidden, 'more case')}."] if hidden else []
    headers = ("Case", "Baseline", "Candidate", "Standing")
    return Section("Cases that the candidate does not always pass", lines, headers, rows)


def _limits(decision: Decision) -> Section:
    tones = {"met": "pass", "broken": "fail", "unmeasured": "uncertain"}
    rows = tuple(
        Row([limit.name, limit.detail, limit.status], tones[limit.status])
        for limit in decision.limits
    )
    return Section("Hard limits on the candidate", [], ("Limit", "Found", "Status"), rows)


def _dimensions(decision: Decision) -> Section:
    def failures(counts: Counts) -> str:
        if counts.unknown == counts.trials:
            return "n/a"
        total = f"/{counts.trials:,}" if decision.traffic else ""
        return f"{counts.failed:,}{total}{_unknowns(counts)}"

    rows = tuple(
        Row(
            [item.dimension, failures(item.baseline), failures(item.candidate), flag],
            "fail" if flag else "",
        )
        for item in decision.dimensions
        for flag in ["regressed" if item.regressed else ""]
    )
    return Section("Failures by dimension", [], ("Dimension", "Baseline", "Candidate", ""), rows)


def _slices(decision: Decision, most_rows: int) -> Section:
    rows = []
    for item in decision.slices[:most_rows]:
        flags = ["alarm"] * item.alarm + [f"critical: {item.verdict}"] * bool(item.verdict)
        cells = [f"{item.clusters:,}", tally(item.baseline), tally(item.candidate)]
        tone = "fail" if item.regressed else "pass" if item.verdict == "ship" else "uncertain"
        unknown = item.baseline.unknown or item.candidate.unknown
        change = "n/a"
        if item.estimate is not None:
            change = points(item.estimate) + (" at worst" if unknown else "")
        rows.append(Row([item.name, *cells, change, ", ".join(flags)], tone))
    hidden = len(decision.slices) - len(rows)
    lines = [f"The JSON has {counted(hidden, 'more slice')}."] if hidden else []
    units = "Customers" if decision.traffic else "Clusters"
    headers = ("Slice", units, "Baseline", "Candidate", "Points", "")
    return Section("Passes by slice", lines, headers, tuple(rows))


def _irregularities(found: list[Irregularity]) -> Iterator[str]:
    groups = defaultdict(list)
    for item in found:
        name = item.case_id if item.trial is None else f"{item.case_id} (trial {item.trial})"
        groups[item.arm, item.copies > 1].append(name)
    for (arm, repeated), names in groups.items():
        named = first_few(names, _CASES_NAMED)
        if repeated:
            yield (
                f"Duplicates in the {arm} count once, and as unknown if they disagree; "
                f"number them under trial if they are repetitions: {named}."
            )
        else:
            yield f"Missing from the {arm}, and counted as unknown: {named}."


def _provenance(decision: Decision) -> Iterator[str]:
    for name, arm in (("Baseline", decision.baseline), ("Candidate", decision.candidate)):
        digest = (arm.source.hash or "no hash")[:_HASH_CHARACTERS]
        digest = f"its reports: {digest}" if arm.source.kind == "run" else digest
        yield f"{name}: {arm.source.kind} {arm.source.path} ({digest})"
    if grading := decision.grading:
        judge = "a model judge, counted only where qualified" if grading.judge else "no judge"
        policy = grading.policy_hash[:_HASH_CHARACTERS]
        yield f"Graded by keptword {grading.verifier_version}, with policy {policy} and {judge}"


def _true_pass_rate(arm: ArmResult) -> str | None:
    found = arm.true_pass_rate
    if found is None:
        return None
    bounds = f"{found.lower:.0%} to {found.upper:.0%}"
    return f"{found.estimate:.0%} ({bounds}; {counted(arm.labelled, 'label')})"


def _unknowns(counts: Counts) -> str:
    return f" ({counts.unknown:,} unknown)" if counts.unknown else ""


def _optional(pattern: str, value: float | None) -> str | None:
    return None if value is None else pattern.format(value)
