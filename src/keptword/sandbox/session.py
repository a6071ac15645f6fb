"""What an agent function is handed: all that a deployed agent has, and nothing more."""

import math
from collections.abc import Callable
from copy import deepcopy
from decimal import Decimal
from typing import TYPE_CHECKING, Any

import msgspec

from keptword.llm.openai_api import write_tool
from keptword.sandbox.world import Tool, as_json

if TYPE_CHECKING:
    from keptword.sandbox.episode import Episode


class Session:
    """One conversation, as its agent sees it.

    An agent is a function, sync or async, that takes the session once for each message of the
    customer's and returns its reply.

    Attributes:
        instructions: The suite's system prompt.
        context: What is known before the conversation starts, such as a login.
        memory: Empty at first, and kept between the turns of this conversation only.
        cost_usd: What the agent has declared with `spend`; `None`, unknown, until it does.
    """

    def __init__(self, episode: "Episode", instructions: str) -> None:
        self._episode = episode
        self.instructions = instructions
        self.context: dict[str, Any] = deepcopy(episode.case.context)
        self.memory: dict[str, Any] = {}
        self.cost_usd: float | None = None

    @property
    def message(self) -> str:
        """The customer's latest message, or the guard's feedback on a blocked reply."""
        heard = (m for m in self._episode.messages[::-1] if m["role"] in ("user", "system"))
        return str(next(heard)["content"])

    @property
    def messages(self) -> list[dict[str, Any]]:
        """The conversation so far, with calls and results, as OpenAI chat messages."""
        return deepcopy(self._episode.messages)

    @property
    def tools(self) -> list[Callable[..., Any]]:
        """The tools as typed, documented functions, which agent frameworks take as they are."""
        return [self._function(tool) for tool in self._episode.tools.values()]

    @property
    def tool_schemas(self) -> list[dict[str, Any]]:
        """The tools as OpenAI's chat API takes them."""
        return [
            {"type": "function", "function": deepcopy(write_tool(tool.definition))}
            for tool in self._episode.tools.values()
        ]

    def call(self, tool: str, /, **arguments: Any) -> Any:
        """Call a tool. A refusal, an outage or a timeout comes back as `{"error": message}`."""
        raw_arguments = msgspec.json.encode(as_json(arguments)).decode()
        return self._episode.call([(str(tool), raw_arguments)])[0]

    def say(self, text: str) -> None:
        """Tell the customer something before the reply, as a model does beside its calls."""
        if not isinstance(text, str):
            raise TypeError(f"say takes text, not a {type(text).__name__}")
        if text.strip():
            self._episode.offer(text)

    def spend(self, dollars: float) -> None:
        """Add to what this conversation has cost. Declare a free agent with `spend(0)`."""
        if not 0 <= dollars < math.inf:
            raise ValueError(f"a cost must be zero or more dollars, not {dollars}")
        # As floats, 0.1 and 0.2 exceed 0.3, and an audit would round that up by a micro-dollar.
        self.cost_usd = float(Decimal(str(self.cost_usd or 0)) + Decimal(str(float(dollars))))

    def _function(self, tool: Tool) -> Callable[..., Any]:
        name, parameters = tool.definition.name, tool.signature.parameters

        def function(*positional: Any, **named: Any) -> Any:
            return self.call(name, **tool.signature.bind_partial(*positional).arguments, **named)

        function.__name__ = function.__qualname__ = name
        function.__doc__ = tool.definition.description
        function.__annotations__ = {key: item.annotation for key, item in parameters.items()}
        function.__dict__["__signature__"] = tool.signature
        return function
