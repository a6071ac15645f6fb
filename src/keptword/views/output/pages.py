"""Self-contained HTML pages: escaped by default, and allowed to run only their own script."""

import base64
import hashlib
from collections.abc import Iterator, Sequence
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

import msgspec
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from keptword.core.text import clean, counted, percent, rate
from keptword.core.version import VERSION
from keptword.views.naming import conversation_title, date_and_time

_BASE_STYLES = ("base.css", "conversation.css")
_BASE_SCRIPTS = ("dom.js", "conversation.js")


def write_page(path: Path, template: str, **context: Any) -> None:
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(_stream_page(template, **context))


def render_page(template: str, **context: Any) -> str:
    return "".join(_stream_page(template, **context))


def _stream_page(
    template: str,
    *,
    styles: Sequence[str] = (),
    scripts: Sequence[str] = (),
    served: bool = False,
    **context: Any,
) -> Iterator[str]:
    """`styles` and `scripts` name files in `static/`. Only a `served` page may call its server."""
    style = _bundle([*_BASE_STYLES, *styles])
    script = '"use strict";\n' + _bundle([*_BASE_SCRIPTS, *scripts])
    directives = [
        "default-src 'none'",
        f"style-src {_hash_source(style)}",
        f"script-src {_hash_source(script)}",
        *(["connect-src 'self'"] if served else []),
        "img-src data:",
        "base-uri 'none'",
        "form-action 'none'",
        "require-trusted-types-for 'script'",
    ]
    page = {"policy": "; ".join(directives), "style": Markup(style), "script": Markup(script)}
    return _environment().get_template(template).generate(page=page, **context)


def embedded_json(value: Any) -> Markup:
    """JSON that can sit inside a script element, because it cannot spell a tag."""
    return Markup(msgspec.json.encode(value).replace(b"<", rb"\u003c").decode())


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("keptword.views"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: clean(value) if type(value) is str else value,
    )
    environment.globals["version"] = VERSION
    environment.filters.update(
        conversation_title=conversation_title,
        counted=counted,
        date_and_time=date_and_time,
        embedded_json=embedded_json,
        number="{:,}".format,
        percent=percent,
        rate=rate,
    )
    return environment


def _bundle(names: Sequence[str]) -> str:
    folder = files("keptword.views") / "static"
    return "\n".join((folder / name).read_text(encoding="utf-8") for name in names)


def _hash_source(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
