"""The review app's routes. Handlers run one at a time on the event loop, so need no locks."""

from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

import msgspec
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp

from keptword.core.errors import KeptwordError
from keptword.core.report import DIMENSIONS
from keptword.review.agreement import agreement_so_far
from keptword.review.desk import ConversationQuery, Desk, Submission, Withdrawal
from keptword.review.guard import Guard
from keptword.review.listing import ListQuery, list_labels
from keptword.runs.label_sheet import label_sheet
from keptword.views.naming import run_facts, run_name
from keptword.views.output.pages import render_page

T = TypeVar("T")


def build_app(desk: Desk, reviewer: str, token: str, port: int) -> ASGIApp:
    shared = {
        "run_name": run_name(desk.run),
        "facts": run_facts(desk.run),
        "titles": desk.titles,
        "token": token,
    }

    def page(template: str, **context: Any) -> Response:
        return HTMLResponse(render_page(template, styles=["review.css"], **shared, **context))

    async def queue(_: Request) -> Response:
        context = {"reviewer": reviewer, "dimensions": DIMENSIONS, "slices": desk.queue.slices}
        scripts = ["review_form.js", "review.js"]
        return page("review.html", criteria=desk.criteria, scripts=scripts, served=True, **context)

    async def agreement(_: Request) -> Response:
        return page("agreement.html", agreement=agreement_so_far(desk.run, desk.labels))

    async def labelled(request: Request) -> Response:
        query = msgspec.convert(dict(request.query_params), ListQuery, strict=False)
        return page("labelled.html", query=query, listing=list_labels(desk.labels, query))

    async def sheet(_: Request) -> Response:
        headers = {"Content-Disposition": 'attachment; filename="labels.csv"'}
        return Response(label_sheet(desk.run, desk.labels), media_type="text/csv", headers=headers)

    routes = [
        Route("/", queue),
        Route("/agreement", agreement),
        Route("/labelled", labelled),
        Route("/labels.csv", sheet),
        Route("/api/screen", _json_endpoint(desk.screen, ConversationQuery), methods=["POST"]),
        Route("/api/label", _json_endpoint(desk.save, Submission), methods=["POST"]),
        Route("/api/undo", _json_endpoint(desk.undo, Withdrawal), methods=["POST"]),
    ]
    handlers = dict.fromkeys((KeptwordError, msgspec.DecodeError, UnicodeDecodeError), _explain)
    return Guard(Starlette(routes=routes, exception_handlers=handlers), token, port)


def _json_endpoint(
    action: Callable[[T], Any], kind: type[T]
) -> Callable[[Request], Awaitable[Response]]:
    async def endpoint(request: Request) -> Response:
        result = action(msgspec.json.decode(await request.body(), type=kind))
        return Response(msgspec.json.encode(result), media_type="application/json")

    return endpoint


async def _explain(_: Request, error: Exception) -> Response:
    return PlainTextResponse(str(error), status_code=400)
