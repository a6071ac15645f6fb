"""What the modules for each provider's API have in common."""

from typing import Annotated, Any, Protocol

from msgspec import Meta

from keptword.core.trajectory import Usage
from keptword.llm.chat import ChatRequest, Reply

TokenCount = Annotated[int, Meta(ge=0, le=1_000_000_000)]

NO_PARAMETERS = {"type": "object", "properties": {}}


class ProviderFailed(ValueError):
    """The body has the form of a reply, and says that the provider failed while making it."""

    def __init__(self, error: Any) -> None:
        super().__init__(error.get("message", error) if isinstance(error, dict) else error)


class Api(Protocol):
    """A module that speaks one provider's API."""

    def connect(self, sdk: Any, **options: Any) -> Any:
        """The SDK's resource whose `create` makes a call."""

    def write_request(self, request: ChatRequest) -> dict[str, Any]: ...

    def read_reply(self, payload: Any) -> Reply: ...

    def read_usage(self, payload: Any) -> Usage: ...
