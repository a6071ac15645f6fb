"""One attempt at one model through its official SDK, and what each failure means for the bill."""

import json
import time
from email.utils import parsedate_to_datetime
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from msgspec import Struct

from keptword.core.errors import ConfigError
from keptword.core.trajectory import Usage
from keptword.llm import anthropic_api, openai_api, responses_api
from keptword.llm.chat import Api, CallError, ChatRequest, FaultCause, ProviderFailed, Reply
from keptword.llm.models import Model, Provider

APIS: dict[Provider, tuple[Api, ...]] = {
    "openai": (openai_api, responses_api),
    "anthropic": (anthropic_api,),
}

_MOST_RESPONSE_BYTES = 8_000_000
_MOST_ERROR_CHARACTERS = 300
# Local servers are given words such as "none" for a key; hiding those would garble replies.
_SHORTEST_SECRET_KEY = 8
_ACCOUNT_STATUSES = (401, 402, 404)
_OUT_OF_CREDIT = (
    "insufficient_quota",
    "credit_balance",
    "credit balance",
    "spend_limit",
    "usage_limit",
)
_MODERATED = ("flagged", "moderation", "content_filter", "content_policy", "guardrail", "refusal")
_NEEDS_RESPONSES = ("/responses", "responses api", "not a chat model")
_NEVER_CONNECTED = ("ConnectError", "ConnectTimeout")
# Parameters that some models reject, each with what to send in its place.
_STAND_INS = {
    "temperature": None,
    "response_format": None,
    "output_config": None,
    "max_tokens": "max_completion_tokens",
}
# These are everyday words too, so they count only as an error's `param`.
_DROPPED_IF_BLAMED = ("include", "text")


class Outcome(Struct, kw_only=True):
    """What came of one attempt. It is `unbilled` only if the provider cannot have charged.

    `shut_out` may be for good or for this request alone, which only a run of them can tell.
    """

    reply: Reply | None = None
    error: CallError | None = None
    usage: Usage | None = None
    status: int | None = None
    response: str | None = None
    latency_ms: float = 0.0
    unbilled: bool = False
    retry: bool = False
    retry_after: float = 0.0
    adapted: bool = False
    account_fault: bool = False
    shut_out: bool = False


def require_sdk(model: Model) -> None:
    if find_spec(model.provider) is None:
        raise ConfigError(
            f"{model} needs the {model.provider} package",
            remedy=f"Install that extra; in a checkout: pip install '.[{model.provider}]'",
        )


