"""Calls chat models under the ledger, with a limit on concurrency, timeouts and backoff."""

import math
import random
import threading
import time
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import CancelledError, Future, wait
from pathlib import Path

import msgspec

from keptword.core.errors import ConfigError
from keptword.core.hashing import hash_value
from keptword.llm import ledger_store
from keptword.llm.chat import CallError, ChatRequest, Reply
from keptword.llm.endpoint import APIS, Endpoint, Outcome, require_sdk
from keptword.llm.ledger import Ledger, Reservation, Settlement
from keptword.llm.models import Model
from keptword.llm.prices import Limits

# No tokenizer makes more than a token of a byte. This covers what a server adds unseen: its chat
# template, and its instructions for tools and structured output.
_HIDDEN_PROMPT_TOKENS = 1000
_FIRST_BACKOFF_SECONDS = 0.5
_LONGEST_BACKOFF_SECONDS = 60.0
_LEASE_SLACK_SECONDS = 10.0
_SHUT_OUT_CALLS_TO_GIVE_UP = 5
_POLL_SECONDS = 0.1


def require_price(model: Model, limits: Limits) -> None:
    if limits.budget_micro_usd is not None and model.price is None:
        raise ConfigError(
            f"a budget cannot be kept, because the price of {model} is not known",
            remedy="Declare it in dollars per million tokens, as in --judge-price 0.15,0.60, "
            "or 0,0 for a free model.",
        )


def check_model(model: Model, limits: Limits) -> None:
    """Raise ConfigError for whatever would stop every call, before any is made."""
    require_price(model, limits)
    require_sdk(model)
    model.read_key()


def call_key(request: ChatRequest) -> str:
    """Names a call by all that shapes its reply, so a change of price repeats nothing."""
    unpriced = msgspec.structs.replace(request.model, price=None)
    return hash_value(msgspec.structs.replace(request, model=unpriced))


def worst_case(request: ChatRequest) -> int | None:
    """The most micro-dollars that one attempt can cost; None if the price is unknown."""
    if request.model.price is None:
        return None
    bodies = (api.write_request(request) for api in APIS[request.model.provider])
    prompt_tokens = max(len(msgspec.json.encode(body)) for body in bodies) + _HIDDEN_PROMPT_TOKENS
    return request.model.price.worst_case(prompt_tokens, request.max_output_tokens)


def _find_reply(folders: Sequence[Path], key: str) -> Reply | None:
    """The reply that one of these runs has already paid for."""
    for folder in folders:
        with ledger_store.reading(folder) as db:
            if reply := ledger_store.finished_reply(db, key):
                return reply
    return None


