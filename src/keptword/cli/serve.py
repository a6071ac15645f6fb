"""`keptword serve`: takes live traffic in, grades it, and serves what follows from it."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated
from urllib.parse import quote, unquote, urlsplit

import typer

from keptword.cli.options import ByFieldsOption, PolicyOption
from keptword.cli.output import note, warn
from keptword.core.errors import ConfigError
from keptword.core.text import counted

if TYPE_CHECKING:
    from keptword.workflows.serve.outbox import Endpoint

_THIS_MACHINE = "127.0.0.1"
_SHORTEST_TOKEN = 16
_VERDICTS_AT_ONCE = 200

FolderArgument = Annotated[
    Path, typer.Argument(metavar="FOLDER", help="Where it keeps its runs, token and rollouts.")
]
PortOption = Annotated[
    int, typer.Option("--port", metavar="N", min=0, max=65535, help="0 takes a free one.")
]
HostOption = Annotated[
    str, typer.Option("--host", metavar="ADDRESS", help="0.0.0.0 lets other machines in.")
]
QuietOption = Annotated[
    float,
    typer.Option(
        "--quiet-seconds",
        metavar="N",
        min=0,
        max=3600,
        help="Grade a traced conversation once nothing has come for this long.",
    ),
]
KeepOption = Annotated[
    int,
    typer.Option(
        "--keep-days", metavar="N", min=1, max=36_500, help="Delete what arrived longer ago."
    ),
]
WebhookOption = Annotated[
    str | None,
    typer.Option(
        "--webhook",
        metavar="URL",
        envvar="KEPTWORD_WEBHOOK",
        help="Post alerts and the steps of rollouts here.",
    ),
]
VerdictsOption = Annotated[
    str | None,
    typer.Option(
        "--verdicts-to", metavar="URL", help="Send verdicts to this OTLP endpoint for logs."
    ),
]
WorkersOption = Annotated[
    int, typer.Option("--workers", metavar="N", min=1, max=64, help="Processes to grade in.")
]


def serve(
    folder: FolderArgument,
    port: PortOption = 4318,
    host: HostOption = _THIS_MACHINE,
    policy: PolicyOption = None,
    by: ByFieldsOption = None,
    quiet_seconds: QuietOption = 60,
    keep_days: KeepOption = 30,
    webhook: WebhookOption = None,
    verdicts_to: VerdictsOption = None,
    workers: WorkersOption = 1,
) -> None:
    """Grade live traffic as it arrives, and serve its trend, metrics and the guard.

    Every request needs the token: KEPTWORD_TOKEN if that is set, and otherwise FOLDER/.token.
    """
    from keptword.checks.policies import open_policy
    from keptword.server import running
    from keptword.workflows.serve.folder import ServerFolder
    from keptword.workflows.serve.keeper import Settings

    if not quiet_seconds >= 0:
        raise ConfigError("--quiet-seconds is not a number")
    settings = Settings(
        policy=open_policy(policy),
        by=by or [],
        quiet_seconds=quiet_seconds,
        keep_days=keep_days,
        workers=workers,
        endpoints=_endpoints(webhook, verdicts_to),
    )

    def announce(port: int, token: str) -> None:
        shown = _THIS_MACHINE if host == "0.0.0.0" else "::1" if host == "::" else host
        base = f"http://[{shown}]:{port}" if ":" in shown else f"http://{shown}:{port}"
        print(f"{base}/?token={quote(token, safe='')}", flush=True)
        note("Open this link; whoever has its token can read and send conversations.")
        note(f"Send traces to {base}/v1/traces, and logs of any format to /v1/conversations.")
        if host not in (_THIS_MACHINE, "localhost", "::1"):
            warn("other machines can connect, and nothing is encrypted. Put a TLS proxy in front.")

    waiting = running.serve(ServerFolder(folder), settings, (host, port), _token(), announce)
    left = f" {counted(waiting, 'conversation')} will be graded at the next start."
    note(f"Stopped.{left if waiting else ''}")


def _token() -> str | None:
    token = os.environ.get("KEPTWORD_TOKEN", "").strip()
    if token and not re.fullmatch(f"[!-~]{{{_SHORTEST_TOKEN},}}", token):
        problem = f"needs {_SHORTEST_TOKEN} or more ASCII characters, and no space"
        raise ConfigError(problem, "KEPTWORD_TOKEN", "Unset it to have one made.")
    return token or None


def _endpoints(webhook: str | None, verdicts_to: str | None) -> "list[Endpoint]":
    from keptword.workflows.serve.outbox import Endpoint
    from keptword.workflows.serve.verdicts import verdict_export

    endpoints = [Endpoint(target="webhook", url=_url(webhook, "--webhook"))] if webhook else []
    if verdicts_to:
        url = _url(verdicts_to, "--verdicts-to")
        endpoints.append(
            Endpoint(
                target="verdicts",
                url=url if urlsplit(url).path.strip("/") else f"{url.rstrip('/')}/v1/logs",
                headers=_headers("KEPTWORD_VERDICT_HEADERS"),
                batch=_VERDICTS_AT_ONCE,
                wrap=verdict_export,
            )
        )
    return endpoints


def _url(text: str, option: str) -> str:
    with suppress(ValueError):
        parts = urlsplit(text)
        is_plain = re.fullmatch(r"https?://[\w.:\[\]-]+(/[!-~]*)?", text, re.ASCII)
        if is_plain and parts.hostname and parts.port != 0:
            return text
    remedy = "Write it as https://host/path, with no user name or space."
    raise ConfigError("is not an address that can be posted to", option, remedy)


def _headers(variable: str) -> dict[str, str]:
    """Written as in OTEL_EXPORTER_OTLP_HEADERS, which is not read since it may hold our token."""
    pairs = [pair.partition("=") for pair in os.environ.get(variable, "").split(",") if pair]
    if not all(name.strip() and equals for name, equals, _ in pairs):
        raise ConfigError("is not a list of headers", variable, "Write name=value,name=value.")
    return {name.strip(): unquote(value).strip() for name, _, value in pairs}
