"""The routes of `serve`. A handler that is not a coroutine runs in a thread of its own."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from urllib.parse import quote

import msgspec
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp

from keptword.core.errors import InputError, KeptwordError, RunError
from keptword.formats.traces.step import iso_time
from keptword.formats.values import as_number
from keptword.release.rollout.record import Record, read_record
from keptword.release.rollout.routing import arm_in, status_of
from keptword.server.access import HEALTH_PATH, Bodies, TokenGate, busy
from keptword.server.guarding import HttpGuard
from keptword.server.metrics import METRICS_TYPE, metrics_text
from keptword.server.receiving import PROTOBUF, Receiver, media_type, protobuf_status
from keptword.views.conversation.explanation import explanation_page
from keptword.views.naming import date_and_time, run_name
from keptword.views.trend.live import live_page
from keptword.workflows.serve.keeper import Keeper
from keptword.workflows.serve.outbox import Courier
from keptword.workflows.serve.rollouts import rollout_names
from keptword.workflows.show import explain

_REFUSAL_SHOWN_SECONDS = 3600


def build_app(keeper: Keeper, couriers: Sequence[Courier], token: str) -> ASGIApp:
    bodies = Bodies()
    receiver, guard = Receiver(keeper, bodies), HttpGuard(keeper.settings.policy, bodies)
    reader = _Reader(keeper, receiver, couriers, token)

    def metrics(_: Request) -> Response:
        text = metrics_text(keeper, receiver, guard, reader.rollouts())
        return Response(text, headers={"Content-Type": METRICS_TYPE})

    async def health(_: Request) -> Response:
        return PlainTextResponse("ok\n")

    routes = [
        Route("/v1/traces", receiver.export, methods=["POST"]),
        Route("/v1/logs", receiver.export, methods=["POST"]),
        Route("/v1/conversations", receiver.conversations, methods=["POST"]),
        Route("/v1/guard/reply", guard.reply, methods=["POST"]),
        Route("/v1/guard/call", guard.call, methods=["POST"]),
        Route("/v1/rollouts/{name}/arm", reader.arm),
        Route("/v1/rollouts/{name}/verdict", reader.verdict),
        Route("/v1/trend", reader.trend),
        Route("/", reader.page),
        Route("/conversations/{number:int}", reader.conversation),
        Route("/metrics", metrics),
        Route(HEALTH_PATH, health),
    ]
    explained = (HTTPException, KeptwordError, OSError, ClientDisconnect)
    app = Starlette(routes=routes, exception_handlers=dict.fromkeys(explained, _explain))
    return TokenGate(app, token)


class _Reader:
    """The routes that change nothing."""

    def __init__(
        self, keeper: Keeper, receiver: Receiver, couriers: Sequence[Courier], token: str
    ) -> None:
        self._keeper, self._receiver, self._couriers = keeper, receiver, couriers
        self._query = f"?token={quote(token, safe='')}"

    def page(self, _: Request) -> Response:
        keeper, now = self._keeper, self._keeper.clock()
        facts = [
            ("As of", _written(now)),
            ("Waiting to be graded", f"{keeper.inbox.count_due(math.inf):,}"),
            ("Days kept", f"{keeper.settings.keep_days:,}"),
        ]
        page = live_page(
            keeper.standing,
            self.rollouts(),
            titles=keeper.titles,
            facts=facts,
            troubles=list(self._troubles(now)),
            link_to=lambda number: f"conversations/{number}{self._query}",
            now=now,
        )
        return HTMLResponse(page)

    def conversation(self, request: Request) -> Response:
        found = self._keeper.archive.find(request.path_params["number"])
        if found is None:
            raise HTTPException(404, "There is no such conversation. It may have been deleted.")
        return HTMLResponse(explanation_page(explain(*found), [("Run", run_name(found[0]))]))

    def trend(self, _: Request) -> Response:
        if (standing := self._keeper.standing) is None:
            raise busy("The runs are being read.")
        return _json(standing.trend)

    def arm(self, request: Request) -> Response:
        """Whatever is wrong with the rollout, the customer still needs an answer."""
        try:
            record = self._record(request)
        except (HTTPException, KeptwordError):
            return _json({"arm": "baseline", "release": None})
        arm = arm_in(record, request.query_params.get("user"), self._keeper.clock())
        return _json({"arm": arm, "release": getattr(record.plan, arm)})

    def verdict(self, request: Request) -> Response:
        asked = request.query_params
        if "percent" in asked:
            share = round((as_number(asked["percent"]) or 0) / 100, 10)  # 1.1 / 100 > 0.011
        else:
            share = as_number(asked.get("share", 1)) or 0
        if not 0 < share <= 1:
            raise InputError("this is no share", remedy="Ask as in ?share=0.25 or ?percent=25.")
        return _json(status_of(self._record(request), self._keeper.clock(), share))

    def rollouts(self) -> dict[str, Record]:
        folder, records = self._keeper.folder.rollouts, {}
        for name in rollout_names(folder):
            with suppress(KeptwordError):  # The keeper reports it.
                records[name] = read_record(folder / name)
        return records

    def _record(self, request: Request) -> Record:
        folder, name = self._keeper.folder.rollouts, request.path_params["name"]
        if name not in rollout_names(folder):
            raise HTTPException(404, "There is no such rollout in the folder's rollouts/.")
        return read_record(folder / name)

    def _troubles(self, now: float) -> Iterator[str]:
        yield from self._keeper.troubles
        yield from filter(None, (courier.trouble for courier in self._couriers))
        refusal = self._receiver.refusal
        if refusal and now - refusal[0] < _REFUSAL_SHOWN_SECONDS:
            yield f"Something that was sent at {_written(refusal[0])} was not taken: {refusal[1]}"


def _written(seconds: float) -> str:
    return date_and_time(iso_time(seconds) or "")


def _json(value: object) -> Response:
    return Response(msgspec.json.encode(value), media_type="application/json")


async def _explain(request: Request, error: Exception) -> Response:
    """In the request's own encoding, as OTLP asks."""
    if isinstance(error, RunError | OSError):
        error = busy(f"{str(error).rstrip('.')}.")
    refusal = error if isinstance(error, HTTPException) else HTTPException(400, str(error))
    status, headers = refusal.status_code, refusal.headers
    if media_type(request) == PROTOBUF:
        return Response(protobuf_status(refusal.detail), status, headers, PROTOBUF)
    return JSONResponse({"message": refusal.detail}, status, headers)
