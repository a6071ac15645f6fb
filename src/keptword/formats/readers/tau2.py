"""τ²-bench results: `{info, tasks, simulations}`, where the customer may use tools too."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

import msgspec

from keptword.core.errors import InputError
from keptword.core.trajectory import Trajectory
from keptword.formats.assembly import assemble
from keptword.formats.decoding import decode_json
from keptword.formats.format import Envelope, Format
from keptword.formats.messages.dialects import read_messages
from keptword.formats.usage import total_usage
from keptword.formats.values import (
    Json,
    as_dict,
    as_list,
    as_name,
    as_number,
    as_text,
    dig,
    first_of,
    objects,
    overlaid,
    without_nulls,
)

_ENDINGS = {"user_stop": "user", "agent_stop": "agent"}
_HARNESS_FAULTS = ("infrastructure_error", "user_error", "unexpected_error")


class _TaskReference(msgspec.Struct):
    task_id: Any = None


def _annotator(header: Json) -> Callable[[bytes], Json]:
    """Takes only named facts from `info`, whose model arguments can hold keys."""
    environment = as_dict(dig(header, "info", "environment_info"))
    shared = {
        "instructions": environment.get("policy"),
        "tools": [_tool(*item) for item in as_dict(environment.get("tool_defs")).items()],
        "domain": environment.get("domain_name"),
        "model": dig(header, "info", "agent_info", "llm"),
    }
    tasks = {
        as_name(task.get("id")): {
            "ticket": task.get("ticket"),
            "actions": dig(task, "evaluation_criteria", "actions"),
        }
        for task in objects(header.get("tasks"))
    }
    return lambda simulation: without_nulls(shared) | tasks.get(_task_id(simulation), {})


def _tool(name: str, signature: Any) -> Json:
    signature = as_dict(signature)
    return {
        "name": name,
        "description": signature.get("doc"),
        "parameters": signature.get("params"),
    }


def _task_id(simulation: bytes) -> str | None:
    with suppress(ValueError, RecursionError):
        return as_name(msgspec.json.decode(simulation, type=_TaskReference).task_id)
    with suppress(InputError):
        return as_name(dig(decode_json(simulation), "task_id"))
    return None


def _convert(simulation: Json) -> Trajectory:
    messages = list(_flattened(simulation.get("messages")))
    grading = as_dict(simulation.get("reward_info"))
    ending = as_name(simulation.get("termination_reason"))
    seconds, domain = as_number(simulation.get("duration")), as_name(simulation.get("domain"))
    fields = {
        "instructions": first_of(simulation, "instructions", "policy"),
        "case_id": first_of(simulation, "case_id", "task_id"),
        "reward": grading.get("reward"),
        "expected_calls": _expected_calls(simulation, grading),
        "error": ending if ending in _HARNESS_FAULTS else None,
        "slices": [f"domain:{domain}"] if domain else None,
        # τ²-bench records 0 for a model that it has no price for.
        "cost_usd": as_number(simulation.get("agent_cost")) or None,
        "latency_ms": None if seconds is None else seconds * 1000,
    }
    trajectory = assemble(read_messages(messages), overlaid(simulation, fields))
    if trajectory.ended_by != "transfer" and ending:
        trajectory.ended_by = _ENDINGS.get(ending, ending)
    replies = (message for message in objects(messages) if message.get("role") == "assistant")
    trajectory.usage = total_usage(message.get("usage") for message in replies)
    # Only an agent that works without a customer is shown the ticket.
    if simulation.get("ticket") and all(turn.role != "user" for turn in trajectory.messages):
        trajectory.context["ticket"] = as_text(simulation["ticket"])
    if trajectory.reward != 1 and (notes := list(_reward_notes(grading, ending))):
        trajectory.metadata["reward_notes"] = notes
    return trajectory


def _flattened(messages: Any) -> Iterator[Any]:
    for message in as_list(messages):
        if isinstance(message, dict) and "tool_messages" in message:
            yield from as_list(message["tool_messages"])
        else:
            yield message


def _expected_calls(simulation: Json, grading: Json) -> list[Json] | None:
    actions = simulation.get("actions")
    if actions is None and grading.get("action_checks") is not None:
        actions = [check.get("action") for check in objects(grading["action_checks"])]
    if actions is None:
        return None
    return [action for action in objects(actions) if action.get("requestor") != "user"]


def _reward_notes(grading: Json, ending: str | None) -> Iterator[str]:
    """Why the reward fell short, from only those checks that counted towards it."""
    basis = as_list(grading.get("reward_basis"))

    def unmet(component: str, key: str, flag: str = "met") -> list[Json]:
        counted = not basis or component in basis
        return [
            check for check in objects(grading.get(key)) if counted and check.get(flag) is False
        ]

    if ending and ending not in _ENDINGS:
        yield f"the conversation was stopped: {ending}"
    if unmet("DB", "db_check", "db_match"):
        yield "final database differs from the expected one"
    for check in unmet("COMMUNICATE", "communicate_checks"):
        yield f"required output not said: {as_text(check.get('info'))}"
    for check in unmet("ENV_ASSERTION", "env_assertions"):
        yield f"assertion not met: {_signature(as_dict(check.get('env_assertion')))}"
    for check in unmet("NL_ASSERTION", "nl_assertions"):
        yield f"assertion not met: {as_text(check.get('nl_assertion'))}"
    for check in unmet("ACTION", "action_checks", "action_match"):
        yield f"required action not taken: {as_text(dig(check, 'action', 'name'))}"


def _signature(assertion: Json) -> str:
    arguments = as_dict(assertion.get("arguments")).items()
    listed = ", ".join(f"{name}={as_text(value)}" for name, value in arguments)
    return f"{as_text(assertion.get('func_name'))}({listed})"


def _recognises(record: Json) -> bool:
    is_graded = "termination_reason" in record or "reward_info" in record
    return is_graded and "task_id" in record and "messages" in record


FORMAT = Format(
    "tau2",
    _recognises,
    _convert,
    envelope=Envelope("simulations", ("info", "tasks"), _annotator),
    accounted=("messages", "actions", "ticket"),
)
