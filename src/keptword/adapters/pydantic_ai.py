"""The guard for Pydantic AI: `Agent(..., capabilities=[GuardCapability(guard)])`."""

from collections.abc import AsyncGenerator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager
from copy import copy
from dataclasses import replace
from typing import Any

from pydantic_ai import RunContext
from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.messages import (
    ModelMessage,
    ModelRequest,
    ModelRequestPart,
    ModelResponse,
    TextPart,
    ToolCallPart,
    ToolReturnPart,
    UserPromptPart,
)
from pydantic_ai.models import (
    CompletedStreamedResponse,
    Model,
    ModelRequestParameters,
    StreamedResponse,
)
from pydantic_ai.models.wrapper import WrapperModel
from pydantic_ai.settings import ModelSettings
from pydantic_ai.usage import RequestUsage

from keptword.guard.following import Follower, Request, Turn
from keptword.guard.guard import Guard

__all__ = ["GuardCapability"]

Known = Mapping[str, Any] | Callable[[RunContext[Any]], Mapping[str, Any]] | None


class GuardCapability(AbstractCapability[Any]):
    """Holds back each message of the model's until the guard has ruled on its words and calls.

    `known` gives log fields such as `context`, or is a function that makes them of the run context.
    """

    def __init__(self, guard: Guard, *, known: Known = None) -> None:
        self._follower, self._known = _Follower(guard), known
        self._fields = {} if callable(known) else known or {}

    async def for_run(self, ctx: RunContext[Any]) -> "GuardCapability":
        run = copy(self)
        fields = self._known(ctx) if callable(self._known) else self._fields
        run._fields = {"conversation_id": ctx.conversation_id, **(fields or {})}
        return run

    def get_wrapper_model(self, model: Model) -> Model:
        return _GuardedModel(model, self._follower, self._fields)


class _Follower(Follower):
    def is_models(self, message: Any) -> bool:
        return isinstance(message, ModelResponse)

    def anchor(self, message: Any) -> Any:
        return message.parts[-1] if message.parts else message


class _GuardedModel(WrapperModel):
    def __init__(self, wrapped: Model, follower: Follower, known: Mapping[str, Any]) -> None:
        super().__init__(wrapped)
        self._follower, self._known = follower, known

    async def request(
        self,
        messages: list[ModelMessage],
        model_settings: ModelSettings | None,
        model_request_parameters: ModelRequestParameters,
    ) -> ModelResponse:
        return await self._settle(
            messages,
            model_request_parameters,
            lambda all_: self.wrapped.request(all_, model_settings, model_request_parameters),
        )

    @asynccontextmanager
    async def request_stream(
        self,
        messages: list[ModelMessage],
        model_settings: ModelSettings | None,
        model_request_parameters: ModelRequestParameters,
        run_context: RunContext[Any] | None = None,
    ) -> AsyncGenerator[StreamedResponse]:
        parameters = model_request_parameters
        rest = model_settings, parameters, run_context

        async def gather(history: list[ModelMessage]) -> ModelResponse:
            async with self.wrapped.request_stream(history, *rest) as stream:
                async for _ in stream:
                    pass
                return stream.get()

        if self._follower.guard.shadow:
            async with self.wrapped.request_stream(messages, *rest) as stream:
                yield stream
            turn, response = self._turn(messages, parameters), stream.get()
            turn.objection([_as_said(response, parameters)])
            turn.finish([response])
        else:
            response = await self._settle(messages, parameters, gather)
            yield CompletedStreamedResponse(
                response, model_request_parameters=parameters, replay_events=True
            )

    async def _settle(
        self,
        messages: list[ModelMessage],
        parameters: ModelRequestParameters,
        ask: Callable[[list[ModelMessage]], Awaitable[ModelResponse]],
    ) -> ModelResponse:
        turn, response, wasted = self._turn(messages, parameters), await ask(messages), []
        while feedback := turn.objection([_as_said(response, parameters)]):
            wasted.append(response.usage)
            if turn.is_spent:
                response = self._fallback(parameters)
                break
            messages = [*messages, response, _answer(response, feedback, _prompt(messages))]
            response = await ask(messages)
        response.usage = sum(wasted, response.usage)
        turn.finish([response])
        return response

    def _turn(self, messages: list[ModelMessage], parameters: ModelRequestParameters) -> Turn:
        tools = {tool.name: tool.description or "" for tool in parameters.function_tools}
        return Turn(self._follower, Request(messages, _prompt(messages), tools, self._known))

    def _fallback(self, parameters: ModelRequestParameters) -> ModelResponse:
        text, tools = self._follower.guard.fallback, parameters.output_tools
        is_structured = tools and not parameters.allow_text_output
        part = ToolCallPart(tools[0].name, text) if is_structured else TextPart(text)
        return ModelResponse([part], usage=RequestUsage(), model_name=self.model_name)


def _prompt(messages: list[ModelMessage]) -> str | None:
    return getattr(messages[-1], "instructions", None) if messages else None


def _as_said(response: ModelResponse, parameters: ModelRequestParameters) -> ModelResponse:
    """A structured output that is given through a tool is a reply, and no call."""
    names = {tool.name for tool in parameters.output_tools}
    parts = [
        TextPart(part.args_as_json_str())
        if isinstance(part, ToolCallPart) and part.tool_name in names
        else part
        for part in response.parts
    ]
    return replace(response, parts=parts)


def _answer(response: ModelResponse, feedback: str, instructions: str | None) -> ModelRequest:
    """Every provider takes the feedback as a tool's result or a user's message."""
    results: list[ModelRequestPart] = [
        ToolReturnPart(call.tool_name, feedback, call.tool_call_id, outcome="failed")
        for call in response.tool_calls
    ]
    return ModelRequest(results or [UserPromptPart(feedback)], instructions=instructions)
