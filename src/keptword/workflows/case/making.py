"""From chosen conversations to a suite, with what its maker should know about it."""

import json
import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import msgspec

from keptword.core.errors import ConfigError, InputError
from keptword.core.json_text import compact_text
from keptword.core.report import Report
from keptword.grading.safely import grade_safely
from keptword.policy.model import POLICY_SCHEMA, Policy, PolicyFile
from keptword.runs.layout import create_whole
from keptword.sandbox.cases import Case
from keptword.sandbox.episode import Ending, Episode
from keptword.sandbox.suite import Suite
from keptword.sandbox.trial import Stage, Trial
from keptword.workflows.case.building import CaseBuilder, without_ground_truth_of_a_world
from keptword.workflows.case.choosing import Graded
from keptword.workflows.case.exchanges import Dialogue, dialogue_of
from keptword.workflows.case.stand_ins import StandIns
from keptword.workflows.case.suite_file import SuiteFile, yaml_text

# These name files, which a run does not hold under their names.
_NOT_COPIED = ("custom", "languages")


@dataclass
class Made:
    """`replays` has the report that the recorded agent earns on each new case, by its id."""

    text: str = ""
    variants: int = 0
    stand_ins: int = 0
    policy_copy: Path | None = None
    replays: dict[str, Report] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    left_out: list[InputError] = field(default_factory=list)


def make_suite(
    chosen: list[Graded],
    policy: Policy,
    *,
    out: Path | None = None,
    policy_file: Path | None = None,
    faults: bool = True,
) -> Made:
    """Writes `out`, if there is one. Where no `policy_file` holds the policy, it gets a copy."""
    made, stand_ins, playable = Made(), StandIns(), []
    logs = [without_ground_truth_of_a_world(real, report, policy) for real, report in chosen]
    for log, (real, report) in zip(stand_ins.put_into(logs, policy), chosen, strict=True):
        dialogue = dialogue_of(log)
        if dialogue.exchanges[0].lines and real.calls_captured:
            playable.append((log, dialogue, report))
            if real.partial or real.unread:
                made.warnings.append(f"{log.id} is cut short or partly unread, and so is its case.")
        else:
            lack = "the customer's words" if real.calls_captured else "the tool calls"
            problem = f"cannot be a case, because the log lacks {lack}"
            made.left_out.append(InputError(problem, f"conversation {report.trajectory_id}"))
    if not playable:
        raise next(iter(made.left_out), InputError("there is no conversation to make a case of"))
    copy = out.with_suffix(".policy.yaml") if out and _sections(policy) else None
    file = SuiteFile(out, [log for log, _, _ in playable], _beside(out, policy_file or copy))
    added: dict[str, tuple[Dialogue, Report]] = {}
    for log, dialogue, report in playable:
        builder = CaseBuilder(log, dialogue, report, policy)
        case = builder.case()
        name = log.id.removeprefix(f"{Path(log.source.file).parent}{os.sep}")
        if (case_id := file.free_id(name, case["customer"]["says"])) is None:
            made.warnings.append(f"{name} is in the suite already.")
            continue
        file.add({"id": case_id, **case}, log)
        added[case_id] = dialogue, report
        for variant in builder.variants(case_id) if faults else ():
            file.add(variant)
            made.variants += 1
        made.warnings += (
            f"{case_id} expects a call of {call.name} that the log cannot answer. Add its result: "
            f'{{"tool":{compact_text([call.name])[1:-1]},'
            f'"arguments":{compact_text(call.arguments)},"result":...}}'
            for call in builder.unanswerable()
        )
    made.text, suite = file.finished()
    for loaded in (loaded for loaded in suite.cases if loaded.id in added):
        dialogue, report = added[loaded.id]
        made.replays[loaded.id] = _replayed(suite, loaded, dialogue, policy)
        made.warnings += _differences(loaded.id, report, made.replays[loaded.id])
    if copy and file.is_new and not policy_file:
        made.policy_copy = copy
        made.warnings += _write_policy(policy, copy)
    elif _sections(policy) and not suite.terms.policy:
        made.warnings.append("the suite names no policy. Add `policy: FILE` to keep your rules.")
    if out:
        out.parent.mkdir(parents=True, exist_ok=True)
        with create_whole(out.resolve()) as written:
            written.write(made.text.encode())
    made.stand_ins = len(stand_ins)
    return made


def _differences(case_id: str, logged: Report, replay: Report) -> Iterator[str]:
    before, after = set(logged.critical_failures), set(replay.critical_failures)
    # The task is judged by less than the log knew, which matters if nothing else fails.
    if lost := before - after - ({"task_resolution"} if after else set()):
        yield (
            f"{case_id} failed {', '.join(sorted(lost))} in the log, and does not when it is "
            "replayed, so the case does not guard against that. Add expected_calls or a rule."
        )
    if gained := after - before:
        yield (
            f"{case_id} fails {', '.join(sorted(gained))} when it is replayed, and did not in the "
            "log. The case lacks something that the agent saw: add it to the case's context."
        )


def _beside(out: Path | None, policy: Path | None) -> str | None:
    if policy is None:
        return None
    return Path(os.path.relpath(policy.resolve(), out.resolve().parent if out else ".")).as_posix()


def _sections(policy: Policy) -> dict[str, object]:
    sections = msgspec.to_builtins(policy)
    # A dismissal fits no trial, and its reason speaks of a real customer.
    known = set(PolicyFile.__struct_fields__) - {"schema", "dismissed"}
    return {name: value for name, value in sections.items() if name in known and value}


def _write_policy(policy: Policy, path: Path) -> Iterator[str]:
    sections = {"schema": POLICY_SCHEMA} | _sections(policy)
    if lost := [name for name in _NOT_COPIED if sections.pop(name, None)]:
        yield f"{path} lacks the policy's {' and '.join(lost)}. Give --policy to use the original."
    text = yaml_text(sections).encode()
    if path.exists() and path.read_bytes() != text:
        raise ConfigError("already exists", str(path), "Remove it, or give it as --policy.")
    path.parent.mkdir(parents=True, exist_ok=True)
    with create_whole(path) as file:
        file.write(text)


def _replayed(suite: Suite, case: Case, dialogue: Dialogue, policy: Policy) -> Report:
    """Plays a new case with the recorded agent's words, to see that it shows what the log did."""
    agent = partial(_Replayer, dialogue, suite.instructions)
    return grade_safely(Stage(suite, suite.terms.limits).play(Trial(case), agent), policy)


class _Replayer:
    seconds = 0.0
    cost_usd = None
    usage = None

    def __init__(self, dialogue: Dialogue, instructions: str, episode: Episode) -> None:
        self.instructions = episode.instructions_or(instructions)
        self._episode = episode
        self._exchanges = iter(dialogue.exchanges)

    def reply(self) -> str:
        exchange = next(self._exchanges)
        for text, calls in exchange.steps[: -1 if exchange.is_answered else None]:
            if calls:
                self._episode.call([(c.name, json.dumps(c.arguments)) for c in calls], text)
            else:
                self._episode.say("assistant", text)
        if not exchange.is_answered:
            self._episode.end(Ending("user"))
        return exchange.steps[-1].text
