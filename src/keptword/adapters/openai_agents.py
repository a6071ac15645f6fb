"""The guard for the OpenAI Agents SDK: `agent = guarded(agent, guard)`."""

from collections.abc import AsyncIterator, Hashable, Mapping, Sequence
from copy import copy
from functools import cached_property
from typing import Any

from agents import Agent, Handoff, ItemHelpers, ModelResponse, ModelSettings, Usage
from agents.models.fake_id import FAKE_RESPONSES_ID
from agents.models.interface import Model, ModelProvider
from agents.models.multi_provider import MultiProvider
from openai import BaseModel
from openai.types.responses import (
    Response,
    ResponseCompletedEvent,
    ResponseOutputItemDoneEvent,
    ResponseOutputMessage,
    ResponseOutputText,
    ResponseTextDeltaEvent,
)

from keptword.guard.following import Follower, Request, Turn
from keptword.guard.guard import Guard

__all__ = ["guarded"]

_SERVER_HELD = "the provider holds the history (pass it as input, or use a session)"
_ANSWERS = {"function_call": "function_call_output", "custom_tool_call": "custom_tool_call_output"}


def guarded(
    agent: Agent[Any],
    guard: Guard,
    *,
    known: Mapping[str, Any] | None = None,
    provider: ModelProvider | None = None,
) -> Agent[Any]:
    """A copy of the agent behind the guard, as is every agent that it hands over to.

    `known` gives log fields such as `context` and `conversation_id`. `provider` looks up the
    models that agents give by name. `RunConfig(model=...)` replaces the guard with the model.
    """
    follower, copies = _Follower(guard), dict[int, Agent[Any]]()

    def behind_guard(original: Agent[Any]) -> Agent[Any]:
        if id(original) not in copies:
            model = original.model
            given = model.given if isinstance(model, _GuardedModel) else model
            clone = copies[id(original)] = original.clone()
            clone.model = _GuardedModel(given, provider, follower, known or {})
            if not isinstance(given, Model):
                # The SDK drops the default settings of a name once a model object stands for it.
                clone.model_settings = copy(original.model_settings)
            clone.handoffs = [
                handing_over(each) if isinstance(each, Handoff) else behind_guard(each)
                for each in original.handoffs
            ]
        return copies[id(original)]

    def handing_over(original: Handoff[Any, Any]) -> Handoff[Any, Any]:
        async def invoke(context: Any, arguments: str) -> Agent[Any]:
            target = await original.on_invoke_handoff(context, arguments)
            return guarded(target, guard, known=known, provider=provider)

        handoff = copy(original)
        handoff.on_invoke_handoff = invoke
        return handoff

    return behind_guard(agent)


class _Follower(Follower):
    """The SDK copies each item into a `dict`, and some providers give all items one id."""

    def is_models(self, message: Any) -> bool:
        kind = _field(message, "type") or ""
        is_spoken = _field(message, "role") == "assistant"
        return is_spoken or kind == "reasoning" or kind.endswith("_call")

    def key(self, message: Any, position: int) -> Hashable:
        response = (_field(message, "provider_data") or {}).get("response_id")
        return position, _field(message, "id"), _field(message, "call_id"), response

    def witness(self, history: Sequence[Any], length: int) -> Any:
        return history[:length]


