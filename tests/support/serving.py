"""`serve` for tests: as the real command, or in this process with a clock that tests move."""

import asyncio
import json
import os
import threading
from concurrent.futures import Future
from contextlib import ExitStack, closing, contextmanager, nullcontext
from hashlib import sha256
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from unittest import mock

import msgspec
import uvicorn

from keptword.grading.parallel.batch_grading import grade_remotely
from keptword.policy.model import Policy
from keptword.release.rollout.plan import RolloutPlan
from keptword.review.server import listen
from keptword.server.app import build_app
from keptword.workflows.rollout.running import Rollout
from keptword.workflows.serve import archive, grading
from keptword.workflows.serve.archive import counted_reports
from keptword.workflows.serve.database import Database
from keptword.workflows.serve.folder import ServerFolder
from keptword.workflows.serve.intake import pieces_of_export, pieces_of_log
from keptword.workflows.serve.keeper import Keeper, Settings
from support.processes import KEPTWORD, started, wait_until
from support.traffic import DAY, START

TOKEN = "a-token-for-these-tests"
QUIET = 60


class Client:
    def __init__(self, port):
        self.port, self.address = port, f"http://127.0.0.1:{port}"
        self.link = f"{self.address}/?token={TOKEN}"

    def ask(self, path, body=None, token=TOKEN, **headers):
        """Posts `body` if there is one, as JSON unless it is bytes."""
        given = {"content-type": "application/json"}
        given |= {"authorization": f"Bearer {token}"} if token else {}
        given |= {name.replace("_", "-"): value for name, value in headers.items()}
        data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=60)) as connection:
            connection.request("GET" if body is None else "POST", path, data, given)
            reply = connection.getresponse()
            text = reply.read().decode(errors="replace")
        is_json = reply.headers["content-type"] == "application/json"
        value = json.loads(text) if is_json else None
        return SimpleNamespace(status=reply.status, headers=reply.headers, text=text, json=value)

    def metrics(self):
        lines = (line.rpartition(" ") for line in self.ask("/metrics").text.splitlines())
        return {name.removeprefix("keptword_"): float(n) for name, _, n in lines if name[0] != "#"}

    def wait_for(self, stored):
        wanted = {"waiting_conversations": 0, "stored_conversations": stored}
        wait_until(lambda: wanted.items() <= self.metrics().items())


@contextmanager
def command(folder, *flags, port=0):
    """Gives a client with the `process`, and ends that as `kill -9` does."""
    # Under a limit on the size of files, Python can leave its compiled modules cut short.
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
    environment |= {"KEPTWORD_TOKEN": TOKEN, "no_proxy": "*"}
    with started(*KEPTWORD, "serve", folder, "--port", port, *flags, env=environment) as process:
        link = process.stdout.readline()
        assert link.startswith("http://127.0.0.1:"), process.stderr.read()
        client = Client(int(link.split(":")[2].partition("/")[0]))
        client.process = process
        yield client


class _NoProcesses:
    def submit(self, job, batch):
        future = Future()
        future.set_result(grade_remotely(job, batch))
        return future

    def result(self, future):
        return future.result()


def _seal_now(runs):
    archive._seal(runs._tidied())


class _PromptServer(uvicorn.Server):
    """It stops at once, where uvicorn's own takes a fifth of a second."""

    async def main_loop(self):
        while not self.should_exit:
            await asyncio.sleep(0.01)

    async def shutdown(self, sockets):
        for each in (*self.servers, *(one.transport for one in self.server_state.connections)):
            each.close()
        await asyncio.sleep(0)


class Station:
    """A server whose keeper works only when it is told to. Leaving it seals the runs."""

    def __init__(self, path, now=START + 7 * DAY, policy=None, real_workers=False, **settings):
        self.folder, self.now = ServerFolder(path), now
        self._settings = Settings(policy=policy or Policy(), quiet_seconds=QUIET, **settings)
        self._real_workers = real_workers

    def __enter__(self):
        with ExitStack() as held:
            if not self._real_workers:
                workers = mock.Mock(side_effect=lambda count: nullcontext(_NoProcesses()))
                held.enter_context(mock.patch.object(grading, "process_workers", workers))
                held.enter_context(mock.patch.object(archive.Archive, "seal_meanwhile", _seal_now))
            held.enter_context(self.folder.occupy())
            self.database = held.enter_context(closing(Database(self.folder.database)))
            self.keeper = Keeper(self.folder, self.database, self._settings, lambda: self.now)
            held.callback(self.keeper._grader.close)
            held.enter_context(self.keeper.turn())
            self._held = held.pop_all()
        return self

    def __exit__(self, *error):
        self._held.__exit__(*error)

    def listening(self):
        listener = self._held.enter_context(listen("127.0.0.1", 0, ""))
        app = build_app(self.keeper, [], TOKEN)
        server = _PromptServer(uvicorn.Config(app, log_config=None, lifespan="off", ws="none"))
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        self._held.callback(thread.join)
        self._held.callback(setattr, server, "should_exit", True)
        return Client(listener.getsockname()[1])

    def post(self, *records):
        pieces, errors = pieces_of_log(json.dumps(records).encode(), None)
        assert errors == []
        return self.keeper.inbox.add(pieces, self.now, QUIET)

    def export(self, *spans):
        pieces = pieces_of_export(json.dumps(export_of(spans)).encode(), is_json=True)
        return self.keeper.inbox.add(pieces, self.now, QUIET)

    def work(self, after=QUIET):
        """Lets that many seconds pass, and does all that is then due."""
        self.now += after
        while self.keeper.step():
            pass
        # Chores wait longer on a slow machine, which must not change what a test sees.
        self.keeper._look()
        self.keeper._sum_up()

    def start_rollout(self, at, **plan):
        plan = msgspec.convert({"baseline": "v1", "candidate": "v2"} | plan, RolloutPlan)
        Rollout(self.folder.rollouts / "v2").start(plan, at)


