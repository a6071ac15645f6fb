"""Lets through only the person who holds the link, and only from the app's own page."""

import secrets

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

HOST = "127.0.0.1"

RESPONSE_HEADERS = {
    "Cache-Control": "no-store",
    # The page carries the rest of the policy; a browser takes this part only from a header.
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    """The token never goes in a cookie, which browsers share with every port of a host."""

    def __init__(self, app: ASGIApp, token: str, port: int) -> None:
        self._app = app
        self._token = token.encode()
        self._hosts = {f"{HOST}:{port}", f"localhost:{port}"}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(RESPONSE_HEADERS)
            await send(message)

        refusal = self._refusal(HTTPConnection(scope))
        app = PlainTextResponse(refusal, status_code=403) if refusal else self._app
        await app(scope, receive, send_with_headers)

    def _refusal(self, request: HTTPConnection) -> str | None:
        host = request.headers.get("host")
        if host not in self._hosts:
            return "This app answers only at the address that keptword review printed."
        if request.headers.get("origin", f"http://{host}") != f"http://{host}":
            return "This app takes no requests from other sites."
        if not secrets.compare_digest(request.query_params.get("token", "").encode(), self._token):
            return "The token is missing or old. Open the link that keptword review printed."
        return None