class _GuardedModel(Model):
    def __init__(
        self,
        given: Model | str | None,
        provider: ModelProvider | None,
        follower: Follower,
        known: Mapping[str, Any],
    ) -> None:
        self.given, self._provider, self._follower, self._known = given, provider, follower, known

    @cached_property
    def _wrapped(self) -> Model:
        if isinstance(self.given, Model):
            return self.given
        return (self._provider or MultiProvider()).get_model(self.given)

    async def get_response(
        self, system_instructions: str | None, input: Any, *rest: Any, **named: Any
    ) -> ModelResponse:
        turn, wasted = self._turn(system_instructions, input, rest, named), Usage()
        while True:
            response = await self._wrapped.get_response(system_instructions, input, *rest, **named)
            if not (feedback := turn.objection(response.output)):
                break
            wasted.add(response.usage)
            if turn.is_spent:
                response = ModelResponse([self._fallback()], Usage(), None)
                break
            input = _with_feedback(input, response.output, feedback)
        if wasted.requests or wasted.total_tokens:
            wasted.add(response.usage)
            response.usage = wasted
        turn.finish(response.output)
        return response

    async def stream_response(
        self, system_instructions: str | None, input: Any, *rest: Any, **named: Any
    ) -> AsyncIterator[Any]:
        turn, usage = self._turn(system_instructions, input, rest, named), None
        while True:
            held, response = [], None
            stream = self._wrapped.stream_response(system_instructions, input, *rest, **named)
            async for event in stream:
                if isinstance(getattr(event, "response", None), Response):
                    response = event.response  # type: ignore[union-attr]
                if self._follower.guard.shadow:
                    yield event
                else:
                    held.append(event)
            if response:
                response.usage = usage = _summed(response.usage, usage)
            output = _output_of(response, held)
            if not (feedback := turn.objection(output)):
                break
            if turn.is_spent:
                output = [self._fallback()]
                held = _events_of(output[0], response)
                break
            input = _with_feedback(input, output, feedback)
        turn.finish(output)
        for event in held:
            yield event

    def get_default_model_settings(self) -> ModelSettings | None:
        return self._wrapped.get_default_model_settings()

    def get_retry_advice(self, request: Any) -> Any:
        return self._wrapped.get_retry_advice(request)

    async def close(self) -> None:
        await self._wrapped.close()

    def _get_request_settings(self, settings: ModelSettings, **named: Any) -> ModelSettings:
        return self._wrapped._get_request_settings(settings, **named)

    async def _cleanup_on_run_end(self, owner: object) -> None:
        await self._wrapped._cleanup_on_run_end(owner)

    def _turn(
        self, instructions: str | None, input: Any, rest: Sequence[Any], named: Mapping[str, Any]
    ) -> Turn:
        offered = rest[1] if len(rest) > 1 else named["tools"]
        tools = {tool.name: getattr(tool, "description", None) or "" for tool in offered}
        gap = _SERVER_HELD if named["previous_response_id"] or named["conversation_id"] else None
        return Turn(self._follower, Request(_items(input), instructions, tools, self._known, gap))

    def _fallback(self) -> ResponseOutputMessage:
        text = ResponseOutputText(
            type="output_text", text=self._follower.guard.fallback, annotations=[]
        )
        return ResponseOutputMessage(
            id=FAKE_RESPONSES_ID,
            type="message",
            role="assistant",
            status="completed",
            content=[text],
        )


def _field(item: Any, name: str) -> Any:
    return item.get(name) if isinstance(item, dict) else getattr(item, name, None)


def _items(input: Any) -> list[Any]:
    return [{"role": "user", "content": input}] if isinstance(input, str) else input


def _with_feedback(input: Any, output: list[Any], feedback: str) -> list[Any]:
    """Every provider takes the feedback as a tool's result or a user's message."""
    draft = ModelResponse(output, Usage(), None).to_input_items()
    results = [
        {"type": _ANSWERS[item.type], "call_id": item.call_id, "output": feedback}
        for item in output
        if item.type in _ANSWERS
    ]
    return [*_items(input), *draft, *(results or [{"role": "user", "content": feedback}])]


def _summed(usage: Any, earlier: Any) -> Any:
    """Two counts of tokens, or two nested records of them."""
    if usage is None or earlier is None:
        return earlier if usage is None else usage
    if isinstance(usage, BaseModel):
        sums = {name: _summed(value, getattr(earlier, name, None)) for name, value in usage}
        return usage.model_construct(**sums)  # A copy would keep the counts that the SDK adds.
    return usage + earlier if type(usage) is type(earlier) is int else usage


def _output_of(response: Response | None, events: list[Any]) -> list[Any]:
    """Some providers leave the items out of the event that ends the stream."""
    done = (event.item for event in events if isinstance(event, ResponseOutputItemDoneEvent))
    return response.output if response and response.output else list(done)


def _events_of(message: ResponseOutputMessage, blocked: Response | None) -> list[Any]:
    response = (blocked or Response.model_construct()).model_copy(update={"output": [message]})
    return [
        ResponseTextDeltaEvent(
            type="response.output_text.delta",
            item_id=message.id,
            output_index=0,
            content_index=0,
            delta=ItemHelpers.extract_last_content(message),
            logprobs=[],
            sequence_number=0,
        ),
        ResponseOutputItemDoneEvent(
            type="response.output_item.done", item=message, output_index=0, sequence_number=1
        ),
        ResponseCompletedEvent(type="response.completed", response=response, sequence_number=2),
    ]
