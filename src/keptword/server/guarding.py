"""The guard over HTTP, for agents that are not in Python."""

from collections import Counter
from collections.abc import Callable
from typing import Any, get_args

import msgspec
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response

from keptword.core.errors import InputError
from keptword.formats.decoding import decode_json
from keptword.formats.values import Json
from keptword.guard.guard import Guard
from keptword.guard.ruling import Action, OnError, Ruling
from keptword.policy.model import Policy
from keptword.server.access import Bodies, unpacked

_OWN_FIELDS = ("draft", "tool", "arguments", "on_error")


class HttpGuard:
    """`rulings` counts them by action. It stores nothing."""

    def __init__(self, policy: Policy, bodies: Bodies) -> None:
        self.rulings = Counter(dict.fromkeys(get_args(Action), 0))
        self._guards = {choice: Guard(policy, on_error=choice) for choice in get_args(OnError)}
        self._bodies = bodies

    async def reply(self, request: Request) -> Response:
        def rule(guard: Guard, history: Any, asked: Json) -> Ruling:
            return guard.check_reply(history, _field(asked, "draft", str, dict))

        return await self._answer(request, rule)

    async def call(self, request: Request) -> Response:
        def rule(guard: Guard, history: Any, asked: Json) -> Ruling:
            return guard.check_call(history, _field(asked, "tool", str), asked.get("arguments"))

        return await self._answer(request, rule)

    async def _answer(
        self, request: Request, rule: Callable[[Guard, Any, Json], Ruling]
    ) -> Response:
        def work(body: bytes) -> Ruling:
            asked = decode_json(unpacked(body, request))
            if not isinstance(asked, dict):
                raise InputError("the body is not a JSON object")
            choice = asked.get("on_error", "allow")
            if choice not in get_args(OnError):
                raise InputError("`on_error` is neither allow nor block")
            history = _field(asked, "messages", list, dict)
            if isinstance(history, list):
                history = {key: value for key, value in asked.items() if key not in _OWN_FIELDS}
            return rule(self._guards[choice], history, asked)

        async with self._bodies.of(request) as body:
            ruling = await run_in_threadpool(work, body)
        self.rulings[ruling.action] += 1
        return Response(msgspec.json.encode(ruling), media_type="application/json")


def _field(asked: Json, name: str, *kinds: type) -> Any:
    if not isinstance(asked.get(name), kinds):
        words: dict[type, str] = {str: "text", list: "a list", dict: "an object"}
        raise InputError(f"`{name}` must be {' or '.join(words[kind] for kind in kinds)}")
    return asked[name]
