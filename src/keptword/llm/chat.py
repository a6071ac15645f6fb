"""A request to a chat model and its reply, and what each provider's module must do with them."""

from typing import Annotated, Any, Literal, Protocol

from msgspec import UNSET, Meta, Struct, UnsetType

from keptword.core.errors import KeptwordError
from keptword.core.trajectory import ToolDefinition, Usage
from keptword.llm.models import Model

Spender = Literal["agent", "simulator", "judge"]
Finish = Literal["stop", "tool_calls", "length", "refusal", "other"]
RefusalCause = Literal["budget-exhausted", "call-limit", "deadline", "overrun"]
FaultCause = Literal[
    "timeout", "unreachable", "rate-limited", "server-error", "rejected", "unreadable-response"
]
TokenCount = Annotated[int, Meta(ge=0, le=1_000_000_000)]

NO_PARAMETERS = {"type": "object", "properties": {}}


class ToolRequest(Struct):
    """A call that the model asks for. `arguments` stays text where it was not JSON."""

    id: str
    name: str
    arguments: Any


class Carried(Struct, omit_defaults=True):
    """A turn's reasoning, which its provider wants back untouched in every later request.

    Chat Completions has it in `fields` of the message and of each of its `calls`. Anthropic has it
    among the content `blocks`, and the Responses API among the output `items`.
    """

    fields: dict[str, Any] = {}
    calls: list[dict[str, Any]] = []
    blocks: list[dict[str, Any]] = []
    items: list[dict[str, Any]] = []


class ChatMessage(Struct):
    role: Literal["user", "assistant", "tool"]
    content: str = ""
    tool_requests: list[ToolRequest] = []
    tool_request_id: str | None = None
    # Unset, it stays out of the hashes by which stored replies and qualifications are found.
    carried: Carried | UnsetType = UNSET


class ChatRequest(Struct, kw_only=True):
    """Equal requests share one paid reply; `key` tells apart those that must be sampled anew."""

    model: Model
    role: Spender
    system: str = ""
    messages: list[ChatMessage]
    tools: list[ToolDefinition] = []
    max_output_tokens: int = 1024
    temperature: float | None = None
    json_schema: dict[str, Any] | None = None
    key: str = ""


class Reply(Struct, kw_only=True):
    """`model` is the name that the server gave. A cost of None is unknown."""

    text: str
    tool_requests: list[ToolRequest] = []
    finish: Finish
    usage: Usage | None = None
    cost_micro_usd: int | None = None
    latency_ms: float = 0.0
    response_id: str | None = None
    model: str | None = None
    carried: Carried | UnsetType = UNSET

    def as_message(self) -> ChatMessage:
        return ChatMessage("assistant", self.text, self.tool_requests, carried=self.carried)


class CallError(KeptwordError):
    """No reply came: the ledger refused the call, or the provider failed. It holds no key."""

    def __init__(self, cause: RefusalCause | FaultCause, problem: str) -> None:
        super().__init__(problem)
        self.args = (cause, problem)
        self.cause = cause


class ProviderFailed(ValueError):
    """The body has the form of a reply, and says that the provider failed while making it."""

    def __init__(self, error: Any) -> None:
        super().__init__(error.get("message", error) if isinstance(error, dict) else error)


class Api(Protocol):
    """A module that speaks one provider's API."""

    def connect(self, sdk: Any, **options: Any) -> Any:
        """The SDK's resource whose `create` makes a call."""

    def write_request(self, request: ChatRequest) -> dict[str, Any]: ...

    def read_reply(self, payload: Any) -> Reply: ...

    def read_usage(self, payload: Any) -> Usage: ...
