"""Serves the review app on this machine alone. `serve` listens in the same way."""

import errno
import os
import secrets
import socket
from collections.abc import Callable

import uvicorn
from starlette.types import ASGIApp

from keptword.core.errors import ConfigError
from keptword.review.app import build_app
from keptword.review.desk import Desk
from keptword.review.guard import HOST

_GRACE_SECONDS = 5


def serve(desk: Desk, reviewer: str, port: int, announce: Callable[[str], None]) -> None:
    """Run until interrupted. `announce` gets the link once the port accepts connections."""
    with listen(HOST, port, remedy="Leave out --port to take a free one.") as listener:
        port = listener.getsockname()[1]
        token = secrets.token_urlsafe(32)
        app = build_app(desk, reviewer, token, port)
        announce(f"http://{HOST}:{port}/?token={token}")
        run_app(app, listener)


def listen(host: str, port: int, remedy: str) -> socket.socket:
    """`remedy` is for a port that is taken."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        if error.errno in (errno.EADDRINUSE, errno.EACCES):
            problem = f"cannot listen on port {port}: {os.strerror(error.errno)}"
            raise ConfigError(problem, remedy=remedy) from None
        raise ConfigError(
            f"cannot listen on {host!r}, which is no address of this machine"
        ) from None
    # Without this, each small reply waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def run_app(app: ASGIApp, listener: socket.socket) -> None:
    # The access log would print the token with every request.
    config = uvicorn.Config(
        app,
        access_log=False,
        log_level="warning",
        lifespan="off",
        ws="none",
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=_GRACE_SECONDS,
    )
    uvicorn.Server(config).run([listener])
