"""The lines of policy that would correct a verdict, each tried on the conversation first."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from keptword.checks.grading import grade, report_of
from keptword.checks.timeline import Timeline
from keptword.core.json_text import compact_text
from keptword.core.report import Evidence, Report
from keptword.core.text import clean
from keptword.core.trajectory import Trajectory
from keptword.policy.dismissals import fingerprint, lasting_id
from keptword.policy.model import Policy, ToolMeaning, listed
from keptword.policy.validation import require_packages
from keptword.results.causes import findings
from keptword.views.conversation.amendments import ABOUT_WORDS, Amendment, amendments

# What may be graded again for one conversation, so that a huge one does not hold up a page.
_MOST_CHARACTERS = 3_000_000
_MOST_TRIALS = 40
_PLAIN = re.compile(r"(?!(?i:null|true|false)\Z)[A-Za-z_][A-Za-z0-9_.-]*")


class Fix(NamedTuple):
    """`lines` of YAML, which are right only if the `condition` is true of the user's agent."""

    condition: str
    lines: str


def dismissal(item: Evidence, masked: Trajectory) -> Fix:
    """The reason is left empty, and a policy does not load until it is given."""
    lines = [
        "dismissed:",
        f"  - conversation: {_flow(lasting_id(masked.id))}",
        f"    check: {_flow(item.check)}",
        f"    finding: {fingerprint(item, masked)}",
        "    reason:  # say why",
    ]
    return Fix("If only this one finding is wrong", "\n".join(lines))


class Fixer:
    """Grades one conversation with the built-in checks alone: no custom code runs, and no judge."""

    def __init__(self, trajectory: Trajectory, policy: Policy) -> None:
        self._policy = replace(policy, custom=[])
        self.timeline = Timeline(trajectory, self._policy)
        self._report = report_of(self.timeline)
        self._trials: dict[str, Report | None] = {}

    def fixes(self, item: Evidence) -> list[Fix]:
        """What takes a finding away and adds none; or what turns a guess into a failure."""
        found: dict[str, Fix] = {}
        for amendment in amendments(item, self.timeline):
            for policy, lines in self._variants(amendment):
                if amendment.condition not in found and self._works(
                    item, policy, lines, amendment.convicts
                ):
                    found[amendment.condition] = Fix(amendment.condition, lines)
        return [fix for fix in found.values() if self._is_safe_to_show("\n".join(fix))]

    @cached_property
    def _most_trials(self) -> int:
        size = len(compact_text(self.timeline.trajectory))
        return min(_MOST_TRIALS, _MOST_CHARACTERS // size)

    def _variants(self, amendment: Amendment) -> Iterator[tuple[Policy, str]]:
        """A tool's entry is given whole. Where it is a list, any of its meanings may be the one."""
        policy, tool = self._policy, amendment.tool
        if tool is None:
            [(key, value)] = amendment.keys.items()
            old = getattr(policy, key)
            merged = old | value if isinstance(old, dict) else old + value
            yield replace(policy, **{key: merged}), f"{key}: {_flow(value)}"
            return
        meanings = policy.meanings(tool)
        if not meanings or meanings[-1].when:
            meanings = [*meanings, ToolMeaning()]
        for index, meaning in enumerate(meanings):
            changed = [*meanings[:index], _amended(meaning, amendment.keys), *meanings[index + 1 :]]
            entry = [each for each in changed if each != ToolMeaning()]
            yield (
                replace(policy, tools=policy.tools | {tool: entry}),
                _tool_lines(tool, entry, policy),
            )

    def _works(self, item: Evidence, policy: Policy, lines: str, convicts: bool) -> bool:
        if lines not in self._trials and len(self._trials) < self._most_trials:
            self._trials[lines] = None
            # Lines that cannot be tried, as where CEL is not installed, are not offered.
            with suppress(Exception):
                require_packages(policy)
                self._trials[lines] = grade(self.timeline.trajectory, policy)
        if (report := self._trials.get(lines)) is None:
            return False
        before, after = _faults(self._report), _faults(report)
        if convicts:
            return any(fault[:3] == ("fail", item.turn, item.call) for fault in after - before)
        return _fault(item) in before - after and not after - before

    def _is_safe_to_show(self, text: str) -> bool:
        return "[masked" not in text and self.timeline.masker.text(text) == text


def fixer_for(trajectory: Trajectory, policy: Policy) -> Fixer | None:
    """None where grading crashes, which the conversation's report tells of."""
    try:
        return Fixer(trajectory, policy)
    except Exception:
        return None


def may_have_fixes(trajectory: Trajectory, report: Report, policy: Policy) -> bool:
    """Reading the calls clears most conversations, for far less than a `Fixer` costs."""
    evidence = [item for result in report.dimensions for item in result.evidence]
    if any(item.check in ABOUT_WORDS for item in evidence):
        return True
    try:
        timeline = Timeline.whole(trajectory, policy)
    except Exception:
        return False
    return any(any(amendments(item, timeline)) for item in evidence)


def _fault(item: Evidence) -> tuple[str, int | None, int | None, str, str | None]:
    return item.verdict, item.turn, item.call, item.check, item.quote


def _faults(report: Report) -> Counter[tuple[Any, ...]]:
    return Counter(_fault(item) for _, item in findings(report))


def _amended(meaning: ToolMeaning, keys: dict[str, Any]) -> ToolMeaning:
    """Adds to the phrases and conditions that the entry has."""
    merged = {}
    for key, value in keys.items():
        if (old := getattr(meaning, key)) and key != "effect":
            value = [*listed(old), *value] if isinstance(value, list) else f"({old}) || ({value})"
        merged[key] = value
    return replace(meaning, **merged)


def _tool_lines(tool: str, entry: list[ToolMeaning], policy: Policy) -> str:
    head = f"  {_flow(tool)}:" + ("  # in place of its entry" if tool in policy.tools else "")
    meanings = msgspec.to_builtins(entry)
    if len(meanings) > 1:
        return "\n".join(["tools:", head, *(f"    - {_flow(each)}" for each in meanings)])
    keys = (f"    {key}: {_flow(value)}" for each in meanings for key, value in each.items())
    return "\n".join(["tools:", head, *keys])


def _flow(value: Any) -> str:
    """YAML on one line, which is the same value after a terminal or a page has shown it."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {_flow(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_flow, value))}]"
    if _PLAIN.fullmatch(value):
        return str(value)
    return clean(json.dumps(value, ensure_ascii=not value.isprintable()))
