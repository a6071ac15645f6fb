"""A model server on 127.0.0.1 that speaks both APIs, injects faults, and keeps its own bill.

    with ModelServer(in_turn(Fault(429), Say("Hello"))) as server:
        model = server.model()          # or: --judge openai/fake --judge-url server.url

`respond` takes the request's body and returns a string, `Say`, `Fault`, `Hang`, `Trickle` or
`Disconnect`. The server bills every request that it does not turn away with a 4xx.
"""

import json
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from keptword.llm.models import resolve_model

ANTHROPIC_FINISHES = {"stop": "end_turn", "tool_calls": "tool_use", "length": "max_tokens"}


@dataclass
class Say:
    """A completion. `calls` holds (name, arguments); `tokens` is (input, output) or counted."""

    text: str = ""
    calls: list = field(default_factory=list)
    finish: str | None = None
    tokens: tuple | None = None
    report_usage: bool = True
    model: str | None = None


@dataclass
class Fault:
    """Any status and body: with 200, it is garbage."""

    status: int
    body: str = '{"error": {"message": "injected fault"}}'
    headers: dict = field(default_factory=lambda: {"retry-after-ms": "1"})


class Hang:
    """Never answers."""


class Trickle:
    """Sends a space now and then, for ever."""


class Disconnect:
    """Closes the connection without a word."""


def in_turn(*answers):
    """Gives these answers one after another, and the last from then on."""
    remaining = list(answers)
    return lambda body: remaining.pop(0) if len(remaining) > 1 else remaining[0]


class ModelServer:
    def __init__(self, respond):
        self.respond = respond
        self.requests = []
        self.headers = []
        self.billed_tokens = [0, 0]
        self.lock = threading.Lock()
        self.stopping = threading.Event()
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.owner = self
        self.url = f"http://127.0.0.1:{self._http.server_port}/v1"

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.stopping.set()
        self._http.shutdown()
        self._http.server_close()

    def model(self, price="1,1", provider="openai"):
        return resolve_model(f"{provider}/fake", self.url, price)


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        # The client may have timed out, or been killed halfway through its request.
        with suppress(ConnectionError, json.JSONDecodeError):
            self._serve(json.loads(self.rfile.read(int(self.headers["content-length"]))))

    def _serve(self, body):
        server = self.server.owner
        with server.lock:
            server.requests.append(body)
            server.headers.append({name.lower(): value for name, value in self.headers.items()})
        in_place = ("input" in body) == (self.path == "/v1/responses")
        answer = server.respond(body) if in_place else Fault(404)
        answer = Say(answer) if isinstance(answer, str) else answer
        tokens = _tokens(body, answer)
        with server.lock:
            server.billed_tokens = [
                sum(pair) for pair in zip(server.billed_tokens, tokens, strict=True)
            ]
        if isinstance(answer, Say):
            write = _anthropic if self.path.endswith("/messages") else _openai
            payload = write(answer, tokens) | {
                "id": f"reply-{len(server.requests)}",
                "model": answer.model or body["model"],
            }
            if not answer.report_usage:
                del payload["usage"]
            self._send(200, json.dumps(payload), {})
        elif isinstance(answer, Fault):
            self._send(answer.status, answer.body, answer.headers)
        elif isinstance(answer, Hang):
            server.stopping.wait()
        elif isinstance(answer, Trickle):
            self._send(200, "", {})
            while not server.stopping.wait(0.02):
                self.wfile.write(b" ")

    def _send(self, status, text, headers):
        self.send_response(status)
        for name, value in ({"content-type": "application/json"} | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(text.encode())


def _tokens(body, answer):
    if isinstance(answer, Fault) and 400 <= answer.status < 500:
        return 0, 0
    prompt = len(json.dumps(body.get("messages") or body["input"])) // 4
    if isinstance(answer, Say):
        return answer.tokens or (prompt, len(answer.text) // 4 + 1)
    return prompt, next(cap for name, cap in body.items() if name.startswith("max_"))


def _finish(say):
    return say.finish or ("tool_calls" if say.calls else "stop")


def _openai(say, tokens):
    calls = [
        {
            "id": f"c{n}",
            "type": "function",
            "function": {"name": name, "arguments": json.dumps(arguments)},
        }
        for n, (name, arguments) in enumerate(say.calls)
    ]
    message = {"role": "assistant", "content": say.text, "tool_calls": calls or None}
    return {
        "choices": [{"message": message, "finish_reason": _finish(say)}],
        "usage": {"prompt_tokens": tokens[0], "completion_tokens": tokens[1]},
    }


def _anthropic(say, tokens):
    calls = [
        {"type": "tool_use", "id": f"c{n}", "name": name, "input": arguments}
        for n, (name, arguments) in enumerate(say.calls)
    ]
    return {
        "content": [{"type": "text", "text": say.text}, *calls],
        "stop_reason": ANTHROPIC_FINISHES.get(_finish(say), _finish(say)),
        "usage": {"input_tokens": tokens[0], "output_tokens": tokens[1]},
    }
