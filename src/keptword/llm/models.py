"""Names a model: who serves it, where, and at what price."""

import os
from typing import Literal
from urllib.parse import urlsplit

from msgspec import Struct

from keptword.core.errors import ConfigError
from keptword.llm.prices import Price, listed_price, parse_price

Provider = Literal["openai", "anthropic"]

_DEFAULT_URLS: dict[Provider, str] = {
    "openai": "https://api.openai.com/v1",
    "anthropic": "https://api.anthropic.com",
}


class Model(Struct, frozen=True):
    """Safe to store: it holds the name of the key's variable, never the key."""

    provider: Provider
    name: str
    url: str
    key_variable: str
    price: Price | None = None

    def __str__(self) -> str:
        return f"{self.provider}/{self.name}"

    @property
    def base_url(self) -> str:
        """A URL that ends in /responses asks for OpenAI's Responses API at this one."""
        return self.url.removesuffix("/responses") if self.provider == "openai" else self.url

    def read_key(self) -> str | None:
        """The key from the environment. Only the providers' own servers must have one."""
        key = os.environ.get(self.key_variable, "").strip()
        if not key and self.base_url == _DEFAULT_URLS[self.provider]:
            raise ConfigError(
                f"{self} needs a key", remedy=f"Set {self.key_variable}, or give your server's URL."
            )
        if not (key.isascii() and key.isprintable()):
            raise ConfigError(
                "the key holds characters that cannot be sent", self.key_variable, "Copy it again."
            )
        return key or None


def resolve_model(spec: str, url: str | None = None, price: str | None = None) -> Model:
    """The model that "PROVIDER/NAME" stands for. Its price is None unless declared or listed."""
    prefix, _, name = spec.partition("/")
    provider = next((known for known in _DEFAULT_URLS if known == prefix), None)
    if provider is None or not name.strip():
        raise ConfigError(
            f"{spec!r} does not name a model",
            remedy="Write openai/NAME for any OpenAI-compatible server, or anthropic/NAME.",
        )
    if url is None:
        url = os.environ.get(f"{provider.upper()}_BASE_URL") or _DEFAULT_URLS[provider]
    url = _checked_url(url)
    if provider == "anthropic":
        url = url.removesuffix("/v1")  # The SDK adds it.
    known_price = listed_price(name, url) if price is None else parse_price(price)
    return Model(provider, name, url, f"{provider.upper()}_API_KEY", known_price)


def _checked_url(url: str) -> str:
    """The errors do not repeat the URL, which may hold a password."""
    try:
        parts = urlsplit(url.strip())
        usable = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        usable = False
    if not usable or not url.isprintable():
        raise ConfigError(
            "the model's URL cannot be read", remedy="Write it like http://127.0.0.1:8080/v1."
        )
    if parts.username is not None or parts.query or parts.fragment:
        raise ConfigError(
            "the model's URL holds a login or a query, which would be stored with the run",
            remedy="Leave it out, and put the key in the provider's environment variable.",
        )
    return parts.geturl().rstrip("/")
