"""Lets through only those who hold the token, and only so many bytes at a time."""

import secrets
import zlib
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection, Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from keptword.formats.limits import MEGABYTE
from keptword.review.guard import RESPONSE_HEADERS

MOST_BYTES = 64 * MEGABYTE
HEALTH_PATH = "/healthz"

_MOST_BYTES_HELD = 4 * MOST_BYTES
_GZIP_MAGIC = b"\x1f\x8b"
_WINDOWS = {"gzip": zlib.MAX_WBITS | 16, "deflate": zlib.MAX_WBITS}
_NO_TOKEN = (
    "The token is missing or wrong. Send it as `Authorization: Bearer TOKEN`, "
    "or open the link that keptword serve printed."
)


class TokenGate:
    """The token never goes in a cookie, so another site's page cannot use it."""

    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app, self._token = app, token.encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(RESPONSE_HEADERS)
            await send(message)

        app = self._app
        if scope["path"] != HEALTH_PATH and not self._admits(HTTPConnection(scope)):
            app = JSONResponse({"message": _NO_TOKEN}, 401, {"WWW-Authenticate": "Bearer"})
        await app(scope, receive, send_with_headers)

    def _admits(self, request: HTTPConnection) -> bool:
        scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
        given = bearer if scheme.lower() == "bearer" else request.query_params.get("token", "")
        return secrets.compare_digest(given.strip().encode(), self._token)


def busy(reason: str) -> HTTPException:
    """Exporters retry a 503, and drop their batch on a 500."""
    return HTTPException(503, f"{reason} Try again.", {"Retry-After": "2"})


class Bodies:
    """Reads the bodies of requests. It is used from the event loop alone."""

    def __init__(self) -> None:
        self._held = 0

    @asynccontextmanager
    async def of(self, request: Request) -> AsyncIterator[bytes]:
        body = bytearray()
        try:
            async for chunk in request.stream():
                body += chunk
                self._held += len(chunk)
                if len(body) > MOST_BYTES:
                    raise _too_large()
                if self._held > _MOST_BYTES_HELD:
                    raise busy("Too much is being sent at once.")
            yield bytes(body)
        finally:
            self._held -= len(body)


def unpacked(body: bytes, request: Request) -> bytes:
    encoding = request.headers.get("content-encoding", "identity").lower()
    if encoding not in ("identity", *_WINDOWS):
        raise HTTPException(415, "The only encodings that are read are gzip and deflate.")
    window = _WINDOWS.get("gzip" if body.startswith(_GZIP_MAGIC) else encoding)
    if window is None:
        return body
    whole = bytearray()
    while body:
        inflater = zlib.decompressobj(window)
        try:
            whole += inflater.decompress(body, MOST_BYTES + 1 - len(whole))
        except zlib.error:
            raise HTTPException(400, "The compressed body is damaged.") from None
        if len(whole) > MOST_BYTES:
            raise _too_large()
        if not inflater.eof:
            raise HTTPException(400, "The compressed body is cut short.")
        body = inflater.unused_data
    return bytes(whole)


def _too_large() -> HTTPException:
    limit = f"{MOST_BYTES // MEGABYTE} MB"
    return HTTPException(413, f"A request may have {limit} when unpacked. Send smaller ones.")
