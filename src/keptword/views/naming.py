"""The words by which pages call dimensions, rules, conversations and runs."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from keptword.core.catalog import CHECKS, DIMENSION_TITLES
from keptword.core.report import Report
from keptword.core.text import first_few, one_line
from keptword.formats.values import as_name
from keptword.policy.model import Policy
from keptword.runs.reader import Run

_METRIC_TITLES = {"verified_success": "Share with no critical failure"}
_MOST_NAMED = 4
_ABSOLUTE = re.compile(r"/|[A-Za-z]:[\\/]|\\\\")

Titles = Mapping[str, str]
"""Words by identifier."""

Facts = list[tuple[str, str]]


def titles_under(policy: Policy | None = None) -> Titles:
    """For every dimension and check, and for the policy's rules and criteria."""
    titles = {name: info.title for name, info in CHECKS.items()} | _METRIC_TITLES
    titles.update(DIMENSION_TITLES.items())
    if policy:
        rules = [(rule.id, rule.description) for rule in policy.rules]
        rules += [(rule.id, rule.description) for rule in policy.wording]
        titles |= {name: f"Rule: {_phrase(text or name)}" for name, text in rules}
        titles |= {item.id: f"Check: {_phrase(item.id)}" for item in policy.custom}
        titles |= {item.id: f"Criterion: {_phrase(item.text)}" for item in policy.criteria}
    return titles


def short_path(path: str) -> str:
    """An absolute path by its last folder and its name, which is what tells logs apart."""
    return "/".join(re.split(r"[\\/]", path)[-2:]) if _ABSOLUTE.match(path) else path


def conversation_title(trajectory_id: str) -> str:
    """A conversation with no id of its own goes by its file and its place there."""
    return short_path(trajectory_id) if re.search(r"#\d+\Z", trajectory_id) else trajectory_id


def run_name(run: Run) -> str:
    return _encodable(run.path.resolve().name)


def run_facts(run: Run) -> Facts:
    """When the run was made, and of what."""
    settings = run.manifest.settings
    facts = [("Run made", date_and_time(run.manifest.created_at))]
    if suite := settings.get("suite"):
        facts.append(("Suite", short_path(suite["name"])))
    for arm, agent in settings.get("agents", {}).items():
        guarded = ", behind the guard" if agent.get("guard") else ""
        facts.append((f"{arm.capitalize()} agent", _agent_name(agent) + guarded))
    if logs := settings.get("inputs"):
        facts.append(("Made from" if suite else "Logs", listed(map(short_path, logs))))
    return facts


class AgentNames:
    """Gathers the agents, models and releases that logs name."""

    def __init__(self) -> None:
        self._names: dict[str, dict[str, None]] = {"agent": {}, "model": {}, "release": {}}

    def add(self, report: Report) -> None:
        for field, names in self._names.items():
            if name := as_name(report.metadata.get(field)):
                names[name] = None

    def facts(self) -> Facts:
        return [(field.capitalize(), listed(of)) for field, of in self._names.items() if of]


def date_and_time(iso_time: str) -> str:
    return f"{iso_time[:10]} {iso_time[11:16]} UTC"


def _agent_name(agent: dict[str, Any]) -> str:
    if model := agent.get("model"):
        return f"{model['provider']}/{model['name']}"
    return short_path(agent.get("function") or agent["run"])


def listed(names: Iterable[str], most: int = _MOST_NAMED) -> str:
    return first_few([one_line(name, 60) for name in names], most)


def _phrase(text: str) -> str:
    """A description without its full stop, or an id such as approval-first as words."""
    words = one_line(text, 160).rstrip(".")
    return words if " " in words else re.sub(r"[-_]+", " ", words)


def _encodable(name: str) -> str:
    return name.encode(errors="replace").decode()
