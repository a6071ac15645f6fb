"""Runs the examples of every named rule.

In `examples/`, each rule has a `log` in which it fires, and a `near_miss`: some text of that log,
and what to put in its place so that the rule no longer fires. `gives` has the result of each: the
call's effect or outcome, or else the worst verdict on claims and values.
"""

import json
import re
from pathlib import Path

import msgspec
import pytest
from msgspec.structs import replace

from keptword.checks.grading import report_of
from keptword.checks.rulebook import EXPLANATIONS
from keptword.checks.timeline import Timeline
from keptword.core.trajectory import ToolDefinition
from keptword.policy.model import Policy
from keptword.policy.yaml_file import YamlFile
from support.conversations import SUCCESS, agent, call, trajectory, user

EXAMPLES = {
    rule: (path.stem, example)
    for path in sorted(Path(__file__).with_name("examples").glob("*.yaml"))
    for rule, example in YamlFile(path).data.items()
}
STEP = re.compile(
    r"^(customer|agent|call): (.*?)(?=\n(?:customer|agent|call): |\n?\Z)", re.M | re.S
)
CALL = re.compile(r"(\w+) (\{.*?\})(?: -> (.*))?")
DECLARED = re.compile(r" \[(\w+)=(.*?)\](?= |$)")


def log_of(text, example):
    """A call is `tool {arguments} -> result [field=value]`, and by default it succeeds."""
    steps, declared = [], []
    for role, content in STEP.findall(text):
        if role != "call":
            steps.append(user(content) if role == "customer" else agent(content))
            continue
        declared.append({key: json.loads(value) for key, value in DECLARED.findall(content)})
        name, arguments, result = CALL.fullmatch(DECLARED.sub("", content)).groups()
        is_data = result and (result[0] in "{[" or result == "null")
        steps.append(
            call(name, json.loads(arguments), json.loads(result) if is_data else result or SUCCESS)
        )
    tools = [ToolDefinition(**tool) for tool in example.get("tools", [])]
    log = trajectory(*steps, tools=tools, context=example.get("context", {}))
    log.tool_calls = [
        replace(each, **fields) for each, fields in zip(log.tool_calls, declared, strict=True)
    ]
    return log


def play(text, group, example):
    policy = msgspec.convert(example.get("policy", {}), Policy)
    timeline = Timeline(log_of(text, example), policy)
    report = report_of(timeline)
    rules = {decision.rule for decision in timeline.decisions}
    if group in ("effects", "outcomes"):
        return rules, getattr(timeline.calls[-1], group.removesuffix("s"))
    names = "promise_action_consistency", "factual_reliability"
    verdicts = {report.dimension(name).verdict for name in names}
    return rules, next(verdict for verdict in ("fail", "uncertain", "pass") if verdict in verdicts)


def test_every_rule_has_an_explanation_and_an_example():
    assert sorted(EXAMPLES) == sorted(EXPLANATIONS)
    assert all(text.endswith((".", "”")) for text in EXPLANATIONS.values())


@pytest.mark.parametrize("rule", EXAMPLES)
def test_a_rule_fires_on_its_example_and_not_on_the_near_miss(rule):
    group, example = EXAMPLES[rule]
    old, new = example["near_miss"]
    assert old in example["log"]
    fired, result = play(example["log"], group, example)
    missed, other_result = play(example["log"].replace(old, new, 1), group, example)
    assert (rule in fired, rule in missed) == (True, False), (fired, missed)
    assert [result, other_result] == example["gives"]
