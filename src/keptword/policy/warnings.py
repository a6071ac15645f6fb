"""What is probably a mistake in a policy, though it loads."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from difflib import get_close_matches
from fnmatch import fnmatchcase

from keptword.policy.model import WRITES, Policy, listed

_ALIKE = 0.65
_COMPARED_NAME = re.compile(r"""\b(?:c|call|tool)\.name\s*[=!]=\s*["']([^"']+)["']""")


def policy_warnings(policy: Policy, tools_seen: Collection[str]) -> list[str]:
    """Expired waivers, and tools that the policy names but the logs neither call nor define."""
    warnings = [
        f"The waiver of {waiver.check} expired on {waiver.expires}, so its findings count again."
        for waiver in policy.expired_waivers
    ]
    absent: dict[str, list[str]] = defaultdict(list)
    for place, name in dict.fromkeys(_named_tools(policy)):
        if name == WRITES or any(t == name or fnmatchcase(t, name) for t in tools_seen):
            continue
        if nearest := get_close_matches(name, [*tools_seen, WRITES], n=1, cutoff=_ALIKE):
            warnings.append(f"{_never_shown(place, [name])} The nearest name is {nearest[0]!r}.")
        else:
            absent[place].append(name)
    return warnings + [_never_shown(place, names) for place, names in absent.items()]


def _never_shown(place: str, names: list[str]) -> str:
    tools = "the tool" if len(names) == 1 else "the tools"
    return f"{place} names {tools} {', '.join(map(repr, names))}, which the logs never show."


def _named_tools(policy: Policy) -> Iterator[tuple[str, str]]:
    for rule in policy.rules:
        names = listed(rule.tools) + listed(rule.after) + listed(rule.followed_by)
        names += _COMPARED_NAME.findall(f"{rule.when} {rule.require}")
        yield from ((f"Rule {rule.id}", name) for name in names)
    for wording in policy.wording:
        names = listed(wording.before) + listed(wording.after)
        names += _COMPARED_NAME.findall(wording.when or "")
        yield from ((f"Rule {wording.id}", name) for name in names)
    for criterion in policy.criteria:
        names = _COMPARED_NAME.findall(criterion.when or "")
        yield from ((f"The criterion {criterion.id}", name) for name in names)
    for term, source in policy.define.items():
        yield from ((f"The definition of {term}", name) for name in _COMPARED_NAME.findall(source))
    yield from (("The policy's tools section", name) for name in policy.tools)
    yield from (("The policy's matching section", name) for name in policy.matching)
