"""The guard for LangChain and LangGraph: `create_agent(middleware=[GuardMiddleware(guard)])`."""

from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import reduce
from typing import Any

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse
from langchain_core.callbacks import CallbackManager
from langchain_core.language_models import LanguageModelInput
from langchain_core.messages import AIMessage, AnyMessage, BaseMessage, HumanMessage, ToolMessage
from langchain_core.messages.ai import add_usage
from langchain_core.messages.utils import convert_to_messages
from langchain_core.prompt_values import PromptValue
from langchain_core.runnables import Runnable, RunnableLambda
from langchain_core.runnables.config import ensure_config, patch_config, var_child_runnable_config
from langgraph.constants import TAG_NOSTREAM

from keptword.guard.following import Follower, Request, Turn
from keptword.guard.guard import Guard

__all__ = ["GuardMiddleware", "guarded"]

Known = Mapping[str, Any] | Callable[[Any], Mapping[str, Any]] | None


class GuardMiddleware(AgentMiddleware[Any, Any, Any]):
    """Holds back each message of the model's until the guard has ruled on its words and calls.

    `known` gives log fields such as `context`, or is a function that makes them of the runtime.
    """

    def __init__(self, guard: Guard, *, known: Known = None) -> None:
        self._follower, self._known = _Follower(guard), known

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        return self._drafts(request).settle(lambda all_: handler(request.override(messages=all_)))

    async def awrap_model_call(
        self,
        request: ModelRequest[Any],
        handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]],
    ) -> ModelResponse[Any]:
        drafts = self._drafts(request)
        return await drafts.asettle(lambda all_: handler(request.override(messages=all_)))

    def _drafts(self, request: ModelRequest[Any]) -> "_Drafts":
        known = self._known(request.runtime) if callable(self._known) else self._known
        tools = {
            tool.name: tool.description for tool in request.tools if not isinstance(tool, dict)
        }
        prompt = request.system_message.text if request.system_message else None
        return _Drafts(self._follower, Request(request.messages, prompt, tools, known or {}))


def guarded(
    model: Runnable[Any, Any], guard: Guard, *, known: Known = None
) -> Runnable[LanguageModelInput, BaseMessage]:
    """For a graph of your own: the chat model, with its tools bound, behind the guard.

    A function given as `known` takes the run's config.
    """
    follower = _Follower(guard)

    def drafts(given: LanguageModelInput) -> _Drafts:
        fields = known(ensure_config()) if callable(known) else known
        listed = given.to_messages() if isinstance(given, PromptValue) else given
        history = convert_to_messages([listed] if isinstance(listed, str) else listed)
        return _Drafts(follower, Request(history, known=fields or {}))

    def invoke(given: LanguageModelInput) -> BaseMessage:
        return drafts(given).settle(lambda all_: ModelResponse([model.invoke(all_)])).result[0]

    async def ainvoke(given: LanguageModelInput) -> BaseMessage:
        async def ask(messages: list[AnyMessage]) -> ModelResponse[Any]:
            return ModelResponse([await model.ainvoke(messages)])

        return (await drafts(given).asettle(ask)).result[0]

    return RunnableLambda(invoke, ainvoke, name="keptword_guard")


class _Follower(Follower):
    def is_models(self, message: Any) -> bool:
        return isinstance(message, AIMessage)


class _Drafts:
    """Asks the model until the guard lets a message through, or the tries are spent."""

    def __init__(self, follower: Follower, request: Request) -> None:
        thread = ensure_config().get("configurable", {}).get("thread_id")
        first = next((each.id for each in request.history if each.type != "system"), None)
        request.known = {"conversation_id": thread or first, **request.known}
        self._guard, self._turn = follower.guard, Turn(follower, request)
        self._messages = list(request.history)
        self._blocked: list[AIMessage] = []

    def settle(self, ask: Callable[[list[AnyMessage]], ModelResponse[Any]]) -> ModelResponse[Any]:
        with self._unstreamed():
            while (response := self._outcome(ask(self._messages))) is None:
                pass
        return response

    async def asettle(
        self, ask: Callable[[list[AnyMessage]], Awaitable[ModelResponse[Any]]]
    ) -> ModelResponse[Any]:
        with self._unstreamed():
            while (response := self._outcome(await ask(self._messages))) is None:
                pass
        return response

    def _outcome(self, response: ModelResponse[Any]) -> ModelResponse[Any] | None:
        drafts = [message for message in response.result if isinstance(message, AIMessage)]
        if feedback := self._turn.objection(_as_said(response, drafts)):
            self._blocked += drafts
            if not self._turn.is_spent:
                self._messages = [*self._messages, *drafts, *_answers(drafts, feedback)]
                return None
            drafts = [AIMessage(self._guard.fallback)]
            response = ModelResponse(list(drafts))
        costs = [draft.usage_metadata for draft in self._blocked if draft.usage_metadata]
        for draft in drafts[-1:] if costs else ():
            draft.usage_metadata = reduce(add_usage, costs, draft.usage_metadata)
        self._turn.finish(drafts)
        return response

    @contextmanager
    def _unstreamed(self) -> Iterator[None]:
        """Keeps the model's tokens out of the graph's stream, which then gets the whole message."""
        config = ensure_config()
        if not self._guard.shadow:
            tags = [TAG_NOSTREAM]
            callbacks = CallbackManager.configure(config.get("callbacks"), inheritable_tags=tags)
            config = patch_config(config, callbacks=callbacks)
        token = var_child_runnable_config.set(config)
        try:
            yield
        finally:
            var_child_runnable_config.reset(token)


def _as_said(response: ModelResponse[Any], drafts: list[AIMessage]) -> Sequence[Any]:
    """A structured response that is given through a tool is a reply, and no call."""
    answered = {each.tool_call_id for each in response.result if isinstance(each, ToolMessage)}
    if not answered:
        return response.result
    calls = [call for draft in drafts for call in draft.tool_calls]
    return [
        *({"role": "assistant", "content": c["args"]} for c in calls if c["id"] in answered),
        *(
            draft.model_copy(
                update={
                    "content": draft.text,
                    "additional_kwargs": {},
                    "tool_calls": [call for call in draft.tool_calls if call["id"] not in answered],
                }
            )
            for draft in drafts
        ),
    ]


def _answers(drafts: list[AIMessage], feedback: str) -> list[AnyMessage]:
    """Every provider takes the feedback as a tool's result or a user's message."""
    ids = [call["id"] for each in drafts for call in (*each.tool_calls, *each.invalid_tool_calls)]
    results: list[AnyMessage] = [
        ToolMessage(feedback, tool_call_id=each, status="error") for each in ids
    ]
    return results or [HumanMessage(feedback)]