class Client:
    """Blocking and thread-safe. `reuse` names earlier runs whose replies are not bought again."""

    def __init__(
        self,
        ledger: Ledger,
        *,
        concurrency: int = 4,
        timeout: float = 60.0,
        retries: int = 2,
        reuse: Sequence[Path] = (),
    ) -> None:
        self.ledger = ledger
        self.concurrency = concurrency
        self._timeout = timeout
        self._retries = retries
        self._reuse = reuse
        self._slots = threading.Semaphore(concurrency)
        self._lock = threading.Lock()
        self._cancelled = threading.Event()
        self._abandon_at = math.inf
        self._endpoints: dict[Model, Endpoint] = {}
        self._shut_out: Counter[Model] = Counter()
        self._given_up: dict[Model, CallError] = {}

    def cancel(self, grace_seconds: float = 0.0) -> None:
        """Start nothing more. An attempt that outlasts the grace is left, at an unknown cost."""
        self._abandon_at = min(self._abandon_at, time.monotonic() + grace_seconds)
        self._cancelled.set()

    def close(self) -> None:
        self.cancel()
        for endpoint in self._endpoints.values():
            endpoint.close()

    def prepare(self, model: Model) -> Endpoint:
        """Raises ConfigError if this model cannot be called under this ledger."""
        with self._lock:
            if model not in self._endpoints:
                check_model(model, self.ledger.limits)
                self._endpoints[model] = Endpoint(model, self._timeout)
            return self._endpoints[model]

    def chat(self, request: ChatRequest) -> Reply:
        """The reply's cost is unknown if that of any attempt at it is, such as a timeout."""
        (result,) = self.chat_together([request])
        if isinstance(result, CallError):
            raise CallError(result.cause, result.problem)
        if self.ledger.has_unknown_cost(call_key(request)):
            return msgspec.structs.replace(result, cost_micro_usd=None)
        return result

    def chat_together(self, requests: Sequence[ChatRequest]) -> list[Reply | CallError]:
        """Make calls that get their budget together or not at all, so none starves another."""
        keys = [call_key(request) for request in requests]
        pending = dict(zip(keys, requests, strict=True))
        results: dict[str, Reply | CallError] = {}
        failures: Counter[str] = Counter()
        with self._slots:
            while pending:
                pause = 0.0
                for key, outcome in self._attempt_all(pending).items():
                    failures[key] += not outcome.adapted
                    if outcome.adapted:
                        continue
                    if outcome.retry and failures[key] <= self._retries:
                        pause = max(pause, _backoff(failures[key], outcome.retry_after))
                    else:
                        results[key] = self._conclude(pending.pop(key).model, outcome)
                if self._cancelled.wait(pause):
                    raise CancelledError
        return [results[key] for key in keys]

    def _attempt_all(self, requests: dict[str, ChatRequest]) -> dict[str, Outcome]:
        outcomes: dict[str, Outcome] = {}
        wanted: list[Reservation] = []
        for key, request in requests.items():
            call = self._reservation(key, request)
            if reply := _find_reply(self._reuse, key):
                self.ledger.adopt(call, reply)
            if error := self._given_up.get(request.model):
                outcomes[key] = self._replay_or(error, key)
            else:
                wanted.append(call)
        # Connecting, sending, waiting and reading can each take the whole timeout.
        lease = len(wanted) * 4 * self._timeout + _LEASE_SLACK_SECONDS
        try:
            admitted = self.ledger.reserve(wanted, lease)
        except CallError as refusal:
            return outcomes | {call.key: self._replay_or(refusal, call.key) for call in wanted}
        for call, attempt in zip(wanted, admitted, strict=True):
            outcomes[call.key] = (
                Outcome(reply=attempt) if isinstance(attempt, Reply) else self._send(attempt, call)
            )
        return outcomes

    def _replay_or(self, error: CallError, key: str) -> Outcome:
        reply = self.ledger.finished_reply(key)
        return Outcome(reply=reply) if reply else Outcome(error=error)

    def _reservation(self, key: str, request: ChatRequest) -> Reservation:
        endpoint = self.prepare(request.model)
        body = endpoint.hide_key(msgspec.json.encode(endpoint.write(request)).decode())
        return Reservation(key, request.role, worst_case(request) or 0, request.model, body)

    def _send(self, attempt: int, call: Reservation) -> Outcome:
        outcome = self._unless_cancelled(call)
        cost = _cost(call.model, outcome)
        if outcome.reply:
            outcome.reply = msgspec.structs.replace(
                outcome.reply,
                usage=outcome.usage,
                cost_micro_usd=cost,
                latency_ms=outcome.latency_ms,
            )
        settlement = Settlement(
            cost,
            reply=outcome.reply,
            usage=outcome.usage,
            status=outcome.status,
            response=outcome.response,
            error=outcome.error.problem if outcome.error else None,
            latency_ms=outcome.latency_ms,
        )
        self.ledger.settle(attempt, settlement)
        return outcome

    def _unless_cancelled(self, call: Reservation) -> Outcome:
        """A blocked read cannot be broken off, so it runs on a thread that can be left behind."""
        interrupted = CallError("timeout", f"the call to {call.model} was interrupted")
        if self._cancelled.is_set():
            return Outcome(error=interrupted, unbilled=True)
        sent: Future[Outcome] = Future()

        def send() -> None:
            try:
                sent.set_result(self._endpoints[call.model].send(msgspec.json.decode(call.request)))
            except Exception as error:
                sent.set_exception(error)

        threading.Thread(target=send, name="keptword-call", daemon=True).start()
        while not wait([sent], _POLL_SECONDS).done:
            if time.monotonic() >= self._abandon_at:
                return Outcome(error=interrupted)
        return sent.result()

    def _conclude(self, model: Model, outcome: Outcome) -> Reply | CallError:
        """A wrong key or a dead server is not tried again for every conversation of a job."""
        if outcome.reply:
            self._shut_out[model] = 0
            return outcome.reply
        assert outcome.error is not None
        self._shut_out[model] += outcome.shut_out
        if outcome.account_fault or self._shut_out[model] >= _SHUT_OUT_CALLS_TO_GIVE_UP:
            self._given_up.setdefault(model, outcome.error)
        return outcome.error


def _cost(model: Model, outcome: Outcome) -> int | None:
    if outcome.unbilled or (model.price and model.price.is_free):
        return 0
    return model.price.cost(outcome.usage) if model.price and outcome.usage else None


def _backoff(failures: int, retry_after: float) -> float:
    jittered = _FIRST_BACKOFF_SECONDS * 2.0 ** (failures - 1) * random.uniform(0.75, 1.0)
    return min(retry_after if retry_after > 0 else jittered, _LONGEST_BACKOFF_SECONDS)