class Endpoint:
    """The SDK's retries and redirects are off, so that the ledger sees every request."""

    def __init__(self, model: Model, timeout: float) -> None:
        require_sdk(model)
        self._model = model
        self._timeout = timeout
        self._key = model.read_key()
        # Whether a request has tools, for each kind that must go to the Responses API.
        self._for_responses = {True, False} if model.url != model.base_url else set()
        self._rejected_parameters: frozenset[str] = frozenset()
        self._sdk = import_module(model.provider)
        self._http = self._sdk.DefaultHttpxClient(follow_redirects=False)
        self._resources = {api: self._connect(api) for api in APIS[model.provider]}

    def close(self) -> None:
        self._http.close()

    def write(self, request: ChatRequest) -> dict[str, Any]:
        """The body to send, without the parameters that this model has rejected."""
        body = self._api(bool(request.tools) in self._for_responses).write_request(request)
        for name in self._rejected_parameters.intersection(body):
            value = body.pop(name)
            if stand_in := _STAND_INS.get(name):
                body[stand_in] = value
        return body

    def send(self, body: dict[str, Any]) -> Outcome:
        api, started = self._api("input" in body), time.monotonic()
        try:
            outcome = self._read(api, self._download(api, body, started + self._timeout))
        except self._sdk.APIStatusError as error:
            outcome = self._refused(body, error.response)
        except Exception as error:  # Once the body streams, the SDKs let HTTP errors through raw.
            outcome = self._broken(error)
        outcome.latency_ms = round((time.monotonic() - started) * 1000, 1)
        return outcome

    def hide_key(self, text: str) -> str:
        if self._key is None or len(self._key) < _SHORTEST_SECRET_KEY:
            return text
        escaped = json.dumps(self._key)[1:-1]
        for form in (self._key, escaped, escaped.replace("/", "\\/")):
            text = text.replace(form, f"[{self._model.key_variable}]")
        return text

    def _api(self, by_responses: bool) -> Api:
        return responses_api if by_responses else APIS[self._model.provider][0]

    def _connect(self, api: Api) -> Any:
        return api.connect(
            self._sdk,
            api_key=self._key or "none",
            base_url=self._model.base_url,
            timeout=self._timeout,
            max_retries=0,
            http_client=self._http,
        ).with_streaming_response

    def _download(self, api: Api, body: dict[str, Any], deadline: float) -> str:
        """The SDK's timeout starts anew with each byte, so a trickle needs our own."""
        named = {name: body[name] for name in ("model", "messages", "max_tokens") if name in body}
        received = bytearray()
        with self._resources[api].create(**named, extra_body=body) as response:
            for chunk in response.iter_bytes():
                received += chunk
                if time.monotonic() > deadline:
                    raise TimeoutError
                if len(received) > _MOST_RESPONSE_BYTES:
                    raise OverflowError("the response does not end")
        return self.hide_key(received.decode("utf-8", "replace"))

    def _read(self, api: Api, text: str) -> Outcome:
        outcome = Outcome(status=200, response=text)
        try:
            # Written and read again, so that a lone surrogate becomes a question mark.
            clean = json.dumps(json.loads(text), ensure_ascii=False).encode("utf-8", "replace")
            payload = json.loads(clean)
            outcome.usage = _read_usage(api, payload)
            outcome.reply = api.read_reply(payload)
        except ProviderFailed as error:
            outcome.error = self._error("server-error", f"broke off ({_summary(str(error))})")
            outcome.retry = True
        except (ValueError, RecursionError):
            outcome.error = self._error("unreadable-response", f"sent no reply: {_summary(text)}")
            outcome.retry = True
        return outcome

    def _refused(self, body: dict[str, Any], response: Any) -> Outcome:
        status, text = response.status_code, self.hide_key(response.text)
        # Such an error quotes the input, whose words say nothing about the account or the API.
        moderated = status in (400, 403) and any(sign in text.lower() for sign in _MODERATED)
        out_of_credit = status < 500 and not moderated and any(s in text for s in _OUT_OF_CREDIT)
        adapted = status in (400, 404, 422) and not moderated and self._adapt(body, text)
        cause: FaultCause = "rejected"
        if status >= 500 or status in (408, 409):
            cause = "server-error"
        elif status == 429 and not out_of_credit:
            cause = "rate-limited"
        return Outcome(
            error=self._error(cause, f"answered {status}: {_summary(text)}"),
            status=status,
            response=text,
            unbilled=status < 500 and status != 408,
            retry=cause != "rejected",
            retry_after=_retry_after(response.headers),
            adapted=adapted,
            account_fault=out_of_credit or status in _ACCOUNT_STATUSES,
            shut_out=status == 403 and not moderated,
        )

    def _adapt(self, body: dict[str, Any], text: str) -> bool:
        """Learn from a refusal how to ask this model. False if it teaches nothing."""
        message = _summary(text)
        by_chat = self._model.provider == "openai" and "messages" in body
        if by_chat and any(sign in message.lower() for sign in _NEEDS_RESPONSES):
            self._for_responses.add("tools" in body)
            return True
        blamed = str(_error_field(text, "param")).partition(".")[0]
        rejected = body.keys() & {
            *(name for name in _DROPPED_IF_BLAMED if name == blamed),
            *(old for old, new in _STAND_INS.items() if old in message and (new or old) in message),
        }
        self._rejected_parameters |= rejected
        return bool(rejected)

    def _broken(self, error: Exception) -> Outcome:
        cause = error.__cause__ if isinstance(error, self._sdk.APIError) else error
        kind = type(cause or error).__name__
        if kind in _NEVER_CONNECTED:
            fault = self._error("unreachable", f"cannot be reached at {self._model.url}")
            return Outcome(error=fault, unbilled=True, retry=True, shut_out=True)
        if "Timeout" in kind:
            fault = self._error("timeout", f"did not answer within {self._timeout:g} s")
        else:
            reason = _summary(self.hide_key(f"{kind}: {cause or error}"))
            fault = self._error("server-error", f"broke off ({reason})")
        return Outcome(error=fault, retry=True)

    def _error(self, cause: FaultCause, what: str) -> CallError:
        return CallError(cause, f"{self._model} {what}")


def _read_usage(api: Api, payload: Any) -> Usage | None:
    try:
        usage = api.read_usage(payload["usage"])
    except (ValueError, KeyError, TypeError):
        return None
    # No prompt is empty: zeros are what a proxy writes when it does not know.
    counted = usage.input_tokens or usage.cache_read_tokens or usage.cache_write_tokens
    return usage if counted else None


def _error_field(text: str, name: str) -> Any:
    try:
        return json.loads(text)["error"][name]
    except (ValueError, KeyError, TypeError, RecursionError):
        return None


def _summary(text: str) -> str:
    text = str(_error_field(text, "message") or text or "(nothing)")
    printable = "".join(c if c.isprintable() else " " for c in text[:_MOST_ERROR_CHARACTERS])
    return " ".join(printable.split())


def _retry_after(headers: Any) -> float:
    """Seconds to wait, from milliseconds, seconds or a date."""
    try:
        if "retry-after-ms" in headers:
            return float(headers["retry-after-ms"]) / 1000
        value = headers.get("retry-after", "0")
        if value[:1].isalpha():
            return float(parsedate_to_datetime(value).timestamp() - time.time())
        return float(value)
    except ValueError:
        return 0.0