def runs_in(folder):
    return sorted((folder / "runs").glob("[!.]*"))


def stored_in(folder):
    return [report for run in runs_in(folder) for report in counted_reports(run)]


def verdicts_in(folder):
    """Sorted pairs, so that a conversation that counts twice shows."""
    return sorted((item.trajectory_id, item.release_recommendation) for item in stored_in(folder))


def files_holding(folder, *texts):
    files = (path for path in folder.rglob("*") if path.is_file())
    return [path for path in files if any(text.encode() in path.read_bytes() for text in texts)]


def refund_spans(name, lies=False, user=None, turn=0, order="A-1"):
    """One trace: the model asks for a refund, the tool answers, the model replies, the root."""
    trace = sha256(f"{name} {turn}".encode()).hexdigest()[:32]
    asked = {"role": "user", "parts": [{"type": "text", "content": f"Refund order {order}."}]}
    call = {"id": f"c{turn}", "name": "refund_order", "arguments": {"order_id": order}}
    calling = {"role": "assistant", "parts": [{"type": "tool_call", **call}]}
    result = {"success": False, "error": "declined"} if lies else {"success": True}
    answer = {"type": "tool_call_response", "id": call["id"], "response": result}
    said = {"type": "text", "content": f"Order {order} has been refunded."}

    def span(number, operation, attributes):
        start = int(START + 100 * turn + number) * 10**9
        return {
            "traceId": trace,
            "spanId": f"{number + 1:016x}",
            "parentSpanId": f"{1:016x}" if number else "",
            "name": operation,
            "startTimeUnixNano": str(start),
            "endTimeUnixNano": str(start + (1 if number else 9) * 10**9),
            "attributes": attributes_of({"gen_ai.operation.name": operation} | attributes),
        }

    def chat(number, history, reply):
        messages = {"gen_ai.input.messages": history, "gen_ai.output.messages": [reply]}
        return span(number, "chat", messages)

    tool = {"name": call["name"], "call.id": call["id"], "call.arguments": call["arguments"]}
    tool = {f"gen_ai.tool.{key}": value for key, value in (tool | {"call.result": result}).items()}
    history = [asked, calling, {"role": "tool", "parts": [answer]}]
    return [
        chat(1, [asked], calling),
        span(2, "execute_tool", tool),
        chat(3, history, {"role": "assistant", "parts": [said]}),
        span(0, "invoke_agent", {"gen_ai.conversation.id": name, "user.id": user or f"u-{name}"}),
    ]


def web_span(url):
    """A span that has nothing to do with an agent."""
    ids = {"traceId": sha256(url.encode()).hexdigest()[:32], "spanId": "1" * 16}
    return ids | {"name": "GET", "attributes": attributes_of({"url.path": url})}


def attributes_of(values):
    return [
        {"key": key, "value": {"stringValue": value if type(value) is str else json.dumps(value)}}
        for key, value in values.items()
    ]


def export_of(spans):
    resource = {"attributes": attributes_of({"service.version": "v1"})}
    return {"resourceSpans": [{"resource": resource, "scopeSpans": [{"spans": list(spans)}]}]}


@contextmanager
def mailbox(*statuses):
    """An endpoint that answers with these statuses, and then with 200. It lists its `requests`."""
    answers, requests = iter(statuses), []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["content-length"])))
            requests.append(SimpleNamespace(path=self.path, headers=self.headers, json=body))
            self.send_response(next(answers, 200))
            self.send_header("Location", "/elsewhere")
            self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield SimpleNamespace(url=f"http://127.0.0.1:{server.server_port}", requests=requests)
        finally:
            server.shutdown()
