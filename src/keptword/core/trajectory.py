"""One conversation, in the shape that every log format and the sandbox produce.

Every string in a trajectory can be encoded as UTF-8: readers replace lone surrogates.
"""

from typing import Any, Literal

from msgspec import Struct, field

TRAJECTORY_SCHEMA = "keptword.trajectory/2"
# In version 1 every call has a status and an effect. `convert` and custom checks still give that.
FILLED_IN_SCHEMA = "keptword.trajectory/1"

Role = Literal["user", "assistant", "tool", "system"]
Status = Literal["ok", "failed", "pending", "unknown", "not_run"]
Actor = Literal["agent", "user"]
Effect = Literal["read", "write", "handover", "unknown"]


class Source(Struct, gc=False):
    """Where a conversation came from; `index` counts the file's conversations from 0."""

    file: str = ""
    index: int = 0


class Message(Struct, gc=False):
    """One turn. Turns count from 1, and tool results take a turn each.

    The opening system prompt is the trajectory's `instructions`, not a turn. `visible` is false
    for what the customer never saw: tool results, later system notes and sub-agents' talk.
    """

    turn: int
    role: Role
    content: str = ""
    visible: bool = True


class ToolCall(Struct):
    """A call made at `turn`, whose result, if any, arrived at `result_turn`.

    `arguments` and `result` are parsed where they were JSON, and otherwise kept as text.
    `status` and `effect` are null unless the log declares them, and `flagged_error` is the log's
    own error mark on the result. The checks read the rest at grading time. Where such a reading
    has been filled in, `guessed` names the field.
    """

    turn: int
    name: str
    arguments: Any = field(default_factory=dict)
    result: Any = None
    status: Status | None = None
    actor: Actor = "agent"
    effect: Effect | None = None
    result_turn: int | None = None
    flagged_error: bool = False
    guessed: tuple[str, ...] = ()


class ToolDefinition(Struct):
    """`read_only` is the tool's own annotation, such as MCP's `readOnlyHint`."""

    name: str
    description: str = ""
    parameters: Any = None
    read_only: bool | None = None


class ExpectedCall(Struct):
    name: str
    arguments: Any = field(default_factory=dict)


class SensitiveValue(Struct, gc=False):
    label: str
    value: str


class Usage(Struct, gc=False):
    """Token counts that do not overlap: `input_tokens` leaves out the cached ones."""

    input_tokens: int | None = None
    output_tokens: int | None = None
    cache_read_tokens: int | None = None
    cache_write_tokens: int | None = None


class Trajectory(Struct, kw_only=True):
    """A conversation with its calls and whatever ground truth the log holds.

    `error` is a crash of the harness, not of the agent. `unread` describes content that the
    reader did not understand. `None` means unknown throughout.
    """

    schema: str = TRAJECTORY_SCHEMA
    id: str
    source: Source = field(default_factory=Source)
    instructions: str | None = None
    tools: list[ToolDefinition] = []
    messages: list[Message] = []
    tool_calls: list[ToolCall] = []
    calls_captured: bool = True
    partial: bool = False
    ended_by: str | None = None
    error: str | None = None
    unread: list[str] = []
    case_id: str | None = None
    trial: int | None = None
    arm: str | None = None
    cluster_id: str | None = None
    slices: list[str] = []
    context: dict[str, Any] = {}
    metadata: dict[str, Any] = {}
    initial_state: Any = None
    final_state: Any = None
    expected_outcome: Any = None
    expected_calls: list[ExpectedCall] | None = None
    reward: float | None = None
    sensitive_values: list[SensitiveValue] = []
    usage: Usage | None = None
    cost_usd: float | None = None
    latency_ms: float | None = None


def as_stored(trajectory: Trajectory) -> Trajectory:
    """Runs of version 1 kept guesses beside what the log declared, with nothing to part them."""
    if trajectory.schema == FILLED_IN_SCHEMA:
        for call in trajectory.tool_calls:
            call.guessed = ("status", "effect")
    return trajectory
